//! Adds to a finding about a failing pod what comparisons show, and aims its fix at whatever made the pod so.

use serde_json::Value;

use super::prelude::*;
use crate::diagnosis::comparison::{Comparison, Difference};

const CHANGED: &str = "changed since the ready revision";

impl Draft {
    /// How the pod differs from its template and from the revision that works, as evidence.
    pub(crate) fn compared(self, comparison: &Comparison<'_>) -> Self {
        let origin = if comparison.is_outdated { "differs from the current template" } else { "set at admission" };
        // What admission has set is listed only as that.
        let is_listed =
            |change: &&Difference<'_>| comparison.from_template.iter().any(|each| Text::of(each) == Text::of(change));
        self.evidence(CHANGED, listed(comparison.from_predecessor.iter().filter(|change| !is_listed(change))))
            .evidence(origin, listed(&comparison.from_template))
    }

    /// For a pod whose fault has no known cause: says what sets it apart from pods that work.
    pub(crate) fn with_suspects<'a>(self, cx: &Context<'a>, pod: &'a Pod, comparison: &Comparison<'a>) -> Self {
        if let Some(draft) = self.blaming_scc(cx, pod, comparison, |_| true) {
            return draft;
        }
        let (subject, node) = (cx.index.subject_of(pod), Ref::new(Kind::Node, "", &pod.spec.node_name));
        let draft = match (comparison.twin, comparison.predecessor) {
            (Some(_), _) if let Some(all) = cx.node_factors().shared_by(node.name, subject) => self
                .because(
                    text!("pods fail on node {} and work elsewhere", node.name_text()),
                    text!("Pods of {} fail on node {} alone, and are ready on others.", count(all.len(), "workload"), node.name_text()),
                )
                .related([node])
                .caused_by(CheckId::NODE_PRESSURE, node)
                .advise("Find out how this node differs from the others, for example in its network, disk or clock.")
                .command(Command::on("describe", node)),
            (Some(twin), _) => self.remark(text!("Pod {} of the same revision is ready.", twin.metadata.name)),
            (None, Some(_)) if comparison.from_predecessor.is_empty() => self.remark(
                "The previous revision is ready. The change is in a field that is not compared, such as the command, the environment or a mount.",
            ),
            (None, Some(_)) => self.suspecting(&listed(&comparison.from_predecessor)),
            (None, None) => self,
        };
        let other_scc = comparison
            .twin
            .or(comparison.predecessor)
            .and_then(Pod::scc)
            .zip(pod.scc())
            .filter(|(ready, own)| ready != own);
        let draft =
            draft.evidence("SCC", other_scc.map(|(ready, own)| text!("{}, and the ready pod has {}", own, ready)));
        let is_behind = comparison.is_outdated && comparison.twin.is_none() && comparison.predecessor.is_none();
        let draft = if is_behind && subject.is(Kind::StatefulSet) { draft.renew(subject, pod) } else { draft };
        // Node agents and the cluster's DNS itself do without it on purpose.
        let is_ordinary =
            !pod.spec.host_network && !is_platform_namespace(subject.namespace) && comparison.twin.is_none();
        match pod.spec.dns_policy.as_str() {
            "Default" if is_ordinary => draft.remark(
                "Its dnsPolicy is Default, which is the node's DNS, so it cannot resolve the names of Services.",
            ),
            "None" if is_ordinary => draft.remark(text!(
                "Its dnsPolicy is None, so it resolves the names of Services only if its own name servers ({}) know them.",
                join(pod.spec.dns_config.iter().flat_map(|dns| &dns.nameservers), ", ")
            )),
            _ => draft,
        }
    }

    /// Moves the changes from the evidence into the message.
    fn suspecting(mut self, changes: &Text) -> Self {
        self.evidence.retain(|each| each.label != CHANGED);
        self.remark(text!("The previous revision is ready, so the likely cause is what has changed: {}.", changes))
    }

    /// For a pod that is older than its template. A StatefulSet does not replace one that is not ready.
    fn renew(self, workload: Ref<'_>, pod: &Pod) -> Self {
        let draft = self.advise("The template has changed since this pod was created, and may already be correct.");
        if !workload.is(Kind::StatefulSet) && !workload.is(Kind::DaemonSet) {
            return draft;
        }
        draft
            .advise(
                "To recreate the pod from the current template, delete it. Its log and emptyDir volumes are deleted \
                 with it.",
            )
            .command(Command::on("delete", pod.reference()))
    }

    /// Adds a change of one container to the fix. `patch` has the container's fields, as a strategic merge patch.
    pub(crate) fn change_container<'a>(
        self,
        cx: &Context<'a>,
        pod: &'a Pod,
        container: &str,
        advice: impl Into<Text>,
        patch: Option<Value>,
    ) -> Self {
        let comparison = Comparison::of(cx, pod);
        let Some(workload) = cx.index.workload(cx.index.subject_of(pod)) else {
            return self.advise(advice).advise(match pod.metadata.custom_owner() {
                _ if pod.is_mirror() => {
                    text!("It is a static pod: edit its manifest on node {}.", Text::node(&pod.spec.node_name))
                }
                Some(owner) => text!("Make the change in its owner, {}.", owner.reference()),
                None => "Make the change in the manifest that the pod comes from, and apply that.".into(),
            });
        };
        if comparison.is_injected(container) {
            return self.advise(advice).advise(text!(
                "Container {} is not in the template: admission injects it, so make the change in the injector's settings.",
                container
            ));
        }
        if comparison.is_outdated && comparison.from_template.iter().any(|each| each.container == container) {
            return self.advise(advice).renew(workload.reference(), pod);
        }
        let patch = patch.filter(|_| workload.template.spec.container(container).is_some());
        let patch = patch.map(|fields| patch_container(workload, container, fields));
        self.change(workload, advice, patch)
    }
}

fn listed<'d>(differences: impl IntoIterator<Item = &'d Difference<'d>>) -> Text {
    let differences: Vec<_> = differences.into_iter().collect();
    let more = differences.len().checked_sub(4).filter(|more| *more > 0).map(|more| text!("and {} more", more));
    join(differences.iter().take(4).map(Text::of).chain(more), "; ")
}
