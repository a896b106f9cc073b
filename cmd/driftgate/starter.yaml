# Run `driftgate approve` once and commit the lock; then `driftgate check` in CI.
# docs/config.md describes every key.
version: 1

targets:
  chat:
    base-url: https://api.openai.com/v1
    model: gpt-5.6
    api: openai # or anthropic, responses, gemini, bedrock
    api-key-env: DRIFTGATE_API_KEY # the variable's name, never the key
    # labels: [prod-chat] # other names that replies may carry
    # headers: {X-Team: search}
    # header-env: {X-Gateway-Token: GATEWAY_TOKEN} # secret headers, by variable
    # body: {provider: {only: [openai], allow_fallbacks: false}}

# Change what a rule or a verdict does: reject, not-scored, warn or ignore.
# policy:
#   route-change: reject

# A waiver turns a finding into a warning until its last day.
# waivers:
#   - rule: input-count-changed
#     target: chat
#     reason: the gateway adds our own safety prompt
#     expires: 2030-01-31
