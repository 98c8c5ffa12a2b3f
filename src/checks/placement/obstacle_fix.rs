//! Words an obstacle to scheduling, and gives the smallest change that removes it. Here are those that lie in the nodes.

use itertools::Itertools;
use serde_json::json;

use crate::checks::framework::prelude::*;
use crate::control_plane::admission::{Admission, Filled};
use crate::control_plane::scheduling::Scheduler;
use crate::control_plane::scheduling::filters::Misfit;
use crate::control_plane::scheduling::node_match::{is_control_plane, reaches, repels, selects};
use crate::control_plane::scheduling::obstacle::Obstacle;
use crate::control_plane::scheduling::taints::{Purpose, node_state, purpose, tolerations_for};
use crate::diagnosis::typos::likely_meant;

/// A pod that no node takes.
pub(super) struct Blocked<'s, 'a> {
    pub cx: &'s Context<'a>,
    pub scheduler: &'s Scheduler<'a>,
    pub subject: Ref<'a>,
    pub workload: Option<Workload<'a>>,
    /// As the scheduler sees it.
    pub spec: &'s PodSpec,
    /// What built-in admission makes of its template.
    pub admission: Option<&'s Admission<'a>>,
    pub obstacle: &'s Obstacle<'s>,
    /// Whether the pod was made from an older template.
    pub is_outdated: bool,
    /// Starts the finding from its cause, and from sentences that say more.
    pub start: &'s dyn Fn(Text, Text) -> Draft,
}

impl<'s> Blocked<'s, '_> {
    pub(super) fn draft(&self) -> Draft {
        let Obstacle { node, misfits, .. } = self.obstacle;
        let Some(node) = node else { return self.for_selector() };
        // A node that is too small would not do even if nothing else were wrong.
        let first = misfits
            .iter()
            .position(Misfit::is_too_large)
            .filter(|_| misfits[0].is_node_state() || !misfits[0].is_static());
        let misfit = misfits[first.unwrap_or(0)];
        let draft = match misfit {
            Misfit::Selector => self.for_selector(),
            Misfit::Volume(volume) => self.for_volume(volume),
            Misfit::Taint(_) => self.for_taints(node),
            Misfit::Cordon if self.scheduler.is_drained(node) => self.for_drained(node),
            Misfit::Cordon => self.for_cordon(node),
            Misfit::Transient(taint) => self.for_transient(node, taint),
            Misfit::Room { resource, requested, free, allocatable } => {
                self.for_room(node, resource, [requested, free, allocatable])
            }
            Misfit::HostPort { port, holder } => self.for_host_port(node, port, holder),
            Misfit::AntiAffinity { term, holder, is_own } => self.for_anti_affinity(node, term, holder, is_own),
            Misfit::Affinity { term, exists_elsewhere } => self.for_affinity(node, term, exists_elsewhere),
            Misfit::Spread { constraint, pods, least, domains } => {
                self.for_spread(node, constraint, pods, least, domains)
            }
        };
        let is_told = |other: &&Misfit<'_>| {
            brief(other) == brief(&misfit) || matches!((other, misfit), (Misfit::Taint(_), Misfit::Taint(_)))
        };
        let others = misfits.iter().filter(|other| !is_told(other)).map(brief).unique();
        draft.evidence("closest node", name(node)).evidence("that node also", join(others, "; "))
    }

    pub(super) fn begin(&self, cause: impl Into<Text>, detail: impl Into<Text>) -> Draft {
        (self.start)(cause.into(), detail.into())
    }

    /// Adds a change of the pods' spec to the fix. `patch` gives the command for a workload that can be patched.
    pub(super) fn change(
        &self,
        draft: Draft,
        advice: impl Into<Text>,
        patch: impl FnOnce(Workload<'_>) -> Option<Command>,
    ) -> Draft {
        draft.change_if_any(self.workload, advice, patch)
    }

    pub(super) fn nodes(&self) -> Text {
        match self.obstacle.candidates {
            1 => "the one eligible node".into(),
            several => text!("the {}", count(several, "eligible node")),
        }
    }

    fn for_selector(&self) -> Draft {
        if self.cx.all::<Node>().next().is_none() {
            return self.begin("there is no node", "").advise("Add a node, or find out why none has joined.");
        }
        let (selector, labels) = (&self.spec.node_selector, &self.scheduler.node_labels);
        let is_unmet =
            |label: &&Interned<Label>| !labels.get(&*label.key).is_some_and(|values| values.contains(&*label.value));
        if self.spec.required_affinity().is_some() && !selector.iter().any(|label| is_unmet(&label)) {
            return self.for_node_affinity();
        }
        let Some(label) = selector.iter().find(is_unmet) else {
            let draft = self.begin(
                text!("no node matches node selector {}", selector),
                "Each label is on some node, but no node has them all.",
            );
            let draft = selector.iter().fold(draft, |draft, label| self.name_origin(draft, label));
            return self.change(
                draft,
                "Drop one of the labels from the node selector, or add a node that has them all.",
                |_| None,
            );
        };
        let draft = self.begin(
            text!("no node matches node selector {}", join(selector.iter().filter(is_unmet), ",")),
            self.present_values(&label.key),
        );
        let draft = draft.with_faults(selector.iter().filter(is_unmet).map(|label| text!("no node has {}", label)));

        match self.selector_origin(label) {
            Origin::Template => {}
            Origin::Object(object) => {
                let advice =
                    text!("Label the nodes that are meant for it, or correct the node selector of {}.", object);
                return self
                    .name_origin(draft, label)
                    .related([object])
                    .advise(advice)
                    .command(Command::on("edit", object));
            }
            Origin::Unknown => {
                return self
                    .name_origin(draft, label)
                    .advise("Label the nodes that are meant for it, or correct what adds the selector.");
            }
        }
        let Some((key, value)) = label_meant(self.scheduler, &label.key, &label.value) else {
            let advice = "If the selector is right, label the nodes that are meant for it, or add such a node. Otherwise correct or remove it.";
            return self.change(draft, advice, |_| None);
        };
        let meant = Label { key: key.into(), value: value.into() };
        self.change(draft, text!("The selector looks like a typo for {}. If it is, correct it.", meant), |workload| {
            let path = |key| pointer(workload, &format!("nodeSelector/{}", pointer_step(key)));
            let operations =
                json!([{"op": "remove", "path": path(&label.key)}, {"op": "add", "path": path(key), "value": value}]);
            Some(Command::on("patch", workload.reference()).json_patch(&operations))
        })
    }

    fn selector_origin(&self, label: &Interned<Label>) -> Origin<'s> {
        let filled = self.admission.and_then(|admission| admission.filled_by(&Filled::NodeSelector(label.key.clone())));
        match (self.workload, filled) {
            (_, Some(object)) => Origin::Object(object),
            (Some(workload), _) if !workload.template.spec.node_selector.contains(label) => Origin::Unknown,
            _ => Origin::Template,
        }
    }

    fn name_origin(&self, draft: Draft, label: &Interned<Label>) -> Draft {
        match self.selector_origin(label) {
            Origin::Template => draft,
            Origin::Object(object) => {
                draft.remark(text!("The selector {} is not in the template: it comes from {}.", label, object))
            }
            Origin::Unknown if self.is_outdated => {
                draft.remark(text!("The selector {} comes from an older template.", label))
            }
            Origin::Unknown => draft.remark(text!(
                "The selector {} is not in the template: admission added it, from a webhook or from a default that \
                 has since changed.",
                label
            )),
        }
    }

    fn present_values(&self, key: &str) -> Text {
        let values = self.scheduler.node_labels.get(key).into_iter().flatten();
        match list_some(values.map(|value| Text::named(value_class(key), value)), 5) {
            none if none.is_empty() => text!("The label {} is on none of the nodes.", key),
            values => text!("The nodes have these values of {}: {}.", key, values),
        }
    }

    fn for_node_affinity(&self) -> Draft {
        let terms = self.spec.required_affinity().map_or(&[][..], |required| &required.node_selector_terms);
        let is_unmet = |rule: &&Requirement| {
            let values = self.scheduler.node_labels.get(&*rule.key).into_iter().flatten();
            !values.map(|value| Some(*value)).chain([None]).any(|value| rule.holds(value))
        };
        let unmet = terms.iter().flat_map(|term| &term.match_expressions).find(is_unmet);
        let together =
            (!self.spec.node_selector.is_empty()).then(|| text!("It must also match {}. ", self.spec.node_selector));
        let first = unmet.or(terms.iter().flat_map(|term| &term.match_expressions).next());
        let only_reserved = self.cx.all::<Node>().filter(|_| unmet.is_none()).any(|node| selects(self.spec, node));
        let only_reserved = Text::from(if only_reserved {
            "Only control plane nodes match, and it does not tolerate their taint. "
        } else {
            ""
        });
        let detail = text!("{}{}{}", together, only_reserved, first.map(|rule| self.present_values(&rule.key)));
        let draft = self.begin(text!("no node matches node affinity {}", rules(terms)), detail);
        let is_injected = self.workload.is_some_and(|each| each.template.spec.required_affinity().is_none());
        match (is_injected, self.subject.is(Kind::DaemonSet)) {
            (true, false) => draft
                .remark("The template has no such rule: admission added it.")
                .advise("Label the nodes that are meant for it, or correct the webhook that adds the rule."),
            _ => self.change(
                draft,
                "If the rule is right, label the nodes that are meant for it, or add such a node. Otherwise correct \
                 it, or make it preferred instead of required.",
                |_| None,
            ),
        }
    }

    fn for_volume(&self, volume: &PersistentVolume) -> Draft {
        let terms = volume.spec.node_affinity.required.as_ref().map(|required| rules(&required.node_selector_terms));
        let place = terms.unwrap_or_else(|| Text::of(&volume.metadata.labels));
        let reaching = list_some(self.cx.all::<Node>().filter(|node| reaches(volume, node)).map(name), 3);
        let (detail, advice) = if reaching.is_empty() {
            (
                "No such node exists.".into(),
                "Bring back or add such a node. The data exists only there, so a new PersistentVolumeClaim would \
                 start empty.",
            )
        } else {
            (
                text!(
                    "It can be reached only from {}, which the pod's node selector, affinity or other volumes rule out.",
                    reaching
                ),
                "Let the pod run there, or move the data to a volume that its nodes can reach.",
            )
        };
        let detail = text!("PersistentVolume {} needs a node with {}. {}", volume.metadata.name, place, detail);
        self.begin(text!("no eligible node matches the volume's node affinity {}", place), detail)
            .with_faults(["its volume is out of reach"])
            .related([volume.reference()])
            .advise(advice)
    }

    fn for_taints(&self, node: &Node) -> Draft {
        let taints = self
            .obstacle
            .misfits
            .iter()
            .filter_map(|misfit| if let Misfit::Taint(taint) = misfit { Some(*taint) } else { None });
        let volume = self.confining_volume();
        if let Some(draft) =
            taints.clone().filter(|_| volume.is_none()).find_map(|taint| self.for_reserved(node, taint))
        {
            return draft;
        }
        let is_added = taints.clone().any(|taint| self.scheduler.added_taints.contains(&taint));
        let (taints, needed) = (list_some(taints.clone(), 3), tolerations_for(taints));
        let near = self.spec.tolerations.iter().find(|own| needed.iter().any(|each| each.key == own.key));
        let near = near.map(|own| text!(" Its toleration {} does not match that.", own));
        let others = volume.map_or("no untainted node fits the pod".into(), |volume| {
            text!("PersistentVolume {} keeps the pods from the untainted nodes", volume.metadata.name)
        });
        let detail = text!("Node {} is tainted with {}, and {}.{}", name(node), taints, others, near);
        let draft = self.begin(text!("taint {} is not tolerated", taints), detail).related([node.reference()]);
        let other_way = if is_added {
            " Otherwise give it another node first, or leave one of its nodes out of the change."
        } else if is_control_plane(node) {
            ""
        } else {
            " If the taint is a leftover, remove that instead."
        };
        let advice = text!(
            "If it is meant for such nodes, add the toleration {}.{}",
            list_some(&needed, 5),
            Text::from(other_way)
        );
        let draft = self.change(draft, advice, |workload| Some(add_tolerations(workload, &needed)));
        volume.into_iter().fold(draft, |draft, volume| {
            draft.related([volume.reference()]).advise(
                "To run it elsewhere, move the data to a volume that other nodes can reach. A new \
                 PersistentVolumeClaim would start empty.",
            )
        })
    }

    /// A volume that is out of reach of a node that the pod could otherwise use.
    fn confining_volume(&self) -> Option<&'s PersistentVolume> {
        let is_open =
            |node: &Node| selects(self.spec, node) && !node.spec.taints.iter().any(|each| repels(each, self.spec));
        let confines =
            |volume: &&PersistentVolume| self.cx.all::<Node>().any(|node| !reaches(volume, node) && is_open(node));
        self.obstacle.volumes.iter().copied().find(confines)
    }

    /// For a node that is kept from ordinary pods by design, unless the pod asks for such nodes.
    fn for_reserved(&self, node: &Node, taint: &Taint) -> Option<Draft> {
        let is_generic =
            |(key, _): (&str, &str)| key.ends_with("kubernetes.io/os") || key.ends_with("kubernetes.io/arch");
        let asks_for_windows = self.spec.node_selector.pairs().any(|(_, value)| value == "windows");
        if asks_for_windows
            || !self.spec.node_selector.pairs().all(is_generic)
            || self.spec.required_affinity().is_some()
        {
            return None;
        }
        let advice = match purpose(taint, &[]) {
            Purpose::NoDaemonSets => {
                "A virtual node takes only the pods that are set up for it, on Fargate by a profile. Do that and create the pod again, or add a worker node."
            }
            Purpose::ByDesign if is_control_plane(node) => {
                "Add a worker node, or find out why none has joined. Remove the taint only on a cluster that is meant to have no workers."
            }
            by if by == Purpose::ByDesign || taint.key == "CriticalAddonsOnly" => {
                "Add a worker node, or scale its pool up."
            }
            _ => return None,
        };
        let detail = text!(
            "The existing nodes are reserved for other uses. For example, {} has the taint {}.",
            name(node),
            taint
        );
        Some(self.begin("there is no worker node for the pods", detail).related([node.reference()]).advise(advice))
    }

    fn for_cordon(&self, node: &Node) -> Draft {
        let detail = text!(
            "These nodes are marked unschedulable: {}.",
            list_some(self.obstacle.alike.iter().map(|node| name(node)), 5)
        );
        let draft = self.begin("the nodes that could take the pods are cordoned", detail).related([node.reference()]);
        self.under_node_faults(draft)
            .advise(text!(
                "Unless {} is in maintenance or being retired, uncordon it. Otherwise add a node like it.",
                name(node)
            ))
            .command(Command::fixed("kubectl uncordon --").arg(name(node)))
    }

    /// To uncordon the node is no fix here, as that is the change.
    fn for_drained(&self, node: &Node) -> Draft {
        let nodes = list_some(self.obstacle.alike.iter().map(|node| name(node)), 5);
        if let Some(volume) = self.confining_volume() {
            let detail = text!("PersistentVolume {} can be mounted only on {}.", volume.metadata.name, nodes);
            return self
                .begin("the volume is only on nodes that the change cordons", detail)
                .related([volume.reference(), node.reference()])
                .advise(
                    "It can run again once such a node is back. If none comes back, move the data first: a new \
                     PersistentVolumeClaim would start empty.",
                );
        }
        let demands = Some(node_demands(self.spec)).filter(|demands| !demands.is_empty());
        let detail =
            text!("{}It can run only on {}.", demands.map(|demands| text!("It asks for {}. ", demands)), nodes);
        self.begin("the change cordons every node that the pods can run on", detail)
            .related([node.reference()])
            .advise("Let it run on other nodes, add such a node first, or leave one that suits it out of the change.")
    }

    fn for_transient(&self, node: &Node, taint: &Taint) -> Draft {
        let (cause, advice) = match node_state(taint) {
            Some(_) => (
                "the nodes that could take the pods are down or under pressure",
                text!("Bring node {} back into service. Kubernetes then removes the taint.", name(node)),
            ),
            None => (
                "the nodes that could take the pods are joining or leaving",
                "Such a taint is removed by the component that it names, and is not meant to be tolerated. See why \
                 that has not finished on the node."
                    .into(),
            ),
        };
        let draft =
            self.begin(cause, text!("Node {} has the taint {}.", name(node), taint)).related([node.reference()]);
        self.under_node_faults(draft).advise(advice).command(Command::on("describe", node.reference()))
    }

    fn under_node_faults(&self, draft: Draft) -> Draft {
        let causes =
            self.obstacle.alike.iter().take(1).cartesian_product([CheckId::NODE_NOT_READY, CheckId::NODE_PRESSURE]);
        causes.fold(draft, |draft, (node, check)| draft.caused_by(check, node.reference()))
    }
}

/// Where a field of a pod comes from.
enum Origin<'a> {
    Template,
    Object(Ref<'a>),
    Unknown,
}

/// The label of the nodes that one which none has is a slip for, in its value or its key.
pub(super) fn label_meant<'l>(
    scheduler: &'l Scheduler<'_>,
    key: &'l str,
    value: &'l str,
) -> Option<(&'l str, &'l str)> {
    let (labels, values) = (&scheduler.node_labels, scheduler.node_labels.get(key));
    if values.is_some_and(|values| values.contains(value)) {
        return None;
    }
    let keys = labels.iter().filter(|(_, values)| values.contains(value)).map(|(key, _)| *key);
    let by_value = values.and_then(|values| likely_meant(value, values.iter().copied()));
    by_value.map(|value| (key, value)).or_else(|| Some((likely_meant(key, keys)?, value)))
}

pub(super) fn name(node: &Node) -> Text {
    node.reference().name_text()
}

/// The node selector and the node affinity.
pub(super) fn node_demands(spec: &PodSpec) -> Text {
    let demands = [
        Text::of(&spec.node_selector),
        Text::of(spec.required_affinity().map(|each| rules(&each.node_selector_terms))),
    ];
    join(demands.iter().filter(|demand| !demand.is_empty()), " and ")
}

fn rules(terms: &[NodeSelectorTerm]) -> Text {
    join(terms.iter().map(|term| join(term.match_expressions.iter().chain(&term.match_fields), " and ")), " or ")
}

/// What a node does, as the rest of a sentence about it.
pub(super) fn brief(misfit: &Misfit<'_>) -> Text {
    match misfit {
        Misfit::Selector => "does not have the labels that the pod asks for".into(),
        Misfit::Volume(volume) => text!("cannot reach PersistentVolume {}", volume.metadata.name),
        Misfit::Taint(taint) | Misfit::Transient(taint) => text!("has the taint {}", taint),
        Misfit::Cordon => "is cordoned".into(),
        Misfit::Room { resource: "pods", .. } => "is at its limit of pods".into(),
        Misfit::Room { resource, free, .. } => text!("has only {} free", amount_of(resource, *free)),
        Misfit::HostPort { port, .. } => text!("already has host port {} in use", port.number),
        Misfit::AntiAffinity { .. } => "is ruled out by pod anti-affinity".into(),
        Misfit::Affinity { .. } => "is ruled out by pod affinity".into(),
        Misfit::Spread { constraint, .. } => text!("is ruled out by the spread over {}", constraint.topology_key),
    }
}
