apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cluster-audit
rules:
  - apiGroups: [""]
    verbs: ["list"]
    resources:
      - "events"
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
      - "nodepools"
  - apiGroups: ["machineconfiguration.openshift.io"]
    verbs: ["list"]
    resources:
      - "machineconfigpools"
  - apiGroups: ["networking.k8s.io"]
    verbs: ["list"]
    resources:
      - "ingresses"
  - apiGroups: ["policy"]
    verbs: ["list"]
    resources:
      - "poddisruptionbudgets"
  - apiGroups: ["route.openshift.io"]
    verbs: ["list"]
    resources:
      - "routes"
  - apiGroups: ["storage.k8s.io"]
    verbs: ["list"]
    resources:
      - "storageclasses"
