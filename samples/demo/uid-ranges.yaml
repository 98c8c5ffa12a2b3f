# `ledger` was restored from another cluster and kept its UID range, which `payments` has here. `mail` only borders it.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: payments, creationTimestamp: "2025-03-10T09:00:00Z", annotations: {openshift.io/sa.scc.uid-range: 1000680000/10000}}
  - apiVersion: v1
    kind: Namespace
    metadata: {name: ledger, creationTimestamp: "2026-11-20T09:00:00Z", annotations: {openshift.io/sa.scc.uid-range: 1000680000/10000}}
  - apiVersion: v1
    kind: Namespace
    metadata: {name: mail, annotations: {openshift.io/sa.scc.uid-range: 1000690000/10000}}
