# A small OpenShift cluster for `cluster-audit scc`, with four of the default SCCs.
apiVersion: v1
kind: List
items:
  - apiVersion: security.openshift.io/v1
    kind: SecurityContextConstraints
    metadata: {name: restricted, uid: scc-1}
    runAsUser: {type: MustRunAsRange}
    seLinuxContext: {type: MustRunAs}
    fsGroup: {type: MustRunAs}
    supplementalGroups: {type: RunAsAny}
    requiredDropCapabilities: [KILL, MKNOD, SETUID, SETGID]
    volumes: [configMap, downwardAPI, emptyDir, persistentVolumeClaim, projected, secret]
  - apiVersion: security.openshift.io/v1
    kind: SecurityContextConstraints
    metadata: {name: restricted-v2, uid: scc-2}
    runAsUser: {type: MustRunAsRange}
    seLinuxContext: {type: MustRunAs}
    fsGroup: {type: MustRunAs}
    supplementalGroups: {type: RunAsAny}
    allowPrivilegeEscalation: false
    allowedCapabilities: [NET_BIND_SERVICE]
    requiredDropCapabilities: [ALL]
    seccompProfiles: [runtime/default]
    volumes: [configMap, downwardAPI, emptyDir, persistentVolumeClaim, projected, secret]
  - apiVersion: security.openshift.io/v1
    kind: SecurityContextConstraints
    metadata: {name: anyuid, uid: scc-3}
    priority: 10
    runAsUser: {type: RunAsAny}
    seLinuxContext: {type: MustRunAs}
    fsGroup: {type: RunAsAny}
    supplementalGroups: {type: RunAsAny}
    requiredDropCapabilities: [MKNOD]
    volumes: [configMap, downwardAPI, emptyDir, persistentVolumeClaim, projected, secret]
  - apiVersion: security.openshift.io/v1
    kind: SecurityContextConstraints
    metadata: {name: privileged, uid: scc-4}
    allowPrivilegedContainer: true
    allowHostDirVolumePlugin: true
    allowHostNetwork: true
    allowHostPorts: true
    allowHostPID: true
    allowHostIPC: true
    runAsUser: {type: RunAsAny}
    seLinuxContext: {type: RunAsAny}
    fsGroup: {type: RunAsAny}
    supplementalGroups: {type: RunAsAny}
    allowedCapabilities: ["*"]
    allowedUnsafeSysctls: ["*"]
    seccompProfiles: ["*"]
    volumes: ["*"]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: "system:openshift:scc:restricted-v2", uid: role-1}
    rules: [{verbs: [use], apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [restricted-v2]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: "system:openshift:scc:anyuid", uid: role-2}
    rules: [{verbs: [use], apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [anyuid]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: "system:openshift:scc:privileged", uid: role-3}
    rules: [{verbs: [use], apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [privileged]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: "system:openshift:scc:restricted-v2", uid: binding-1}
    roleRef: {kind: ClusterRole, name: "system:openshift:scc:restricted-v2"}
    subjects: [{kind: Group, name: "system:authenticated"}]

  - apiVersion: v1
    kind: Namespace
    metadata:
      name: depot
      uid: namespace-1
      annotations: {openshift.io/sa.scc.uid-range: 1000700000/10000, openshift.io/sa.scc.mcs: "s0:c26,c25"}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: depot, name: default, uid: account-1}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: depot, name: ledger, uid: account-2}}
  # This grant is newer than the ledger's pod.
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {namespace: depot, name: "system:openshift:scc:anyuid", uid: binding-2}
    roleRef: {kind: ClusterRole, name: "system:openshift:scc:anyuid"}
    subjects: [{kind: ServiceAccount, namespace: depot, name: ledger}]

  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {namespace: depot, name: ledger, uid: set-ledger}
    spec:
      selector: {matchLabels: {app: ledger}}
      template:
        metadata: {labels: {app: ledger}}
        spec: {serviceAccountName: ledger, containers: [{name: main, image: "registry.example.com/ledger:1"}]}
    status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1}
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: depot
      name: ledger-0
      uid: pod-ledger
      labels: {app: ledger}
      annotations: {openshift.io/scc: restricted-v2}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: ledger, uid: set-ledger, controller: true}]
    spec:
      serviceAccountName: ledger
      securityContext: {fsGroup: 1000700000, seLinuxOptions: {level: "s0:c26,c25"}, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: main
          image: "registry.example.com/ledger:1"
          securityContext: {runAsUser: 1000700000, runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {namespace: depot, name: queue, uid: set-queue}
    spec:
      selector: {matchLabels: {app: queue}}
      template:
        metadata: {labels: {app: queue}}
        spec: {serviceAccountName: default, containers: [{name: main, image: "registry.example.com/queue:1"}]}
    status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1}
  - apiVersion: v1
    kind: Pod
    metadata:
      namespace: depot
      name: queue-0
      uid: pod-queue
      labels: {app: queue}
      annotations: {openshift.io/scc: restricted-v2}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: queue, uid: set-queue, controller: true}]
    spec:
      serviceAccountName: default
      securityContext: {fsGroup: 1000700000, seLinuxOptions: {level: "s0:c26,c25"}, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: main
          image: "registry.example.com/queue:1"
          securityContext: {runAsUser: 1000700000, runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: depot, name: proxy, uid: deployment-proxy}
    spec:
      selector: {matchLabels: {app: proxy}}
      template:
        metadata: {labels: {app: proxy}}
        spec:
          securityContext: {fsGroup: 101}
          containers: [{name: main, image: "registry.example.com/proxy:1", securityContext: {runAsUser: 101}}]
