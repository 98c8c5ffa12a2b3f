# Faults that the generated clusters lack, and that depend on status and managed fields.
- apiVersion: v1
  kind: Namespace
  metadata: {name: shop}
- apiVersion: v1
  kind: Pod
  metadata:
    name: pinned
    namespace: shop
    managedFields: [{manager: kubectl-create, fieldsV1: {"f:spec": {"f:nodeName": {}}}}]
  spec: {nodeName: node-0, containers: [{name: main, image: "app:1"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: scheduled, namespace: shop}
  spec: {nodeName: node-0, containers: [{name: main, image: "app:1"}]}
- apiVersion: v1
  kind: Namespace
  metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: strict}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: {containers: [{name: main, image: "app:1"}]}
  status: {replicas: 1, readyReplicas: 1, availableReplicas: 1, updatedReplicas: 1, observedGeneration: 1}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: stuck}
  spec:
    accessModes: [ReadWriteOnce]
    capacity: {storage: 1Gi}
    nfs: {server: nfs.example.com, path: /stuck}
    persistentVolumeReclaimPolicy: Recycle
  status: {phase: Failed, message: "Recycle failed: no recycler plugin found for the volume!"}
