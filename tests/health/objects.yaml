# Faults, each followed by its healthy look-alike. An image says what the stand-in kubelet reports.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata: {name: hung}
    spec: {nodeSelector: &main {pool: main}, containers: &good [{name: app, image: good}]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: huge}
    spec: {nodeSelector: *main, containers: [{name: app, image: good, resources: {requests: {cpu: 64}}}]}
  - apiVersion: v1
    kind: Pod
    metadata: {name: gated}
    spec: {schedulingGates: [{name: example.com/queue}], containers: *good}

  - apiVersion: batch/v1
    kind: Job
    metadata: {name: broken}
    spec: &failing
      backoffLimit: 0
      template: {spec: {restartPolicy: Never, nodeSelector: *main, containers: [{name: app, image: failing}]}}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: done}
    spec: &finishing
      template: {spec: {restartPolicy: Never, nodeSelector: *main, containers: [{name: app, image: finishing}]}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {schedule: 0 0 29 2 *, jobTemplate: {spec: *failing}}}
  # No run can start within its deadline.
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: late}, spec: {schedule: "@every 1s", startingDeadlineSeconds: 0, jobTemplate: {spec: *finishing}}}
  - {apiVersion: batch/v1, kind: CronJob, metadata: {name: hourly}, spec: {schedule: 0 0 29 2 *, jobTemplate: {spec: *finishing}}}

  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: orphan}
    spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gone}}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: blind}
    spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: good}}
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: resting}
    spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "off"}}

  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: strict}
    spec: {minAvailable: 1, selector: {matchLabels: {app: good}}}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: roomy}
    spec: {minAvailable: 1, selector: {matchLabels: {app: pair}}}

  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: classless}
    spec: {storageClassName: gone, accessModes: [ReadWriteOnce], resources: &size {requests: {storage: 1Gi}}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: claimant}
    spec: {containers: *good, volumes: [{name: data, persistentVolumeClaim: {claimName: classless}}]}
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: lazy}
    provisioner: disks.example.com
    volumeBindingMode: WaitForFirstConsumer
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: unused}
    spec: {storageClassName: lazy, accessModes: [ReadWriteOnce], resources: *size}

  - apiVersion: v1
    kind: Service
    metadata: {name: misnamed-port}
    spec: {selector: {app: good}, ports: [{port: 80, targetPort: web}]}
  - {apiVersion: v1, kind: Service, metadata: {name: manual}, spec: {ports: [{port: 80}]}}

  - {apiVersion: v1, kind: Namespace, metadata: {name: rationed}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {namespace: rationed, name: tight}
    spec: {hard: {pods: 1}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {namespace: rationed, name: overflowing}
    spec:
      replicas: 2
      selector: {matchLabels: {app: overflowing}}
      template: {metadata: {labels: {app: overflowing}}, spec: {nodeSelector: *main, containers: *good}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {name: ample}, spec: {hard: {services: 50, services.nodeports: 0}}}

  # Its Service does not exist, so the API server has nothing to call. The built-in APIs are the look-alikes.
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {name: v1beta1.metrics.k8s.io}
    spec: {group: metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100, service: {namespace: default, name: gone}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: leaving}}
---
apiVersion: v1
kind: Event
metadata: {namespace: default, name: addressless}
involvedObject: {kind: Pod, namespace: default, name: addressless-0}
type: Warning
reason: FailedCreatePodSandBox
message: "failed to allocate for range 0: no IP addresses available in range set"
