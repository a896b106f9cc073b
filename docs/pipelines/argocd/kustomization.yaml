# Put driftgate.yaml and driftgate.lock.json beside this file, and add the folder to your application's resources.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - job.yaml
configMapGenerator:
  - name: driftgate
    files:
      - driftgate.yaml
      - driftgate.lock.json
    options:
      disableNameSuffixHash: true
      annotations:
        # PreSync runs before the application's own resources, so this is a hook in an earlier wave.
        argocd.argoproj.io/hook: PreSync
        argocd.argoproj.io/sync-wave: "-1"
        argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
        # A client-side apply would copy the lock into an annotation, which holds only 256 KiB.
        argocd.argoproj.io/sync-options: ServerSideApply=true
