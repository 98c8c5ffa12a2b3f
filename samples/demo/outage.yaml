# The node edge-1 has died. The only pod of the cart was on it, so its Service and Ingress are down too, and all three
# are listed under the node. The mailer crashes on its own. The catalog is healthy, and the archive is scaled to zero.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: storefront}}
  - apiVersion: v1
    kind: Node
    metadata: {name: edge-1, labels: {kubernetes.io/hostname: edge-1}}
    spec:
      taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]
    status:
      conditions:
        - type: Ready
          status: Unknown
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
          lastHeartbeatTime: "2026-12-01T11:17:20Z"
          lastTransitionTime: &died "2026-12-01T11:18:00Z"

  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {namespace: storefront, name: cart}
    spec:
      selector: {matchLabels: {app: cart}}
      template:
        metadata: {labels: {app: cart}}
        spec: {containers: &cart [{name: cart, image: registry.example.com/cart:5.0}]}
    status: &unready {observedGeneration: 1, replicas: 1, updatedReplicas: 1}
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: storefront
      name: cart-0
      labels: {app: cart}
      deletionTimestamp: "2026-12-01T11:23:30Z"
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: cart, uid: cart, controller: true}]
    spec: {nodeName: edge-1, containers: *cart}
    status: {phase: Running, conditions: [{type: Ready, status: "False", lastTransitionTime: *died}]}
  - apiVersion: v1
    kind: Service
    metadata: {namespace: storefront, name: cart, creationTimestamp: &created "2026-11-02T09:30:00Z"}
    spec: {selector: {app: cart}, ports: [{port: 80}]}
  - apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {namespace: storefront, name: shop, creationTimestamp: *created}
    spec:
      rules:
        - http:
            paths:
              - {path: /, pathType: Prefix, backend: {service: {name: catalog, port: {number: 80}}}}
              - {path: /cart, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}

  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {namespace: storefront, name: mailer}
    spec:
      selector: {matchLabels: {app: mailer}}
      template:
        metadata: {labels: {app: mailer}}
        spec: {containers: &mailer [{name: mailer, image: registry.example.com/mailer:1.9}]}
    status: *unready
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: storefront
      name: mailer-0
      labels: {app: mailer}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: mailer, uid: mailer, controller: true}]
    spec: {nodeName: worker-1, containers: *mailer}
    status:
      phase: Running
      conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-12-01T10:40:00Z"}]
      containerStatuses:
        - name: mailer
          restartCount: 20
          state: {waiting: {reason: CrashLoopBackOff}}
          lastState: {terminated: {exitCode: 1, reason: Error, finishedAt: "2026-12-01T11:57:00Z"}}

  - apiVersion: v1
    kind: Pod
    metadata: {namespace: storefront, name: catalog, labels: {app: catalog}}
    spec: {nodeName: worker-2, containers: [{name: catalog, image: registry.example.com/catalog:3.2}]}
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Service
    metadata: {namespace: storefront, name: catalog, creationTimestamp: *created}
    spec: {selector: {app: catalog}, ports: [{port: 80}]}

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: storefront, name: archive}
    spec:
      replicas: 0
      selector: {matchLabels: {app: archive}}
      template:
        metadata: {labels: {app: archive}}
        spec: {containers: [{name: archive, image: registry.example.com/archive:1.0}]}
    status: {observedGeneration: 2}
  - apiVersion: v1
    kind: Service
    metadata: {namespace: storefront, name: archive, creationTimestamp: *created}
    spec: {selector: {app: archive}, ports: [{port: 80}]}
