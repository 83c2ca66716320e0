# Spreads the suite over runners that each have one GPU of the same kind, and joins the shards.
name: Benchmarks

on:
  workflow_dispatch:
    inputs:
      filter:
        description: A regular expression that selects rows
        default: all

permissions:
  contents: read

jobs:
  shard:
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          clean: false # keeps .venv and build
      - run: rm -rf shards && mkdir shards
      # --device=cuda fails on a runner without a GPU, where auto would time its CPU.
      - run: >-
          ./nvfuser_bench --device=cuda --benchmark_filter="$FILTER"
          --shard=${{ matrix.shard }}/${{ strategy.job-total }}
          --benchmark_out=shards/${{ matrix.shard }}.json
        env:
          FILTER: ${{ inputs.filter }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shards/
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }} # a failed row belongs in the report
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: |
          scripts/tools merge shards/*.json -o run.json
          scripts/tools report run.json -o report.html
          scripts/tools export run.json -o dashboard.json
      - uses: actions/upload-artifact@v4
        with:
          name: results
          overwrite: true
          path: |
            run.json
            report.html
            dashboard.json
