# A template for a pod to copy reports from. It never runs by itself, and frees the volume after ten minutes.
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
      ttlSecondsAfterFinished: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: 1
          containers:
            - name: main
              command: [sleep, "600"]
