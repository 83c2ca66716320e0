# The tests that CI has no time for. scripts/nightly runs the same by hand.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 180
    steps:
      - run: >-
          apt-get update -qq && apt-get install -qq --no-install-recommends git ca-certificates
          g++ cmake ninja-build python3-venv python3-dev libbenchmark-dev libgtest-dev libgmock-dev
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: scripts/nightly
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: logs
          path: build/nightly/
