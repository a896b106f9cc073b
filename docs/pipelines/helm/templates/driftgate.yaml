{{- /* The config and the lock are the files in the chart's driftgate/ folder. */ -}}
{{- $name := printf "%s-driftgate" .Release.Name -}}
# A hook runs before the chart's own resources exist, so its ConfigMap is an earlier hook.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-2"
    helm.sh/hook-delete-policy: before-hook-creation
data:
  {{- range $file := list "driftgate.yaml" "driftgate.lock.json" }}
  {{- $_ := required (printf "copy %s into the chart's driftgate/ folder" $file) ($.Files.Get (printf "driftgate/%s" $file)) }}
  {{- end }}
  {{- (.Files.Glob "driftgate/*").AsConfig | nindent 2 }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    # A failed Job stays until the next release, so that its log can be read.
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 0 # a retry would give a rejected endpoint another draw
  activeDeadlineSeconds: 240 # within Helm's default timeout of 5m
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: driftgate
          image: {{ .Values.driftgate.image | quote }}
          args: [check]
          envFrom:
            - secretRef:
                name: {{ .Values.driftgate.secret | quote }}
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
            name: {{ $name }}
