# An SCC refused the recycler of share-1, share-2 will meet the same end, and a cloud disk cannot be deleted.
# The archive is Released under Retain, which is as intended.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: share-1}
    spec:
      accessModes: &modes [ReadWriteOnce]
      capacity: &size {storage: 5Gi}
      claimRef: {namespace: shop, name: uploads}
      nfs: {server: nfs.example.com, path: /exports/share-1}
      persistentVolumeReclaimPolicy: Recycle
    status:
      phase: Failed
      lastPhaseTransitionTime: "2026-11-30T16:20:00Z"
      message: >-
        Recycle failed: unexpected error creating recycler pod:  pods "recycler-for-share-1" is forbidden: unable to
        validate against any security context constraint: [provider "anyuid": Forbidden: not usable by user or
        serviceaccount, provider restricted: .containers[0].runAsUser: Invalid value: 0: must be in the ranges:
        [1000000000, 1000009999]]
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: share-2}
    spec:
      accessModes: *modes
      capacity: *size
      nfs: {server: nfs.example.com, path: /exports/share-2}
      persistentVolumeReclaimPolicy: Recycle
    status: {phase: Available}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: archive}
    spec:
      accessModes: *modes
      capacity: *size
      nfs: {server: nfs.example.com, path: /exports/archive}
      persistentVolumeReclaimPolicy: Retain
    status: {phase: Released, lastPhaseTransitionTime: "2026-11-03T10:00:00Z"}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: disk-7}
    spec:
      accessModes: *modes
      capacity: *size
      claimRef: {namespace: shop, name: cache}
      csi: {driver: disk.csi.example.com, volumeHandle: disk-7}
      persistentVolumeReclaimPolicy: Delete
    status: {phase: Released, lastPhaseTransitionTime: "2026-12-01T06:00:00Z"}
  - apiVersion: v1
    kind: Event
    metadata: {namespace: default, name: disk-7.1}
    involvedObject: {apiVersion: v1, kind: PersistentVolume, name: disk-7}
    type: Warning
    reason: VolumeFailedDelete
    message: persistentvolume disk-7 is still attached to node worker-9
    lastTimestamp: "2026-12-01T11:58:00Z"
