# Faults beside their healthy look-alikes, with the status that each operator would write.
- {apiVersion: v1, kind: Namespace, metadata: {name: initech-apps}}
- {apiVersion: v1, kind: Namespace, metadata: {name: initech-catalogs}}

- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata: {name: version}
  status:
    desired: {version: 4.20.3}
    conditions:
      - {type: Progressing, status: "True"}
      - {type: Failing, status: "True", reason: ClusterOperatorDegraded, message: Cluster operator machine-config is degraded}
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: machine-config}
  status: {conditions: [{type: Degraded, status: "True", message: error required MachineConfigPool master is paused}]}
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata: {name: master}
  spec: {paused: true, configuration: {name: rendered-new}}
  status: {machineCount: 3, updatedMachineCount: 0, configuration: {name: rendered-old}}
- apiVersion: machineconfiguration.openshift.io/v1
  kind: MachineConfigPool
  metadata: {name: current}
  spec: {paused: true}
  status: {machineCount: 3, updatedMachineCount: 3}

- apiVersion: route.openshift.io/v1
  kind: Route
  metadata: {name: holder, namespace: initech-apps}
  spec: {host: www.initech.com}
  status: {ingress: [{host: www.initech.com, routerName: default, conditions: [{type: Admitted, status: "True"}]}]}
- apiVersion: route.openshift.io/v1
  kind: Route
  metadata: {name: latecomer}
  spec: {host: www.initech.com, path: /late}
  status:
    ingress:
      - host: www.initech.com
        routerName: default
        conditions:
          - {type: Admitted, status: "False", reason: HostAlreadyClaimed, message: a route in another namespace holds www.initech.com}

- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: barred}
  status:
    parents:
      - parentRef: {name: edge, namespace: initech-apps}
        conditions: [{type: Accepted, status: "False", reason: NotAllowedByListeners, observedGeneration: 1}]
- apiVersion: gateway.networking.k8s.io/v1
  kind: TLSRoute
  metadata: {name: astray}
  status: {parents: [{parentRef: {name: edge}, conditions: [{type: ResolvedRefs, status: "False", reason: BackendNotFound}]}]}
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: accepted}
  status: {parents: [{parentRef: {name: edge}, conditions: [{type: Accepted, status: "True"}]}]}

- {apiVersion: operators.coreos.com/v1, kind: OperatorGroup, metadata: {name: only}}
- apiVersion: operators.coreos.com/v1alpha1
  kind: CatalogSource
  metadata: {name: index, namespace: initech-catalogs}
  status: {connectionState: {lastObservedState: TRANSIENT_FAILURE}}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: recreated}
  spec: {name: disks}
  status:
    conditions:
      - &unresolved
        type: ResolutionFailed
        status: "True"
        message: subscription recreated exists, clusterserviceversion disks.v1 exists and is not referenced by a subscription
- {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: disks.v1}, status: {phase: Succeeded}}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: bystander}
  status: {installedCSV: logs.v1, conditions: [*unresolved]}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {name: logs.v1}
  spec: {install: {spec: {deployments: [{name: manager, spec: {template: {spec: {tolerations: [{key: infra, operator: Exists}]}}}}]}}}
  status: {phase: Succeeded}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: manager
    ownerReferences: [{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: logs.v1, uid: logs}]
  spec:
    selector: {matchLabels: {app: manager}}
    template: {metadata: {labels: {app: manager}}, spec: {containers: [{name: app, image: good}]}}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: planned}
  spec: {name: mail}
  status: {currentCSV: mail.v1, installPlanRef: {name: failed}}
- apiVersion: operators.coreos.com/v1alpha1
  kind: InstallPlan
  metadata: {name: failed}
  status: {phase: Failed, conditions: [{type: Installed, status: "False", reason: InstallComponentFailed}]}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: manual}
  status: {currentCSV: queue.v1, conditions: [{type: InstallPlanPending, status: "True", reason: RequiresApproval}]}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: cut-off}
  spec: {name: cache, source: index, sourceNamespace: initech-catalogs}
  status: {installedCSV: cache.v1, conditions: [{type: CatalogSourcesUnhealthy, status: "True"}]}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: ungrouped, namespace: initech-apps}
  spec: {name: search}
  status: {conditions: [{type: CatalogSourcesUnhealthy, status: "False"}]}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {name: by-hand.v1}
  status: &unmet {phase: Pending, reason: RequirementsNotMet}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {name: by-hand.v1, namespace: initech-apps, labels: {olm.copiedFrom: default}}
  status: *unmet
