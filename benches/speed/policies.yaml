# Ten rules of the sort that public libraries have. The benchmark makes each a policy on workloads or pods, with the
# variables `spec` (of the pod or template) and `containers`. Only the last finds something in its fleet.
- name: no-privileged-containers
  expression: variables.containers.all(c, !c.?securityContext.privileged.orValue(false))
- name: no-host-namespaces
  expression: >
    !(has(variables.spec.hostPID) && variables.spec.hostPID) && !(has(variables.spec.hostIPC) && variables.spec.hostIPC)
- name: no-runtime-socket
  expression: >
    !has(variables.spec.volumes) || variables.spec.volumes.all(v, !has(v.hostPath) || !v.hostPath.path.endsWith('.sock'))
- name: known-registry
  expression: variables.containers.all(c, ['registry.example.com/', 'quay.io/'].exists(r, c.image.startsWith(r)))
- name: pinned-image
  expression: variables.containers.all(c, c.image.matches('(@sha256:[0-9a-f]{64}|:v?[0-9][\\w.-]*)$'))
- name: modest-memory
  expression: >
    variables.spec.containers.all(c, !c.?resources.requests.memory.hasValue() ||
      quantity(c.resources.requests.memory).isLessThan(quantity('64Gi')))
- name: no-added-capabilities
  expression: >
    variables.containers.all(c, c.?securityContext.capabilities.add.orValue([]).all(a, a in ['NET_BIND_SERVICE']))
- name: no-password-in-environment
  expression: variables.containers.all(c, !has(c.env) || c.env.all(e, !has(e.value) || !e.name.contains('PASSWORD')))
- name: no-host-ports
  expression: variables.containers.all(c, !has(c.ports) || c.ports.all(p, !has(p.hostPort)))
- name: explicit-uid
  expression: >
    !object.metadata.namespace.startsWith('clusters-') || variables.spec.?securityContext.runAsUser.hasValue() ||
      variables.containers.all(c, c.?securityContext.runAsUser.hasValue())
  messageExpression: object.kind + ' ' + object.metadata.name + ' leaves its UID to the platform'
