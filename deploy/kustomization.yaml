# For OpenShift, which picks the UID and the volume's group itself. Elsewhere, apply fs-group/.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [base]
