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
      - "cephclusters"
  - apiGroups: ["certificates.k8s.io"]
    verbs: ["list"]
    resources:
      - "certificatesigningrequests"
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
  - apiGroups: ["kubevirt.io"]
    verbs: ["list"]
    resources:
      - "kubevirts"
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
  - apiGroups: ["machineconfiguration.openshift.io"]
    verbs: ["list"]
    resources:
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
      - "clusterserviceversions"
  - apiGroups: ["policy"]
    verbs: ["list"]
    resources:
      - "poddisruptionbudgets"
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
  - apiGroups: ["storage.k8s.io"]
    verbs: ["list"]
    resources:
      - "storageclasses"
