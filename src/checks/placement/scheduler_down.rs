//! Pods that no scheduler has looked at.

use std::collections::HashMap;

use crate::checks::framework::prelude::*;
use crate::checks::pods::failing_pods::FailingPods;
use crate::control_plane::scheduling::node_match::is_control_plane;

/// What the cluster shows of its schedulers.
pub(super) struct Schedulers<'a> {
    /// By the scheduler's name: when the newest pod that it has placed or turned down was made.
    last_active: HashMap<&'a str, Time>,
    /// The pods of the default scheduler, where the control plane can be seen.
    pods: Vec<&'a Pod>,
    control_plane: Vec<Ref<'a>>,
}

impl<'a> Schedulers<'a> {
    pub(super) fn new(cx: &Context<'a>) -> Self {
        let mut last_active: HashMap<_, Time> = HashMap::new();
        for (subject, pods) in cx.index.pods_by_subject() {
            // A pod without a template may have been given its node by its author.
            let is_placed = cx.index.workload(*subject).is_some_and(|each| each.template.spec.node_name.is_empty());
            for pod in pods.iter().filter(|pod| {
                (is_placed && !pod.spec.node_name.is_empty())
                    || pod
                        .status
                        .conditions
                        .of_type("PodScheduled")
                        .is_some_and(|each| each.reason != "SchedulingGated")
            }) {
                let time = last_active.entry(pod.spec.scheduler_name.as_str()).or_default();
                *time = pod.metadata.creation_timestamp.max(*time);
            }
        }
        let pods =
            ["kube-system", "openshift-kube-scheduler"].map(|namespace| cx.inventory.in_namespace::<Pod>(namespace));
        let is_scheduler =
            |pod: &&Pod| pod.metadata.name.contains("kube-scheduler") && !pod.metadata.name.contains("guard");
        let control_plane = cx.all::<Node>().filter(|node| is_control_plane(node)).map(Resource::reference).collect();
        Self { last_active, control_plane, pods: pods.into_iter().flatten().filter(is_scheduler).collect() }
    }

    pub(super) fn draft(&self, cx: &Context<'a>, failing: &FailingPods<'a>) -> Draft {
        let pod = failing.first().pod;
        let (name, last_active) = (&pod.spec.scheduler_name, self.last_active.get(pod.spec.scheduler_name.as_str()));
        let waits = text!("No scheduler has scheduled or rejected its {}.", failing.pods());
        // Pods that are made together are not all placed in the same second.
        if last_active.is_some_and(|time| time.seconds_since(pod.metadata.creation_timestamp) > MINUTE) {
            return failing
                .draft(
                    "the scheduler has not processed the pod",
                    text!("{} The scheduler has processed newer pods, so it is running.", waits),
                )
                .advise("The input does not show why. Look for the pod in the scheduler's log, and at its events.")
                .command(Command::events(pod.reference()));
        }
        if !name.is_empty() {
            let message =
                text!("{} They ask for scheduler {}, and the default scheduler ignores such pods.", waits, name);
            let draft = failing.draft(text!("scheduler {} is not running", name), message);
            let advice =
                text!("Start scheduler {}. If there is none of that name, correct or remove schedulerName.", name);
            return match cx.index.workload(failing.subject) {
                Some(workload) => draft.change(workload, advice, None),
                None => draft.advise(advice),
            };
        }
        let nodes = self.control_plane.iter().copied();
        let draft = failing
            .draft(
                "the scheduler is not running",
                text!("{} A running scheduler does one or the other within seconds.", waits),
            )
            .evidence("control plane", list_some(nodes.clone().map(Ref::name_text), 3))
            .related(nodes)
            .advise(
                "Bring kube-scheduler back on the control plane; on a managed cluster, ask its provider. The pods are \
                 then placed by themselves. Its Lease shows where it last ran, and when.",
            )
            .command(
                Command::fixed("kubectl get leases -A --field-selector metadata.name=kube-scheduler")
                    .columns("HOLDER:.spec.holderIdentity,RENEWED:.spec.renewTime"),
            );
        // With one of them ready, another's fault explains nothing.
        let down =
            self.pods.iter().filter(|_| self.pods.iter().all(|pod| !pod.is_ready())).copied().collect::<Vec<_>>();
        if down.is_empty() { draft } else { Outage::of(cx, &down, &[]).explain(cx, draft) }
    }
}
