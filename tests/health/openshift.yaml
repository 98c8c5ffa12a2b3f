# Faults, each followed by its healthy look-alike.
- {apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: route-astray}, spec: {to: {kind: Service, name: gone}}}
- {apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: served}, spec: {to: {kind: Service, name: good}}}

- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: broken}
  status: &degraded {conditions: [{type: Available, status: "True"}, {type: Degraded, status: "True", reason: SyncError}]}
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: updating}
  status: &updating {conditions: [{type: Degraded, status: "False"}, {type: Progressing, status: "True"}]}

- {apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigPool, metadata: {name: broken}, status: *degraded}
- {apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigPool, metadata: {name: updating}, status: *updating}

- {apiVersion: hypershift.openshift.io/v1beta1, kind: HostedCluster, metadata: {name: broken}, status: *degraded}
- {apiVersion: hypershift.openshift.io/v1beta1, kind: HostedCluster, metadata: {name: updating}, status: *updating}

- apiVersion: hypershift.openshift.io/v1beta1
  kind: NodePool
  metadata: {name: broken-pool}
  spec: {clusterName: broken, replicas: 2}
  status: &unready {conditions: [{type: Ready, status: "False", reason: WaitingForAvailableMachines}]}
- apiVersion: hypershift.openshift.io/v1beta1
  kind: NodePool
  metadata: {name: parked}
  spec: {clusterName: updating, replicas: 0}
  status: *unready
