use itertools::Itertools;

use super::obstacle_fix::{Blocked, brief, label_meant, name, node_demands};
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::{Admission, Denial};
use crate::control_plane::resources::is_special;
use crate::control_plane::scheduling::filters::Misfit;
use crate::control_plane::scheduling::obstacle::Obstacle;
use crate::control_plane::scheduling::replacement::Shortfall;
use crate::control_plane::scheduling::taints::{Purpose, purpose};
use crate::control_plane::scheduling::{NewPod, Scheduler};
use crate::diagnosis::new_claims::Lack;
use crate::diagnosis::next_pod::NextPod;

pub(crate) const CHECK: Check = Check {
    id: CheckId::SCHEDULING_WILL_FAIL,
    severity: Severity::High,
    reads: Reads::needs(&[Kind::WORKLOADS, &[Kind::Node], &[Kind::Pod]]).uses(&[
        Kind::PersistentVolume,
        Kind::PersistentVolumeClaim,
        Kind::StorageClass,
        Kind::Namespace,
        Kind::LimitRange,
        Kind::PriorityClass,
        Kind::RuntimeClass,
        Kind::Scheduler,
    ]),
    manual: Manual {
        finds: "If a workload's pods were replaced, some or all of the new ones could not be scheduled. The resources \
                of its current pods are counted as free, and pods of lower priority are assumed to be preempted. The \
                finding is `high` if none of the new pods would find a node and there is no sign of a node autoscaler, \
                and otherwise `medium`. It is `low` if the only obstacle is a cordon or a node condition, or if an \
                autoscaler may add a node that fits. A new node is not expected to help with a misspelt label, or with \
                a request for at least 100 CPUs or 1Ti of memory, unless the pod also waits for a device such as a \
                GPU. In a manifest, the name of a PersistentVolumeClaim is reported as `medium` if it looks like a \
                typo for one in the input.",
        why: "The scheduler places only new pods. After a node label is removed, a taint is added or a default request \
              is raised, the workload keeps running until the next rollout, drain or eviction.",
        expected: "Every workload can replace its pods.",
        fix: "Undo what changed on the nodes, or make the change to the template that the finding names.",
        limits: "`scan` tries each workload on its own, and without the surge pod of a rolling update. It skips \
                 workloads that already have a Pending pod, that set `nodeName`, that use another scheduler, or that \
                 have scheduling gates. A workload that has no pods at present, such as a CronJob, is reported only if \
                 no node could ever run it and there is no sign of a node autoscaler. Limits on attached volumes and \
                 device claims are not evaluated.",
    },
    run,
};

/// More new pods than this, beyond those that run, are not tried. It is the most that a cluster supports.
pub(crate) const MAX_NEW_PODS: usize = 150_000;
/// In thousandths. Hardly any pool has nodes for such requests.
const OUTSIZED: [(&str, i128); 2] = [("cpu", 100_000), ("memory", 1000 << 40)];

fn run(cx: &Context<'_>) -> Vec<Draft> {
    // Its own, as the shared one would be held for the whole check.
    let mut drafts = judge_all(cx, &Scheduler::new(cx.inventory), |_| false);
    drafts.extend(misspelt_pod_references(cx, &[Kind::PersistentVolumeClaim]));
    drafts
}

/// With the pods where this scheduler has them. Subjects that are `settled` have been tried already.
pub(crate) fn judge_all<'a>(
    cx: &Context<'a>,
    scheduler: &Scheduler<'a>,
    settled: impl Fn(Ref<'a>) -> bool,
) -> Vec<Draft> {
    let has_lost_nodes = cx.inventory.coverage.deleted.contains_key(&Kind::Node);
    if !cx.has_all(Kind::Node, "") || (cx.all::<Node>().next().is_none() && !has_lost_nodes) {
        return cx.skip("The input does not have all of the cluster's nodes.");
    }
    cx.has_field("status.allocatable", "only selectors, taints and cordons were checked");
    // In a scan, `pod-unschedulable` speaks for a workload with a pending pod. A change may strike its other pods too.
    let without_pending = |next: &mut NextPod<'a>| {
        let is_pending =
            |pod: &mut &Pod| cx.settings.is_for_what_if && pod.spec.node_name.is_empty() && !pod.is_manifest();
        if next.replaced.extract_if(.., is_pending).count() > 0 {
            next.copies = next.copies.min(i32::try_from(next.replaced.len()).unwrap_or(i32::MAX));
        }
    };
    let open = cx.next_pods().filter(|next| !settled(next.subject)).update(without_pending);
    open.filter_map(|next| without_volume(cx, &next).or_else(|| judge(cx, scheduler, &next))).collect()
}

/// A claim that is in use is deleted only once its pods have gone, so they run on without showing the fault.
fn without_volume<'a>(cx: &Context<'a>, next: &NextPod<'a>) -> Option<Draft> {
    let fault = next.claim_fault(cx)?;
    let is_absent = Text::from(fault.absence.phrase());
    let (cause, advice, needed) = match fault.lack {
        Lack::Claim => (
            text!("PersistentVolumeClaim {} {}", fault.claim, is_absent),
            "Keep or create the PersistentVolumeClaim, or remove the volume from the pod template. A new claim starts \
             empty.",
            "persistentvolumeclaims",
        ),
        Lack::Class => (
            text!("StorageClass {} {}", fault.class, is_absent),
            "Name a StorageClass that exists, or create this one, or a PersistentVolume with that storageClassName.",
            "persistentvolumeclaims,storageclasses",
        ),
        Lack::Volume => (
            "no free PersistentVolume matches the PersistentVolumeClaim".into(),
            "No provisioner creates volumes for this claim, so add a PersistentVolume of its class, size and access \
             mode.",
            "persistentvolumes",
        ),
    };
    let message = text!("Without a volume, {} would stay Pending.", count(fault.pods, "new pod"));
    let verify = Command::list_beside(next.subject, needed).columns("CLAIMS:..claimName,CLASSES:..storageClassName");
    let draft = Draft::new(next.subject, cause, message).by_absence(fault.absence).extent(fault.pods);
    Some(draft.evidence("claim", &fault.claim).evidence("StorageClass", &fault.class).advise(advice).verify(verify))
}

fn judge<'a>(cx: &Context<'a>, scheduler: &Scheduler<'a>, next: &NextPod<'a>) -> Option<Draft> {
    let subject = next.workload.and(Some(next.subject))?;
    let is_on_a_known_node = |pod: &&Pod| {
        !pod.is_active()
            || scheduler.node_of(pod).is_some()
            || cx.inventory.object(Kind::Node, "", &pod.spec.node_name).is_some()
            || cx.inventory.coverage.is_deleted(Kind::Node, "", &pod.spec.node_name)
    };
    if !next.replaced.iter().all(is_on_a_known_node) {
        cx.pass_over(subject);
        return None;
    }
    let admission = next.mutated(cx);
    let spec = &admission.spec;
    // Without its RuntimeClass, or with a conflict, its selector and tolerations are not known.
    let is_unknown = |denial: &Denial<'_>| {
        matches!(denial, Denial::Missing(Kind::RuntimeClass, _) | Denial::SelectorConflict { .. })
    };
    if !(spec.node_name.is_empty() && spec.scheduler_name.is_empty() && spec.scheduling_gates.is_empty())
        || admission.denials.iter().any(is_unknown)
    {
        return None;
    }
    let mut attempt =
        scheduler.attempt(NewPod { namespace: subject.namespace, labels: next.labels, spec }, &next.replaced);
    attempt.may_preempt = admission.may_preempt;
    let shortfall = if subject.is(Kind::DaemonSet) {
        attempt.replace_in_place(&next.replaced)?
    } else {
        let olds = next.replaced.iter().copied().map(Some).chain(std::iter::repeat_n(None, MAX_NEW_PODS));
        attempt
            .replace(olds.take(usize::try_from(next.copies).ok()?).map(|old| (old, next.volumes(cx, old))).collect())?
    };
    let severity = severity(cx, next, &shortfall, is_slip(scheduler, spec, &shortfall.obstacle.misfits))?;
    let which = if next.copies == 1 {
        "Its next pod".into()
    } else {
        text!("If its pods were replaced, {} of {}", shortfall.pods, next.copies)
    };
    Some(describe(cx, scheduler, (next, &admission), &shortfall, &which).severity(severity))
}

/// `which` starts the sentence "… would find no node".
pub(crate) fn describe<'a>(
    cx: &Context<'a>,
    scheduler: &Scheduler<'a>,
    (next, admission): (&NextPod<'a>, &Admission<'a>),
    Shortfall { pods, obstacle, at_home }: &Shortfall<'_>,
    which: &Text,
) -> Draft {
    let (subject, spec) = (next.subject, &admission.spec);
    let start = |cause: Text, detail| {
        let verify = confirmation(subject, obstacle);
        Draft::new(subject, cause, text!("{} could not be scheduled. {}", which, detail)).verify(verify)
    };
    let blocked = |obstacle| {
        Blocked {
            cx,
            scheduler,
            subject,
            workload: next.workload,
            spec,
            admission: Some(admission),
            obstacle,
            is_outdated: false,
            start: &start,
        }
        .draft()
    };
    // What its present node objects to is what has changed since the pod was placed, unless the template has.
    let home =
        at_home.as_ref().filter(|home| next.current.is_some() && obstacle.node.is_some() && home.node != obstacle.node);
    let elsewhere = blocked(obstacle);
    let draft = match home.map(|home| (home, home.misfits[0], home.node.map(name))) {
        Some((home, Misfit::Taint(_), _)) if !matches!(obstacle.misfits[0], Misfit::Taint(_)) => {
            blocked(home).remark(text!("On the other nodes, {}.", elsewhere.cause))
        }
        Some((home, Misfit::Selector, node)) => start(
            text!("node {} no longer has the labels that the pods select", node),
            text!("It asks for {}. On the other nodes, {}.", node_demands(spec), elsewhere.cause),
        )
        .related(home.node.map(Resource::reference))
        .advise("If the node's labels were changed by mistake, put them back. Otherwise give it another node that matches, or correct what it asks for.")
        .command(Command::fixed("kubectl get nodes --show-labels")),
        Some((_, Misfit::Cordon, _)) if home.and_then(|home| home.node).is_some_and(|node| scheduler.is_drained(node)) => {
            elsewhere.remark("The nodes that the change cordons are not counted.")
        }
        Some((_, misfit, _)) if brief(&misfit) == brief(&obstacle.misfits[0]) && misfit.is_static() => elsewhere,
        Some((_, misfit, node)) => elsewhere.remark(text!("Node {}, where it runs now, {}.", node, brief(&misfit))),
        None => elsewhere,
    };
    let is_by_selector = [obstacle].into_iter().chain(at_home).any(|each| matches!(each.misfits[0], Misfit::Selector));
    let draft = if is_by_selector
        && admission.filled.iter().any(|(_, by)| by.is(Kind::Namespace))
        && next.doubts_namespace_selector(cx)
    {
        draft.doubting_namespace_selector()
    } else {
        draft
    };
    draft.evidence("pods that would stay pending", pods).extent(*pods)
}

/// Shows the template beside the nodes, as the fix may be to either.
fn confirmation(subject: Ref<'_>, obstacle: &Obstacle<'_>) -> Command {
    match (obstacle.node, obstacle.misfits[0]) {
        // Only this shows what the other pods take of a node.
        (Some(node), Misfit::Room { .. } | Misfit::HostPort { .. }) => {
            Command::on("describe", subject).and(node.reference())
        }
        (Some(node), Misfit::Taint(_) | Misfit::Transient(_) | Misfit::Cordon) => {
            Command::get(subject).and(node.reference()).columns("TOLERATIONS:..tolerations,TAINTS:.spec.taints")
        }
        _ => Command::list_beside(subject, "nodes").columns(
            "SELECTOR:..nodeSelector,AFFINITY:..affinity,SPREAD:..topologySpreadConstraints,LABELS:.metadata.labels",
        ),
    }
}

/// Whether it evidently asks for what was not meant: a misspelt label, or an amount that has lost its unit.
fn is_slip(scheduler: &Scheduler<'_>, spec: &PodSpec, misfits: &[Misfit<'_>]) -> bool {
    let terms = spec.required_affinity().into_iter().flat_map(|required| &required.node_selector_terms);
    let rules = terms.flat_map(|term| &term.match_expressions).filter(|rule| rule.operator == "In");
    let by_affinity = rules.flat_map(|rule| rule.values.iter().map(|value| (rule.key.as_str(), value.as_str())));
    let mut labels = spec.node_selector.pairs().chain(by_affinity);
    // Machines with accelerators are that large.
    let lacks_device = misfits.iter().any(|each| matches!(each, Misfit::Room { resource, .. } if is_special(resource)));
    misfits.iter().any(|misfit| match *misfit {
        Misfit::Selector => labels.any(|(key, value)| label_meant(scheduler, key, value).is_some()),
        Misfit::Room { resource, requested, .. } if misfit.is_too_large() && !lacks_device => {
            OUTSIZED.iter().any(|(name, least)| *name == resource && requested >= *least)
        }
        _ => false,
    })
}

/// `None` if the shortfall is no fault, or may be the input's.
fn severity(
    cx: &Context<'_>,
    next: &NextPod<'_>,
    shortfall @ Shortfall { pods, obstacle, .. }: &Shortfall<'_>,
    is_slip: bool,
) -> Option<Severity> {
    let has = |test: fn(&Misfit<'_>) -> bool| obstacle.misfits.iter().any(test);
    let is_lasting = has(|misfit| misfit.is_too_large() || (misfit.is_static() && !misfit.is_node_state()));
    // Where a companion was not collected, it only seems to be missing.
    let seems_absent = |misfit: &Misfit<'_>| match misfit {
        Misfit::Affinity { term, .. } if term.namespace_selector.is_some() => {
            cx.absence(Kind::Pod, "") != Some(Absence::Proven)
        }
        Misfit::Affinity { term, .. } => {
            let mut namespaces = term.namespaces.iter().map(String::as_str).chain([next.subject.namespace]);
            !namespaces.all(|name| {
                cx.absence(Kind::Pod, name) == Some(Absence::Proven)
                    || (cx.has_all(Kind::Pod, name) && !cx.inventory.of_kind_in(Kind::Pod, name).is_empty())
            })
        }
        // A virtual node's webhook decides which pods it takes.
        Misfit::Taint(taint) => next.current.is_none() && purpose(taint, &[]) == Purpose::NoDaemonSets,
        _ => false,
    };
    let is_idle = next.replaced.is_empty() && !next.is_applied();
    let is_passing = is_idle && (cx.may_gain_nodes() || (next.subject.is(Kind::CronJob) && !is_lasting));
    if is_passing || obstacle.misfits.iter().any(seems_absent) {
        return None;
    }
    // A cloud's autoscaler need not show in the cluster, and a pool that nothing uses may be at zero.
    let may_be_at_zero = next.replaced.is_empty() && cx.all::<Node>().take(1).any(is_in_a_cloud);
    let new_node_may_do = may_get_a_node(cx, shortfall)
        || (may_be_at_zero && has(|misfit| matches!(misfit, Misfit::Selector) || misfit.is_too_large()));
    let is_total = i32::try_from(*pods).is_ok_and(|pods| pods >= next.copies);
    Some(if obstacle.misfits.iter().all(Misfit::is_node_state) || (new_node_may_do && !is_slip) {
        Severity::Low
    } else if is_total && !is_idle && !cx.may_gain_nodes() {
        Severity::High
    } else {
        Severity::Medium
    })
}

/// Whether the cluster can grow, and any new node might do.
pub(crate) fn may_get_a_node(cx: &Context<'_>, shortfall: &Shortfall<'_>) -> bool {
    let needs_more = |misfit: &Misfit<'_>| {
        matches!(misfit, Misfit::Selector | Misfit::Taint(_) | Misfit::Volume(_) | Misfit::Affinity { .. })
    };
    cx.may_gain_nodes() && !shortfall.obstacle.misfits.iter().any(needs_more)
}

/// K3s and RKE2 give their own name as the type of any machine.
fn is_in_a_cloud(node: &Node) -> bool {
    node.metadata.labels.get("node.kubernetes.io/instance-type").is_some_and(|name| !matches!(name, "k3s" | "rke2"))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    const APART: &str = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host, labelSelector: {matchLabels: {app: db}}}]}}";
    const SPREAD: &str =
        "topologySpreadConstraints: [{maxSkew: 1, topologyKey: host, labelSelector: {matchLabels: {app: db}}}]";
    const TAINTED: &str = "taints: [{key: disks, effect: NoSchedule}]";

    fn node(name: &str, spec: &str) -> String {
        format!(
            "{{kind: Node, metadata: {{name: {name}, labels: {{host: {name}, pool: main}}}}, spec: {{{spec}}}, status: {{allocatable: {{cpu: 4}}}}}}"
        )
    }

    fn requesting(cpu: &str) -> String {
        format!("containers: [{{name: app, resources: {{requests: {{cpu: {cpu}}}}}}}]")
    }

    /// The StatefulSet `db`, with a pod on each of the nodes.
    fn running(template: &str, of_pods: &str, nodes: &[&str]) -> String {
        let pods = nodes.iter().enumerate().map(|(number, node)| {
            pod(&format!("db-{number}"), &format!("spec: {{nodeName: {node}, {of_pods}}}, {READY}"))
        });
        let size = nodes.len();
        let set = format!(
            "{{kind: StatefulSet, metadata: db, spec: {{replicas: {size}, template: {{metadata: {{labels: {{app: db}}}}, spec: {{{template}}}}}}},
              status: {{replicas: {size}, updatedReplicas: {size}}}}}"
        );
        pods.chain([set]).join(", ")
    }

    fn found(objects: &[&str]) -> Option<(Severity, String)> {
        cluster_of(objects).drafts(&CHECK).pop().map(|draft| (draft.severity.unwrap(), in_words(&draft)))
    }

    #[test]
    fn its_own_room_and_places_count_as_free() {
        let spec = format!("{APART}, {SPREAD}, {}", requesting("4"));
        assert_eq!(found(&[&node("a", ""), &node("b", ""), &running(&spec, &spec, &["a", "b"])]), None);
        assert_eq!(
            found(&[&node("a", ""), &node("b", ""), &running(SPREAD, SPREAD, &["a", "a", "a", "b", "b"])]),
            None
        );
    }

    #[test]
    fn a_new_taint_matters_only_if_no_other_node_will_do() {
        let (tainted, pair) = (node("a", TAINTED), running(APART, APART, &["a", "b"]));
        assert_eq!(found(&[&tainted, &node("b", ""), &node("c", ""), &pair]), None);
        let (severity, message) = found(&[&tainted, &node("b", ""), &pair]).unwrap();
        assert!(
            severity == Severity::Medium
                && message.contains("1 of 2")
                && message.contains("taint disks:NoSchedule is not tolerated"),
            "{message}"
        );
        assert_eq!(found(&[&tainted, &running("", "", &["a"])]).unwrap().0, Severity::High);
        assert_eq!(found(&[&node("a", "unschedulable: true"), &node("b", ""), &pair]).unwrap().0, Severity::Low);
    }

    #[test]
    fn a_label_that_its_node_has_lost_is_the_cause() {
        let (selector, relabelled) = ("nodeSelector: {pool: main}", node("a", "").replace("main", "other"));
        let objects = |spec| found(&[&relabelled, &node("b", spec), &running(selector, selector, &["a"])]);
        assert!(objects(TAINTED).unwrap().1.contains("node a no longer has the labels that the pods select"));
        assert_eq!(objects(""), None);
    }

    #[test]
    fn a_pod_that_is_on_its_way_out_frees_its_room_too() {
        let spec = requesting("4");
        let leaving = running(&spec, &spec, &["a"]).replace("name: db-0", "name: db-0, deletionTimestamp: NEW");
        assert_eq!(found(&[&node("a", ""), &leaving]), None);
    }

    #[test]
    fn a_namespaces_selector_is_doubted_where_no_pod_shows_it() {
        let namespace = "{kind: Namespace, metadata: {name: shop, annotations: {scheduler.alpha.kubernetes.io/node-selector: pool=old}}}";
        let severity = |of_pods| found(&[&node("a", ""), namespace, &running("", of_pods, &["a"])]).unwrap().0;
        assert_eq!([severity(""), severity("nodeSelector: {pool: old}")], [Severity::Low, Severity::High]);
    }

    #[test]
    fn a_toleration_that_a_webhook_adds_will_be_added_again() {
        assert_eq!(
            found(&[&node("a", TAINTED), &running("", "tolerations: [{key: disks, operator: Exists}]", &["a"])]),
            None
        );
    }

    #[test]
    fn a_tainted_domain_still_counts_for_spreading() {
        let objects = |spec: &str| found(&[&node("a", TAINTED), &node("b", ""), &running(spec, spec, &["a", "b"])]);
        assert!(
            objects(SPREAD)
                .unwrap()
                .1
                .ends_with("On the other nodes, a topology spread constraint on host rules out every node.")
        );
        assert_eq!(objects(&SPREAD.replace("maxSkew", "nodeTaintsPolicy: Honor, maxSkew")), None);
    }

    #[test]
    fn names_the_object_that_will_set_the_field() {
        let (node, plain) = (node("a", ""), running("containers: [{name: app}]", "containers: [{name: app}]", &["a"]));
        let range = "{kind: LimitRange, metadata: large, spec: {limits: [{type: Container, default: {cpu: 8}}]}}";
        assert!(
            found(&[&node, &plain, range])
                .unwrap()
                .1
                .ends_with("the rest comes from the default of LimitRange shop/large.")
        );
        let namespace =
            "{kind: Namespace, metadata: {name: shop, annotations: {openshift.io/node-selector: pool=old}}}";
        assert!(found(&[&node, &plain, namespace]).unwrap().1.contains("it comes from Namespace shop"));
        assert_eq!(found(&[&node, &plain, &namespace.replace("old", "main"), &range.replace('8', "1")]), None);
    }

    #[test]
    fn a_volume_ties_its_pod_to_a_node() {
        let mount = "volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]";
        let bound = "{kind: PersistentVolumeClaim, metadata: data-db-0, spec: {volumeName: local}}, {kind: PersistentVolume, metadata: local,
            spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: host, operator: In, values: [a]}]}]}}}}";
        let objects = |of_pods| found(&[&node("a", TAINTED), &node("b", ""), bound, &running("", of_pods, &["a"])]);
        assert!(objects(mount).unwrap().1.contains("taint disks:NoSchedule is not tolerated"));
        assert_eq!(objects(""), None);
    }

    #[test]
    fn pods_of_lower_priority_make_room() {
        let other = pod("other-0", &format!("spec: {{nodeName: a, {}}}, {READY}", requesting("3")));
        let objects = |priority| {
            found(&[
                &node("a", ""),
                &other,
                &running(&requesting("2"), &format!("priority: {priority}, {}", requesting("2")), &["a"]),
            ])
        };
        assert_eq!(objects(1), None);
        assert!(objects(0).unwrap().1.contains(
            "It requests 2 CPUs, but node a, the only eligible one, has just 1 CPU free out of 4 allocatable."
        ));
    }

    #[test]
    fn a_pool_that_is_scaled_to_zero_is_no_fault() {
        let cron = "{kind: CronJob, metadata: {name: train, uid: a}, spec: {jobTemplate: {spec: {template: {spec: {nodeSelector: {pool: gpu}}}}}}}";
        assert_eq!(found(&[&node("a", ""), cron]).unwrap().0, Severity::Medium);
        assert_eq!(found(&[&node("a", "").replace("pool:", "karpenter.sh/nodepool:"), cron]), None);
        assert!(cluster_of(&[&node("a", ""), cron]).partial(Kind::Node).outcome(&CHECK).skipped);
    }

    #[test]
    fn a_pool_at_zero_explains_neither_a_typo_nor_an_outsized_request() {
        let is_low = |label: &str, spec: &str| {
            let node = node("a", "").replace("pool:", &format!("{label}, pool:"));
            let new = format!(
                "{{kind: Deployment, metadata: {{name: new, creationTimestamp: null}}, spec: {{template: {{spec: {{{spec}}}}}}}}}"
            );
            found(&[&node, &new]).unwrap().0 == Severity::Low
        };
        let (cloud, k3s) = ("node.kubernetes.io/instance-type: m5.large", "node.kubernetes.io/instance-type: k3s");
        let affinity = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [mian]}]}]}}}";
        for (label, spec, expected) in [
            (cloud, "nodeSelector: {pool: gpu}", true),
            (cloud, &requesting("16"), true),
            (cloud, &requesting("180, example.com/gpu: 8"), true),
            (cloud, "nodeSelector: {pool: mian}", false),
            (cloud, affinity, false),
            (cloud, &requesting("500"), false),
            ("karpenter.sh/nodepool: a", &requesting("500"), false),
            (k3s, &requesting("16"), false),
        ] {
            assert_eq!(is_low(label, spec), expected, "{label} {spec}");
        }
    }

    #[test]
    fn an_earlier_run_lends_only_the_tolerations_that_a_webhook_added() {
        let (plain, tolerant) =
            ("containers: [{name: app}]", "containers: [{name: app}], tolerations: [{key: disks, operator: Exists}]");
        let is_found = |earlier: &str| {
            let owner = "{apiVersion: batch/v1, kind: CronJob, name: sync, controller: true}";
            let pod = pod("sync-1-x", &format!("spec: {{nodeName: a, {tolerant}}}, status: {{phase: Succeeded}}"));
            found(&[
                &node("a", TAINTED),
                &format!("{{kind: CronJob, metadata: {{name: sync, uid: a}}, spec: {{jobTemplate: {{spec: {{template: {{spec: {{{plain}}}}}}}}}}}}}"),
                &format!("{{kind: Job, metadata: {{name: sync-1, ownerReferences: [{owner}]}}, spec: {{template: {{spec: {{{earlier}}}}}}}}}"),
                &pod.replace("apps/v1, kind: StatefulSet", "batch/v1, kind: Job"),
            ])
            .is_some()
        };
        assert_eq!([tolerant, "containers: [{name: app, image: older}]"].map(is_found), [true, false]);
    }
}
