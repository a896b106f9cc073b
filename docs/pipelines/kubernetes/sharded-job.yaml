# Splits a fleet across four pods, and completes only if every shard is admitted.
# A fleet's lock outgrows a ConfigMap, so this image carries the config and the lock in /config.
apiVersion: batch/v1
kind: Job
metadata:
  name: driftgate-fleet
spec:
  completionMode: Indexed
  completions: 4 # must equal the N in --shard, or some targets go unchecked
  parallelism: 4
  backoffLimitPerIndex: 0 # no shard is retried, and one that fails lets the others finish
  activeDeadlineSeconds: 600
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: driftgate
          image: registry.example.com/driftgate-fleet:latest
          args: [check, --shard, "$(JOB_COMPLETION_INDEX)/4"]
          envFrom:
            - secretRef:
                name: driftgate
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
