apiVersion: v1
kind: ServiceAccount
metadata:
  name: cluster-audit
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cluster-audit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-audit}
subjects:
  - {kind: ServiceAccount, name: cluster-audit, namespace: cluster-audit}
