apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cluster-audit
rules:
  - apiGroups: [""]
    verbs: ["list"]
    resources:
      - "events"
      - "limitranges"
      - "namespaces"
      - "nodes"
      - "persistentvolumeclaims"
      - "persistentvolumes"
      - "pods"
      - "replicationcontrollers"
      - "resourcequotas"
      - "serviceaccounts"
      - "services"
  - apiGroups: ["acme.cert-manager.io"]
    verbs: ["list"]
    resources:
      - "challenges"
      - "orders"
  - apiGroups: ["admissionregistration.k8s.io"]
    verbs: ["list"]
    resources:
      - "mutatingwebhookconfigurations"
      - "validatingwebhookconfigurations"
  - apiGroups: ["apiregistration.k8s.io"]
    verbs: ["list"]
    resources:
      - "apiservices"
  - apiGroups: ["apps"]
    verbs: ["list"]
    resources:
      - "daemonsets"
      - "deployments"
      - "replicasets"
      - "statefulsets"
  - apiGroups: ["apps.openshift.io"]
    verbs: ["list"]
    resources:
      - "deploymentconfigs"
  - apiGroups: ["argoproj.io"]
    verbs: ["list"]
    resources:
      - "applications"
      - "applicationsets"
      - "rollouts"
      - "workflows"
  - apiGroups: ["autoscaling"]
    verbs: ["list"]
    resources:
      - "horizontalpodautoscalers"
  - apiGroups: ["batch"]
    verbs: ["list"]
    resources:
      - "cronjobs"
      - "jobs"
  - apiGroups: ["cdi.kubevirt.io"]
    verbs: ["list"]
    resources:
      - "cdis"
  - apiGroups: ["ceph.rook.io"]
    verbs: ["list"]
    resources:
      - "cephblockpools"
      - "cephclusters"
      - "cephfilesystems"
      - "cephobjectstores"
  - apiGroups: ["cert-manager.io"]
    verbs: ["list"]
    resources:
      - "certificaterequests"
      - "certificates"
      - "clusterissuers"
      - "issuers"
  - apiGroups: ["certificates.k8s.io"]
    verbs: ["list"]
    resources:
      - "certificatesigningrequests"
  - apiGroups: ["cluster.open-cluster-management.io"]
    verbs: ["list"]
    resources:
      - "managedclusters"
  - apiGroups: ["cluster.x-k8s.io"]
    verbs: ["list"]
    resources:
      - "clusters"
      - "machinedeployments"
      - "machinehealthchecks"
      - "machines"
      - "machinesets"
  - apiGroups: ["config.openshift.io"]
    verbs: ["list"]
    resources:
      - "clusteroperators"
      - "clusterversions"
      - "infrastructures"
      - "schedulers"
  - apiGroups: ["discovery.k8s.io"]
    verbs: ["list"]
    resources:
      - "endpointslices"
  - apiGroups: ["gateway.networking.k8s.io"]
    verbs: ["list"]
    resources:
      - "gatewayclasses"
      - "gateways"
      - "grpcroutes"
      - "httproutes"
      - "tcproutes"
      - "tlsroutes"
      - "udproutes"
  - apiGroups: ["helm.toolkit.fluxcd.io"]
    verbs: ["list"]
    resources:
      - "helmreleases"
  - apiGroups: ["hypershift.openshift.io"]
    verbs: ["list"]
    resources:
      - "hostedclusters"
      - "hostedcontrolplanes"
      - "nodepools"
  - apiGroups: ["imageregistry.operator.openshift.io"]
    verbs: ["list"]
    resources:
      - "configs"
  - apiGroups: ["kafka.strimzi.io"]
    verbs: ["list"]
    resources:
      - "kafkaconnectors"
      - "kafkaconnects"
      - "kafkas"
      - "kafkatopics"
  - apiGroups: ["karpenter.sh"]
    verbs: ["list"]
    resources:
      - "nodeclaims"
      - "nodepools"
  - apiGroups: ["keda.sh"]
    verbs: ["list"]
    resources:
      - "scaledobjects"
  - apiGroups: ["kubevirt.io"]
    verbs: ["list"]
    resources:
      - "kubevirts"
      - "virtualmachineinstances"
      - "virtualmachines"
  - apiGroups: ["kustomize.toolkit.fluxcd.io"]
    verbs: ["list"]
    resources:
      - "kustomizations"
  - apiGroups: ["local.storage.openshift.io"]
    verbs: ["list"]
    resources:
      - "localvolumediscoveries"
      - "localvolumes"
      - "localvolumesets"
  - apiGroups: ["logging.openshift.io"]
    verbs: ["list"]
    resources:
      - "clusterloggings"
  - apiGroups: ["lvm.topolvm.io"]
    verbs: ["list"]
    resources:
      - "lvmclusters"
  - apiGroups: ["machine.openshift.io"]
    verbs: ["list"]
    resources:
      - "controlplanemachinesets"
      - "machinehealthchecks"
      - "machines"
      - "machinesets"
  - apiGroups: ["machineconfiguration.openshift.io"]
    verbs: ["list"]
    resources:
      - "containerruntimeconfigs"
      - "kubeletconfigs"
      - "machineconfigpools"
  - apiGroups: ["metallb.io"]
    verbs: ["list"]
    resources:
      - "metallbs"
  - apiGroups: ["monitoring.coreos.com"]
    verbs: ["list"]
    resources:
      - "alertmanagers"
      - "prometheuses"
      - "thanosrulers"
  - apiGroups: ["networking.k8s.io"]
    verbs: ["list"]
    resources:
      - "ingresses"
  - apiGroups: ["nmstate.io"]
    verbs: ["list"]
    resources:
      - "nmstates"
      - "nodenetworkconfigurationpolicies"
  - apiGroups: ["node.k8s.io"]
    verbs: ["list"]
    resources:
      - "runtimeclasses"
  - apiGroups: ["nvidia.com"]
    verbs: ["list"]
    resources:
      - "clusterpolicies"
  - apiGroups: ["observability.openshift.io"]
    verbs: ["list"]
    resources:
      - "clusterlogforwarders"
  - apiGroups: ["ocs.openshift.io"]
    verbs: ["list"]
    resources:
      - "storageclusters"
  - apiGroups: ["operator.openshift.io"]
    verbs: ["list"]
    resources:
      - "consoles"
      - "dnses"
      - "ingresscontrollers"
      - "networks"
  - apiGroups: ["operators.coreos.com"]
    verbs: ["list"]
    resources:
      - "catalogsources"
      - "clusterserviceversions"
      - "installplans"
      - "operatorgroups"
      - "subscriptions"
  - apiGroups: ["policy"]
    verbs: ["list"]
    resources:
      - "poddisruptionbudgets"
  - apiGroups: ["postgresql.cnpg.io"]
    verbs: ["list"]
    resources:
      - "backups"
      - "clusters"
  - apiGroups: ["rbac.authorization.k8s.io"]
    verbs: ["list"]
    resources:
      - "clusterrolebindings"
      - "clusterroles"
      - "rolebindings"
      - "roles"
  - apiGroups: ["route.openshift.io"]
    verbs: ["list"]
    resources:
      - "routes"
  - apiGroups: ["scheduling.k8s.io"]
    verbs: ["list"]
    resources:
      - "priorityclasses"
  - apiGroups: ["security.openshift.io"]
    verbs: ["list"]
    resources:
      - "securitycontextconstraints"
  - apiGroups: ["snapshot.storage.k8s.io"]
    verbs: ["list"]
    resources:
      - "volumesnapshots"
  - apiGroups: ["source.toolkit.fluxcd.io"]
    verbs: ["list"]
    resources:
      - "gitrepositories"
      - "helmcharts"
      - "helmrepositories"
      - "ocirepositories"
  - apiGroups: ["storage.k8s.io"]
    verbs: ["list"]
    resources:
      - "storageclasses"
  - apiGroups: ["tekton.dev"]
    verbs: ["list"]
    resources:
      - "pipelineruns"
      - "taskruns"
  - apiGroups: ["velero.io"]
    verbs: ["list"]
    resources:
      - "backups"
      - "backupstoragelocations"
      - "restores"
      - "schedules"
