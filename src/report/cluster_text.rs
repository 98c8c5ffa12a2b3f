//! The one list of the places in a report that hold the cluster's text.

use itertools::Itertools;
use rayon::prelude::*;

use super::{Cluster, Finding, FixStep, Report, Subject};
use crate::model::Kind;
use crate::text::{Class, Text, spans};

/// Sees one piece of the cluster's text, and may return another for it.
pub(crate) type Rewrite<'a> = &'a (dyn Fn(Class, &str) -> Option<String> + Sync);

impl Report {
    pub(crate) fn rewrite(&mut self, rewrite: Rewrite<'_>) {
        self.lists_mut().for_each(|list| list.par_iter_mut().for_each(|finding| finding.rewrite(rewrite)));
        self.clusters.iter_mut().chain(&mut self.absent_clusters).for_each(|cluster| cluster.rewrite(rewrite));
        self.waiver_notices.iter_mut().for_each(|notice| notice.rewrite(rewrite));
    }

    /// JSON has each text as a plain string, so this fills in the `clusterText` fields.
    pub(crate) fn save_spans(&mut self) {
        for list in self.lists_mut() {
            list.par_iter_mut().for_each(|finding| finding.cluster_text = spans::save(finding.texts()));
        }
        self.clusters.iter_mut().for_each(|cluster| cluster.cluster_text = spans::save(cluster.texts()));
        self.cluster_text = spans::save(self.waiver_notices.iter_mut());
    }

    pub(super) fn restore_spans(&mut self) {
        self.lists_mut().flatten().for_each(Finding::restore_spans);
        for cluster in &mut self.clusters {
            let saved = std::mem::take(&mut cluster.cluster_text);
            spans::restore(cluster.texts(), &saved);
        }
        spans::restore(self.waiver_notices.iter_mut(), &std::mem::take(&mut self.cluster_text));
    }
}

impl Finding {
    pub(super) fn restore_spans(&mut self) {
        let saved = std::mem::take(&mut self.cluster_text);
        spans::restore(self.texts(), &saved);
    }

    /// Saved spans go by this order, so a new text belongs at the end.
    fn texts(&mut self) -> impl Iterator<Item = &mut Text> {
        let evidence = self.evidence.iter_mut().flat_map(|each| [&mut each.label, &mut each.value]);
        let steps = self.fix.0.iter_mut().map(|step| match step {
            FixStep::Advice(advice) => advice,
            FixStep::Command(command) => &mut command.0,
        });
        let reason = self.waiver.as_mut().map(|waiver| &mut waiver.reason);
        let reported = self.last_reported.iter_mut().flat_map(|reported| &mut reported.faults);
        let history = self.faults.iter_mut().chain(reported).chain(&mut self.flags);
        let own = [&mut self.cause, &mut self.message, &mut self.verify.0];
        own.into_iter().chain(evidence).chain(steps).chain(reason).chain(history)
    }

    pub(crate) fn rewrite(&mut self, rewrite: Rewrite<'_>) {
        replace(rewrite, Class::Cluster, [&mut self.cluster]);
        replace(rewrite, Class::Opaque, self.location.iter_mut().map(|at| &mut at.path).chain([&mut self.variant]));
        self.related.iter_mut().chain([&mut self.subject]).for_each(|subject| subject.rewrite(rewrite));
        self.texts().for_each(|text| text.rewrite(rewrite));
    }
}

impl Subject {
    fn rewrite(&mut self, rewrite: Rewrite<'_>) {
        replace(rewrite, Class::Namespace, [&mut self.namespace]);
        replace(rewrite, self.as_ref().name_class(), [&mut self.name]);
        self.kind = qualified_kind(&self.kind, rewrite);
    }
}

impl Cluster {
    fn texts(&mut self) -> impl Iterator<Item = &mut Text> {
        let (of_checks, not_judged): (Vec<_>, Vec<_>) = self
            .checks
            .iter_mut()
            .map(|check| (check.reason.iter_mut().chain(&mut check.flags), &mut check.not_judged))
            .unzip();
        let what_if = self.what_if.iter_mut().flat_map(|each| each.consequences.iter_mut().chain([&mut each.answer]));
        let first = self.problems.iter_mut().chain(&mut self.notes).chain(of_checks.into_iter().flatten());
        first.chain(&mut self.not_examined).chain(what_if).chain(not_judged.into_iter().flatten())
    }

    pub(crate) fn rewrite(&mut self, rewrite: Rewrite<'_>) {
        replace(rewrite, Class::Cluster, [&mut self.name]);
        replace(rewrite, Class::Uid, &mut self.uid);
        replace(rewrite, Class::Node, self.what_if.iter_mut().flat_map(|each| &mut each.hanging_nodes));
        replace(rewrite, Class::Other, self.version.iter_mut().chain(&mut self.openshift_version));
        self.texts().for_each(|text| text.rewrite(rewrite));
        self.checks.iter_mut().flat_map(|check| &mut check.passed_over).for_each(|subject| subject.rewrite(rewrite));
        replace(rewrite, Class::Namespace, self.scope.namespaces.iter_mut().chain(&mut self.scope.excluded_namespaces));
        for seen in self.seen_only_in.values_mut().chain([&mut self.namespaces, &mut self.left_out_namespaces]) {
            *seen = seen.iter().map(|namespace| rewritten(rewrite, Class::Namespace, namespace)).collect();
        }
        for alert in &mut self.alerts {
            replace(rewrite, Class::Namespace, [&mut alert.namespace]);
            replace(rewrite, Class::Other, [&mut alert.name, &mut alert.message]);
        }
        self.alerts.sort();
        self.objects = self.objects.iter().map(|(kind, number)| (qualified_kind(kind, rewrite), *number)).collect();
        for row in &mut self.scc_rows {
            row.subject.rewrite(rewrite);
            row.texts().for_each(|text| text.rewrite(rewrite));
        }
        self.scc_rows.sort_by(|a, b| a.subject.as_ref().cmp(&b.subject.as_ref()));
        if let Some(matrix) = &mut self.uid_matrix {
            replace(rewrite, Class::Other, matrix.layouts.iter_mut().flatten());
            for row in &mut matrix.rows {
                replace(rewrite, Class::Namespace, [&mut row.namespace]);
                replace(rewrite, Class::Other, row.exceptions.iter_mut().map(|cell| &mut cell.workload));
            }
            for pod in &mut matrix.pods {
                replace(rewrite, Class::Namespace, [&mut pod.namespace]);
                replace(rewrite, Class::Other, [&mut pod.pod, &mut pod.cell.workload]);
            }
            matrix.sort();
        }
        if let Some(matrix) = &mut self.taint_matrix {
            for group in &mut matrix.groups {
                replace(rewrite, Class::Other, &mut group.taints);
                replace(rewrite, Class::Node, &mut group.examples);
            }
            for path in matrix.rows.iter_mut().flat_map(|row| &mut row.daemon_sets) {
                let (namespace, name) = path.split_once('/').unwrap_or(("", path));
                *path = format!(
                    "{}/{}",
                    rewritten(rewrite, Class::Namespace, namespace),
                    rewritten(rewrite, Class::Other, name)
                );
            }
        }
    }
}

/// Rewrites `Kind` or `Kind.group`, unless the kind is one that has a model.
pub(crate) fn qualified_kind(name: &str, rewrite: Rewrite<'_>) -> String {
    let part = |part: &str| {
        Kind::from_name(part).is_none().then(|| rewrite(Class::Other, part)).flatten().unwrap_or(part.to_owned())
    };
    name.splitn(2, '.').map(part).join(".")
}

pub(crate) fn rewritten(rewrite: Rewrite<'_>, class: Class, old: &str) -> String {
    rewrite(class, old).unwrap_or_else(|| old.to_owned())
}

fn replace<'a>(rewrite: Rewrite<'_>, class: Class, names: impl IntoIterator<Item = &'a mut String>) {
    for name in names {
        if let Some(new) = rewrite(class, name) {
            *name = new;
        }
    }
}
