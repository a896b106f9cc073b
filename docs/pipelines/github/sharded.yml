# Splits a fleet across jobs and merges their reports. A job that deploys should need both shard and merge.
name: driftgate fleet
on:
  workflow_dispatch:
permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    strategy:
      fail-fast: false # one rejection must not cancel the other shards
      matrix:
        shard: [1/3, 2/3, 3/3]
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/driftgate@main
        with:
          api-key: ${{ secrets.DRIFTGATE_API_KEY }}
          allow-host: ${{ vars.DRIFTGATE_ALLOW_HOST }} # such as api.openai.com
          shard: ${{ matrix.shard }}
          artifact: driftgate-shard

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: driftgate-shard-*
          path: shards
      - uses: OWNER/driftgate@main
        with:
          merge: shards
          artifact: driftgate
