//! Words a lack of room, and says what makes the pod so large.

use serde_json::json;

use super::obstacle_fix::{Blocked, name};
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::{Admission, Filled, limit_ranges};
use crate::control_plane::resources::{amounts, footprint, is_special, own_requests};
use crate::control_plane::scheduling::obstacle::MAX_ALIKE;

impl Blocked<'_, '_> {
    pub(super) fn for_room(&self, node: &Node, resource: &str, [requested, free, allocatable]: [i128; 3]) -> Draft {
        let show = |amount| amount_text(resource, amount);
        let (asked, describe) = (amount_of(resource, requested), Command::on("describe", node.reference()));
        if resource == "pods" {
            let detail = text!("Node {} already runs its maximum of {}.", name(node), amount_of(resource, allocatable));
            let draft =
                self.begin("the eligible nodes are at their limit of pods", detail).with_faults(["no node has room"]);
            return draft.advise("Add a node, move other pods away, or raise the kubelet's maxPods.");
        }
        if allocatable == 0 {
            return self
                .begin(
                    text!("no node offers {}", resource),
                    text!("It requests {}, and none of {} has any.", asked, self.nodes()),
                )
                .advise(
                    "Check the resource's name, and that the device plugin or setting that provides it is running on \
                     the node.",
                )
                .command(describe);
        }
        let is_bound = self.subject.is(Kind::DaemonSet) || self.obstacle.candidates == 1;
        let detail = match (requested > allocatable, is_bound) {
            (true, true) => text!(
                "It requests {}, but node {}, the only eligible one, has just {} allocatable.",
                asked,
                name(node),
                amount_of(resource, allocatable)
            ),
            (true, false) => {
                text!(
                    "It requests {}, but the largest eligible node has just {} allocatable.",
                    asked,
                    amount_of(resource, allocatable)
                )
            }
            (false, true) => text!(
                "It requests {}, but node {}, the only eligible one, has just {} free out of {} allocatable.",
                asked,
                name(node),
                amount_of(resource, free),
                show(allocatable)
            ),
            (false, false) => text!(
                "It requests {}, but the closest fit, node {}, has just {} free out of {} allocatable.",
                asked,
                name(node),
                amount_of(resource, free),
                show(allocatable)
            ),
        };
        // Which resource runs out first changes with the other pods.
        let draft = self.begin(text!("no node has enough {}", resource), detail).with_faults(["no node has room"]);
        // Otherwise the nodes that do have room would seem to contradict this.
        let spread = self
            .spec
            .topology_spread_constraints
            .first()
            .filter(|_| self.obstacle.alike.len() < self.obstacle.candidates.min(MAX_ALIKE));
        let domain = spread.and_then(|each| node.metadata.labels.iter().find(|label| label.key == each.topology_key));
        let draft = domain.iter().fold(draft, |draft, label| {
            draft.remark(text!("Its topology spread rules out other nodes, so the room is needed where {}.", label))
        });
        let more = match (requested > allocatable, is_bound) {
            (true, _) if resource == "cpu" && requested >= 100_000 => {
                text!("If millicores were intended, write {}m. Otherwise it needs a larger node.", show(requested))
            }
            (true, _) => "It needs a larger node.".into(),
            (false, true) => {
                text!("Free {} on that node by moving other pods away.", amount_of(resource, requested - free))
            }
            (false, false) => text!("Add a node, or free {} on that one.", amount_of(resource, requested - free)),
        };
        match self.added_by_admission(resource, requested, free) {
            Some((remark, advice)) => draft.remark(remark).advise(more).advise(advice),
            None if is_special(resource) || free < requested / 10 || self.obstacle.misfits.len() > 1 => {
                draft.advise(more).command(describe)
            }
            None => self.lower_request(draft.advise(more), resource, requested - free),
        }
    }

    /// A remark and advice, if the template alone would fit.
    fn added_by_admission(&self, resource: &str, requested: i128, free: i128) -> Option<(Text, Text)> {
        let template = &self.workload.filter(|_| !self.is_outdated)?.template.spec;
        let own = footprint(template).get(resource).copied().unwrap_or(0);
        (own <= free && own < requested).then_some(())?;
        let by_default =
            self.admission.into_iter().flat_map(|admission| &admission.filled).find_map(|(field, range)| {
                matches!(field, Filled::Request { resource: filled, .. } if filled == resource).then_some(*range)
            });
        let asks = |each: &&Container| own_requests(&each.resources).contains_key(resource);
        let is_new = |each: &&Container| template.all_containers().all(|own| own.name != each.name);
        let (source, advice) = if let Some(container) = self.spec.all_containers().filter(asks).find(is_new) {
            (
                text!("container {}, which admission injects", container.name),
                "Alternatively, lower that container's request in the injector's settings.",
            )
        } else if let Some(range) = by_default {
            (
                text!("the default of {}", range),
                "Alternatively, set a smaller request on every container, which replaces the default.",
            )
        } else if amounts(&self.spec.overhead).any(|(each, _)| each == resource) {
            (
                text!("the overhead of RuntimeClass {}", self.spec.runtime_class_name),
                "Alternatively, lower its own request by the missing amount.",
            )
        } else {
            (
                "a change at admission, such as a VerticalPodAutoscaler's".into(),
                "Alternatively, cap the request in the settings of what changes it.",
            )
        };
        Some((
            text!("The template requests {}, and the rest comes from {}.", amount_text(resource, own), source),
            advice.into(),
        ))
    }

    /// Takes what is lacking from the largest request, if that alone makes the pod fit.
    fn lower_request(&self, draft: Draft, resource: &str, lacking: i128) -> Draft {
        let template = self.workload.map_or(self.spec, |workload| &workload.template.spec);
        let request = |each: &Container| own_requests(&each.resources).get(resource).copied().unwrap_or(0);
        let total = |spec: &PodSpec| footprint(spec).get(resource).copied().unwrap_or(0);
        let lowered = template.all_containers().max_by_key(|each| request(each)).and_then(|largest| {
            let amount = amount_text(resource, Some(request(largest) - lacking).filter(|left| *left > 0)?);
            let mut trial = template.clone();
            let container =
                trial.init_containers.iter_mut().chain(&mut trial.containers).find(|each| each.name == largest.name)?;
            container.edit().resources.edit().requests.insert(resource.into(), Quantity { text: amount.to_string() });
            let admission = Admission::mutate(self.cx.inventory, self.subject.namespace, trial.clone());
            let is_in_range =
                limit_ranges::judge(self.cx.inventory, self.subject.namespace, &admission.spec, &admission.filled)
                    .next()
                    .is_none();
            (is_in_range && total(template) - total(&trial) >= lacking).then_some((largest, amount))
        });
        let Some((container, amount)) = lowered else {
            let advice = text!(
                "Alternatively, if it can work with less, lower its requests by {} in total.",
                amount_of(resource, lacking)
            );
            return self.change(draft, advice, |_| None);
        };
        let advice = text!(
            "Alternatively, if container {} can work with a {} request of {} or less, lower it. That makes room for \
             one pod.",
            container.name,
            resource,
            amount
        );
        let fields = json!({"resources": {"requests": {resource: *amount}}});
        self.change(draft, advice, |workload| Some(patch_container(workload, &container.name, fields)))
    }
}
