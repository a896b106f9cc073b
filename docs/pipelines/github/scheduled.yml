# Watches between deployments. A rejection fails the run and opens a code scanning alert; an outage only warns.
name: driftgate
on:
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:
permissions:
  contents: read
  actions: read # upload-sarif needs it in a private repository
  security-events: write

jobs:
  driftgate:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/driftgate@main
        with:
          api-key: ${{ secrets.DRIFTGATE_API_KEY }}
          allow-host: ${{ vars.DRIFTGATE_ALLOW_HOST }} # such as api.openai.com
          allow-not-scored: true
          artifact: driftgate
          upload-sarif: true
