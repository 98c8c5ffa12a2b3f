# Manifests for the policy in policies/. Only shop/search breaks it.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {environment: production}
---
apiVersion: v1
kind: Namespace
metadata:
  name: sandbox
  labels: {environment: test}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
  labels: {team: payments}
spec:
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      containers:
        - {name: checkout, image: "registry.example.com/checkout:1.4"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  namespace: shop
spec:
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - {name: search, image: "registry.example.com/search:1.4"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: prototype
  namespace: sandbox
spec:
  selector:
    matchLabels: {app: prototype}
  template:
    metadata:
      labels: {app: prototype}
    spec:
      containers:
        - {name: prototype, image: "registry.example.com/prototype:1.4"}
