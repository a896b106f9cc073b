# shellcheck shell=bash
# Shared by .ci/run and testdata/pipelines/run. Source it from the repository's root.

work=$(mktemp -d)
simulators=()
clean_up() {
  ((${#simulators[@]} == 0)) || kill "${simulators[@]}"
  rm -rf "$work"
}
trap clean_up EXIT

step() { printf '\n== %s\n' "$*"; }

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# use_tools PACKAGE... puts conda-forge packages on PATH, and names their folder in $tools.
use_tools() {
  tools=${XDG_CACHE_HOME:-$HOME/.cache}/driftgate/tools-$(cksum <<<"$*" | cut -d' ' -f1)
  if [[ ! -e $tools/installed ]]; then
    command -v micromamba >/dev/null || fail "install micromamba, which fetches: $*"
    rm -rf "$tools"
    micromamba create --quiet --yes --prefix "$tools" --channel conda-forge "$@"
    touch "$tools/installed"
  fi
  PATH=$tools/bin:$PATH
}

# simulate VARIABLE JSON starts a simulator and puts its URL in the variable.
simulate() {
  mkfifo "$work/$1.url"
  "$work/simulator" -config "$2" >"$work/$1.url" &
  simulators+=($!)
  read -r "${1?}" <"$work/$1.url"
}

# start_endpoints builds $work/driftgate and starts an endpoint for each decision.
# Once $honest is approved, $swapped is rejected, and $down is not scored.
start_endpoints() {
  CGO_ENABLED=0 go build -trimpath -o "$work/" ./cmd/driftgate ./cmd/simulator
  unset "${!DRIFTGATE_@}"
  export DRIFTGATE_API_KEY=simulated-key
  simulate honest '{"Key": "simulated-key"}'
  simulate swapped '{"Key": "simulated-key", "Backend": {"Weights": 2}}'
  simulate down '{"Key": "simulated-key", "QuotaExhausted": true}'
}
