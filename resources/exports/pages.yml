      - if: steps.flow.outcome == 'success'
        uses: actions/upload-pages-artifact@v4

  publish:
    needs: run
    if: needs.run.outputs.ran == 'success'
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
