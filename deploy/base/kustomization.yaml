apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cluster-audit
resources: [namespace.yaml, account.yaml, role.yaml, volume.yaml, scan.yaml, reader.yaml]
images:
  # Where you pushed the image.
  - {name: cluster-audit, newName: registry.example.com/cluster-audit, newTag: 0.1.0}
patches:
  - {path: pod.yaml, target: {kind: CronJob}}
