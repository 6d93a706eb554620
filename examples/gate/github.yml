# Copy this to .github/workflows/gate.yml. The repository's variable ZONETICK_DEB says where you keep zonetick's package.
name: Performance
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      # This is the pull request merged into its base, which is the first parent.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - name: Install zonetick
        env:
          ZONETICK_DEB: ${{ vars.ZONETICK_DEB }}
        run: |
          curl --fail --location --output "$RUNNER_TEMP/zonetick.deb" "$ZONETICK_DEB"
          sudo apt-get update && sudo apt-get install --yes "$RUNNER_TEMP/zonetick.deb"
      - name: Compare with the base
        run: ./gate.sh HEAD^1 >>"$GITHUB_STEP_SUMMARY"
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: traces
          path: gate-results/
