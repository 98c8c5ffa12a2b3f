# Three hosted control planes own the UIDs 1001, 1002 and 1003. In each, two CSI operators have 1001 hard-coded and
# four components set no UID. The API server (UID on the pod) and the scheduler (UID on the container) are right.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Namespace
    metadata:
      name: clusters-amber
      labels: {hypershift.openshift.io/hosted-control-plane: "true"}
      annotations: {hypershift.openshift.io/default-security-context-uid: "1001"}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-amber, name: kube-apiserver-6d4b7-x2k4p,
      labels: {app: kube-apiserver, pod-template-hash: 6d4b7},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-apiserver-6d4b7, uid: rs, controller: true}]}
    spec: {nodeName: worker-1, securityContext: {runAsUser: 1001}, containers: [&main {name: main, image: registry.example.com/release:4.20}]}
    status: &running {phase: Running, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-amber, name: kube-scheduler-6d4b7-x2k4p,
      labels: {app: kube-scheduler, pod-template-hash: 6d4b7},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-scheduler-6d4b7, uid: rs, controller: true}]}
    spec: {nodeName: worker-2, containers: [{name: main, image: registry.example.com/release:4.20, securityContext: {runAsUser: 1001}}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-amber, name: azure-disk-csi-driver-operator-6d4b7-x2k4p,
      labels: {app: azure-disk-csi-driver-operator, pod-template-hash: 6d4b7},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-disk-csi-driver-operator-6d4b7, uid: rs, controller: true}]}
    spec: &hard-coded {nodeName: worker-1, securityContext: {runAsUser: 1001}, containers: [*main]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-amber, name: azure-file-csi-driver-operator-6d4b7-x2k4p,
      labels: {app: azure-file-csi-driver-operator, pod-template-hash: 6d4b7},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-file-csi-driver-operator-6d4b7, uid: rs, controller: true}]}
    spec: *hard-coded
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-amber, name: azure-disk-csi-driver-controller-6d4b7-x2k4p,
      labels: {app: azure-disk-csi-driver-controller, pod-template-hash: 6d4b7},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-disk-csi-driver-controller-6d4b7, uid: rs, controller: true}]}
    spec: &no-uid {nodeName: worker-2, containers: [*main]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-amber, name: azure-file-csi-driver-controller-6d4b7-x2k4p,
      labels: {app: azure-file-csi-driver-controller, pod-template-hash: 6d4b7},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-file-csi-driver-controller-6d4b7, uid: rs, controller: true}]}
    spec: *no-uid
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-amber, name: network-node-identity-6d4b7-x2k4p,
      labels: {app: network-node-identity, pod-template-hash: 6d4b7},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: network-node-identity-6d4b7, uid: rs, controller: true}]}
    spec: *no-uid
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-amber, name: ovnkube-control-plane-6d4b7-x2k4p,
      labels: {app: ovnkube-control-plane, pod-template-hash: 6d4b7},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: ovnkube-control-plane-6d4b7, uid: rs, controller: true}]}
    spec: *no-uid
    status: *running

  - apiVersion: v1
    kind: Namespace
    metadata:
      name: clusters-birch
      labels: {hypershift.openshift.io/hosted-control-plane: "true"}
      annotations: {hypershift.openshift.io/default-security-context-uid: "1002"}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-birch, name: kube-apiserver-8c5f9-x2k4p,
      labels: {app: kube-apiserver, pod-template-hash: 8c5f9},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-apiserver-8c5f9, uid: rs, controller: true}]}
    spec: {nodeName: worker-1, securityContext: {runAsUser: 1002}, containers: [*main]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-birch, name: kube-scheduler-8c5f9-x2k4p,
      labels: {app: kube-scheduler, pod-template-hash: 8c5f9},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-scheduler-8c5f9, uid: rs, controller: true}]}
    spec: {nodeName: worker-2, containers: [{name: main, image: registry.example.com/release:4.20, securityContext: {runAsUser: 1002}}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-birch, name: azure-disk-csi-driver-operator-8c5f9-x2k4p,
      labels: {app: azure-disk-csi-driver-operator, pod-template-hash: 8c5f9},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-disk-csi-driver-operator-8c5f9, uid: rs, controller: true}]}
    spec: *hard-coded
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-birch, name: azure-file-csi-driver-operator-8c5f9-x2k4p,
      labels: {app: azure-file-csi-driver-operator, pod-template-hash: 8c5f9},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-file-csi-driver-operator-8c5f9, uid: rs, controller: true}]}
    spec: *hard-coded
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-birch, name: azure-disk-csi-driver-controller-8c5f9-x2k4p,
      labels: {app: azure-disk-csi-driver-controller, pod-template-hash: 8c5f9},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-disk-csi-driver-controller-8c5f9, uid: rs, controller: true}]}
    spec: *no-uid
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-birch, name: azure-file-csi-driver-controller-8c5f9-x2k4p,
      labels: {app: azure-file-csi-driver-controller, pod-template-hash: 8c5f9},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-file-csi-driver-controller-8c5f9, uid: rs, controller: true}]}
    spec: *no-uid
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-birch, name: network-node-identity-8c5f9-x2k4p,
      labels: {app: network-node-identity, pod-template-hash: 8c5f9},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: network-node-identity-8c5f9, uid: rs, controller: true}]}
    spec: *no-uid
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-birch, name: ovnkube-control-plane-8c5f9-x2k4p,
      labels: {app: ovnkube-control-plane, pod-template-hash: 8c5f9},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: ovnkube-control-plane-8c5f9, uid: rs, controller: true}]}
    spec: *no-uid
    status: *running

  - apiVersion: v1
    kind: Namespace
    metadata:
      name: clusters-cedar
      labels: {hypershift.openshift.io/hosted-control-plane: "true"}
      annotations: {hypershift.openshift.io/default-security-context-uid: "1003"}
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-cedar, name: kube-apiserver-79bd5-x2k4p,
      labels: {app: kube-apiserver, pod-template-hash: 79bd5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-apiserver-79bd5, uid: rs, controller: true}]}
    spec: {nodeName: worker-1, securityContext: {runAsUser: 1003}, containers: [*main]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-cedar, name: kube-scheduler-79bd5-x2k4p,
      labels: {app: kube-scheduler, pod-template-hash: 79bd5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-scheduler-79bd5, uid: rs, controller: true}]}
    spec: {nodeName: worker-2, containers: [{name: main, image: registry.example.com/release:4.20, securityContext: {runAsUser: 1003}}]}
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-cedar, name: azure-disk-csi-driver-operator-79bd5-x2k4p,
      labels: {app: azure-disk-csi-driver-operator, pod-template-hash: 79bd5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-disk-csi-driver-operator-79bd5, uid: rs, controller: true}]}
    spec: *hard-coded
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-cedar, name: azure-file-csi-driver-operator-79bd5-x2k4p,
      labels: {app: azure-file-csi-driver-operator, pod-template-hash: 79bd5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-file-csi-driver-operator-79bd5, uid: rs, controller: true}]}
    spec: *hard-coded
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-cedar, name: azure-disk-csi-driver-controller-79bd5-x2k4p,
      labels: {app: azure-disk-csi-driver-controller, pod-template-hash: 79bd5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-disk-csi-driver-controller-79bd5, uid: rs, controller: true}]}
    spec: *no-uid
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-cedar, name: azure-file-csi-driver-controller-79bd5-x2k4p,
      labels: {app: azure-file-csi-driver-controller, pod-template-hash: 79bd5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: azure-file-csi-driver-controller-79bd5, uid: rs, controller: true}]}
    spec: *no-uid
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-cedar, name: network-node-identity-79bd5-x2k4p,
      labels: {app: network-node-identity, pod-template-hash: 79bd5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: network-node-identity-79bd5, uid: rs, controller: true}]}
    spec: *no-uid
    status: *running
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: clusters-cedar, name: ovnkube-control-plane-79bd5-x2k4p,
      labels: {app: ovnkube-control-plane, pod-template-hash: 79bd5},
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: ovnkube-control-plane-79bd5, uid: rs, controller: true}]}
    spec: *no-uid
    status: *running
