# Every field that the model reads from protobuf is set somewhere here, and neighbours differ, so that a wrong or
# swapped field number shows. The test in src/source/live/wire_test.rs names any field that is left out.
- apiVersion: v1
  kind: Namespace
  metadata: {name: all, labels: {a: b}, annotations: {openshift.io/sa.scc.uid-range: 1000/10}}
  status:
    conditions:
      - {type: Stuck, status: "True", lastTransitionTime: "2026-01-01T00:00:01Z", reason: Why, message: Because}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: all}, automountServiceAccountToken: true}
- {apiVersion: &rbac rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: use, namespace: all}, rules: &rules [
    {verbs: [use], apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [anyuid]}]}
- {apiVersion: *rbac, kind: ClusterRole, metadata: {name: use}, rules: *rules}
- {apiVersion: *rbac, kind: RoleBinding, metadata: {name: use, namespace: all}, roleRef: &role {kind: ClusterRole, name: use},
    subjects: &subjects [{kind: ServiceAccount, name: robot, namespace: all}]}
- {apiVersion: *rbac, kind: ClusterRoleBinding, metadata: {name: use}, roleRef: *role, subjects: *subjects}
- apiVersion: v1
  kind: Node
  metadata: {name: worker, labels: {zone: a}}
  spec: {unschedulable: true, taints: [{key: disks, value: local, effect: NoExecute, tolerationSeconds: 60}]}
  status:
    allocatable: {cpu: "4"}
    capacity: {cpu: "8"}
    nodeInfo: {kubeletVersion: v1.34.1, kubeProxyVersion: v1.34.2}
    conditions:
      - type: Ready
        status: "False"
        lastHeartbeatTime: "2026-01-01T00:00:02Z"
        lastTransitionTime: "2026-01-01T00:00:03Z"
        reason: Down
        message: It is down

- apiVersion: v1
  kind: Pod
  metadata:
    name: full
    generateName: full-
    namespace: all
    finalizers: [example.com/keep]
    ownerReferences: [{apiVersion: example.com/v1, kind: Store, name: main, uid: "77", controller: true}]
    managedFields: [{fieldsV1: {"f:spec": {"f:nodeName": {}}}}]
  spec:
    nodeName: worker
    nodeSelector: {zone: a}
    serviceAccountName: robot
    os: {name: linux}
    hostPID: true
    hostUsers: true
    automountServiceAccountToken: true
    activeDeadlineSeconds: 600
    dnsPolicy: None
    dnsConfig: {nameservers: [10.0.0.2]}
    imagePullSecrets: [{name: registry}]
    schedulerName: second
    priorityClassName: system-node-critical
    readinessGates: [{conditionType: example.com/balanced}]
    resources: {limits: {memory: 90Mi}, requests: {memory: 50Mi}}
    topologySpreadConstraints:
      - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {a: b}},
        minDomains: 3, nodeAffinityPolicy: Ignore, nodeTaintsPolicy: Honor, matchLabelKeys: [hash]}
    securityContext:
      runAsUser: 1001
      runAsGroup: 1002
      fsGroup: 1003
      supplementalGroups: [1004, 1005]
      runAsNonRoot: true
      seLinuxOptions: {user: u, role: r, type: t, level: l}
      sysctls: [{name: kernel.shm_rmid_forced, value: "1"}]
      seccompProfile: {type: RuntimeDefault}
      appArmorProfile: {type: Localhost, localhostProfile: own}
    tolerations: [{key: disks, operator: Equal, value: local, effect: NoExecute}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [{key: zone, operator: In, values: [a, b]}]
              matchFields: [{key: metadata.name, operator: NotIn, values: [other]}]
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {labelSelector: {matchExpressions: [{key: a, operator: Exists}]}, namespaces: [near], topologyKey: zone,
            namespaceSelector: {matchLabels: {c: d}}, matchLabelKeys: [same], mismatchLabelKeys: [other]}
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {e: f}}, topologyKey: rack}]
    initContainers: [{name: first, image: first, restartPolicy: Always, securityContext: {privileged: true}}]
    containers:
      - name: main
        image: main:1
        ports: [{name: web, containerPort: 80, hostPort: 8080, hostIP: 10.0.0.3, protocol: UDP}]
        resources: {limits: {memory: 80Mi}, requests: {memory: 40Mi}}
        livenessProbe:
          {httpGet: {host: live, path: /, port: 80}, initialDelaySeconds: 7, timeoutSeconds: 6, periodSeconds: 5, failureThreshold: 4}
        readinessProbe: {tcpSocket: {host: ready, port: 80}}
        startupProbe: {httpGet: {host: start, port: 80}}
        lifecycle: {postStart: {httpGet: {host: post, port: 80}}, preStop: {tcpSocket: {host: pre, port: 80}}}
        securityContext:
          runAsUser: 0
          runAsGroup: 5
          runAsNonRoot: false
          allowPrivilegeEscalation: true
          procMount: Default
          readOnlyRootFilesystem: true
          capabilities: {add: [NET_RAW], drop: [ALL]}
          seLinuxOptions: {type: spc_t}
          seccompProfile: {type: Unconfined}
          appArmorProfile: {type: RuntimeDefault}
    volumes:
      - {name: v1, hostPath: {path: /a}}
      - {name: v2, emptyDir: {}}
      - {name: v3, gcePersistentDisk: {pdName: a}}
      - {name: v4, awsElasticBlockStore: {volumeID: a}}
      - {name: v5, gitRepo: {repository: a}}
      - {name: v6, secret: {secretName: a}}
      - {name: v7, nfs: {server: a, path: /a}}
      - {name: v8, iscsi: {targetPortal: a, iqn: "iqn.2001-04.com.example:a", lun: 0}}
      - {name: v9, glusterfs: {endpoints: a, path: a}}
      - {name: v10, persistentVolumeClaim: {claimName: data}}
      - {name: v11, rbd: {monitors: [a], image: a}}
      - {name: v12, flexVolume: {driver: a}}
      - {name: v13, cinder: {volumeID: a}}
      - {name: v14, cephfs: {monitors: [a]}}
      - {name: v15, flocker: {datasetName: a}}
      - {name: v16, downwardAPI: {}}
      - {name: v17, fc: {wwids: [a]}}
      - {name: v18, azureFile: {secretName: a, shareName: a}}
      - {name: v19, configMap: {name: a}}
      - {name: v20, vsphereVolume: {volumePath: a}}
      - {name: v21, quobyte: {registry: "a:1", volume: a}}
      - {name: v22, azureDisk: {diskName: a, diskURI: "https://a"}}
      - {name: v23, photonPersistentDisk: {pdID: a}}
      - {name: v24, portworxVolume: {volumeID: a}}
      - {name: v25, scaleIO: {gateway: a, system: a, volumeName: a, secretRef: {name: a}}}
      - {name: v26, projected: {sources: [{serviceAccountToken: {path: token, audience: other}}]}}
      - name: token
        projected:
          sources:
            - serviceAccountToken: {path: token}
            - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
            - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
      - {name: v27, storageos: {volumeName: a}}
      - {name: v28, csi: {driver: a}}
      - name: v29
        ephemeral:
          volumeClaimTemplate: {spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      - {name: v30, image: {reference: a}}
  status:
    phase: Running
    reason: Evicted
    message: The node was low on memory
    conditions:
      - type: Ready
        status: "False"
        lastProbeTime: null
        lastTransitionTime: "2026-01-01T00:00:04Z"
        reason: Slow
        message: It is slow
    initContainerStatuses:
      - {name: first, image: a, imageID: a, ready: true, restartCount: 0, state: {running: {startedAt: "2026-01-01T00:00:18Z"}}}
    containerStatuses:
      - name: main
        image: main
        imageID: a
        ready: false
        restartCount: 9
        state: {waiting: {reason: CrashLoopBackOff, message: back-off}}
        lastState:
          terminated:
            {exitCode: 137, reason: OOMKilled, startedAt: "2026-01-01T00:00:05Z", finishedAt: "2026-01-01T00:00:06Z"}
- apiVersion: v1
  kind: Pod
  metadata: {name: scheduled, namespace: all}
  spec: {nodeName: worker, hostIPC: true, containers: &containers [{name: main, image: main}]}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: a, overhead: {podFixed: {cpu: 10m}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: gated, namespace: all}
  spec:
    schedulingGates: [{name: example.com/later}]
    runtimeClassName: sandbox
    containers: [{name: main, image: main, livenessProbe: {exec: {command: [a]}}, readinessProbe: {grpc: {port: 81}}}]
  status: {nominatedNodeName: worker}
- apiVersion: v1
  kind: Pod
  metadata: {name: windows, namespace: all}
  spec:
    hostNetwork: true
    securityContext: &host {windowsOptions: {hostProcess: true}}
    containers: [{name: main, image: main, securityContext: *host}]

- apiVersion: apps/v1
  kind: Deployment
  metadata: &app {name: app, namespace: all}
  spec:
    replicas: 9
    strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 2, maxSurge: 50%}}
    paused: true
    selector: &selector {matchLabels: {app: a}}
    template: &template
      metadata: {labels: {app: a}, annotations: {openshift.io/scc: restricted}}
      spec: {containers: *containers}
  status:
    {observedGeneration: 1, replicas: 8, updatedReplicas: 7, readyReplicas: 6, availableReplicas: 5, conditions: [{
      type: Progressing, status: "False", reason: Late, message: It is late,
      lastUpdateTime: "2026-01-01T00:00:07Z", lastTransitionTime: "2026-01-01T00:00:08Z"}]}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: *app
  spec: &replicated {replicas: 9, selector: *selector, template: *template}
  status: &replicas
    {observedGeneration: 1, replicas: 8, fullyLabeledReplicas: 7, readyReplicas: 6, availableReplicas: 5, conditions: [{
      type: ReplicaFailure, status: "True", reason: FailedCreate, message: Refused,
      lastTransitionTime: "2026-01-01T00:00:09Z"}]}
- apiVersion: v1
  kind: ReplicationController
  metadata: *app
  spec: {replicas: 9, selector: {app: a}, template: *template}
  status: *replicas
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: *app
  spec: {replicas: 9, selector: *selector, template: *template, volumeClaimTemplates: [
    {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}
  status: {observedGeneration: 1, replicas: 8, readyReplicas: 7, currentReplicas: 6, updatedReplicas: 5,
    currentRevision: old, updateRevision: new}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: *app
  spec: {selector: *selector, template: *template}
  status:
    observedGeneration: 1
    currentNumberScheduled: 8
    numberMisscheduled: 7
    desiredNumberScheduled: 9
    numberReady: 6
    updatedNumberScheduled: 5
- apiVersion: batch/v1
  kind: Job
  metadata: *app
  spec: &job {parallelism: 7, completions: 8, activeDeadlineSeconds: 19, backoffLimit: 11,
    completionMode: Indexed, backoffLimitPerIndex: 12,
    podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]},
    template: {spec: {restartPolicy: Never, containers: *containers}}}
  status:
    {startTime: "2026-01-01T00:00:10Z", active: 5, succeeded: 4, failed: 3, ready: 2, conditions: [{
      type: Suspended, status: "False", reason: Resumed, message: It runs,
      lastTransitionTime: "2026-01-01T00:00:11Z"}]}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: done, namespace: all}
  spec: {template: {spec: {restartPolicy: Never, containers: *containers}}}
  status:
    {startTime: "2026-01-01T00:00:10Z", completionTime: "2026-01-01T00:00:20Z", succeeded: 1, conditions: [
      {type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: suspended, namespace: all}
  spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: *containers}}}
- apiVersion: batch/v1
  kind: CronJob
  metadata: *app
  spec: {schedule: "@daily", timeZone: Etc/UTC, startingDeadlineSeconds: 18, suspend: true, jobTemplate: {spec: *job}}
  status: {active: [{kind: Job, name: app}], lastScheduleTime: "2026-01-01T00:00:16Z", lastSuccessfulTime: "2026-01-01T00:00:17Z"}

- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: nfs}
  spec:
    nfs: {server: filer, path: /data}
    capacity: &size {storage: 1Gi}
    accessModes: &modes [ReadWriteOnce]
    persistentVolumeReclaimPolicy: Recycle
    storageClassName: slow
    volumeMode: Filesystem
    nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: Exists}]}]}}
    claimRef: {kind: PersistentVolumeClaim, namespace: all, name: data, uid: "78"}
  status: {phase: Failed, message: Recycle failed, reason: Other}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: host}, spec: {hostPath: {path: /a}, capacity: *size, accessModes: *modes}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: csi}
  spec: {csi: {driver: disks.example.com, volumeHandle: a}, volumeAttributesClassName: gold, capacity: *size, accessModes: *modes}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, namespace: all}
  spec:
    volumeName: nfs
    storageClassName: slow
    accessModes: *modes
    resources: {requests: *size}
    selector: {matchLabels: {tier: slow}}
    dataSource: {kind: PersistentVolumeClaim, name: original}
    volumeAttributesClassName: gold
  status: {phase: Lost}

- apiVersion: v1
  kind: Service
  metadata: *app
  spec:
    type: NodePort
    selector: {app: a}
    publishNotReadyAddresses: true
    ports: [{name: web, port: 80, targetPort: 8080}, {name: named, port: 81, protocol: UDP, targetPort: admin}]
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: *app
  addressType: IPv4
  endpoints: [{addresses: [10.0.0.1], conditions: {ready: false, serving: true}}]
  ports: [{port: 80}]

- apiVersion: v1
  kind: Event
  metadata: *app
  involvedObject: {kind: ReplicaSet, namespace: all, name: app, uid: "79", fieldPath: spec}
  type: Warning
  reason: FailedCreate
  message: Refused
  action: Create
  count: 3
  reportingComponent: example.com/controller
  reportingInstance: one
  firstTimestamp: "2026-01-01T00:00:12Z"
  lastTimestamp: "2026-01-01T00:00:13Z"
  eventTime: "2026-01-01T00:00:14.500000Z"
  series: {count: 2, lastObservedTime: "2026-01-01T00:00:15.500000Z"}
