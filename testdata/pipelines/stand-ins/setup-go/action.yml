name: Stand-in for setup-go
description: Leaves the Go that is on PATH.
inputs:
  go-version: {description: Printed}
  cache: {description: Ignored}
runs:
  using: composite
  steps:
    - shell: bash
      run: echo "asked for Go ${{ inputs.go-version }}"
