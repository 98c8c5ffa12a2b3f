//! The ways in which operators report failure, each beside a state that only looks like one.

use serde_json::{Value, json};

use super::Custom;
use super::FaultLevel::{self, Failed, Outdated, Unready, Waiting, Warning};

/// `conditions` are written `Type=Status/Reason`, and `rest` is any other fields of the object.
fn read(conditions: &str, rest: &str) -> Custom {
    let mut object: Value = yaml_serde::from_str(&format!("{{{rest}}}")).unwrap();
    let condition = |text: &str| {
        let (name, said) = text.split_once('=').unwrap();
        let (status, reason) = said.split_once('/').unwrap_or((said, ""));
        json!({"type": name, "status": status, "reason": reason})
    };
    if !conditions.is_empty() {
        object["status"]["conditions"] = conditions.split(' ').map(condition).collect();
    }
    (object["metadata"]["uid"], object["metadata"]["generation"]) = ("1".into(), 3.into());
    let api_version = object["apiVersion"].as_str().unwrap_or("example.com/v1");
    Custom::read(api_version, object["kind"].as_str().unwrap_or("Store"), &object).unwrap()
}

#[track_caller]
fn assert_levels(cases: &[(&str, &str, Option<FaultLevel>)]) {
    let level = |conditions, rest| read(conditions, rest).faults().first().map(|fault| fault.level);
    let found = cases.iter().map(|(conditions, rest, expected)| (conditions, rest, *expected, level(conditions, rest)));
    let wrong: Vec<_> = found.filter(|(.., expected, found)| expected != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_condition_has_the_polarity_of_its_words() {
    assert_levels(&[
        ("Ready=False/InstallFailed", "", Some(Failed)),
        ("Ready=False/DoesNotExist", "", Some(Unready)),
        ("Ready=False/Creating", "", Some(Waiting)),
        ("Ready=Unknown", "", Some(Waiting)),
        ("Ready=False/DependencyNotReady", "", Some(Warning)),
        ("NotReady=True/TimeoutException", "", Some(Failed)),
        ("Ready=True Synced=False/ReconcileError", "", Some(Failed)),
        ("Ready=True Issuing=False/Failed", "", Some(Failed)),
        ("Available=True Progressing=False/ProgressDeadlineExceeded", "", Some(Failed)),
        ("Available=True Degraded=True", "", Some(Failed)),
        ("Available=Degraded/SomePodsNotReady", "", Some(Failed)),
        ("Complete=True/JobFailed", "", Some(Failed)),
        ("Paused=True/PausedIOError", "", Some(Failed)),
        ("ManagedClusterConditionAvailable=Unknown/ManagedClusterLeaseUpdateStopped", "", Some(Waiting)),
        ("ClusterAvailable=False/NoEndpointsAvailable", "", Some(Unready)),
        ("MetricsReady=False", "", Some(Warning)),
        ("UpdateAvailable=False", "", None),
        ("Ready=True Degraded=False/Error Progressing=False/AsExpected", "", None),
        ("Ready=True Active=False/NoTraffic Warning=True/StorageError", "", None),
        ("Ready=True LiveMigratable=False/DisksNotLiveMigratable Upgradeable=False/CheckFailed", "", None),
        ("NoErrors=True FailureDomainsReady=True FailoverEnabled=True", "", None),
        ("Updated=True UpdateComplete=False/NotYetOccurred Drainable=False/HookPresent", "", None),
        ("Failed=True Failed=False", "", None),
    ]);
}

#[test]
fn phases_error_fields_and_parts_are_read() {
    assert_levels(&[
        ("", "status: {phase: PartiallyFailed}", Some(Failed)),
        ("", "status: {printableStatus: CrashLoopBackOff}", Some(Failed)),
        ("", "status: {compliant: NonCompliant}", Some(Failed)),
        ("", "status: {failureMessage: no such image}", Some(Failed)),
        ("", "status: {error: {message: no such disk}}", Some(Failed)),
        ("Ready=True", "status: {ceph: {health: HEALTH_ERR}}", Some(Failed)),
        ("Ready=True", "status: {ceph: {health: HEALTH_WARN}}", Some(Warning)),
        ("", "status: {statuses: {east: {state: Rejected}}}", Some(Failed)),
        ("", "status: {listeners: [{conditions: [{type: Accepted, status: 'False'}]}]}", Some(Unready)),
        ("", "status: {conditions: {ready: {type: ready, status: 'False'}}}", Some(Unready)),
        ("", "status: {conditions: [{type: ComparisonError, message: no such path}]}", Some(Failed)),
        ("", "status: {phase: Running, tasks: [{state: FAILED}]}", Some(Warning)),
        ("", "status: {replicas: 2, readyReplicas: 0}", Some(Warning)),
        ("", "status: {phase: Running, error: '', errors: 0, failureDomain: a, history: [{phase: Failed}]}", None),
        ("", "status: {state: '0 failed', lastError: none, atProvider: {state: failed}}", None),
        ("", "status: FAIL", None),
    ]);
}

#[test]
fn what_is_stopped_on_purpose_or_outdated_has_not_failed() {
    assert_levels(&[
        ("Ready=False/UpgradeFailed", "spec: {suspend: true}", None),
        ("Ready=False/UpgradeFailed", "spec: {suspend: false, metrics: {enabled: false}}", Some(Failed)),
        ("Ready=False/VMINotExists", "spec: {runStrategy: Halted}", None),
        ("Ready=False/Creating Synced=False/ReconcilePaused", "", None),
        ("Ready=False Hibernating=True Unreachable=True", "", None),
        ("Ready=False", "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}", None),
        ("Ready=False", "spec: {replicas: 0}", None),
        ("Ready=False", "status: {phase: WaitForFirstConsumer}", None),
        ("Ready=False/Deleting", "metadata: {deletionTimestamp: 2026-01-01T00:00:00Z}", Some(Warning)),
        ("Ready=False/PodTerminating", "status: {phase: Succeeded}", None),
        ("Ready=False/BadSpec", "apiVersion: sparkoperator.k8s.io/v1", Some(Unready)),
        ("Synced=False/ReconcileError", "metadata: {deletionTimestamp: 2026-01-01T00:00:00Z}", Some(Failed)),
        ("Succeeded=False/PipelineRunCancelled", "kind: PipelineRun", None),
        ("Succeeded=Unknown/Running", "kind: PipelineRun", None),
        ("Ready=False/BuildFailed", "status: {observedGeneration: 2}", Some(Outdated)),
        ("Ready=False/BuildFailed", "status: {observedGeneration: -1}", Some(Failed)),
        ("ResolutionFailed=True", "apiVersion: operators.coreos.com/v1alpha1, kind: InstallPlan", None),
        ("Dangling=True/NotFound", "apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema", None),
    ]);
}

#[test]
fn a_stop_hides_a_fault_only_if_somebody_meant_it() {
    let crashed =
        "status: {conditions: [{type: Ready, status: 'False', reason: Stopped, message: it ended unexpectedly}]}";
    assert_levels(&[
        ("Available=False/AddOnLeaseUpdateStopped", "", Some(Unready)),
        ("Degraded=True/ReplicationStopped", "", Some(Failed)),
        ("Ready=False/BillingDisabled", "", Some(Unready)),
        ("", crashed, Some(Unready)),
        ("Ready=False/InstanceStopped", "", Some(Warning)),
        ("Ready=False/Stopped", "", None),
        ("Ready=True Encrypted=False/EncryptionDisabled", "", None),
        ("Ready=False/Error AutoscalingPaused=True", "", Some(Failed)),
        ("Ready=False/Error ReconciliationPaused=True", "", None),
        ("Ready=False/Error", "metadata: {annotations: {a.io/paused: 'False'}}", Some(Failed)),
        ("Ready=False/Error", "metadata: {annotations: {a.io/paused-scale-in: 'true'}}", Some(Failed)),
        ("Ready=False/PodsNotReady", "metadata: {annotations: {a.io/stop-timeout: '30'}}", Some(Unready)),
        ("Ready=False/PodCompleted", "metadata: {annotations: {kubeflow-resource-stopped: today}}", None),
        ("ProxyAvailable=False/MinimumReplicasUnavailable", "spec: {shutdown: true}", None),
    ]);
}

#[test]
fn stock_states_are_at_most_a_warning() {
    let collector = "status: {parts: [{conditions: [{type: DataGathered, status: 'False', reason: GatherError}]}]}";
    assert_levels(&[
        ("Ready=False/NotFound", "apiVersion: cdi.kubevirt.io/v1beta1, kind: DataSource", Some(Warning)),
        ("Installed=False/InstallationNotStarted", "", Some(Warning)),
        ("", collector, Some(Warning)),
        ("", "status: {promptOnError: Always, settings: {Tpm: {status: Unavailable}}}", None),
        ("RestartOnFailure=True", "", None),
    ]);
}

#[test]
fn rarer_conventions_are_read() {
    assert_levels(&[
        ("ProvisionFailure=True", "", Some(Failed)),
        ("ACK.Terminal=True", "", Some(Failed)),
        ("ACK.Recoverable=True", "", Some(Failed)),
        ("ConfigUnsupported=True", "", Some(Failed)),
        ("ACK.Terminal=False Connected=True UpToDate=True", "", None),
        ("Connected=False", "", Some(Unready)),
        ("UpToDate=False/NoDigest", "", Some(Waiting)),
        ("Ready=True UpToDate=False", "", Some(Warning)),
        ("", "status: {validationMessages: [{level: INFO}, {level: ERROR}]}", Some(Failed)),
        ("", "status: {validationMessages: [{level: INFO}]}", None),
        ("", "status: {phase: Provisioning}", Some(Waiting)),
        ("", "status: {phase: Pending, message: no member is up}", Some(Waiting)),
        ("", "status: {phase: Pending}", Some(Warning)),
        ("", "status: {phase: Upgrading}", Some(Warning)),
        ("", "kind: Backup, status: {phase: Pending}", None),
        ("Ready=True", "status: {phase: Provisioning}", None),
        ("", "apiVersion: machine.openshift.io/v1beta1, kind: Machine, status: {phase: Provisioned}", Some(Waiting)),
        ("", "status: {replicas: 3, fullyLabeledReplicas: 3}", Some(Warning)),
        ("", "status: {replicas: 3, updatedReplicas: 3, availableReplicas: 3}", None),
        ("", "status: {replicas: 3}", None),
    ]);
}

#[test]
fn a_reason_in_unknown_words_names_a_cause() {
    let is_unspecific = |reason: &str, message: &str| {
        let status = format!(
            "status: {{conditions: [{{type: Ready, status: 'False', reason: {reason}, message: '{message}'}}]}}"
        );
        read("", &status).faults()[0].is_unspecific
    };
    assert!(!is_unspecific("LicenseExpired", "") && !is_unspecific("Failed", "certificate has expired"));
    assert!(is_unspecific("NoEndpointsAvailable", "") && is_unspecific("Failed", "0 of 3 pods are up"));
}

#[test]
fn what_repeats_or_streams_is_no_run() {
    let is_run = |kind| read("Ready=False", &format!("kind: {kind}")).summary.unwrap().is_run;
    assert_eq!(["ScaledJob", "FlinkSessionJob", "RayJob"].map(is_run), [false, false, true]);
}

#[test]
fn a_long_message_without_spaces_keeps_its_start() {
    for (piece, kept) in [("x", 1000), ("shop-db,", 999)] {
        let custom = read("", &format!("status: {{error: '{}'}}", piece.repeat(2000)));
        assert_eq!(custom.faults()[0].message.len(), kept);
    }
}

#[test]
fn only_scrubbed_faults_are_kept_and_they_survive_a_round_trip() {
    let status = "status: {phase: Failed, message: 'cannot reach postgres://app:hunter2@db', outputs: {key: hunter2},
        adminPassword: hunter2, parts: {'password: hunter2': {state: Error, token: hunter2}}}";
    let custom = read("Ready=False/password=hunter2", status);
    let saved = serde_json::to_string(&custom).unwrap();
    assert!(!saved.contains("hunter2") && saved.contains("cannot reach"), "{saved}");
    assert_eq!(serde_json::from_str::<Custom>(&saved).unwrap(), custom);
}
