# For the Prometheus Operator and OpenShift's monitoring. A plain Prometheus loads rules.yaml instead.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cluster-audit
resources: [prometheus-rule.yaml]
# If your Prometheus chooses its rules by a label, add that here:
#labels: [{pairs: {release: kube-prometheus-stack}}]
