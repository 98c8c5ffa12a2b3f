# Every Deployment in a production namespace has a `team` label.
#
#   cluster-audit scan --policy samples/policies samples/production.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: team-label
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [deployments]
  validations:
    - expression: object.metadata.?labels.team.orValue('') != ''
      message: A Deployment in production needs a team label.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: team-label-in-production
spec:
  policyName: team-label
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels:
        environment: production
