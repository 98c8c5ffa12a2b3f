apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cluster-audit
resources: [namespace.yaml, account.yaml, role.yaml, volume.yaml, scan.yaml, reader.yaml]
configMapGenerator:
  # Each scan reads it afresh, so a new name for each edit would only leave old copies behind.
  - {name: config, files: [audit.toml], options: {disableNameSuffixHash: true}}
images:
  # Where you pushed the image.
  - {name: cluster-audit, newName: registry.example.com/cluster-audit, newTag: 0.2.0}
patches:
  - {path: pod.yaml, target: {kind: CronJob}}
