//! Reads from the wording of the first release's reports what later ones record: faults, flags and kinds of evidence.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::recheck::{SELECTOR, excuses};
use crate::checks;
use crate::diagnosis::absence::Absence;
use crate::diagnosis::settings::Flag;
use crate::model::{is_platform_namespace, without_credentials};
use crate::report::{Cluster, Finding, Report};
use crate::text::Text;

/// Scrubs what that release did not, and notes which findings rest on events alone.
pub(crate) fn upgrade(report: &mut Report) {
    let scrub = |_, text: &str| Some(text.split('\0').map(without_credentials).join("\0")).filter(|new| new != text);
    for finding in report.lists_mut().flatten().filter(|finding| finding.is_of_first_release()) {
        finding.rewrite(&scrub);
        finding.only_in_events |= finding.verify.quoted_words().nth(2).is_some_and(|word| word == "events");
    }
    report.clusters.iter_mut().filter(|cluster| cluster.namespaces.is_empty()).for_each(|each| each.rewrite(&scrub));
}

/// Parts of that release's causes, and what stands for them today. `{kind}` is the subject's.
const REWORDED: &[(&str, &str)] = &[
    (r"^budget (\S+) demands every pod", "PodDisruptionBudget $1 never allows an eviction"),
    ("^budget ", "PodDisruptionBudget "),
    ("^pods under budget ", "the pods of PodDisruptionBudget "),
    (r"\bquota ", "ResourceQuota "),
    ("has no room$", "has no room for more pods"),
    ("demands resources that", "requires requests or limits that"),
    (r"service account (\S+) does not", "ServiceAccount $1 does not"),
    // Today's cause names only the first few fields, so it is cut short too.
    (r"(Pod Security \S+ (?:refuses|will refuse)) .*", "$1"),
    (r"allows the pod \(rejected fields: (.*)\)", "allows $1"),
    (r"^pods behind (\S+) lack", "the pods of Service $1 do not declare"),
    ("^pods behind ", "the pods of Service "),
    (r"^the selector of (\S+) matches nothing", "the selector of Service $1 matches no pods"),
    ("^webhook backend ", "webhook Service "),
    ("^API backend ", "the aggregated API's Service "),
    ("^(?:operator|hosted cluster|node pool|pool) ", "{kind} "),
    (r"^(\S+) fails$", "{kind} $1 has failed"),
    (r"^(\S+ (?:runs as|sets no UID))", "{kind} $1"),
    (r"^(\S+ (?:fails to delete|does not delete))", "provisioner $1"),
    ("^volume ", "PersistentVolume "),
    ("^(a )?claim ", "${1}PersistentVolumeClaim "),
    ("gives no answer$", "does not respond"),
    ("^the autoscaler of ", "the HorizontalPodAutoscaler of "),
    (r"^(\S+ lacks a resource request)", "a container of $1"),
    (r"^(\S+ sets runAsNonRoot), which .*", "a container of $1, but may run as root"),
    ("leaves no node$", "rules out every node"),
    ("^no node suits ", "no node fits the pods of "),
    ("^no volume matches a claim without a class", "no PersistentVolume matches a claim without a StorageClass"),
    ("^its host port is taken on every node", "its host port is already in use"),
    ("its pods are refused", "admission refuses its pods"),
    ("its pods fit on no node", "its pods cannot be scheduled"),
    ("its pods lack configuration", "its pods cannot start because of a configuration error"),
    ("its old pods do not go away", "its old pods are stuck terminating"),
    ("^no free volume suits its claim", "no available PersistentVolume matches its PersistentVolumeClaim"),
    ("^its pods' node is|^pods are stuck terminating on a node that is", "pods are on a node that is"),
    ("does not serve its own API", "does not serve a built-in API"),
    ("^its anti-affinity", "required pod anti-affinity"),
    ("^its pod affinity", "required pod affinity"),
    (
        "^its spread constraints leave no node|^a topology spread .*",
        "a topology spread constraint rules out every node",
    ),
    (
        "^its volume is not reachable .*|^no eligible node matches the volume's .*",
        "no eligible node matches the volume's node affinity",
    ),
    ("^its nodes ", "the eligible nodes "),
    // Many causes have lost "its", or have "the" in its place.
    (r"\b(?:its|the) ", ""),
];

/// A finding's cause in the one form that it has in either release.
fn comparable_cause(finding: &Finding) -> String {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        REWORDED.iter().map(|(then, _)| Regex::new(then).expect("the patterns are fixed, and tested")).collect()
    });
    let cause = finding.cause.replace(Absence::Presumed.phrase(), Absence::Proven.phrase());
    let cause =
        PATTERNS.iter().zip(REWORDED).fold(cause, |cause, (then, (_, today))| then.replace_all(&cause, *today).into());
    cause.replace("{kind}", &finding.subject.kind)
}

/// Those faults of a finding that the old one told of.
pub(super) fn known_faults(old: &Finding, now: &Finding) -> Vec<Text> {
    let has_same_cause = old.cause == now.cause || comparable_cause(old) == comparable_cause(now);
    let is_known = |fault: &Text| {
        // What the finding does not say in these words tonight, the old one cannot have. Then its cause and the names
        // must do. A fault that is the cause, or how that begins, needs nothing more.
        let mut names = fault.parts().filter(|(_, class)| class.is_some());
        let is_cause = now.cause.starts_with(&**fault);
        says(old, fault)
            || (has_same_cause && (is_cause || (!says(now, fault) && names.all(|(name, _)| says(old, name)))))
    };
    now.faults.iter().map(|fault| fault.slice(0..Finding::without_detail(fault).len())).filter(is_known).collect()
}

/// The flags under which an old finding may have been found, given the cluster's two scans. `None` if they are recorded.
pub(super) fn flags(old: &Finding, now: &Cluster, before: &Cluster) -> Option<Vec<Text>> {
    let check = checks::find(&old.check).filter(|_| old.is_of_first_release() && before.namespaces.is_empty())?;
    let (tonight, namespace) = (now.flags_of(&check.id), old.subject.effective_namespace());
    let needed = |flag: &Flag| match flag {
        Flag::ForbidNodeLabel if !tonight.is_empty() => {
            let labels = old.cause.trim_start_matches("selects nodes by ").split(", ");
            labels.map(|label| format!("--forbid-node-label={label}")).collect()
        }
        Flag::AssumePodSecurity => {
            let level = old.message.strip_prefix("If its namespace enforced Pod Security ");
            level
                .and_then(|rest| Some(format!("--assume-pod-security={}", rest.split_once(',')?.0)))
                .into_iter()
                .collect()
        }
        Flag::AllPins if is_platform_namespace(namespace) || old.fix.to_string().contains("in its owner") => {
            vec!["--all-pins".to_owned()]
        }
        Flag::HostedNamespaces if now.namespaces.contains(namespace) && !old.cause.contains("share UIDs") => {
            let is_hosted = now.uid_matrix.iter().flat_map(|matrix| &matrix.rows).any(|row| row.namespace == namespace);
            (!is_hosted).then(|| "--hosted-namespaces".to_owned()).into_iter().collect()
        }
        _ => Vec::new(),
    };
    // One of tonight's flags that cannot be why the finding is gone may as well have been there.
    let is_harmless = |flag: &&Text| match flag.split_once('=') {
        _ if flag.starts_with(SELECTOR) => before.objects.get(&old.subject.kind) <= now.objects.get(&old.subject.kind),
        Some((_, taint)) => excuses(flag) && !taint.starts_with("hidden-") && !says(old, taint),
        None => false,
    };
    let needed = check.reads.flags.iter().flat_map(needed).map(Text::from);
    Some(needed.chain(tonight.iter().filter(is_harmless).cloned()).collect())
}

/// Whether the words stand in the finding, and not just within a longer name.
fn says(finding: &Finding, words: &str) -> bool {
    let is_in_name = |each: char| each.is_alphanumeric() || each == '-';
    let evidence = finding.evidence.iter().flat_map(|each| [&each.label, &each.value]);
    [&finding.cause, &finding.message].into_iter().chain(evidence).any(|text| {
        let is_whole =
            |at: usize| !text[..at].ends_with(is_in_name) && !text[at + words.len()..].starts_with(is_in_name);
        text.match_indices(words).any(|(at, _)| is_whole(at))
    })
}

#[test]
fn a_fault_without_names_is_known_only_under_the_same_cause() {
    let finding = |cause: &'static str| Finding { cause: cause.into(), ..Finding::default() };
    let now = Finding { faults: vec!["no node has room".into()], ..finding("no node has enough cpu") };
    assert_eq!(known_faults(&finding("no node has enough cpu"), &now), now.faults);
    assert!(known_faults(&finding("no node matches pool=b"), &now).is_empty());
}

#[test]
fn a_cause_that_was_only_reworded_is_known() {
    let finding = |kind: &str, cause: &'static str| {
        let subject = crate::report::Subject { kind: kind.into(), ..Default::default() };
        Finding { subject, cause: cause.into(), faults: vec![cause.into()], ..Finding::default() }
    };
    let is_known = |kind, then, today| !known_faults(&finding(kind, then), &finding(kind, today)).is_empty();
    for (kind, then, today) in [
        ("PodDisruptionBudget", "budget db demands every pod", "PodDisruptionBudget db never allows an eviction"),
        ("Deployment", "quota team has no room", "ResourceQuota team has no room for more pods"),
        ("CronJob", "backup fails", "CronJob backup has failed"),
        ("NodePool", "node pool a is not ready", "NodePool a is not ready"),
        ("Pod", "a claim is not bound", "a PersistentVolumeClaim is not bound"),
        ("Service", "pods behind web are not ready", "the pods of Service web are not ready"),
        ("Service", "pods behind web lack its target port", "the pods of Service web do not declare the target port"),
        ("Deployment", "its pods crash", "pods crash"),
        ("Deployment", "its pods are refused", "admission refuses the pods"),
        ("Deployment", "its pods' node is not ready", "pods are on a node that is not ready"),
        ("Deployment", "its pods' node is not ready", "pods are stuck terminating on a node that is not ready"),
        ("Deployment", "its spread constraints leave no node", "a topology spread constraint rules out every node"),
        ("Deployment", "its anti-affinity leaves no node", "required pod anti-affinity rules out every node"),
        ("Deployment", "its pod affinity leaves no node", "required pod affinity rules out every node"),
        ("Deployment", "its nodes can attach no more volumes", "the eligible nodes can attach no more volumes"),
        ("Deployment", "its host port is taken on every node", "the host port is already in use"),
        ("Deployment", "no SCC allows fsGroup, volumes", "no SCC allows the pod (rejected fields: fsGroup, volumes)"),
    ] {
        assert!(is_known(kind, then, today), "{then}");
    }
    assert!(!is_known("Deployment", "quota team has no room", "ResourceQuota other has no room for more pods"));
}
