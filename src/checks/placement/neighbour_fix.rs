//! Words the obstacles that other pods make: host ports, pod affinity and anti-affinity, and topology spread.

use itertools::Itertools;
use serde_json::json;

use super::obstacle_fix::{Blocked, name};
use crate::checks::framework::prelude::*;
use crate::control_plane::scheduling::node_match::{HostPort, repels};
use crate::control_plane::scheduling::spread::takes_part;

impl Blocked<'_, '_> {
    pub(super) fn for_host_port(&self, node: &Node, port: HostPort<'_>, holder: Option<&Pod>) -> Draft {
        let cause = text!("host port {} is already in use", port.number);
        let Some((pod, other)) = self.stranger(holder) else {
            let detail = text!(
                "Only one of its pods can use that port on a node, and it can run on {}.",
                count(self.obstacle.candidates, "node")
            );
            return self.against_itself(self.begin(cause, detail), holder, "do without the host port");
        };
        let detail = text!(
            "On node {} the port is used by {}, and it is not free on any other eligible node.",
            name(node),
            other
        );
        let advice = text!(
            "Only one of the two can have the port on a node. Remove one, keep them to different nodes, or give this one another {}.",
            Text::from(if self.spec.host_network { "port" } else { "hostPort" })
        );
        self.change(
            self.begin(cause, detail).evidence("held by pod", &pod.metadata.name).related([other]),
            advice,
            |_| None,
        )
    }

    pub(super) fn for_anti_affinity(
        &self,
        node: &Node,
        term: &PodAffinityTerm,
        holder: Option<&Pod>,
        is_own: bool,
    ) -> Draft {
        let (key, selector) = (&term.topology_key, &term.label_selector);
        let Some((_, other)) = self.stranger(holder) else {
            let detail = text!(
                "Its podAntiAffinity allows only one of its pods for each {}, and none is free among {}.",
                key,
                self.nodes()
            );
            let draft = self.begin("required pod anti-affinity rules out every node", detail);
            return self.against_itself(draft, holder, "make the rule preferred instead of required");
        };
        if is_own {
            let detail = text!(
                "It must not share a {} with pods that match {}. On node {}, that is {}.",
                key,
                selector,
                name(node),
                other
            );
            let draft = self.begin("required pod anti-affinity rules out every node", detail).related([other]);
            return self.change(
                draft,
                "Add a node without such a pod, narrow the rule's selector, or make the rule preferred instead of \
                 required.",
                |_| None,
            );
        }
        let detail =
            text!("That rule keeps pods that match {} out of its {}, as on node {}.", selector, key, name(node));
        self.begin(text!("the pod anti-affinity of {} rules out every node", other), detail).related([other]).advise(
            text!(
                "Add a node without a pod of {}, or narrow the rule there. This pod has no such rule to change.",
                other
            ),
        )
    }

    /// The pod and its subject, unless it is one of the blocked workload's own.
    fn stranger<'p>(&'p self, holder: Option<&'p Pod>) -> Option<(&'p Pod, Ref<'p>)> {
        let pod = self.cx.inventory.get::<Pod>(&holder?.metadata.namespace, &holder?.metadata.name)?;
        Some((pod, self.cx.index.subject_of(pod))).filter(|(_, subject)| *subject != self.subject)
    }

    fn against_itself(&self, draft: Draft, holder: Option<&Pod>, relax: &'static str) -> Draft {
        let pods =
            self.cx.index.pods_of(self.subject).iter().filter(|pod| pod.is_active() && !pod.spec.node_name.is_empty());
        let placed = i32::try_from(pods.count()).unwrap_or(i32::MAX);
        match self.workload {
            Some(workload) if holder.is_some() && workload.replicas().wanted > placed && placed > 0 => {
                let advice = text!(
                    "There is room for {} of its {}. Add nodes, run fewer, or {}.",
                    placed,
                    count(workload.replicas().wanted, "replica"),
                    Text::from(relax)
                );
                draft.change(workload, advice, None)
            }
            _ => self.change(draft, text!("Add nodes, run fewer replicas, or {}.", Text::from(relax)), |_| None),
        }
    }

    pub(super) fn for_affinity(&self, node: &Node, term: &PodAffinityTerm, exists_elsewhere: bool) -> Draft {
        let (key, selector) = (&term.topology_key, &term.label_selector);
        let looks_only_here = term.namespaces.is_empty() && term.namespace_selector.is_none();
        let (state, advice) = match exists_elsewhere {
            _ if !node.metadata.labels.has(key) => {
                ("Its nodes do not have that label.", "Correct the rule's topologyKey, or label the nodes.")
            }
            true => (
                "Such pods run only on nodes that it cannot use.",
                "Let both run on the same nodes, or make the rule preferred instead of required.",
            ),
            false if looks_only_here => (
                "No such pod runs in its namespace.",
                "Start those pods, or correct the rule's selector or namespaces.",
            ),
            false => (
                "No such pod runs in the namespaces that it names.",
                "Start those pods, or correct the rule's selector or namespaces.",
            ),
        };
        let detail = text!("It must share a {} with a pod that matches {}. {}", key, selector, Text::from(state));
        self.change(self.begin("required pod affinity rules out every node", detail), advice, |_| None)
    }

    pub(super) fn for_spread(
        &self,
        node: &Node,
        constraint: &SpreadConstraint,
        pods: Option<i32>,
        least: i32,
        domains: usize,
    ) -> Draft {
        let key = &constraint.topology_key;
        let begin = |detail| self.begin(text!("a topology spread constraint on {} rules out every node", key), detail);
        let Some(pods) = pods else {
            let draft = begin(text!("The label {} is on none of {}.", key, self.nodes()));
            return self.change(draft, "Label the nodes, or correct the constraint's topologyKey.", |_| None);
        };
        let here = Text::named(value_class(key), node.metadata.labels.get(key).unwrap_or_default());
        let skew = text!(
            "Domain {} has {} and the emptiest domain has {}, so one more would exceed maxSkew {}.",
            here,
            count(pods, "matching pod"),
            least,
            constraint.max_skew
        );
        if usize::try_from(constraint.min_domains).is_ok_and(|wanted| domains < wanted) {
            let draft = begin(text!(
                "Its minDomains asks for {}, but the cluster has {}. {}",
                count(constraint.min_domains, "domain"),
                domains,
                skew
            ));
            return self.change(draft, "Add nodes in another domain, or lower minDomains.", |_| None);
        }
        let nodes = self.cx.all::<Node>().filter(|node| takes_part(self.spec, constraint, node));
        let is_tainted = |node: &Node| node.spec.taints.iter().any(|taint| repels(taint, self.spec));
        let by_domain = nodes
            .map(|node| (node.metadata.labels.get(key).unwrap_or_default(), is_tainted(node)))
            .into_grouping_map()
            .min();
        let closed =
            by_domain.into_iter().filter(|(_, is_closed)| *is_closed).map(|(domain, _)| domain).sorted_unstable();
        let closed = list_some(closed.map(|domain| Text::named(value_class(key), domain)), 3);
        if closed.is_empty() {
            return self.change(
                begin(skew),
                "Add an eligible node to the emptiest domain, or relax the constraint.",
                |_| None,
            );
        }
        let draft = begin(text!("{} Taints keep it out of {}, which still counts as a domain.", skew, closed));
        self.change(
            draft,
            "Set nodeTaintsPolicy to Honor, so that the constraint ignores nodes whose taints the pod does not \
             tolerate.",
            |workload| {
                let own =
                    workload.template.spec.topology_spread_constraints.iter().any(|each| each.topology_key == *key);
                let entry = json!({"topologyKey": key, "nodeTaintsPolicy": "Honor"});
                own.then(|| patch_spec(workload, json!({"topologySpreadConstraints": [entry]})))
            },
        )
    }
}
