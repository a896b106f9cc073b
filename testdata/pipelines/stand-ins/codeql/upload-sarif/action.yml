name: Stand-in for upload-sarif
description: Copies the file to $UPLOADS/sarif.
inputs:
  sarif_file: {description: The file to copy}
runs:
  using: composite
  steps:
    - shell: bash
      run: cp "${{ inputs.sarif_file }}" "$(mktemp "$UPLOADS/sarif/XXXXXX")"
