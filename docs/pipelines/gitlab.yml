# A GitLab job to include. It reads its key from the masked CI/CD variable DRIFTGATE_API_KEY.
# Set the CI/CD variable DRIFTGATE_ALLOW_HOST to the hosts that may get it, such as api.openai.com.
spec:
  inputs:
    source:
      description: The git URL to build driftgate from.
    ref:
      description: The branch, tag or full commit hash to build.
      default: main
    job-name:
      default: driftgate
    stage:
      default: test
    image:
      description: An image with bash, git and Go 1.26.
      default: golang:1.26
    config:
      description: The config file. The default is driftgate.yaml, if it exists.
      default: ""
    lock:
      description: The lock file. The default is driftgate.lock.json, beside the config.
      default: ""
    target:
      description: The config's targets to check, separated by commas. The default is all.
      default: ""
    base-url:
      description: An endpoint to check in place of the config's targets.
      default: ""
    model:
      description: The model to ask for at base-url.
      default: ""
    api:
      description: The wire format at base-url. The default is openai.
      default: ""
    allow-not-scored:
      description: Only warn when an endpoint was unreachable, overloaded or throttled, and nothing was suspicious.
      type: boolean
      default: false
---
# A boolean picks one of these, so no input can tolerate a rejection.
.driftgate-allow-not-scored-false:
  allow_failure: false
.driftgate-allow-not-scored-true:
  allow_failure:
    exit_codes: [75]

"$[[ inputs.job-name ]]":
  extends: .driftgate-allow-not-scored-$[[ inputs.allow-not-scored ]]
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  # A retry inherited from `default` would give a rejected endpoint another draw.
  retry: 0
  # Inputs travel in variables, so that none can become script text.
  variables:
    SOURCE_URL: $[[ inputs.source ]]
    SOURCE_REF: $[[ inputs.ref ]]
    DRIFTGATE_CONFIG: $[[ inputs.config ]]
    DRIFTGATE_LOCK: $[[ inputs.lock ]]
    DRIFTGATE_TARGET: $[[ inputs.target ]]
    DRIFTGATE_BASE_URL: $[[ inputs.base-url ]]
    DRIFTGATE_MODEL: $[[ inputs.model ]]
    DRIFTGATE_API: $[[ inputs.api ]]
  before_script:
    - build=$(mktemp -d)
    - git init -q "$build"
    - git -C "$build" fetch -q --depth 1 -- "$SOURCE_URL" "$SOURCE_REF"
    - git -C "$build" checkout -q FETCH_HEAD
    # The project's own Go settings may aim at another platform or workspace.
    - unset GOOS GOARCH GOFLAGS
    - CGO_ENABLED=0 GOWORK=off go build -C "$build" -trimpath ./cmd/driftgate
  script:
    # A folder for each job: two jobs cannot collide, and no report in it is stale.
    - reports=driftgate-reports/$CI_JOB_ID
    - >-
      "$build/driftgate" check --allow-outage=$[[ inputs.allow-not-scored ]]
      --json "$reports/report.json" --junit "$reports/junit.xml" --html "$reports/report.html"
    # Only a tolerated outage gets this far without a pass. 75 is EX_TEMPFAIL, which shows as a warning.
    - |
      if grep -q '^  "not_scored":' "$reports/report.json"; then exit 75; fi
  artifacts:
    when: always
    paths:
      - driftgate-reports/$CI_JOB_ID/
    reports:
      junit: driftgate-reports/$CI_JOB_ID/junit.xml
