# What both CronJobs share: the image, the volume, and settings that pass Pod Security `restricted`.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: any
spec:
  jobTemplate:
    spec:
      template:
        metadata:
          # By this, a scan knows its own Jobs whatever the image is called.
          labels: {app.kubernetes.io/name: cluster-audit}
        spec:
          # The image is for one processor. On another it exits with 1, which would read as new findings.
          nodeSelector: {kubernetes.io/os: linux, kubernetes.io/arch: amd64}
          # No runAsUser: OpenShift refuses one outside the namespace's range.
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: main
              image: cluster-audit
              workingDir: /reports
              volumeMounts: [{name: reports, mountPath: /reports}]
              resources:
                requests: {cpu: 100m, memory: 128Mi}
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
          volumes:
            - name: reports
              persistentVolumeClaim: {claimName: reports}
