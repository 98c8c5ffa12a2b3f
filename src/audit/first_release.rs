//! Reads from the wording of the first release's reports what later ones record: faults, flags and kinds of evidence.

use itertools::Itertools;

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

/// Those faults of a finding that the old one told of.
pub(super) fn known_faults(old: &Finding, now: &Finding) -> Vec<Text> {
    let cause = |finding: &Finding| finding.cause.replace(Absence::Presumed.phrase(), Absence::Proven.phrase());
    let has_same_cause = cause(old) == cause(now);
    let is_known = |fault: &Text| {
        // What the finding does not say in these words tonight, the old one cannot have. Then its cause and the names
        // must do. A cause that was only reworded alarms once too often, which is the safe side.
        let mut names = fault.parts().filter(|(_, class)| class.is_some());
        says(old, fault) || (has_same_cause && !says(now, fault) && names.all(|(name, _)| says(old, name)))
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
