"""The benchmark gives no figures for contenders that did different work."""

import pytest


@pytest.mark.parametrize(
    ("theirs", "ours", "complaint"),
    [([1, 2], [2, 1], "differ at item 1"), ([1, 2], [1], "differ at item 2"), ([], [], "nobody gave any item")],
)
def test_results_that_differ_or_are_empty_stop_the_benchmark(root, monkeypatch, theirs, ours, complaint):
    monkeypatch.syspath_prepend(root / "benchmarks")
    from compare import check_agreement

    with pytest.raises(SystemExit, match=complaint):
        check_agreement("job", {"riko": theirs, "Pipeloom": ours})
