//! The alert rules, run by `promtool` on the series that kube-state-metrics and our own metrics file would give.

use std::fs;
use std::path::absolute;
use std::process::Command;

use serde_json::{Value, json};
use testbed::{Run, assert_current, objects, reports, run};

use self::End::{Complete, Deadline, DeadlineWithoutPod, Error, Findings, OutOfMemory, Running};
use super::kustomize;

const RULES: &str = "deploy/alerts/rules.yaml";
/// Times are in hours since the start of a test, and there is a sample every five minutes.
const SAMPLES_AN_HOUR: usize = 12;
const FOREVER: usize = 100;

#[test]
fn the_prometheus_rule_is_current() {
    let head = "# Generated from rules.yaml by `UPDATE_GENERATED=1 cargo test`.\napiVersion: monitoring.coreos.com/v1\n\
                kind: PrometheusRule\nmetadata:\n  name: cluster-audit\nspec:\n";
    let rules = textwrap::indent(&fs::read_to_string(RULES).unwrap(), "  ");
    assert_current("deploy/alerts/prometheus-rule.yaml", &(head.to_owned() + &rules));
}

#[test]
#[ignore = "needs kubectl"]
fn the_overlay_has_the_same_rules() {
    let overlay = objects(&kustomize("deploy/alerts")).remove(0);
    assert_eq!(overlay["metadata"]["namespace"], "cluster-audit");
    assert_eq!(overlay["spec"], yaml_serde::from_str::<Value>(&fs::read_to_string(RULES).unwrap()).unwrap());
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Running,
    Complete,
    Findings,
    /// Exit 2 or 3.
    Error,
    OutOfMemory,
    /// The controller deletes the pod, and counts it as failed.
    Deadline,
    DeadlineWithoutPod,
}

#[derive(Default)]
struct History(Vec<Value>);

impl History {
    fn deployed() -> Self {
        Self::default().cron_job("cluster-audit", 0, FOREVER).cron_job("reader", 0, FOREVER)
    }

    fn add(&mut self, series: &str, value: &str, from: usize, until: usize) {
        let values =
            format!("{}{value}+0x{} stale", "_ ".repeat(from * SAMPLES_AN_HOUR), (until - from) * SAMPLES_AN_HOUR);
        self.0.push(json!({"series": series, "values": values}));
    }

    fn cron_job(mut self, name: &str, from: usize, until: usize) -> Self {
        self.add(&format!(r#"kube_cronjob_info{{namespace="cluster-audit",cronjob="{name}"}}"#), "1", from, until);
        self
    }

    fn scan(self, start: usize, end: End) -> Self {
        self.job("cluster-audit", "cluster-audit", start, end, FOREVER)
    }

    /// The series that `internal/store/job.go` and `pod.go` of kube-state-metrics make.
    fn job(mut self, namespace: &str, owner: &str, start: usize, end: End, deleted: usize) -> Self {
        let name = format!("{owner}-{start}");
        let mut add = |metric: &str, labels: &str, value: usize| {
            self.add(&format!(r#"{metric}{{namespace="{namespace}",{labels}}}"#), &value.to_string(), start, deleted);
        };
        let (job, pod) = (format!(r#"job_name="{name}""#), format!(r#"pod="{name}-x""#));
        add("kube_job_owner", &format!(r#"{job},owner_kind="CronJob",owner_name="{owner}""#), 1);
        add("kube_job_status_start_time", &job, start * 3600);
        for condition in ["true", "false", "unknown"].into_iter().filter(|_| end != Running) {
            let metric = if end == Complete { "kube_job_complete" } else { "kube_job_failed" };
            add(metric, &format!(r#"{job},condition="{condition}""#), usize::from(condition == "true"));
        }
        if matches!(end, Running | Complete | DeadlineWithoutPod) {
            add("kube_job_status_failed", &job, 0);
            return self;
        }
        for (reason, holds) in
            [("BackoffLimitExceeded", matches!(end, Error | OutOfMemory)), ("DeadlineExceeded", end == Deadline)]
        {
            add("kube_job_status_failed", &format!(r#"{job},reason="{reason}""#), usize::from(holds));
        }
        if end == Findings {
            add("kube_job_status_failed", &job, 1);
        }
        if end == Deadline {
            return self;
        }
        let reason = if end == OutOfMemory { "OOMKilled" } else { "Error" };
        add("kube_pod_owner", &format!(r#"{pod},owner_kind="Job",owner_name="{name}""#), 1);
        add("kube_pod_container_status_terminated_reason", &format!(r#"{pod},reason="{reason}""#), 1);
        self
    }

    /// As one Prometheus holds them.
    fn of_clusters(clusters: [(&str, Self); 2]) -> Self {
        let mut all = Self::default();
        for (name, history) in clusters {
            for mut each in history.0 {
                each["series"] =
                    each["series"].as_str().unwrap().replace('}', &format!(r#",cluster="{name}"}}"#)).into();
                all.0.push(each);
            }
        }
        all
    }

    /// A metrics file of ours, written at hour 0.
    fn collecting(mut self, metrics: &str) -> Self {
        for (series, value) in metrics.lines().filter(|line| !line.starts_with('#')).filter_map(|l| l.rsplit_once(' '))
        {
            self.add(series, if series.contains("timestamp") { "0" } else { value }, 0, FOREVER);
        }
        self
    }

    /// At each hour, exactly these alerts fire. Their names lack the prefix.
    #[track_caller]
    fn fires(self, expected: &[(usize, &[&str])]) {
        let labels = |name: &str| format!(r#"{{alertname="ClusterAudit{name}"}}"#);
        self.gives(r#"group by (alertname) (ALERTS{alertstate="firing"})"#, labels, expected);
    }

    /// At each hour, the expression gives exactly one series for each name, with its labels and the value 1.
    #[track_caller]
    fn gives(self, expr: &str, labels: impl Fn(&str) -> String, expected: &[(usize, &[&str])]) {
        let check = |(hour, names): &(usize, &[&str])| {
            let samples: Vec<_> = names.iter().map(|name| json!({"labels": labels(name), "value": 1})).collect();
            json!({"expr": expr, "eval_time": format!("{hour}h"), "exp_samples": samples})
        };
        let checks: Vec<_> = expected.iter().map(check).collect();
        let test = json!({
            "rule_files": [absolute(RULES).unwrap()], "evaluation_interval": "5m",
            "tests": [{"interval": "5m", "input_series": self.0, "promql_expr_test": checks}],
        });
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, test.to_string()).unwrap();
        Run::from(Command::new("promtool").args(["test", "rules"]).arg(file.path()).output().unwrap()).exits(0);
    }
}

#[test]
#[ignore = "needs promtool"]
fn each_failure_fires_one_alert_until_the_next_scan_ends_well() {
    for (end, alert) in [
        (Findings, "NewFindings"),
        (Error, "ScanFailed"),
        (Deadline, "ScanFailed"),
        (DeadlineWithoutPod, "ScanFailed"),
        (OutOfMemory, "OutOfMemory"),
    ] {
        let history = History::deployed().scan(3, Complete).scan(27, end).scan(40, Running).scan(51, Complete);
        history.fires(&[(26, &[]), (28, &[alert]), (50, &[alert]), (52, &[])]);
    }
}

#[test]
#[ignore = "needs promtool"]
fn only_the_latest_scan_counts_and_one_with_findings_is_not_overdue() {
    let history = History::deployed().scan(3, OutOfMemory).scan(27, Error).scan(51, Findings).scan(75, Findings);
    history.fires(&[(4, &["OutOfMemory"]), (28, &["ScanFailed"]), (52, &["NewFindings"]), (98, &["NewFindings"])]);
}

#[test]
#[ignore = "needs promtool"]
fn deleting_a_job_with_findings_ends_its_alert_and_brings_no_other() {
    let history = History::deployed().scan(3, Error).job("cluster-audit", "cluster-audit", 27, Findings, 30);
    history.fires(&[(29, &["NewFindings"]), (31, &[]), (50, &[])]);
}

#[test]
#[ignore = "needs promtool"]
fn the_reader_and_other_namespaces_neither_fire_nor_count_as_a_scan() {
    let history = History::deployed().scan(3, Complete).job("cluster-audit", "reader", 5, OutOfMemory, FOREVER);
    let history = history.job("shop", "cluster-audit", 6, Error, FOREVER);
    history.job("cluster-audit", "reader", 20, Complete, FOREVER).fires(&[(7, &[]), (30, &["ScanOverdue"])]);
}

#[test]
#[ignore = "needs promtool"]
fn a_cron_job_that_stops_never_starts_or_is_gone_fires() {
    History::deployed().scan(3, Complete).scan(60, Complete).fires(&[(28, &[]), (30, &["ScanOverdue"]), (61, &[])]);
    let history = History::default().cron_job("reader", 0, FOREVER).cron_job("cluster-audit", 10, 40);
    history.fires(&[(9, &["CronJobAbsent"]), (35, &[]), (37, &["ScanOverdue"]), (42, &["CronJobAbsent"])]);
}

#[test]
#[ignore = "needs promtool"]
fn a_cluster_that_disappears_fires_one_alert_that_names_it_among_several() {
    let absent = r#"count by (cluster) (ALERTS{alertstate="firing", alertname="ClusterAuditCronJobAbsent"})"#;
    let leaving = || History::default().cron_job("cluster-audit", 0, 10);
    let fleet = History::of_clusters([("east", History::deployed()), ("west", leaving())]);
    let labels = |name: &str| format!(r#"{{cluster="{name}"}}"#);
    fleet.gives(absent, labels, &[(10, &[]), (12, &["west"]), (33, &["west"]), (35, &[])]);
    leaving().gives(absent, |_| "{}".into(), &[(10, &[]), (12, &[""]), (35, &[""])]);
}

#[test]
#[ignore = "needs promtool"]
fn a_metrics_file_fires_on_severe_findings_gaps_and_age() {
    let collecting = |metrics: &str| History::deployed().scan(20, Complete).collecting(metrics);
    let scan = |check| run(["scan", "samples/demo", "-o", "prometheus", "--check", check]).exits(0).stdout;
    collecting(&scan("*")).fires(&[(1, &["SevereFindings"])]);
    let mild = scan("pv-recycle-deprecated");
    assert!(mild.contains(r#"severity="low"} 1"#), "{mild}");
    collecting(&mild).fires(&[(25, &[]), (27, &["ReportStale"])]);
    let incomplete = reports::render(&reports::incomplete(reports::report([])), "prometheus");
    collecting(&incomplete).fires(&[(1, &["ReportIncomplete"])]);
}
