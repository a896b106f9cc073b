# Checks every six hours. Alert on its failed Jobs.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: driftgate
spec:
  schedule: "17 */6 * * *"
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: 10
  jobTemplate:
    spec:
      backoffLimit: 0 # a retry would give a rejected endpoint another draw
      activeDeadlineSeconds: 300
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          containers:
            - name: driftgate
              image: registry.example.com/driftgate:latest
              args: [check]
              envFrom:
                - secretRef:
                    name: driftgate
              volumeMounts:
                - name: config
                  mountPath: /config
                  readOnly: true
              resources:
                requests: {cpu: 100m, memory: 128Mi}
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
          volumes:
            - name: config
              configMap:
                name: driftgate
