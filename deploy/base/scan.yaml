apiVersion: batch/v1
kind: CronJob
metadata:
  name: cluster-audit
spec:
  schedule: "17 3 * * *"
  startingDeadlineSeconds: 3600
  # A second run would compare against the first one's report and erase its alarm, so scheduled runs neither
  # overlap nor retry. Forbid ignores Jobs that are created by hand.
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: 7
  jobTemplate:
    metadata:
      # last-report waits for these Jobs.
      labels: {app.kubernetes.io/name: cluster-audit, app.kubernetes.io/component: scan}
    spec:
      backoffLimit: 0
      # Gives a Job with new findings a failure reason of its own, so that alerts do not mistake it for a broken scan.
      podFailurePolicy:
        rules:
          - {action: FailJob, onExitCodes: {containerName: main, operator: In, values: [1]}}
      activeDeadlineSeconds: 1800
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: cluster-audit
          containers:
            - name: main
              args:
                - scan
                - --config=/etc/cluster-audit/audit.toml
                - --baseline=last.json
                - --report=last.json
                - --report={date}.html
                - --report={date}.json
                - --keep-reports=90
                - --fail-on=medium
              env:
                - name: CLUSTER_AUDIT_NOTIFY_URL
                  valueFrom:
                    secretKeyRef: {name: webhook, key: url, optional: true}
              volumeMounts: [{name: config, mountPath: /etc/cluster-audit, readOnly: true}]
          volumes:
            - name: config
              configMap: {name: config}
