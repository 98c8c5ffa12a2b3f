apiVersion: batch/v1
kind: CronJob
metadata:
  name: cluster-audit
spec:
  schedule: "17 3 * * *"
  startingDeadlineSeconds: 3600
  # A second run would compare against the first one's report and erase its alarm, so none overlaps or retries.
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: 7
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 1800
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: cluster-audit
          containers:
            - name: main
              args:
                - scan
                - --baseline=last.json
                - --report=last.json
                - --report={date}.html
                - --report={date}.json
                - --fail-on=medium
