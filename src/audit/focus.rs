//! `--object` and `--finding`: cuts a report down to some findings, with their causes and symptoms.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::Selection;
use super::chosen_object::{ChosenObject, Lookup, is_within};
use crate::inventory::{Index, Inventory};
use crate::report::{CheckId, Finding, Report, Scope};
use crate::text::list_some;

pub(crate) struct Focus {
    objects: Vec<ChosenObject>,
    ids: Vec<ChosenId>,
    /// `-n` says which objects are meant. Their causes and symptoms may be anywhere.
    namespaces: Selection,
}

struct ChosenId {
    prefix: String,
    is_found: bool,
}

impl Focus {
    /// `None` if nothing is chosen.
    pub(crate) fn new(objects: Vec<ChosenObject>, ids: Vec<String>, scope: &Scope) -> Result<Option<Self>> {
        let ids = ids.into_iter().map(|prefix| ChosenId { prefix, is_found: false }).collect_vec();
        let namespaces = Selection::of(scope)?;
        Ok((!objects.is_empty() || !ids.is_empty()).then_some(Self { objects, ids, namespaces }))
    }

    /// What one cluster has of each chosen object.
    pub(super) fn look_up(&self, inventory: &Inventory) -> Vec<Lookup> {
        let index = Index::new(inventory);
        self.objects.iter().map(|object| object.look_up(&index, &self.namespaces)).collect()
    }

    pub(super) fn learn(&mut self, lookups: Vec<Lookup>) {
        self.objects.iter_mut().zip(lookups).for_each(|(object, lookup)| object.lookups.push(lookup));
    }

    /// Redaction changes names and ids, and either spelling may have been typed, so this runs before and after it.
    pub(super) fn mark(&mut self, report: &mut Report) -> Result<()> {
        for object in &mut self.objects {
            object.mark(report, &self.namespaces);
        }
        for id in self.ids.iter_mut().filter(|id| !id.is_found) {
            id.is_found = mark_id(report, &id.prefix, &self.namespaces)?;
        }
        Ok(())
    }

    /// Leaves only the marked findings, with their causes and symptoms.
    pub(super) fn cut(self, report: &mut Report) -> Result<()> {
        let unread = if report.is_complete() { "" } else { " among what could be read" };
        if let Some(ChosenId { prefix, .. }) = self.ids.iter().find(|id| !id.is_found) {
            bail!("no finding{unread} has the id {prefix}; it may be fixed, or come from other input or other flags");
        }
        let doubts: Vec<_> = self.objects.iter().filter_map(|object| object.doubt(report).transpose()).try_collect()?;
        report.clusters.iter_mut().for_each(|cluster| cluster.not_examined.extend(doubts.iter().cloned()));
        let (kept, open) = (with_causes_and_symptoms(report), report.findings.len());
        report.lists_mut().for_each(|findings| findings.retain(|finding| kept.contains(&finding.id)));
        report.not_chosen = Some(report.not_chosen.unwrap_or_default().saturating_add(open - report.findings.len()));
        report.relink_causes();
        drop_surroundings(report);
        Ok(())
    }
}

/// Marks the finding with this id, or the findings of the cause with it. False if there is neither.
fn mark_id(report: &mut Report, prefix: &str, namespaces: &Selection) -> Result<bool> {
    let (mut ids, mut matches) = (HashSet::new(), Vec::new());
    let mut cause_ids = HashMap::new();
    for finding in report.lists_mut().flatten() {
        let Finding { check, cause, .. } = &*finding;
        let cause_id = cause_ids.entry((check.clone(), cause.clone())).or_insert_with(|| finding.cause_id());
        if finding.id.starts_with(prefix) {
            ids.insert(finding.id.clone());
            matches.push(finding);
        } else if cause_id.starts_with(prefix) && is_within(namespaces, finding.subject.effective_namespace()) {
            ids.insert(cause_id.clone());
            matches.push(finding);
        }
    }
    ensure!(ids.len() < 2, "several ids start with {prefix}: {}", list_some(ids.iter().sorted(), 5));
    // A row does not have the symptoms of other rows, unless it was seen with --check, which left those rows out.
    let has_row = matches.iter().any(|finding| finding.caused_by.is_none());
    for finding in &mut matches {
        finding.is_chosen |= finding.caused_by.is_none() || !has_row;
    }
    Ok(!matches.is_empty())
}

/// The ids of the marked findings, of all that follows from them, and of all that they follow from.
fn with_causes_and_symptoms(report: &Report) -> HashSet<String> {
    let all = report.lists().flatten().collect_vec();
    // A Service is linked straight to the dead node, and has its workload's finding among its other causes.
    let links = all.iter().flat_map(|finding| {
        finding.caused_by.iter().chain(&finding.other_causes).map(|cause| (finding.id.as_str(), cause.as_str()))
    });
    let (causes, symptoms) = (links.clone().into_group_map(), links.map(|(from, to)| (to, from)).into_group_map());
    let chosen = all.iter().filter(|finding| finding.is_chosen).map(|finding| finding.id.as_str()).collect_vec();
    [causes, symptoms].iter().flat_map(|links| reachable(&chosen, links)).map(str::to_owned).collect()
}

fn reachable<'a>(starts: &[&'a str], links: &HashMap<&'a str, Vec<&'a str>>) -> HashSet<&'a str> {
    let (mut reached, mut waiting) = (HashSet::new(), starts.to_vec());
    while let Some(id) = waiting.pop() {
        if reached.insert(id) {
            waiting.extend(links.get(id).into_iter().flatten());
        }
    }
    reached
}

/// Drops what is about the whole cluster, and says nothing of the findings that are left.
fn drop_surroundings(report: &mut Report) {
    let checks: HashSet<_> = report.findings.iter().map(|finding| &*finding.check).collect();
    report.about.retain(|check, _| checks.contains(&**check));
    report.waiver_notices.clear();
    for cluster in &mut report.clusters {
        cluster.alerts.clear();
        cluster.uid_matrix.take_if(|_| !checks.iter().any(|check| check.starts_with("uid-")));
        cluster.taint_matrix.take_if(|_| !checks.contains(&*CheckId::DAEMONSET_UNTOLERATED));
    }
}
