driftgate:
  # Built from docs/pipelines/Dockerfile and pushed to your registry.
  image: registry.example.com/driftgate:latest
  # An existing Secret. Each of its keys becomes a variable, such as DRIFTGATE_API_KEY.
  secret: driftgate
