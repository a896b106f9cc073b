# Deploys only if every target in driftgate.yaml is admitted.
name: deploy
on:
  push:
    branches: [main]
permissions:
  contents: read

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
          artifact: driftgate

  deploy:
    needs: driftgate
    runs-on: ubuntu-latest
    steps:
      - run: echo "Your deployment goes here."
