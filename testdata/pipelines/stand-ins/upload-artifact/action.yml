name: Stand-in for upload-artifact
description: Copies a folder to $UPLOADS/artifacts. Like the real action, it fails on a name that is taken.
inputs:
  name: {description: The artifact's name}
  path: {description: The folder to copy}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        mkdir "$UPLOADS/artifacts/${{ inputs.name }}"
        cp "${{ inputs.path }}"/* "$UPLOADS/artifacts/${{ inputs.name }}"
