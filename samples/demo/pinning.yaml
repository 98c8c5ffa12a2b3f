# A tenant pins a database by node name and a cache by host name. Choosing a zone is allowed.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: tenant-a}}
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {namespace: tenant-a, name: database}
    spec:
      selector: {matchLabels: {app: database}}
      template:
        metadata: {labels: {app: database}}
        spec:
          nodeName: worker-1
          containers: &containers [{name: main, image: registry.example.com/tenant:1.0}]
    status: &healthy {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: tenant-a, name: cache}
    spec:
      selector: {matchLabels: {app: cache}}
      template:
        metadata: {labels: {app: cache}}
        spec:
          nodeSelector: {kubernetes.io/hostname: worker-2}
          containers: *containers
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: tenant-a, name: api}
    spec:
      selector: {matchLabels: {app: api}}
      template:
        metadata: {labels: {app: api}}
        spec:
          nodeSelector: {topology.kubernetes.io/zone: east}
          containers: *containers
    status: *healthy
