name: Stand-in for download-artifact
description: Copies artifacts back from $UPLOADS/artifacts, a folder for each.
inputs:
  pattern: {description: A glob of names}
  path: {description: Where to put them}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        mkdir "${{ inputs.path }}"
        cp -r "$UPLOADS"/artifacts/${{ inputs.pattern }} "${{ inputs.path }}"
