apiVersion: v2
name: driftgate-hook
description: Fails an install or upgrade unless its LLM endpoints are still the approved ones.
version: 0.1.0
