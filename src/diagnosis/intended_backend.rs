//! The workload that a Service which selects nothing was probably meant for.

use itertools::Itertools;

use super::Analysis;
use super::service_ports::is_auxiliary;
use super::typos::likely_meant;
use crate::model::{Kind, Label, Labels, Ref, Service};

/// Only so many workloads of a namespace are compared, so that time does not grow with Services times workloads.
const MAX_COMPARED: usize = 200;
/// Parts of the keys of labels that a controller puts on a pod while it runs.
const RUNTIME_KEYS: &[&str] =
    &["active", "leader", "master", "pod-index", "pod-name", "pod-template-hash", "primary", "role"];
/// Values of labels that tell the members of one system apart.
const ROLES: &[&str] = &[
    "active",
    "follower",
    "leader",
    "master",
    "passive",
    "primary",
    "read",
    "reader",
    "replica",
    "replicas",
    "secondary",
    "slave",
    "standby",
    "write",
    "writer",
];

pub(crate) struct IntendedBackend<'a> {
    pub subject: Ref<'a>,
    /// Those of its pods.
    pub labels: &'a Labels,
    /// Each label of the selector that the pods lack, with the one that they have in its place.
    pub differences: Vec<(&'a Label, Option<&'a Label>)>,
}

impl<'a> IntendedBackend<'a> {
    /// A workload of the Service's name, or else the only one whose labels are a slip away from the selector.
    pub(crate) fn of(analysis: &Analysis<'a>, service: &'a Service) -> Option<Self> {
        let (namespace, name) = (&*service.metadata.namespace, &service.metadata.name);
        let kinds = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::DeploymentConfig];
        if let Some(workload) = kinds.iter().find_map(|kind| analysis.index.workload(Ref::new(*kind, namespace, name)))
        {
            return Some(Self::new(service, workload.reference(), &workload.template.metadata.labels));
        }
        let families = analysis.index.pods_by_subject().range(Ref { namespace, kind: "", name: "" }..);
        let near = families.take(MAX_COMPARED).take_while(|(subject, _)| subject.namespace == namespace).filter_map(
            |(subject, pods)| {
                let pod = pods.iter().take(MAX_COMPARED).find(|pod| pod.is_active())?;
                let near = Some(Self::new(service, *subject, &pod.metadata.labels)).filter(Self::is_slip)?;
                // Beside a workload that has its own Service, this one is more likely left over from a sibling.
                analysis.inventory.get::<Service>(namespace, subject.name).is_none().then_some(near)
            },
        );
        near.exactly_one().ok().filter(|near| !near.has_service(analysis))
    }

    /// Whether the selector may well be right, and be that of a sibling or a role that has no pod at present.
    pub(crate) fn may_be_sibling(&self, analysis: &Analysis<'a>) -> bool {
        let is_role = |label: &Label| ROLES.contains(&&*label.value);
        let tells_apart = |(wanted, own): &(&Label, Option<&Label>)| match own {
            Some(own) if own.key != wanted.key || is_misspelling(&wanted.value, &own.value) => false,
            // A workload's version moves on, and its Service is left behind.
            Some(own) if is_version(wanted, own) => false,
            Some(own) => {
                let is_short = |(a, b): (&str, &str)| a.len().max(b.len()) <= 3;
                is_role(wanted) || is_role(own) || differing_word(&wanted.value, &own.value).is_some_and(is_short)
            }
            None => is_role(wanted) && self.runtime_label().is_none(),
        };
        self.differences.iter().any(tells_apart)
            || (!self.is_slip() && self.runtime_label().is_none() && self.has_service(analysis))
    }

    /// Whether a Service takes traffic to its pods already. Among too many to compare, one may.
    fn has_service(&self, analysis: &Analysis<'a>) -> bool {
        let serves = |each: &Service| {
            !each.spec.selector.is_empty() && self.labels.includes(&each.spec.selector) && !is_companion(each)
        };
        let services = analysis.inventory.in_namespace::<Service>(self.subject.namespace);
        services.enumerate().any(|(seen, each)| seen == MAX_COMPARED || serves(each))
    }

    fn new(service: &'a Service, subject: Ref<'a>, labels: &'a Labels) -> Self {
        let selector = &service.spec.selector;
        let in_place_of = |wanted: &Label| {
            let renamed = labels.iter().filter(|own| own.value == wanted.value && !selector.has(&own.key));
            let renamed = renamed.min_by_key(|own| strsim::levenshtein(&own.key, &wanted.key));
            labels.iter().find(|own| own.key == wanted.key).or(renamed).map(|own| &**own)
        };
        let lacking = selector.iter().filter(|wanted| labels.get(&wanted.key) != Some(&wanted.value));
        Self { subject, labels, differences: lacking.map(|wanted| (&**wanted, in_place_of(wanted))).collect() }
    }

    /// Whether one label is misspelt, or has its value under another key.
    fn is_slip(&self) -> bool {
        match self.differences[..] {
            _ if self.runtime_label().is_some() => false,
            [(wanted, Some(own))] if wanted.key == own.key => is_misspelling(&wanted.value, &own.value),
            [(wanted, Some(own))] => is_misspelling(&wanted.key, &own.key) || self.subject.name.contains(&own.value),
            _ => false,
        }
    }

    /// The lacking label, if it is one that pods get while they run, such as a database's role.
    pub(crate) fn runtime_label(&self) -> Option<&'a Label> {
        let is_runtime = |wanted: &&Label| RUNTIME_KEYS.iter().any(|part| wanted.key.contains(part));
        let unmatched = self
            .differences
            .iter()
            .filter(|(wanted, own)| own.is_none_or(|own| !is_misspelling(&wanted.value, &own.value)));
        unmatched.map(|(wanted, _)| *wanted).find(is_runtime)
    }

    /// The selector with the pods' own labels in place of those that differ.
    pub(crate) fn corrected(&self, selector: &Labels) -> Labels {
        let is_own = |label: &Label| self.differences.iter().any(|(_, own)| *own == Some(label));
        let kept = self.labels.iter().filter(|label| selector.get(&label.key) == Some(&label.value) || is_own(label));
        kept.cloned().collect_vec().into()
    }
}

/// Whether it is of a sort that stands beside a workload's main Service: for its pods' names, or for metrics.
fn is_companion(Service { metadata, spec }: &Service) -> bool {
    spec.cluster_ip == "None"
        || metadata.name.contains("metric")
        || (!spec.ports.is_empty() && spec.ports.iter().all(|port| is_auxiliary(&port.name)))
}

/// Whether two values of a label differ in a version.
fn is_version(wanted: &Label, own: &Label) -> bool {
    let is_numbered = |word: &str| word.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    wanted.key.ends_with("version")
        || differing_word(&wanted.value, &own.value).is_some_and(|(a, b)| is_numbered(a) && is_numbered(b))
}

/// Siblings differ in a number or a short word, as `db-1` and `db-2` or `shop-api` and `shop-app` do.
pub(super) fn is_misspelling(a: &str, b: &str) -> bool {
    let letters = |word: &str| word.to_lowercase().replace(['-', '_', '.'], "");
    let is_slip = |(a, b): (&str, &str)| likely_meant(a, [b]).is_some();
    letters(a) == letters(b) || differing_word(a, b).is_some_and(is_slip)
}

/// The one word in which two names differ.
fn differing_word<'a>(a: &'a str, b: &'a str) -> Option<(&'a str, &'a str)> {
    let words = |name: &'a str| name.split(['-', '_', '.', '/']);
    words(a)
        .zip_longest(words(b))
        .map(|pair| pair.or("", ""))
        .filter(|(a, b)| a != b)
        .exactly_one()
        .ok()
        .filter(|(a, b)| !a.is_empty() && !b.is_empty())
}
