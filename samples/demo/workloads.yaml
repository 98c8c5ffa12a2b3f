# The healthy rest of the cluster: the Deployments of the hosted control planes, the pods of the other workloads, and the
# default service accounts. With these nothing is missing from the lists, which `what-if` needs.
apiVersion: v1
kind: List
items:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-amber, name: kube-apiserver}
    spec: &kube-apiserver
      {selector: {matchLabels: {app: kube-apiserver}}, template: {metadata: {labels: {app: kube-apiserver}}, spec: {securityContext: {runAsUser: 1001}, containers: [{name: main, image: 'registry.example.com/release:4.20'}]}}}
    status: &healthy {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-amber, name: kube-scheduler}
    spec: &kube-scheduler
      {selector: {matchLabels: {app: kube-scheduler}}, template: {metadata: {labels: {app: kube-scheduler}}, spec: {containers: [{name: main, image: 'registry.example.com/release:4.20', securityContext: {runAsUser: 1001}}]}}}
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-amber, name: azure-disk-csi-driver-operator}
    spec: &azure-disk-csi-driver-operator
      {selector: {matchLabels: {app: azure-disk-csi-driver-operator}}, template: {metadata: {labels: {app: azure-disk-csi-driver-operator}}, spec: {securityContext: {runAsUser: 1001}, containers: [{name: main, image: 'registry.example.com/release:4.20'}]}}}
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-amber, name: azure-file-csi-driver-operator}
    spec: &azure-file-csi-driver-operator
      {selector: {matchLabels: {app: azure-file-csi-driver-operator}}, template: {metadata: {labels: {app: azure-file-csi-driver-operator}}, spec: {securityContext: {runAsUser: 1001}, containers: [{name: main, image: 'registry.example.com/release:4.20'}]}}}
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-amber, name: azure-disk-csi-driver-controller}
    spec: &azure-disk-csi-driver-controller
      {selector: {matchLabels: {app: azure-disk-csi-driver-controller}}, template: {metadata: {labels: {app: azure-disk-csi-driver-controller}}, spec: {containers: [{name: main, image: 'registry.example.com/release:4.20'}]}}}
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-amber, name: azure-file-csi-driver-controller}
    spec: &azure-file-csi-driver-controller
      {selector: {matchLabels: {app: azure-file-csi-driver-controller}}, template: {metadata: {labels: {app: azure-file-csi-driver-controller}}, spec: {containers: [{name: main, image: 'registry.example.com/release:4.20'}]}}}
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-amber, name: network-node-identity}
    spec: &network-node-identity
      {selector: {matchLabels: {app: network-node-identity}}, template: {metadata: {labels: {app: network-node-identity}}, spec: {containers: [{name: main, image: 'registry.example.com/release:4.20'}]}}}
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-amber, name: ovnkube-control-plane}
    spec: &ovnkube-control-plane
      {selector: {matchLabels: {app: ovnkube-control-plane}}, template: {metadata: {labels: {app: ovnkube-control-plane}}, spec: {containers: [{name: main, image: 'registry.example.com/release:4.20'}]}}}
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-birch, name: kube-apiserver}
    spec: &kube-apiserver-birch
      {selector: {matchLabels: {app: kube-apiserver}}, template: {metadata: {labels: {app: kube-apiserver}}, spec: {securityContext: {runAsUser: 1002}, containers: [{name: main, image: 'registry.example.com/release:4.20'}]}}}
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-birch, name: kube-scheduler}
    spec: &kube-scheduler-birch
      {selector: {matchLabels: {app: kube-scheduler}}, template: {metadata: {labels: {app: kube-scheduler}}, spec: {containers: [{name: main, image: 'registry.example.com/release:4.20', securityContext: {runAsUser: 1002}}]}}}
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-birch, name: azure-disk-csi-driver-operator}
    spec: *azure-disk-csi-driver-operator
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-birch, name: azure-file-csi-driver-operator}
    spec: *azure-file-csi-driver-operator
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-birch, name: azure-disk-csi-driver-controller}
    spec: *azure-disk-csi-driver-controller
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-birch, name: azure-file-csi-driver-controller}
    spec: *azure-file-csi-driver-controller
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-birch, name: network-node-identity}
    spec: *network-node-identity
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-birch, name: ovnkube-control-plane}
    spec: *ovnkube-control-plane
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-cedar, name: kube-apiserver}
    spec: &kube-apiserver-cedar
      {selector: {matchLabels: {app: kube-apiserver}}, template: {metadata: {labels: {app: kube-apiserver}}, spec: {securityContext: {runAsUser: 1003}, containers: [{name: main, image: 'registry.example.com/release:4.20'}]}}}
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-cedar, name: kube-scheduler}
    spec: &kube-scheduler-cedar
      {selector: {matchLabels: {app: kube-scheduler}}, template: {metadata: {labels: {app: kube-scheduler}}, spec: {containers: [{name: main, image: 'registry.example.com/release:4.20', securityContext: {runAsUser: 1003}}]}}}
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-cedar, name: azure-disk-csi-driver-operator}
    spec: *azure-disk-csi-driver-operator
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-cedar, name: azure-file-csi-driver-operator}
    spec: *azure-file-csi-driver-operator
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-cedar, name: azure-disk-csi-driver-controller}
    spec: *azure-disk-csi-driver-controller
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-cedar, name: azure-file-csi-driver-controller}
    spec: *azure-file-csi-driver-controller
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-cedar, name: network-node-identity}
    spec: *network-node-identity
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: clusters-cedar, name: ovnkube-control-plane}
    spec: *ovnkube-control-plane
    status: *healthy

  - apiVersion: v1
    kind: Pod
    metadata: {namespace: monitoring, name: log-agent-b7k2x, labels: {app: log-agent},
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: log-agent, uid: log-agent, controller: true}]}
    spec: {nodeName: worker-1, containers: [{name: main, image: 'registry.example.com/agent:2.1'}]}
    status: &running {phase: Running, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: monitoring, name: log-agent-c7k2x, labels: {app: log-agent},
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: log-agent, uid: log-agent, controller: true}]}
    spec: {nodeName: worker-2, containers: [{name: main, image: 'registry.example.com/agent:2.1'}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: monitoring, name: node-exporter-b7k2x, labels: {app: node-exporter},
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: node-exporter, uid: node-exporter, controller: true}]}
    spec: {nodeName: master-1, containers: [{name: main, image: 'registry.example.com/agent:2.1'}], tolerations: [{operator: Exists}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: monitoring, name: node-exporter-c7k2x, labels: {app: node-exporter},
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: node-exporter, uid: node-exporter, controller: true}]}
    spec: {nodeName: worker-1, containers: [{name: main, image: 'registry.example.com/agent:2.1'}], tolerations: [{operator: Exists}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: monitoring, name: node-exporter-d7k2x, labels: {app: node-exporter},
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: node-exporter, uid: node-exporter, controller: true}]}
    spec: {nodeName: worker-2, containers: [{name: main, image: 'registry.example.com/agent:2.1'}], tolerations: [{operator: Exists}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: monitoring, name: node-exporter-f7k2x, labels: {app: node-exporter},
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: node-exporter, uid: node-exporter, controller: true}]}
    spec: {nodeName: storage-1, containers: [{name: main, image: 'registry.example.com/agent:2.1'}], tolerations: [{operator: Exists}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: monitoring, name: node-exporter-g7k2x, labels: {app: node-exporter},
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: node-exporter, uid: node-exporter, controller: true}]}
    spec: {nodeName: storage-2, containers: [{name: main, image: 'registry.example.com/agent:2.1'}], tolerations: [{operator: Exists}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: batch-scheduler, name: scheduler-7c9f5-q8m2d, labels: {app: scheduler, pod-template-hash: 7c9f5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: scheduler-7c9f5, uid: scheduler, controller: true}]}
    spec: {nodeName: worker-1, hostNetwork: true, serviceAccountName: scheduler-admin, containers: [{name: main, image: 'registry.example.com/scheduler:1.6', ports: [{containerPort: 9443, hostPort: 9443}]}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: shop, name: ingress-7c9f5-q8m2d, labels: {app: ingress, pod-template-hash: 7c9f5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: ingress-7c9f5, uid: ingress, controller: true}]}
    spec: {nodeName: worker-2, containers: [{name: proxy, image: 'registry.example.com/proxy:3.0', ports: [{containerPort: 8080, hostPort: 80}]}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: shop, name: exporter-7c9f5-q8m2d, labels: {app: exporter, pod-template-hash: 7c9f5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: exporter-7c9f5, uid: exporter, controller: true}]}
    spec: {nodeName: worker-1, serviceAccountName: metrics-reader, containers: [{name: main, image: 'registry.example.com/shop:5.2'}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: shop, name: storefront-7c9f5-q8m2d, labels: {app: storefront, pod-template-hash: 7c9f5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: storefront-7c9f5, uid: storefront, controller: true}]}
    spec: {nodeName: worker-2, serviceAccountName: storefront, containers: [{name: main, image: 'registry.example.com/shop:5.2'}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: tenant-a, name: database-0, labels: {app: database},
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: database, uid: database, controller: true}]}
    spec: {nodeName: worker-1, containers: [{name: main, image: 'registry.example.com/tenant:1.0'}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: tenant-a, name: cache-7c9f5-q8m2d, labels: {app: cache, pod-template-hash: 7c9f5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cache-7c9f5, uid: cache, controller: true}]}
    spec: {nodeName: worker-2, nodeSelector: {kubernetes.io/hostname: worker-2}, containers: [{name: main, image: 'registry.example.com/tenant:1.0'}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: tenant-a, name: api-7c9f5-q8m2d, labels: {app: api, pod-template-hash: 7c9f5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-7c9f5, uid: api, controller: true}]}
    spec: {nodeName: worker-1, nodeSelector: {topology.kubernetes.io/zone: east}, containers: [{name: main, image: 'registry.example.com/tenant:1.0'}]}
    status: *running

  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: batch-scheduler, name: default}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: clusters-amber, name: default}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: clusters-birch, name: default}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: clusters-cedar, name: default}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: monitoring, name: default}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: default}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: storefront, name: default}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: tenant-a, name: default}}
