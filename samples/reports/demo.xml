<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="cluster-audit" tests="56" skipped="20" failures="25" errors="0">
    <testsuite name="demo" tests="56" skipped="20" errors="0" failures="25" timestamp="2026-12-01T12:00:00">
        <testcase name="no PodSecurityPolicy allows the pod (rejected fields: hostNetwork, hostPort)" classname="demo.admission-refused" file="samples/demo/admission.yaml" line="16">
            <failure message="1 Deployment" type="critical">Deployment batch-scheduler/admission-controller: It wants 1 pod but has none, because admission refuses to create any. Its pods run as ServiceAccount default. Deployment scheduler in the same namespace also has hostNetwork, hostPort and is admitted, as ServiceAccount scheduler-admin.
  file: samples/demo/admission.yaml:16
  error: pods &quot;admission-controller-74db6-&quot; is forbidden: unable to validate against any pod security policy: [spec.securityContext.hostNetwork: Invalid value: true: Host network is not allowed to be used spec.containers[0].hostPort: Invalid value: 8443: Host port 8443 is not allowed to be used. Allowed ports: []]
  service account: default
  last seen: 2026-12-01T10:05:00Z
  related: Deployment batch-scheduler/scheduler
Fix:
If it needs that access and may have that ServiceAccount&apos;s other permissions too, set its serviceAccountName to scheduler-admin. Otherwise remove the refused fields, or give it a ServiceAccount of its own with the same policy.
  kubectl patch deployment/admission-controller -n batch-scheduler --type=merge -p &apos;{&quot;spec&quot;:{&quot;template&quot;:{&quot;spec&quot;:{&quot;serviceAccountName&quot;:&quot;scheduler-admin&quot;}}}}&apos;
Confirm:
  kubectl get deployment/admission-controller -n batch-scheduler -o &apos;jsonpath={.status.conditions[?(@.type==&quot;ReplicaFailure&quot;)].message}{&quot;\n&quot;}&apos;</failure>
        </testcase>
        <testcase name="Pod Security baseline will refuse the pod (violations: hostPort)" classname="demo.admission-will-refuse" file="samples/demo/admission.yaml" line="55">
            <failure message="1 Deployment" type="high">Deployment shop/ingress: Its namespace enforces Pod Security baseline, so its next pod will be refused.
  file: samples/demo/admission.yaml:55
  violations: container proxy has hostPort: 80
Fix:
Correct the refused settings in the pod template.
  kubectl edit deployment/ingress -n shop
If it needs that access, run it in a namespace whose label pod-security.kubernetes.io/enforce allows it. Lowering the level here would lower it for every pod in the namespace.
Confirm:
  kubectl get deployment/ingress -n shop namespace/shop -o &apos;custom-columns=KIND:.kind,NAME:.metadata.name,ENFORCED:.metadata.labels.pod-security\.kubernetes\.io/enforce,HOSTPORT:..hostPort&apos;</failure>
        </testcase>
        <testcase name="ServiceAccount metrics-reader is not in this input" classname="demo.admission-will-refuse" file="samples/demo/admission.yaml" line="65">
            <failure message="1 Deployment" type="low">Deployment shop/exporter: Admission will refuse its next pod. The input seems to be only a part of the cluster, so confirm this on the cluster first.
  file: samples/demo/admission.yaml:65
  depends on: ServiceAccount shop/metrics-reader
Fix:
Create the ServiceAccount, with whatever roles the workload needs, or correct serviceAccountName.
  kubectl create serviceaccount metrics-reader -n shop
Confirm:
  kubectl get deployment/exporter -n shop serviceaccount/metrics-reader -o custom-columns=KIND:.kind,NAME:.metadata.name,NEEDS_ACCOUNT:..serviceAccountName --ignore-not-found</failure>
        </testcase>
        <testcase name="taint disks=localvolume:NoExecute is not tolerated" classname="demo.daemonset-untolerated" file="samples/demo/daemonsets.yaml" line="35">
            <failure message="2 DaemonSets in 2 namespaces" type="high">DaemonSet local-storage/fast-disks-local-diskmaker: The DaemonSet does not tolerate disks=localvolume:NoExecute, so it does not run on any node that it selects.
  file: samples/demo/daemonsets.yaml:35
  nodes: storage-1, storage-2
  tolerations: none
  related: Node storage-1, Node storage-2
Fix:
Its owner, LocalVolume local-storage/fast-disks, already tolerates disks=localvolume:NoExecute, but the operator does not pass that on. Upgrade or fix the operator, which reverts edits to the DaemonSet.
Confirm:
  kubectl get daemonset/fast-disks-local-diskmaker -n local-storage node/storage-1 -o custom-columns=KIND:.kind,NAME:.metadata.name,TOLERATIONS:.spec.template.spec.tolerations,TAINTS:.spec.taints,AFFINITY:..nodeAffinity
Affected:
  DaemonSet local-storage/fast-disks-local-diskmaker in samples/demo/daemonsets.yaml:35
  DaemonSet monitoring/log-agent in samples/demo/daemonsets.yaml:14</failure>
        </testcase>
        <testcase name="Service cart has no ready pod" classname="demo.ingress-backend-missing" file="samples/demo/outage.yaml" line="52">
            <failure message="1 Ingress" type="high">Ingress storefront/shop: Requests that the Ingress sends to Service cart fail.
  file: samples/demo/outage.yaml:52
  backend: cart:80
  related: Service storefront/cart
Fix:
Requests succeed again as soon as the Service has a ready pod, so bring one back.
Bring back node edge-1, which is not ready.
  kubectl describe node/edge-1
Confirm:
  kubectl get ingress/shop -n storefront service/cart endpoints/cart -o &apos;custom-columns=KIND:.kind,NAME:.metadata.name,BACKENDS:..service,PORTS:..ports[*].port,READY:.subsets[*].addresses[*].ip&apos; --ignore-not-found</failure>
        </testcase>
        <testcase name="the kubelet of edge-1 has stopped reporting" classname="demo.node-not-ready" file="samples/demo/outage.yaml" line="7">
            <failure message="1 Node" type="high">Node edge-1: The node has been NotReady, with no status from its kubelet, since 2026-12-01T11:18:00Z.
  file: samples/demo/outage.yaml:7
  Ready=Unknown: since 2026-12-01T11:18:00Z: NodeStatusUnknown: Kubelet stopped posting node status.
  last heartbeat: 2026-12-01T11:17:20Z
  pods on it: 1
Fix:
The API cannot tell a stopped kubelet from a machine that is powered off or unreachable. If you can log in, read `journalctl -u kubelet`.
  kubectl describe node/edge-1
If the machine is off for good, delete the Node to free its pods and volumes. Never do so while it may still run.
Confirm:
  kubectl get node/edge-1</failure>
        </testcase>
        <testcase name="pinned to node worker-1" classname="demo.node-pinned" file="samples/demo/pinning.yaml" line="14">
            <failure message="1 StatefulSet" type="medium">StatefulSet tenant-a/database: It sets nodeName to worker-1. That bypasses the scheduler.
  file: samples/demo/pinning.yaml:14
  nodeName: worker-1
  related: Node worker-1
Fix:
Remove nodeName. If it keeps data on that node, move the data first.
  kubectl patch statefulset/database -n tenant-a --type=json -p &apos;[{&quot;op&quot;:&quot;remove&quot;,&quot;path&quot;:&quot;/spec/template/spec/nodeName&quot;}]&apos;
Confirm:
  kubectl get statefulset/database -n tenant-a -o &apos;jsonpath={.spec.template.spec.nodeName}{&quot;\n&quot;}&apos;</failure>
        </testcase>
        <testcase name="selects nodes by kubernetes.io/hostname" classname="demo.node-selector-forbidden" file="samples/demo/pinning.yaml" line="25">
            <failure message="1 Deployment" type="low">Deployment tenant-a/cache: Its node selector or node affinity uses the forbidden label kubernetes.io/hostname.
  file: samples/demo/pinning.yaml:25
  nodeSelector: kubernetes.io/hostname=worker-2
Fix:
Stop selecting on kubernetes.io/hostname. If it keeps data on those nodes, move the data first.
  kubectl patch deployment/cache -n tenant-a --type=json -p &apos;[{&quot;op&quot;:&quot;remove&quot;,&quot;path&quot;:&quot;/spec/template/spec/nodeSelector/kubernetes.io~1hostname&quot;}]&apos;
Confirm:
  kubectl get deployment/cache -n tenant-a -o &apos;jsonpath={.spec.template.spec.nodeSelector}{&quot;\n&quot;}&apos;</failure>
        </testcase>
        <testcase name="container mailer of mailer keeps crashing" classname="demo.pod-crashloop" file="samples/demo/outage.yaml" line="54">
            <failure message="1 StatefulSet" type="high">StatefulSet storefront/mailer: Container mailer is in a crash loop in 1 pod, and has had 20 restarts.
  file: samples/demo/outage.yaml:54
  pods: mailer-0
  state: CrashLoopBackOff
  last exit: code 1 (Error) at 2026-12-01T11:57:00Z
  image: registry.example.com/mailer:1.9
  related: Pod storefront/mailer-0
Fix:
The process exits with an error, which the pod&apos;s status does not show. Read the log of its last run.
  kubectl logs pod/mailer-0 -n storefront --container=mailer --tail=100 --previous
Confirm:
  kubectl get pods -n storefront -l app=mailer -o wide</failure>
        </testcase>
        <testcase name="pods are stuck terminating on a node that is not ready" classname="demo.pod-stuck-terminating" file="samples/demo/outage.yaml" line="21">
            <failure message="1 StatefulSet" type="medium">StatefulSet storefront/cart: Pod cart-0 should have been gone by 2026-12-01T11:23:30Z, but the status is still Terminating.
  file: samples/demo/outage.yaml:21
  pods: cart-0
  node: edge-1
  related: Pod storefront/cart-0
Fix:
Only the kubelet can confirm that the pod has stopped. Bring back node edge-1, or delete it.
Confirm:
  kubectl get pod/cart-0 -n storefront -o &apos;jsonpath={.metadata.deletionTimestamp} {.metadata.finalizers}{&quot;\n&quot;}&apos;</failure>
        </testcase>
        <testcase name="provisioner disk.csi.example.com fails to delete volumes" classname="demo.pv-reclaim-failed" file="samples/demo/volumes.yaml" line="49">
            <failure message="1 PersistentVolume" type="medium">PersistentVolume disk-7: Its PersistentVolumeClaim is gone, but every attempt to delete the PersistentVolume fails.
  file: samples/demo/volumes.yaml:49
  phase: Released since 2026-12-01T06:00:00Z
  last claim: shop/cache
  error: persistentvolume disk-7 is still attached to node worker-9
Fix:
The data is destroyed as soon as the deletion works. If it matters, first set the reclaim policy to Retain.
  kubectl patch persistentvolume/disk-7 --type=merge -p &apos;{&quot;spec&quot;:{&quot;persistentVolumeReclaimPolicy&quot;:&quot;Retain&quot;}}&apos;
The volume is still attached. Find its VolumeAttachment, and delete that if its node is gone for good.
  kubectl get volumeattachments --no-headers | grep -F -e disk-7
Confirm:
  kubectl get persistentvolume/disk-7 -o &apos;jsonpath={.spec.persistentVolumeReclaimPolicy} {.status.phase} {.status.message}{&quot;\n&quot;}&apos;</failure>
        </testcase>
        <testcase name="reclaim policy is Recycle" classname="demo.pv-recycle-deprecated" file="samples/demo/volumes.yaml" line="30">
            <failure message="1 PersistentVolume" type="low">PersistentVolume share-2: The PersistentVolume uses a deprecated reclaim policy, which wipes its data as soon as its claim is deleted.
  file: samples/demo/volumes.yaml:30
  reclaim policy: Recycle
  phase: Available
Fix:
Set the policy to Retain. A released volume then keeps its data until someone scrubs it.
  kubectl patch persistentvolume/share-2 --type=merge -p &apos;{&quot;spec&quot;:{&quot;persistentVolumeReclaimPolicy&quot;:&quot;Retain&quot;}}&apos;
Confirm:
  kubectl get persistentvolume/share-2 -o &apos;jsonpath={.spec.persistentVolumeReclaimPolicy}{&quot;\n&quot;}&apos;</failure>
        </testcase>
        <testcase name="an SCC refuses the recycler pod" classname="demo.pv-recycle-failed" file="samples/demo/volumes.yaml" line="14">
            <failure message="1 PersistentVolume" type="high">PersistentVolume share-1: The PersistentVolume could not be recycled, so it is Failed and cannot be claimed again.
  file: samples/demo/volumes.yaml:14
  phase: Failed since 2026-11-30T16:20:00Z
  storage: NFS nfs.example.com:/exports/share-1
  last claim: shop/uploads
  error: Recycle failed: unexpected error creating recycler pod:  pods &quot;recycler-for-share-1&quot; is forbidden: unable to validate against any security context constraint: [provider &quot;anyuid&quot;: Forbidden: not usable by user or serviceaccount, provider restricted: .containers[0].runAsUser: Invalid value: 0: must be in the ranges: [1000000000, 1000009999]]
Fix:
The volume still holds its last user&apos;s data. If that matters, first set the reclaim policy to Retain, here and on every other Failed volume: current Kubernetes wipes them within seconds once the recycler can run.
  kubectl patch persistentvolume/share-1 --type=merge -p &apos;{&quot;spec&quot;:{&quot;persistentVolumeReclaimPolicy&quot;:&quot;Retain&quot;}}&apos;
The recycler runs as root. Create its ServiceAccount if it is absent, and let it use the SCC hostmount-anyuid.
  oc create serviceaccount pv-recycler-controller -n openshift-infra
  oc adm policy add-scc-to-user hostmount-anyuid -z pv-recycler-controller -n openshift-infra
Old releases never retry: there, scrub the storage by hand, then delete the PersistentVolume and create it again.
Confirm:
  kubectl get persistentvolume/share-1 -o &apos;jsonpath={.spec.persistentVolumeReclaimPolicy} {.status.phase} {.status.message}{&quot;\n&quot;}&apos;</failure>
        </testcase>
        <testcase name="pods are on a node that is not ready" classname="demo.service-no-endpoints" file="samples/demo/outage.yaml" line="40">
            <failure message="1 Service" type="high">Service storefront/cart: The Service has no ready pod, so connections to it fail.
  file: samples/demo/outage.yaml:40
  pods not ready: cart-0
  not ready since: 2026-12-01T11:18:00Z
  selector: app=cart
  related: Pod storefront/cart-0
Fix:
Bring back node edge-1, which is not ready.
  kubectl describe node/edge-1
The Service works again as soon as one of its pods is ready.
Confirm:
  kubectl get endpointslices -n storefront -l kubernetes.io/service-name=cart -o &apos;custom-columns=NAME:.metadata.name,READY:.endpoints[*].conditions.ready,PORTS:.ports[*].port&apos;</failure>
        </testcase>
        <testcase name="the operator of LocalVolume drops tolerations" classname="demo.toleration-not-propagated" file="samples/demo/daemonsets.yaml" line="45">
            <failure message="1 DaemonSet" type="high">DaemonSet local-storage/fast-disks-local-diskmaker: Its owner, LocalVolume fast-disks, lists the toleration disks=localvolume, but its pod template does not have it. That keeps it off 2 nodes.
  file: samples/demo/daemonsets.yaml:45
  LocalVolume fast-disks .spec.tolerations: disks=localvolume
  nodes that it cannot run on: storage-1, storage-2
  related: LocalVolume local-storage/fast-disks
Fix:
The owner, LocalVolume local-storage/fast-disks, is correct as it is. Upgrade or fix its operator, so that it copies .spec.tolerations to the DaemonSet.
As a stopgap, stop that operator, which would revert the edit, and patch the DaemonSet.
  kubectl patch daemonset/fast-disks-local-diskmaker -n local-storage --type=json -p &apos;[{&quot;op&quot;:&quot;add&quot;,&quot;path&quot;:&quot;/spec/template/spec/tolerations&quot;,&quot;value&quot;:[{&quot;key&quot;:&quot;disks&quot;,&quot;operator&quot;:&quot;Equal&quot;,&quot;value&quot;:&quot;localvolume&quot;}]}]&apos;
Confirm:
  kubectl get localvolume.local.storage.openshift.io/fast-disks -n local-storage daemonset/fast-disks-local-diskmaker -o custom-columns=KIND:.kind,NAME:.metadata.name,ASKED:.spec.tolerations,GIVEN:.spec.template.spec.tolerations</failure>
        </testcase>
        <testcase name="Deployment azure-disk-csi-driver-operator runs as UID 1001" classname="demo.uid-duplicate" file="samples/demo/workloads.yaml" line="69">
            <failure message="2 Deployments in 2 namespaces" type="high">Deployment clusters-birch/azure-disk-csi-driver-operator: It uses UID 1001, which hosted cluster clusters-amber owns, so the two control planes are not isolated from each other on a node.
  file: samples/demo/workloads.yaml:69
  pod: azure-disk-csi-driver-operator-8c5f9-x2k4p
  containers: main
  the hosted cluster&apos;s own UID: UID 1002, by the annotation hypershift.openshift.io/default-security-context-uid
  runAsUser: 1001
  related: Namespace clusters-amber
Fix:
Set securityContext.runAsUser in every container of azure-disk-csi-driver-operator to its hosted cluster&apos;s own UID, here 1002.
Change the operator that deploys it, which would revert a direct edit. This command names its owner and its field managers.
  kubectl get deployment/azure-disk-csi-driver-operator -n clusters-birch -o &apos;jsonpath={.metadata.ownerReferences[*].kind} {.metadata.managedFields[*].manager}{&quot;\n&quot;}&apos;
Confirm:
  kubectl get pods -n clusters-birch -l app=azure-disk-csi-driver-operator -o &apos;custom-columns=POD:.metadata.name,POD_UID:.spec.securityContext.runAsUser,CONTAINER_UIDS:.spec.containers[*].securityContext.runAsUser,INIT_UIDS:.spec.initContainers[*].securityContext.runAsUser&apos;
Affected:
  Deployment clusters-birch/azure-disk-csi-driver-operator in samples/demo/workloads.yaml:69
  Deployment clusters-cedar/azure-disk-csi-driver-operator in samples/demo/workloads.yaml:111</failure>
        </testcase>
        <testcase name="Deployment azure-file-csi-driver-operator runs as UID 1001" classname="demo.uid-duplicate" file="samples/demo/workloads.yaml" line="74">
            <failure message="2 Deployments in 2 namespaces" type="high">Deployment clusters-birch/azure-file-csi-driver-operator: It uses UID 1001, which hosted cluster clusters-amber owns, so the two control planes are not isolated from each other on a node.
  file: samples/demo/workloads.yaml:74
  pod: azure-file-csi-driver-operator-8c5f9-x2k4p
  containers: main
  the hosted cluster&apos;s own UID: UID 1002, by the annotation hypershift.openshift.io/default-security-context-uid
  runAsUser: 1001
  related: Namespace clusters-amber
Fix:
Set securityContext.runAsUser in every container of azure-file-csi-driver-operator to its hosted cluster&apos;s own UID, here 1002.
Change the operator that deploys it, which would revert a direct edit. This command names its owner and its field managers.
  kubectl get deployment/azure-file-csi-driver-operator -n clusters-birch -o &apos;jsonpath={.metadata.ownerReferences[*].kind} {.metadata.managedFields[*].manager}{&quot;\n&quot;}&apos;
Confirm:
  kubectl get pods -n clusters-birch -l app=azure-file-csi-driver-operator -o &apos;custom-columns=POD:.metadata.name,POD_UID:.spec.securityContext.runAsUser,CONTAINER_UIDS:.spec.containers[*].securityContext.runAsUser,INIT_UIDS:.spec.initContainers[*].securityContext.runAsUser&apos;
Affected:
  Deployment clusters-birch/azure-file-csi-driver-operator in samples/demo/workloads.yaml:74
  Deployment clusters-cedar/azure-file-csi-driver-operator in samples/demo/workloads.yaml:116</failure>
        </testcase>
        <testcase name="Deployment azure-disk-csi-driver-controller sets no UID" classname="demo.uid-missing" file="samples/demo/workloads.yaml" line="34">
            <failure message="3 Deployments in 3 namespaces" type="medium">Deployment clusters-amber/azure-disk-csi-driver-controller: It sets no runAsUser, so it runs as its image&apos;s user in every hosted cluster.
  file: samples/demo/workloads.yaml:34
  pod: azure-disk-csi-driver-controller-6d4b7-x2k4p
  containers: main
  the hosted cluster&apos;s own UID: UID 1001, by the annotation hypershift.openshift.io/default-security-context-uid
Fix:
Set securityContext.runAsUser in every container of azure-disk-csi-driver-controller to its hosted cluster&apos;s own UID, here 1001.
Change the operator that deploys it, which would revert a direct edit. This command names its owner and its field managers.
  kubectl get deployment/azure-disk-csi-driver-controller -n clusters-amber -o &apos;jsonpath={.metadata.ownerReferences[*].kind} {.metadata.managedFields[*].manager}{&quot;\n&quot;}&apos;
Confirm:
  kubectl get pods -n clusters-amber -l app=azure-disk-csi-driver-controller -o &apos;custom-columns=POD:.metadata.name,POD_UID:.spec.securityContext.runAsUser,CONTAINER_UIDS:.spec.containers[*].securityContext.runAsUser,INIT_UIDS:.spec.initContainers[*].securityContext.runAsUser&apos;
Affected:
  Deployment clusters-amber/azure-disk-csi-driver-controller in samples/demo/workloads.yaml:34
  Deployment clusters-birch/azure-disk-csi-driver-controller in samples/demo/workloads.yaml:79
  Deployment clusters-cedar/azure-disk-csi-driver-controller in samples/demo/workloads.yaml:121</failure>
        </testcase>
        <testcase name="Deployment azure-file-csi-driver-controller sets no UID" classname="demo.uid-missing" file="samples/demo/workloads.yaml" line="40">
            <failure message="3 Deployments in 3 namespaces" type="medium">Deployment clusters-amber/azure-file-csi-driver-controller: It sets no runAsUser, so it runs as its image&apos;s user in every hosted cluster.
  file: samples/demo/workloads.yaml:40
  pod: azure-file-csi-driver-controller-6d4b7-x2k4p
  containers: main
  the hosted cluster&apos;s own UID: UID 1001, by the annotation hypershift.openshift.io/default-security-context-uid
Fix:
Set securityContext.runAsUser in every container of azure-file-csi-driver-controller to its hosted cluster&apos;s own UID, here 1001.
Change the operator that deploys it, which would revert a direct edit. This command names its owner and its field managers.
  kubectl get deployment/azure-file-csi-driver-controller -n clusters-amber -o &apos;jsonpath={.metadata.ownerReferences[*].kind} {.metadata.managedFields[*].manager}{&quot;\n&quot;}&apos;
Confirm:
  kubectl get pods -n clusters-amber -l app=azure-file-csi-driver-controller -o &apos;custom-columns=POD:.metadata.name,POD_UID:.spec.securityContext.runAsUser,CONTAINER_UIDS:.spec.containers[*].securityContext.runAsUser,INIT_UIDS:.spec.initContainers[*].securityContext.runAsUser&apos;
Affected:
  Deployment clusters-amber/azure-file-csi-driver-controller in samples/demo/workloads.yaml:40
  Deployment clusters-birch/azure-file-csi-driver-controller in samples/demo/workloads.yaml:84
  Deployment clusters-cedar/azure-file-csi-driver-controller in samples/demo/workloads.yaml:126</failure>
        </testcase>
        <testcase name="Deployment network-node-identity sets no UID" classname="demo.uid-missing" file="samples/demo/workloads.yaml" line="46">
            <failure message="3 Deployments in 3 namespaces" type="medium">Deployment clusters-amber/network-node-identity: It sets no runAsUser, so it runs as its image&apos;s user in every hosted cluster.
  file: samples/demo/workloads.yaml:46
  pod: network-node-identity-6d4b7-x2k4p
  containers: main
  the hosted cluster&apos;s own UID: UID 1001, by the annotation hypershift.openshift.io/default-security-context-uid
Fix:
Set securityContext.runAsUser in every container of network-node-identity to its hosted cluster&apos;s own UID, here 1001.
Change the operator that deploys it, which would revert a direct edit. This command names its owner and its field managers.
  kubectl get deployment/network-node-identity -n clusters-amber -o &apos;jsonpath={.metadata.ownerReferences[*].kind} {.metadata.managedFields[*].manager}{&quot;\n&quot;}&apos;
Confirm:
  kubectl get pods -n clusters-amber -l app=network-node-identity -o &apos;custom-columns=POD:.metadata.name,POD_UID:.spec.securityContext.runAsUser,CONTAINER_UIDS:.spec.containers[*].securityContext.runAsUser,INIT_UIDS:.spec.initContainers[*].securityContext.runAsUser&apos;
Affected:
  Deployment clusters-amber/network-node-identity in samples/demo/workloads.yaml:46
  Deployment clusters-birch/network-node-identity in samples/demo/workloads.yaml:89
  Deployment clusters-cedar/network-node-identity in samples/demo/workloads.yaml:131</failure>
        </testcase>
        <testcase name="Deployment ovnkube-control-plane sets no UID" classname="demo.uid-missing" file="samples/demo/workloads.yaml" line="52">
            <failure message="3 Deployments in 3 namespaces" type="medium">Deployment clusters-amber/ovnkube-control-plane: It sets no runAsUser, so it runs as its image&apos;s user in every hosted cluster.
  file: samples/demo/workloads.yaml:52
  pod: ovnkube-control-plane-6d4b7-x2k4p
  containers: main
  the hosted cluster&apos;s own UID: UID 1001, by the annotation hypershift.openshift.io/default-security-context-uid
Fix:
Set securityContext.runAsUser in every container of ovnkube-control-plane to its hosted cluster&apos;s own UID, here 1001.
Change the operator that deploys it, which would revert a direct edit. This command names its owner and its field managers.
  kubectl get deployment/ovnkube-control-plane -n clusters-amber -o &apos;jsonpath={.metadata.ownerReferences[*].kind} {.metadata.managedFields[*].manager}{&quot;\n&quot;}&apos;
Confirm:
  kubectl get pods -n clusters-amber -l app=ovnkube-control-plane -o &apos;custom-columns=POD:.metadata.name,POD_UID:.spec.securityContext.runAsUser,CONTAINER_UIDS:.spec.containers[*].securityContext.runAsUser,INIT_UIDS:.spec.initContainers[*].securityContext.runAsUser&apos;
Affected:
  Deployment clusters-amber/ovnkube-control-plane in samples/demo/workloads.yaml:52
  Deployment clusters-birch/ovnkube-control-plane in samples/demo/workloads.yaml:94
  Deployment clusters-cedar/ovnkube-control-plane in samples/demo/workloads.yaml:136</failure>
        </testcase>
        <testcase name="namespaces share UIDs from 1000680000 up" classname="demo.uid-range-overlap" file="samples/demo/uid-ranges.yaml" line="8">
            <failure message="2 Namespaces" type="high">Namespace ledger: This namespace has UIDs 1000680000-1000689999, and namespace payments has UIDs 1000680000-1000689999.
  file: samples/demo/uid-ranges.yaml:8
  UIDs: UIDs 1000680000-1000689999, by the annotation openshift.io/sa.scc.uid-range
  overlaps with: payments (UIDs 1000680000-1000689999)
  related: Namespace payments
Fix:
Namespace payments is older, so give this one new UIDs.
Files on its volumes keep their old owner, so plan to change that before its pods restart.
To give this one new UIDs, remove its annotation so that OpenShift allocates again, then restart its pods.
  kubectl annotate namespace/ledger openshift.io/sa.scc.uid-range- openshift.io/sa.scc.supplemental-groups- openshift.io/sa.scc.mcs-
Confirm:
  kubectl get namespace/ledger namespace/payments -o &apos;custom-columns=KIND:.kind,NAME:.metadata.name,UIDS:.metadata.annotations.openshift\.io/sa\.scc\.uid-range&apos;
Affected:
  Namespace ledger in samples/demo/uid-ranges.yaml:8
  Namespace payments in samples/demo/uid-ranges.yaml:5</failure>
        </testcase>
        <testcase name="admission refuses the pods" classname="demo.workload-unavailable" file="samples/demo/admission.yaml" line="9">
            <failure message="1 Deployment" type="high">Deployment batch-scheduler/admission-controller: It wants 1 pod, but none is ready.
  file: samples/demo/admission.yaml:9
  pods are refused because: no PodSecurityPolicy allows the pod (rejected fields: hostNetwork, hostPort)
  pods: 1 wanted, 0 existing, 0 ready
Fix:
Fix what makes admission refuse the pods of Deployment batch-scheduler/admission-controller.
  kubectl describe deployment/admission-controller -n batch-scheduler
Confirm:
  kubectl get deployment/admission-controller -n batch-scheduler</failure>
        </testcase>
        <testcase name="pods are on a node that is not ready" classname="demo.workload-unavailable" file="samples/demo/outage.yaml" line="21">
            <failure message="1 StatefulSet" type="high">StatefulSet storefront/cart: It wants 1 pod, but none is ready.
  file: samples/demo/outage.yaml:21
  pods not ready: cart-0
  not ready since: 2026-12-01T11:18:00Z
  pods: 1 wanted, 1 existing, 0 ready
  related: Pod storefront/cart-0
Fix:
Bring back node edge-1, which is not ready.
  kubectl describe node/edge-1
Confirm:
  kubectl get statefulset/cart -n storefront</failure>
        </testcase>
        <testcase name="pods crash" classname="demo.workload-unavailable" file="samples/demo/outage.yaml" line="54">
            <failure message="1 StatefulSet" type="high">StatefulSet storefront/mailer: It wants 1 pod, but none is ready.
  file: samples/demo/outage.yaml:54
  pods not ready: mailer-0
  not ready since: 2026-12-01T10:40:00Z
  pods: 1 wanted, 1 existing, 0 ready
  related: Pod storefront/mailer-0
Fix:
Fix the crash loop of StatefulSet storefront/mailer.
  kubectl describe pod/mailer-0 -n storefront
Confirm:
  kubectl get statefulset/mailer -n storefront</failure>
        </testcase>
        <testcase name="uid-mismatch" classname="demo.uid-mismatch"/>
        <testcase name="uid-root" classname="demo.uid-root"/>
        <testcase name="scc-will-change" classname="demo.scc-will-change">
            <skipped message="The input has no SecurityContextConstraints."/>
        </testcase>
        <testcase name="scc-default-modified" classname="demo.scc-default-modified">
            <skipped message="The input has no SecurityContextConstraints."/>
        </testcase>
        <testcase name="scc-granted-broadly" classname="demo.scc-granted-broadly">
            <skipped message="The input has no SecurityContextConstraints."/>
        </testcase>
        <testcase name="pod-oom-killed" classname="demo.pod-oom-killed"/>
        <testcase name="pod-image-pull" classname="demo.pod-image-pull"/>
        <testcase name="pod-config-missing" classname="demo.pod-config-missing"/>
        <testcase name="pod-unschedulable" classname="demo.pod-unschedulable"/>
        <testcase name="scheduling-will-fail" classname="demo.scheduling-will-fail"/>
        <testcase name="rollout-stalled" classname="demo.rollout-stalled"/>
        <testcase name="job-failed" classname="demo.job-failed">
            <skipped message="The input has no Jobs."/>
        </testcase>
        <testcase name="cronjob-not-running" classname="demo.cronjob-not-running">
            <skipped message="The input has no CronJobs."/>
        </testcase>
        <testcase name="hpa-broken" classname="demo.hpa-broken">
            <skipped message="The input has no HorizontalPodAutoscalers."/>
        </testcase>
        <testcase name="pdb-blocks-drain" classname="demo.pdb-blocks-drain">
            <skipped message="The input has no PodDisruptionBudgets."/>
        </testcase>
        <testcase name="node-pressure" classname="demo.node-pressure"/>
        <testcase name="pod-network-failed" classname="demo.pod-network-failed"/>
        <testcase name="csr-pending" classname="demo.csr-pending">
            <skipped message="The input has no CertificateSigningRequests."/>
        </testcase>
        <testcase name="pvc-pending" classname="demo.pvc-pending">
            <skipped message="The input has no PersistentVolumeClaims."/>
        </testcase>
        <testcase name="route-not-admitted" classname="demo.route-not-admitted">
            <skipped message="The input has no Routes or kinds like them."/>
        </testcase>
        <testcase name="webhook-no-backend" classname="demo.webhook-no-backend">
            <skipped message="The input has no ValidatingWebhookConfigurations or MutatingWebhookConfigurations."/>
        </testcase>
        <testcase name="apiservice-unavailable" classname="demo.apiservice-unavailable">
            <skipped message="The input has no APIServices."/>
        </testcase>
        <testcase name="namespace-stuck" classname="demo.namespace-stuck"/>
        <testcase name="quota-exhausted" classname="demo.quota-exhausted">
            <skipped message="The input has no ResourceQuotas."/>
        </testcase>
        <testcase name="clusterversion-failing" classname="demo.clusterversion-failing">
            <skipped message="The input has no ClusterVersions."/>
        </testcase>
        <testcase name="clusteroperator-degraded" classname="demo.clusteroperator-degraded">
            <skipped message="The input has no ClusterOperators."/>
        </testcase>
        <testcase name="etcd-unhealthy" classname="demo.etcd-unhealthy">
            <skipped message="The input has no EtcdMembers."/>
        </testcase>
        <testcase name="subscription-failed" classname="demo.subscription-failed">
            <skipped message="The input has no Subscriptions or ClusterServiceVersions."/>
        </testcase>
        <testcase name="machineconfigpool-degraded" classname="demo.machineconfigpool-degraded">
            <skipped message="The input has no MachineConfigPools."/>
        </testcase>
        <testcase name="hostedcluster-degraded" classname="demo.hostedcluster-degraded">
            <skipped message="The input has no HostedClusters or NodePools."/>
        </testcase>
        <testcase name="resource-unhealthy" classname="demo.resource-unhealthy">
            <skipped message="The input has no custom resource with a status."/>
        </testcase>
    </testsuite>
</testsuites>
