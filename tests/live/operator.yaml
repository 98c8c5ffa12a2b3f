# A Suite owns a Store, which owns a DaemonSet that lacks the Store's toleration. Passwords lie wherever people put them.
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: stores.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Store, plural: stores}
    versions: &versions
      - name: v1
        served: true
        storage: true
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: suites.example.com}
  spec: {group: example.com, scope: Cluster, names: {kind: Suite, plural: suites}, versions: *versions}

- {apiVersion: v1, kind: Namespace, metadata: {name: team-a}}
- {apiVersion: v1, kind: Namespace, metadata: {name: team-b}}
- {apiVersion: v1, kind: Secret, metadata: {name: login, namespace: team-a, uid: secret}, stringData: {password: hunter2}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: login, namespace: team-a, uid: map}, data: {password: hunter2}}
- {apiVersion: example.com/v1, kind: Suite, metadata: {name: all, uid: suite}}
- apiVersion: example.com/v1
  kind: Store
  metadata:
    name: main
    namespace: team-a
    uid: store
    annotations: &annotations {kubectl.kubernetes.io/last-applied-configuration: '{"password": "hunter2"}'}
    ownerReferences: [{apiVersion: example.com/v1, kind: Suite, name: all, uid: suite, controller: true}]
  spec: {password: hunter2, tolerations: [{key: disks, operator: Exists}]}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    name: agent
    namespace: team-a
    annotations: *annotations
    ownerReferences:
      - {apiVersion: example.com/v1, kind: Store, name: main, uid: store, controller: true}
      - {apiVersion: v1, kind: Secret, name: login, uid: secret}
      - {apiVersion: v1, kind: ConfigMap, name: login, uid: map}
  spec:
    selector: &selector {matchLabels: {app: a}}
    template:
      metadata: {labels: {app: a}}
      spec:
        containers: &containers
          - name: main
            image: main:1
            command: [login, hunter2]
            args: [--password=hunter2]
            env: [{name: PASSWORD, value: hunter2}]
            livenessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: hunter2}]}}

- apiVersion: v1
  kind: Node
  metadata: {name: worker}
  spec: {taints: [{key: disks, effect: NoExecute}]}
  status: {conditions: [{type: Ready, status: "True"}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: pinned, namespace: team-a, annotations: *annotations}
  spec: &pinned
    selector: *selector
    template:
      metadata: {labels: {app: a}}
      spec: {nodeName: worker, nodeSelector: {rack: a}, containers: *containers}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: pinned, namespace: team-b}, spec: *pinned}
