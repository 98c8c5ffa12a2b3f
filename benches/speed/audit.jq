# The baseline: the core checks as an SRE scripts them over `kubectl get -o json`.
.items as $all
| [$all[] | select(.kind == "Node") | .spec.taints[]?] as $taints
| [$all[] | select(.kind == "Pod" and .metadata.labels["hypershift.openshift.io/hosted-control-plane"])
   | {ns: .metadata.namespace, name: .metadata.name, uid: .spec.securityContext.runAsUser}] as $pods
| ($pods[] | select(.uid == null) | "missing \(.ns) \(.name)"),
  ($pods | map(select(.uid)) | group_by(.uid)[] | select(map(.ns) | unique | length > 1)[] | "duplicate \(.ns) \(.name)"),
  ($all[] | select(.kind == "PersistentVolume" and .status.phase == "Failed") | "failed \(.metadata.name)"),
  ($all[] | select(.kind == "DaemonSet") | (.spec.template.spec.tolerations // []) as $own
   | select(any($taints[]; . as $taint | all($own[]; .key != null and .key != $taint.key)))
   | "untolerated \(.metadata.name)")
