# A template for the pod in which last-report renders a report. It never runs by itself.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: reader
spec:
  schedule: "@yearly"
  suspend: true
  jobTemplate:
    spec:
      backoffLimit: 0
      # A reader that is left behind frees the volume well within the deadline of a scan that waits for it.
      activeDeadlineSeconds: 900
      # Long enough for last-report to print the log of a reader that has died.
      ttlSecondsAfterFinished: 60
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: 1
          containers:
            - name: main
              # The image has no `sleep`, so the container stays up by waiting for input that never comes.
              args: [render, "-"]
              stdin: true
              volumeMounts: [{name: reports, mountPath: /reports, readOnly: true}]
