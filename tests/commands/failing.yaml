# Faults that are told by the words of a message or a label.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata: {namespace: shop, name: crashing}
  spec: {containers: [{name: main}]}
  status:
    phase: Running
    containerStatuses: [{name: main, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}]
- apiVersion: v1
  kind: Pod
  metadata: {namespace: shop, name: storefront-1}
  spec: {containers: [{name: main, image: "web:1"}]}
  status:
    phase: Pending
    containerStatuses: [{name: main, state: {waiting: {reason: ErrImagePull, message: pull access denied}}}]
- apiVersion: v1
  kind: Pod
  metadata: {namespace: shop, name: unconfigured}
  spec: {containers: [{name: main}]}
  status:
    phase: Pending
    containerStatuses:
    - {name: main, state: {waiting: {reason: CreateContainerConfigError, message: secret "tls" not found}}}
- apiVersion: batch/v1
  kind: Job
  metadata: {namespace: shop, name: export}
  status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {namespace: shop, name: small}
  status: {hard: {limits.memory: 1Gi}, used: {limits.memory: 1Gi}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {namespace: shop, name: over-quota}
  status:
    conditions:
    - {type: ReplicaFailure, status: "True", reason: FailedCreate, message: "exceeded quota: small, requested: limits.memory=1Gi"}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {namespace: shop, name: no-account}
  spec: {template: {spec: {serviceAccountName: runner}}}
  status:
    conditions:
    - {type: ReplicaFailure, status: "True", reason: FailedCreate, message: service account shop/runner was not found}
