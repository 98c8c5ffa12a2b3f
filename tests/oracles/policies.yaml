# The test completes each to a policy, with one binding unless it lists its own.
- name: replicas-by-parameter
  rules: [{apiGroups: [apps], resources: [deployments, statefulsets]}]
  spec:
    paramKind: {apiVersion: v1, kind: ConfigMap}
    validations:
      - expression: object.spec.replicas <= int(params.data.replicas)
        messageExpression: "'at most ' + params.data.replicas + ' for ' + object.metadata.name"
  bindings:
    - paramRef: {name: limits, parameterNotFoundAction: Allow}
    - paramRef: {namespace: default, selector: {matchLabels: {for: front}}, parameterNotFoundAction: Deny}
      matchResources: {objectSelector: {matchLabels: {tier: front}}}
- name: parameters-required
  rules: [{apiGroups: [""], resources: [services]}]
  spec:
    paramKind: {apiVersion: v1, kind: ConfigMap}
    validations: [{expression: "object.spec.type == 'ClusterIP' && object.spec.ports.all(p, p.protocol == 'TCP')"}]
  bindings: [{paramRef: {name: limits, parameterNotFoundAction: Deny}}]
- name: team-of-namespace
  rules: [{apiGroups: ["*"], resources: ["*"], scope: Namespaced}]
  constraints:
    excludeResourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [services, configmaps]}
      - {apiGroups: [apps], apiVersions: ["*"], operations: ["*"], resources: ["*"], resourceNames: [o3, o13, o23, o33]}
    namespaceSelector: {matchExpressions: [{key: environment, operator: In, values: [production]}]}
  spec:
    matchConditions: [{name: labelled, expression: has(object.metadata.labels)}]
    validations:
      - expression: object.metadata.labels.?team.orValue('') == namespaceObject.metadata.labels.?team.orValue('')
        messageExpression: "'the team is ' + namespaceObject.metadata.labels.team"
        message: the namespace has no team
- name: containers
  rules: [{apiGroups: ["", apps, batch], resources: [pods, deployments, statefulsets, cronjobs]}]
  constraints:
    namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [n0]}]}
    objectSelector: {matchExpressions: [{key: tier, operator: Exists}]}
  spec:
    matchConditions: [{name: people, expression: "!('system:nodes' in request.userInfo.groups)"}]
    variables:
      - name: unused
        expression: object.absent.field
      - name: spec
        expression: >
          request.kind.kind == 'Pod' ? object.spec : object.kind == 'CronJob' ?
          object.spec.jobTemplate.spec.template.spec : object.spec.template.spec
      - name: containers
        expression: variables.spec.containers
    validations:
      - {expression: "variables.containers.all(c, c.imagePullPolicy != 'Always')", message: pulls always}
      - {expression: "!has(variables.spec.hostNetwork)", message: host network}
      - expression: >
          variables.containers.all(c, !has(c.resources.requests) || quantity(c.resources.requests.cpu).isLessThan(quantity('1')))
        message: large request
- name: unguarded
  rules: [{apiGroups: [""], resources: [pods], resourceNames: [o0, o6, o12, o18, o24, o30, o36, o42, o48, o54, o60]}]
  spec:
    validations: [{expression: "object.metadata.labels.team == 'a'"}]
- name: cluster-scoped
  rules: [{apiGroups: [rbac.authorization.k8s.io], resources: ["*"], scope: Cluster}]
  constraints:
    namespaceSelector: {matchLabels: {never: set}}
  spec:
    validations: [{expression: "!has(request.namespace) && object.rules.all(r, !('*' in r.verbs))", message: wildcard}]
- name: only-deletions
  rules: [{apiGroups: [apps], resources: [deployments], operations: [DELETE]}, {apiGroups: [""], resources: [pods/status]}]
  spec:
    validations: [{expression: "false"}]
