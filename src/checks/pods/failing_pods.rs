//! What the checks of failing pods share: one finding for all the pods of a workload.

use itertools::Itertools;

use crate::checks::framework::prelude::*;

/// The pods of one subject that have one kind of fault.
pub(crate) struct FailingPods<'a> {
    pub subject: Ref<'a>,
    /// One for each pod; never empty. The first is the one to describe.
    pub faults: Vec<PodFault<'a>>,
    /// Whether they have outlived their grace period. Those that have not count only while none has.
    pub is_confirmed: bool,
    /// The same with every container that has the fault, and not only a pod's first.
    pub details: Vec<PodFault<'a>>,
}

/// The subjects with a pod that has a fault of this kind.
pub(crate) fn failing_pods<'a>(cx: &Context<'a>, kind: PodFaultKind) -> impl Iterator<Item = FailingPods<'a>> {
    cx.index.pods_by_subject().iter().filter_map(move |(subject, pods)| {
        let of_kind = pods.iter().flat_map(|pod| PodFault::all_of(cx, pod)).filter(|fault| fault.kind == kind);
        let (confirmed, young): (Vec<_>, Vec<_>) = of_kind.partition(|fault| fault.is_confirmed(cx));
        let (is_confirmed, details) = if confirmed.is_empty() { (false, young) } else { (true, confirmed) };
        let mut faults: Vec<_> = details.iter().copied().dedup_by(|a, b| std::ptr::eq(a.pod, b.pod)).collect();
        if kind != PodFaultKind::StuckTerminating && pods.iter().any(|pod| is_undecided(cx, pod)) {
            cx.pass_over(*subject);
        }
        // Pods that are down come first, and of those the newest, which shows the current template.
        faults.sort_by_key(|fault| (fault.pod.is_ready(), std::cmp::Reverse(fault.pod.metadata.creation_timestamp)));
        (!faults.is_empty()).then_some(FailingPods { subject: *subject, faults, is_confirmed, details })
    })
}

/// A pod that has only just been made, or whose node is silent, may have a fault that it does not show.
fn is_undecided(cx: &Context<'_>, pod: &Pod) -> bool {
    pod.is_active()
        && !pod.is_ready()
        && (cx.age(pod.metadata.creation_timestamp) < STARTUP_GRACE || unready_node(cx, &pod.spec.node_name).is_some())
}

impl<'a> FailingPods<'a> {
    /// What it takes to compare a pod with its template, and to aim a fix there.
    pub(crate) const KINDS: &'static [Kind] =
        &[Kind::Node, Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::Job, Kind::CronJob];
    /// The same, with what tells an SCC's part in a fault.
    pub(crate) const KINDS_AND_SCCS: &'static [Kind] =
        &joined::<_, 8>(Self::KINDS, &[Kind::Namespace, Kind::SecurityContextConstraints]);

    pub(crate) fn first(&self) -> PodFault<'a> {
        self.faults[0]
    }

    /// The failing containers, as the faults of a finding.
    pub(crate) fn containers(&self) -> impl Iterator<Item = Text> {
        self.details.iter().map(PodFault::container_name).unique().map(|name| text!("container {}", name))
    }

    /// "1 pod", "3 pods".
    pub(crate) fn pods(&self) -> Text {
        count(self.faults.len(), "pod")
    }

    /// Begins a sentence: "Pod web-0 and 2 more".
    pub(crate) fn named(&self) -> Text {
        text!("Pod {}", list_some(self.faults.iter().map(|fault| &fault.pod.metadata.name), 1))
    }

    /// A finding that names the pods, and is confirmed by describing the first.
    pub(crate) fn draft(&self, cause: impl Into<Text>, message: impl Into<Text>) -> Draft {
        let pods = self.faults.iter().map(|fault| fault.pod.reference());
        Draft::new(self.subject, cause, message)
            .pending_unless(self.is_confirmed)
            .evidence("pods", list_some(pods.clone().map(|pod| pod.name), 3))
            .related(pods.filter(|pod| *pod != self.subject))
            .verify(Command::pods_like(self.first().pod).words("-o wide"))
    }
}

impl PodFault<'_> {
    /// Prints the end of the log of the container's last finished run.
    pub(crate) fn last_log(&self) -> Command {
        self.container
            .map_or_else(|| Command::on("logs", self.pod.reference()), |status| Command::log(self.pod, status, true))
    }
}
