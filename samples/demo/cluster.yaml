# A made-up management cluster, captured at 2026-12-01T12:00:00Z. Each file is what `kubectl get -o yaml` would print,
# cut down to the fields that matter, and holds some faults beside their healthy look-alikes.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: kube-system, uid: 6f1c2a9e-52b7-4d0a-9a41-7c3e8d5b0f12}

  - apiVersion: v1
    kind: Node
    metadata: {name: master-1, labels: {kubernetes.io/hostname: master-1}}
    spec:
      taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
    status: &ready
      allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
      nodeInfo: {kubeletVersion: v1.34.3}
      conditions:
        - {type: Ready, status: "True", lastTransitionTime: "2026-11-02T09:00:00Z", lastHeartbeatTime: "2026-12-01T12:00:00Z"}
  - apiVersion: v1
    kind: Node
    metadata: {name: worker-1, labels: {kubernetes.io/hostname: worker-1, topology.kubernetes.io/zone: east}}
    status: *ready
  - apiVersion: v1
    kind: Node
    metadata: {name: worker-2, labels: {kubernetes.io/hostname: worker-2, topology.kubernetes.io/zone: west}}
    status: *ready
  - apiVersion: v1
    kind: Node
    metadata: {name: storage-1, labels: {kubernetes.io/hostname: storage-1, pool: storage}}
    spec: &dedicated
      taints: [{key: disks, value: localvolume, effect: NoExecute}]
    status: *ready
  - apiVersion: v1
    kind: Node
    metadata: {name: storage-2, labels: {kubernetes.io/hostname: storage-2, pool: storage}}
    spec: *dedicated
    status: *ready
