# The scheduler's admission controller has no pod: it runs as `default`, while the scheduler beside it has an account
# that may use the host network. The shop was set to `baseline` after its ingress had started, and its exporter's
# service account has been deleted: both run now, and neither can replace its pod.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: batch-scheduler}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: batch-scheduler, name: scheduler-admin}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: batch-scheduler, name: admission-controller}
    spec:
      selector: {matchLabels: {app: admission-controller}}
      template:
        metadata: {labels: {app: admission-controller}}
        spec:
          hostNetwork: true
          containers: [{name: main, image: registry.example.com/scheduler:1.6, ports: [{containerPort: 8443, hostPort: 8443}]}]
    status:
      observedGeneration: 1
      conditions:
        - type: ReplicaFailure
          status: "True"
          reason: FailedCreate
          lastTransitionTime: "2026-12-01T10:05:00Z"
          message: >-
            pods "admission-controller-74db6-" is forbidden: unable to validate against any pod security policy:
            [spec.securityContext.hostNetwork: Invalid value: true: Host network is not allowed to be used
            spec.containers[0].hostPort: Invalid value: 8443: Host port 8443 is not allowed to be used. Allowed ports: []]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: batch-scheduler, name: scheduler}
    spec:
      selector: {matchLabels: {app: scheduler}}
      template:
        metadata: {labels: {app: scheduler}}
        spec:
          hostNetwork: true
          serviceAccountName: scheduler-admin
          containers: [{name: main, image: registry.example.com/scheduler:1.6, ports: [{containerPort: 9443, hostPort: 9443}]}]
    status: &healthy {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1}

  - apiVersion: v1
    kind: Namespace
    metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: shop, name: storefront}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: shop, name: ingress}
    spec:
      selector: {matchLabels: {app: ingress}}
      template:
        metadata: {labels: {app: ingress}}
        spec:
          containers: [{name: proxy, image: registry.example.com/proxy:3.0, ports: [{containerPort: 8080, hostPort: 80}]}]
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: shop, name: exporter}
    spec:
      selector: {matchLabels: {app: exporter}}
      template:
        metadata: {labels: {app: exporter}}
        spec:
          serviceAccountName: metrics-reader
          containers: &shop [{name: main, image: registry.example.com/shop:5.2}]
    status: *healthy
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: shop, name: storefront}
    spec:
      selector: {matchLabels: {app: storefront}}
      template:
        metadata: {labels: {app: storefront}}
        spec:
          serviceAccountName: storefront
          containers: *shop
    status: *healthy
