# The start of the krew manifest. release/build fills in the version, and appends a platform for each archive.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: cluster-audit
spec:
  version: vVERSION
  shortDescription: Find what is broken or about to break, and why
  description: |
    Audits a Kubernetes or OpenShift cluster, or a saved dump, and only ever
    reads. It reports each fault once, under its cause, with the evidence and
    a fix. It also tells what a drain, taint, label, apply or delete would
    break, before you make the change.
  platforms:
