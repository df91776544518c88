name: %{title}

on:
  schedule:
%{timing}  workflow_dispatch:

permissions:
  contents: read

# Two runs at once would both take the same items for new.
concurrency:
  group: pipeloom-%{slug}

jobs:
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    outputs:
      ran: ${{ steps.flow.outcome }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Pipeloom
        working-directory: ./%{slug}
        run: pip install -r requirements.txt
      - name: Restore the state
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/pipeloom/state
          key: pipeloom-%{slug}.${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: pipeloom-%{slug}.
      - name: Run the flow
        id: flow
%{only_when_due}        working-directory: ./%{slug}
        env:
          PIPELOOM_HOME: ${{ runner.temp }}/pipeloom
%{secrets}        # 3 is a partial run: some sources or items failed, and the rest was delivered.
        run: %{command}
      - name: Keep the state, also of a run that failed after sending something
        if: always() && steps.flow.outcome != 'skipped'
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/pipeloom/state
          key: pipeloom-%{slug}.${{ github.run_id }}.${{ github.run_attempt }}
%{publishing}