# The storage nodes are tainted. The log agent has silently left them, and the disk maker runs nowhere, because its
# operator does not pass on the toleration that the LocalVolume lists. The node exporter tolerates everything.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: monitoring}}
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {namespace: monitoring, name: log-agent}
    spec:
      selector: {matchLabels: {app: log-agent}}
      template:
        metadata: {labels: {app: log-agent}}
        spec:
          containers: &containers [{name: main, image: registry.example.com/agent:2.1}]
    status: {observedGeneration: 1, desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 2, numberReady: 2}
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {namespace: monitoring, name: node-exporter}
    spec:
      selector: {matchLabels: {app: node-exporter}}
      template:
        metadata: {labels: {app: node-exporter}}
        spec:
          containers: *containers
          tolerations: [{operator: Exists}]
    status: {observedGeneration: 1, desiredNumberScheduled: 5, currentNumberScheduled: 5, updatedNumberScheduled: 5, numberReady: 5}

  - {apiVersion: v1, kind: Namespace, metadata: {name: local-storage}}
  - apiVersion: local.storage.openshift.io/v1
    kind: LocalVolume
    metadata: {namespace: local-storage, name: fast-disks, uid: fast-disks}
    spec:
      tolerations: [{key: disks, operator: Equal, value: localvolume}]
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata:
      namespace: local-storage
      name: fast-disks-local-diskmaker
      ownerReferences: [{apiVersion: local.storage.openshift.io/v1, kind: LocalVolume, name: fast-disks, uid: fast-disks}]
    spec:
      selector: {matchLabels: {app: diskmaker}}
      template:
        metadata: {labels: {app: diskmaker}}
        spec:
          containers: *containers
          nodeSelector: {pool: storage}
    status: {observedGeneration: 1, desiredNumberScheduled: 0, currentNumberScheduled: 0, numberReady: 0}
