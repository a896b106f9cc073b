# Uses the action many times in one job. The last step compares what each use gave.
name: action
on: push
jobs:
  uses:
    runs-on: ubuntu-latest
    env:
      # Variables of the job must survive the action's empty inputs, and its Go settings must not reach the build.
      DRIFTGATE_MODEL: gpt-4o-mini
      DRIFTGATE_NAME: one
      DRIFTGATE_API_KEY: ${{ secrets.DRIFTGATE_API_KEY }}
      GOOS: plan9
    steps:
      - uses: actions/checkout@v6
      - id: admitted
        uses: OWNER/driftgate@main
        continue-on-error: true
        with:
          base-url: ${{ vars.HONEST }}
          artifact: same
          upload-sarif: true
          setup-go: false
      - id: rejected
        uses: OWNER/driftgate@main
        continue-on-error: true
        with:
          base-url: ${{ vars.SWAPPED }}
          artifact: same
          upload-sarif: true
          setup-go: false
      - id: not-scored
        uses: OWNER/driftgate@main
        continue-on-error: true
        with:
          base-url: ${{ vars.DOWN }}
          artifact: same
          upload-sarif: true
          setup-go: false
      - id: tolerated
        uses: OWNER/driftgate@main
        continue-on-error: true
        with:
          base-url: ${{ vars.OVERLOADED }}
          allow-not-scored: true
          artifact: same
          upload-sarif: true
          setup-go: false
      - id: rejected-anyway
        uses: OWNER/driftgate@main
        continue-on-error: true
        with:
          base-url: ${{ vars.SWAPPED }}
          allow-not-scored: true
          artifact: same
          upload-sarif: true
          setup-go: false
      - id: usage-error
        uses: OWNER/driftgate@main
        continue-on-error: true
        with:
          base-url: ${{ vars.HONEST }}
          allow-not-scored: true
          name: $(touch injected)"; touch injected; "
          artifact: same
          upload-sarif: true
          setup-go: false
      - id: failed-build
        uses: OWNER/driftgate@main
        continue-on-error: true
        env:
          GOROOT: /absent
        with:
          base-url: ${{ vars.HONEST }}
          allow-not-scored: true
          artifact: same
          upload-sarif: true
          setup-go: false
      - id: nothing-to-merge
        uses: OWNER/driftgate@main
        continue-on-error: true
        with:
          base-url: ${{ vars.HONEST }}
          allow-not-scored: true
          merge: absent
          artifact: same
          upload-sarif: true
          setup-go: false
      - env:
          STEPS: ${{ toJSON(steps) }}
        run: |
          # expect ID OUTCOME DECISION EXIT-CODE, where a decision comes with reports and an error with none.
          expect() {
            field() { yq --input-format json --output-format yaml ".[\"$1\"].$2" <<<"$STEPS"; }
            got="$(field "$1" outcome) $(field "$1" outputs.decision) $(field "$1" outputs.exit-code)"
            echo "$1: $got"
            test "$got" = "$2 $3 $4"
            for format in json junit sarif html; do
              path=$(field "$1" "outputs.$format")
              if [[ $3 == error ]]; then test -z "$path"; else test -s "$path"; fi
            done
            [[ $3 == error ]] || test "$(yq --output-format yaml .decision "$(field "$1" outputs.json)")" = "$3"
          }
          expect admitted success admitted 0
          expect rejected failure rejected 1
          expect not-scored failure not-scored 3
          expect tolerated success not-scored 3
          expect rejected-anyway failure rejected 1
          expect usage-error failure error 2
          expect failed-build failure error ""
          expect nothing-to-merge failure error 2
          test ! -e injected
