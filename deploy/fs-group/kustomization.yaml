# Outside OpenShift a new volume belongs to root, and only fsGroup lets the scan write to it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - target: {kind: CronJob}
    patch: |
      - {op: add, path: /spec/jobTemplate/spec/template/spec/securityContext/fsGroup, value: 65532}
