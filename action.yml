name: driftgate
description: Fail the job unless an LLM endpoint is still the approved backend and bills honestly.
branding:
  icon: shield
  color: blue

inputs:
  config:
    description: The config file. The default is driftgate.yaml, if it exists.
  lock:
    description: The lock file. The default is driftgate.lock.json, beside the config.
  target:
    description: The config's targets to check, separated by commas. The default is all.
  shard:
    description: Check only part I/N of the targets.
  base-url:
    description: An endpoint to check in place of the config's targets.
  model:
    description: The model to ask for at base-url.
  api:
    description: "The wire format at base-url: openai (the default), anthropic, responses, gemini or bedrock."
  name:
    description: The lock entry to compare with. The default is the model.
  api-key:
    description: The key, from a secret. If the config names other variables, set those under env.
  allow-host:
    description: The only hosts that secrets may go to, separated by commas. Set it from outside the repository.
  suite:
    description: default, quick for hourly monitoring, or full for more channels and the scorecard.
  no-baseline:
    description: true runs only the checks that need no approval.
  timeout:
    description: A hard deadline for the whole run. By default it follows from the pace that the lock recorded.
  max-tokens:
    description: The most tokens to spend on a target.
  merge:
    description: A folder of downloaded shard artifacts. Their reports are merged, and no endpoint is checked.
  allow-not-scored:
    description: true lets the step pass when an endpoint was only unreachable, overloaded or throttled, and nothing was suspicious.
    default: "false"
  artifact:
    description: Upload the reports as an artifact with this name, plus a suffix that keeps uses apart.
  upload-sarif:
    description: "true uploads to code scanning when the report is safe to upload. Needs security-events: write."
    default: "false"
  setup-go:
    description: false builds with the Go on PATH, and leaves the job's PATH as it is.
    default: "true"

outputs:
  decision:
    description: admitted, rejected, not-scored, or error after a usage error or a failed build.
    value: ${{ steps.gate.outputs.decision || 'error' }}
  exit-code:
    description: The decision's exit code, which is 3 for a tolerated outage too. Empty if it never ran.
    value: ${{ steps.gate.outputs.exit-code }}
  json:
    description: The path of the JSON report, or empty if none was written.
    value: ${{ steps.gate.outputs.json }}
  junit:
    description: The path of the JUnit report, or empty if none was written.
    value: ${{ steps.gate.outputs.junit }}
  sarif:
    description: The path of the SARIF report, or empty if none was written.
    value: ${{ steps.gate.outputs.sarif }}
  html:
    description: The path of the HTML report, or empty if none was written.
    value: ${{ steps.gate.outputs.html }}
  sarif-uploadable:
    description: true if the SARIF report is safe to upload to code scanning.
    value: ${{ steps.gate.outputs.sarif-uploadable || 'false' }}

runs:
  using: composite
  steps:
    - name: Set up Go
      if: inputs.setup-go != 'false'
      uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        # Its cache key cannot hash a go.sum outside the workspace.
        cache: false

    - name: Build driftgate
      id: build
      shell: bash
      env:
        VERSION: ${{ github.action_ref }}
      run: |
        # A new folder for each use: two uses cannot collide, and no report in it is stale.
        out=$(mktemp -d "$RUNNER_TEMP/driftgate.XXXXXXXX")
        # The job's own Go settings may aim at another platform or workspace.
        unset GOOS GOARCH GOFLAGS
        CGO_ENABLED=0 GOWORK=off go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false \
          -ldflags "-s -w -X main.version=$VERSION" -o "$out/" ./cmd/driftgate
        echo "folder=$out" >>"$GITHUB_OUTPUT"
        echo "suffix=${out##*.}" >>"$GITHUB_OUTPUT"

    - name: Run driftgate
      id: gate
      shell: bash
      # Inputs travel in variables, so that none can become script text.
      env:
        FOLDER: ${{ steps.build.outputs.folder }}
        MERGE: ${{ inputs.merge }}
        DRIFTGATE_ALLOW_OUTAGE: ${{ inputs.allow-not-scored == 'true' || env.DRIFTGATE_ALLOW_OUTAGE }}
        DRIFTGATE_ALLOW_HOST: ${{ inputs.allow-host || env.DRIFTGATE_ALLOW_HOST }}
        DRIFTGATE_CONFIG: ${{ inputs.config || env.DRIFTGATE_CONFIG }}
        DRIFTGATE_LOCK: ${{ inputs.lock || env.DRIFTGATE_LOCK }}
        DRIFTGATE_TARGET: ${{ inputs.target || env.DRIFTGATE_TARGET }}
        DRIFTGATE_SHARD: ${{ inputs.shard || env.DRIFTGATE_SHARD }}
        DRIFTGATE_BASE_URL: ${{ inputs.base-url || env.DRIFTGATE_BASE_URL }}
        DRIFTGATE_MODEL: ${{ inputs.model || env.DRIFTGATE_MODEL }}
        DRIFTGATE_API: ${{ inputs.api || env.DRIFTGATE_API }}
        DRIFTGATE_NAME: ${{ inputs.name || env.DRIFTGATE_NAME }}
        DRIFTGATE_API_KEY: ${{ inputs.api-key || env.DRIFTGATE_API_KEY }}
        DRIFTGATE_SUITE: ${{ inputs.suite || env.DRIFTGATE_SUITE }}
        DRIFTGATE_NO_BASELINE: ${{ inputs.no-baseline || env.DRIFTGATE_NO_BASELINE }}
        DRIFTGATE_TIMEOUT: ${{ inputs.timeout || env.DRIFTGATE_TIMEOUT }}
        DRIFTGATE_MAX_TOKENS: ${{ inputs.max-tokens || env.DRIFTGATE_MAX_TOKENS }}
      run: |
        reports=$FOLDER/reports
        export DRIFTGATE_GITHUB=true DRIFTGATE_JSON=$reports/report.json DRIFTGATE_JUNIT=$reports/junit.xml \
          DRIFTGATE_SARIF=$reports/report.sarif DRIFTGATE_HTML=$reports/report.html
        command=(check)
        if [[ $MERGE ]]; then
          # A lone artifact is unpacked without a folder of its own.
          shopt -s nullglob
          command=(report -- "$MERGE"/*.json "$MERGE"/*/report.json)
        fi
        code=0
        "$FOLDER/driftgate" "${command[@]}" || code=$?

        step_code=$code
        if grep -qx outage-allowed=true "$GITHUB_OUTPUT"; then
          echo "::warning title=driftgate::Not scored, because of an outage. The step passes only because allow-not-scored is set."
          code=3
        fi

        output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }
        output_path() { [[ ! -s $2 ]] || output "$1" "$2"; }
        decisions=([0]=admitted [1]=rejected [3]=not-scored)
        output decision "${decisions[code]:-error}"
        output exit-code "$code"
        output_path json "$DRIFTGATE_JSON"
        output_path junit "$DRIFTGATE_JUNIT"
        output_path sarif "$DRIFTGATE_SARIF"
        output_path html "$DRIFTGATE_HTML"
        exit "$step_code"

    - name: Upload the reports
      if: ${{ !cancelled() && inputs.artifact != '' && steps.gate.outputs.json != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}-${{ steps.build.outputs.suffix }}
        path: ${{ steps.build.outputs.folder }}/reports

    - name: Upload to code scanning
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.gate.outputs.sarif-uploadable == 'true' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.gate.outputs.sarif }}
