groups:
  # On the CronJob, from kube-state-metrics 2.9 or later. `cluster` matters only if one Prometheus holds several clusters.
  - name: cluster-audit-cronjob
    rules:
      # Each recorded series stands for a Job, and its value is when that Job started.
      - record: cluster_audit:finished_job:start_time
        expr: |
          max by (cluster, namespace, job_name) (kube_job_status_start_time{namespace="cluster-audit"})
          and on (cluster, namespace, job_name) kube_job_owner{owner_kind="CronJob", owner_name="cluster-audit"}
          and on (cluster, namespace, job_name)
            (kube_job_complete{condition="true"} == 1 or kube_job_failed{condition="true"} == 1)

      # It looks back, so that deleting the latest Job does not bring back the alert of the one before.
      - record: cluster_audit:latest_job:start_time
        expr: |
          cluster_audit:finished_job:start_time == on (cluster, namespace) group_left ()
            max by (cluster, namespace) (max_over_time(cluster_audit:finished_job:start_time[2d]))

      # Exit 0 or 1. Exit 1 gives the reason PodFailurePolicy, which kube-state-metrics reports as an empty one.
      - record: cluster_audit:complete_scan:start_time
        expr: |
          cluster_audit:finished_job:start_time and on (cluster, namespace, job_name)
            (kube_job_complete{condition="true"} == 1 or kube_job_status_failed{reason=~"|PodFailurePolicy"} > 0)

      - record: cluster_audit:latest_job_broken:start_time
        expr: cluster_audit:latest_job:start_time unless cluster_audit:complete_scan:start_time

      - record: cluster_audit:latest_job_out_of_memory:start_time
        expr: |
          cluster_audit:latest_job_broken:start_time and on (cluster, namespace, job_name) label_replace(
            kube_pod_owner{namespace="cluster-audit", owner_kind="Job"} and on (cluster, namespace, pod)
              kube_pod_container_status_terminated_reason{reason="OOMKilled"} == 1,
            "job_name", "$1", "owner_name", "(.+)"
          )

      - alert: ClusterAuditNewFindings
        expr: |
          cluster_audit:latest_job:start_time and cluster_audit:complete_scan:start_time
          and on (cluster, namespace, job_name) kube_job_failed{condition="true"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The nightly scan has findings that are new or worse.
          description: To see them, run `kubectl logs -n {{ $labels.namespace }} job/{{ $labels.job_name }}`.

      - alert: ClusterAuditScanFailed
        expr: cluster_audit:latest_job_broken:start_time unless cluster_audit:latest_job_out_of_memory:start_time
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The nightly scan could not read the whole cluster, notify the webhook or finish in time.
          description: >-
            For the reason, run `kubectl logs -n {{ $labels.namespace }} job/{{ $labels.job_name }}`.
            If the Job has no pod, use `kubectl describe` on it.

      - alert: ClusterAuditOutOfMemory
        expr: cluster_audit:latest_job_out_of_memory:start_time
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The nightly scan was killed for lack of memory.
          description: Raise the memory request and limit in deploy/base/pod.yaml, and scan again.

      # The offset gives a new CronJob its first night. OpenShift does not collect kube_cronjob_created.
      - alert: ClusterAuditScanOverdue
        expr: |
          max by (cluster, namespace) (kube_cronjob_info{namespace="cluster-audit", cronjob="cluster-audit"})
          and on (cluster, namespace) last_over_time(kube_cronjob_info{cronjob="cluster-audit"}[1d] offset 26h)
          unless on (cluster, namespace) time() - max_over_time(cluster_audit:complete_scan:start_time[26h]) < 26 * 3600
          unless on (cluster, namespace) cluster_audit:latest_job_broken:start_time
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No scan has completed for 26 hours.
          description: >-
            The CronJob may be suspended, or unable to create Jobs.
            Run `kubectl describe -n {{ $labels.namespace }} cronjob/cluster-audit`.

      # The second half finds one cluster of several. Without `cluster`, both give the same labels and so one alert.
      - alert: ClusterAuditCronJobAbsent
        expr: |
          max by (namespace) (absent(kube_cronjob_info{namespace="cluster-audit", cronjob="cluster-audit"}))
          or (
            max by (cluster, namespace)
              (last_over_time(kube_cronjob_info{namespace="cluster-audit", cronjob="cluster-audit"}[1d]))
            unless on (cluster, namespace) kube_cronjob_info{namespace="cluster-audit", cronjob="cluster-audit"}
          )
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Prometheus has no metrics of the nightly scan's CronJob.
          description: Either the CronJob was deleted, or kube-state-metrics is not being scraped.

  # On the metrics of `--report FILE.prom`. These stay silent unless you collect such a file.
  - name: cluster-audit-report
    rules:
      # A finding's severity is summed away, because the alert has a label of that name.
      - alert: ClusterAuditSevereFindings
        expr: sum without (severity) (cluster_audit_findings{severity=~"high|critical"}) > 0
        labels: {severity: warning}
        annotations:
          summary: The check {{ $labels.check }} has high or critical findings in {{ $labels.cluster }}.
          description: The report has their evidence and fixes. To accept a finding, add a waiver.

      - alert: ClusterAuditReportIncomplete
        expr: cluster_audit_complete == 0
        labels: {severity: warning}
        annotations:
          summary: The last scan of {{ $labels.cluster }} is incomplete.
          description: Something was not read, or the notification was not delivered. The top of the report says which.

      - alert: ClusterAuditReportStale
        expr: time() - cluster_audit_last_run_timestamp_seconds > 26 * 3600
        labels: {severity: warning}
        annotations:
          summary: The report on {{ $labels.cluster }} is more than 26 hours old.
          description: The scan no longer runs, or ends before it writes its metrics.
