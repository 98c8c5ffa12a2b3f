use std::cell::OnceCell;

use serde_json::json;

use super::obstacle_fix::{Blocked, node_demands};
use super::scheduler_down::Schedulers;
use super::scheduler_message;
use crate::checks::framework::prelude::*;
use crate::checks::pods::failing_pods::{FailingPods, failing_pods};
use crate::control_plane::admission::Admission;
use crate::control_plane::scheduling::NewPod;
use crate::control_plane::scheduling::filters::Misfit;
use crate::control_plane::scheduling::node_match::selects;
use crate::diagnosis::comparison::{Comparison, revision};
use crate::diagnosis::typos::likely_meant;
use crate::diagnosis::unschedulable::is_unnoticed;

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_UNSCHEDULABLE,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod]]).uses(&[
        Kind::Node,
        Kind::PersistentVolume,
        Kind::PersistentVolumeClaim,
        Kind::Deployment,
        Kind::StatefulSet,
        Kind::DaemonSet,
        Kind::Job,
        Kind::CronJob,
        Kind::Namespace,
        Kind::LimitRange,
        Kind::ResourceQuota,
        Kind::RuntimeClass,
        Kind::Scheduler,
    ]),
    manual: Manual {
        finds: "A pod cannot be scheduled on any node. It is normally reported after 5 minutes. It is reported at once \
                if no node could ever run it and there is no sign of a node autoscaler, and after 2 minutes if no \
                scheduler has tried to place it. The check evaluates the scheduler's filters again. The finding says \
                why the node that comes closest does not fit, gives the numbers, and names the object that set the \
                field in question.",
        why: "The pod stays Pending, and no autoscaler has made room for it.",
        expected: "Every pod has a node.",
        fix: "Make the change that the finding names, which is to the pod, to a node or to the namespace's defaults.",
        limits: "The check does not evaluate limits on attached volumes, storage capacity or device claims, and relies \
                 on the scheduler's message for those. If the input has no nodes, it relies on that message for \
                 everything. A pod with a scheduling gate waits on purpose, and is not reported.",
    },
    run,
};

/// So many old pods of a rollout are each tried as the first to go.
const MAX_TRIED: usize = 5;

fn run<'a>(cx: &Context<'a>) -> Vec<Draft> {
    let schedulers = OnceCell::new();
    let describe = |failing: FailingPods<'a>| {
        let PodFault { pod, message, since, .. } = failing.first();
        // What follows is about preemption.
        let said = message.split(" preemption:").next().unwrap_or_default();
        let draft = if is_unnoticed(pod) {
            schedulers.get_or_init(|| Schedulers::new(cx)).draft(cx, &failing)
        } else if is_nominated(cx, pod) {
            let node = Ref::new(Kind::Node, "", &pod.status.nominated_node_name);
            blocked(
                &failing,
                "the scheduler is waiting for preempted pods to terminate",
                text!("The scheduler has chosen node {} for it.", node.name_text()),
            )
            .advise("Look for pods on that node that are stuck terminating.")
            .command(
                Command::fixed("kubectl get pods -A --field-selector").arg(text!("spec.nodeName={}", node.name_text())),
            )
        } else {
            cx.has_field("status.allocatable", "the nodes' free capacity was taken from the scheduler's message");
            for_claim(cx, &failing, said)
                .or_else(|| for_obstacle(cx, &failing, said))
                .unwrap_or_else(|| for_message(cx, &failing, said))
        };
        draft.evidence("scheduler", message).evidence("pending since", since)
    };
    failing_pods(cx, PodFaultKind::Unschedulable).map(describe).collect()
}

/// A nomination can outlast its node.
fn is_nominated(cx: &Context<'_>, pod: &Pod) -> bool {
    let node = &pod.status.nominated_node_name;
    !node.is_empty() && (cx.inventory.object(Kind::Node, "", node).is_some() || !cx.has_all(Kind::Node, ""))
}

fn blocked(failing: &FailingPods<'_>, cause: impl Into<Text>, detail: impl Into<Text>) -> Draft {
    failing.draft(cause, text!("{} cannot be scheduled. {}", failing.named(), detail.into()))
}

/// The scheduler looks at no node while a claim is absent or should have been bound.
fn for_claim<'a>(cx: &Context<'a>, failing: &FailingPods<'a>, said: &str) -> Option<Draft> {
    let (pod, namespace) = (failing.first().pod, failing.subject.namespace);
    let says = |name: &String, state| said.contains(&format!(r#"persistentvolumeclaim "{name}" {state}"#));
    if let Some(name) = claim_names(pod).find(|name| says(name, "not found")) {
        return Some(missing_claim(cx, failing, &name));
    }
    if let Some(name) = claim_names(pod).find(|name| says(name, "is being deleted")) {
        let draft = blocked(failing, text!("PersistentVolumeClaim {} is being deleted", name), "");
        return Some(draft.advise("The deletion ends when no running pod uses the claim, and cannot be taken back. Save its data, then create it again."));
    }
    let claims = claim_names(pod).filter_map(|name| cx.inventory.get::<PersistentVolumeClaim>(namespace, &name));
    let unbound: Vec<_> = claims.filter(|claim| claim.status.phase != "Bound").map(Resource::reference).collect();
    let draft = match said {
        _ if said.contains("unbound") => blocked(failing, "a PersistentVolumeClaim is not bound", "").advise(
            "Find out why the PersistentVolumeClaim has no volume. The pod is scheduled as soon as it is bound.",
        ),
        // Where the claim waits for a consumer, it is the scheduler that looks for its volume.
        _ if said.contains("available persistent volumes") => for_message(cx, failing, said),
        _ => return None,
    };
    let draft = draft.evidence("unbound claims", list_some(unbound.iter().map(|claim| claim.name), 3));
    Some(unbound.into_iter().fold(draft, |draft, claim| draft.caused_by(CheckId::PVC_PENDING, claim)))
}

fn missing_claim<'a>(cx: &Context<'a>, failing: &FailingPods<'a>, name: &str) -> Draft {
    let namespace = failing.subject.namespace;
    let draft = blocked(failing, text!("PersistentVolumeClaim {} does not exist", name), "");
    let others =
        cx.inventory.in_namespace::<PersistentVolumeClaim>(namespace).map(|claim| claim.metadata.name.as_str());
    if let Some(meant) = likely_meant(name, others) {
        return draft.advise(text!(
            "If PersistentVolumeClaim {} is the intended one, correct the name in the pod's volumes. Otherwise create \
             the claim.",
            meant
        ));
    }
    let limits = cx
        .inventory
        .in_namespace::<ResourceQuota>(namespace)
        .flat_map(|quota| quota.hard().iter().map(move |limit| (quota, limit)));
    let mut on_claims = limits.filter(|(_, (resource, _))| {
        resource.ends_with("requests.storage") || resource.ends_with("persistentvolumeclaims")
    });
    let Some((quota, (resource, hard))) = on_claims.next() else {
        return draft.advise("Create the PersistentVolumeClaim, or correct its name in the pod's volumes.");
    };
    let used = quota.status.used.get(resource).map(|used| text!(", with {} used", used.text));
    draft
        .remark(text!("ResourceQuota {} limits {} to {}{}, and a claim that it refuses leaves no trace.", quota.metadata.name, resource, hard.text, used))
        .related([quota.reference()])
        .advise("Apply the claim's manifest again. If the quota refuses it, ask for less or raise the quota. If the name is wrong, correct it in the pod's volumes.")
}

fn for_obstacle<'a>(cx: &Context<'a>, failing: &FailingPods<'a>, said: &str) -> Option<Draft> {
    let (subject, pod) = (failing.subject, failing.first().pod);
    let workload = cx.index.workload(subject);
    let template = workload.map(|workload| workload.template);
    let admission = template.map(|template| Admission::mutate(cx.inventory, subject.namespace, template.spec.clone()));
    let is_outdated = Comparison::of(cx, pod).is_outdated;
    let scheduler = cx.scheduler_for(pod)?;
    let attempt = cx.attempt(&scheduler, pod);
    let obstacle = attempt.obstacle()?;
    // Where the input lacks pods, the one that it must run beside can seem to be missing.
    if matches!(obstacle.misfits[0], Misfit::Affinity { .. }) && !said.contains("pod affinity") {
        return None;
    }
    let start = |cause, detail| blocked(failing, cause, detail);
    let draft = Blocked {
        cx,
        scheduler: &scheduler,
        subject,
        workload,
        spec: &pod.spec,
        admission: admission.as_ref(),
        obstacle: &obstacle,
        is_outdated,
        start: &start,
    }
    .draft();
    let fits = |spec, freed: &[&'a Pod]| {
        let mut trial = scheduler.attempt(NewPod { spec, ..pod.into() }, freed);
        trial.volumes.clone_from(&attempt.volumes);
        trial.obstacle().is_none()
    };
    if admission.as_ref().is_some_and(|present| is_outdated && fits(&present.spec, &[])) {
        let draft = blocked(
            failing,
            draft.cause.clone(),
            "It was created from an older template, and a pod of the current one would fit.",
        );
        return Some(if subject.is(Kind::StatefulSet) {
            draft
                .advise(
                    "A StatefulSet does not replace a pod that is not ready. Delete the pod, so that it is recreated.",
                )
                .command(Command::on("delete", pod.reference()))
        } else {
            draft
                .advise("The pod is replaced when the rollout continues. Find out what is holding the rollout up.")
                .command(Command::on("describe", subject))
        });
    }
    let placed: Vec<_> = cx
        .index
        .pods_of(subject)
        .iter()
        .copied()
        .filter(|old| old.is_active() && !old.spec.node_name.is_empty())
        .collect();
    // Unless the rollout can then finish, whichever old pod goes first, stopping one only loses a pod that works.
    let would_finish = |wanted: usize| {
        let mut olds = placed.iter().filter(|old| revision(old) != revision(pod)).take(MAX_TRIED).peekable();
        let all = placed.iter().take(wanted).map(|old| (Some(*old), attempt.volumes.clone()));
        olds.peek().is_some()
            && olds.all(|old| fits(&pod.spec, &[old]))
            && scheduler.attempt(pod.into(), &placed).replace(all.collect()).is_none()
    };
    let only_lacks_surge = |each: &Workload<'_>| {
        subject.is(Kind::Deployment)
            && usize::try_from(each.replicas().wanted)
                .is_ok_and(|wanted| placed.len() >= wanted && would_finish(wanted))
    };
    Some(match workload.filter(only_lacks_surge) {
        Some(workload) => stop_an_old_pod_first(draft, workload),
        None if subject.is(Kind::StatefulSet) => draft
            .advise("After a change to the template, delete the pending pod too: a StatefulSet does not replace it."),
        None => draft,
    })
}

/// For a rollout whose new pods would all fit in the place of the old ones.
fn stop_an_old_pod_first(mut draft: Draft, workload: Workload<'_>) -> Draft {
    let patch = json!({"spec": {"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}}});
    draft.fix.0.clear();
    draft
        .remark("It would fit in place of an old pod, but its rollout starts a new pod before it stops an old one.")
        .change(
            workload,
            "Add a node, or have it stop an old pod first. It is then one pod short during each rollout.",
            Some(Command::on("patch", workload.reference()).strategic_patch(&patch)),
        )
}

fn for_message<'a>(cx: &Context<'a>, failing: &FailingPods<'a>, said: &str) -> Draft {
    let pod = failing.first().pod;
    // Without the nodes, a message tells of the selector only if it gives no other reason.
    let by_selector = (said.contains("selector") && !said.contains(", ")).then(|| {
        let advice = "Correct the pods' node selector or affinity, or add or label a node that matches.";
        (text!("no node matches {}", node_demands(&pod.spec)), advice.into())
    });
    let Some((cause, advice)) = scheduler_message::decode(said).or(by_selector) else {
        return blocked(
            failing,
            if pod.spec.scheduler_name.is_empty() {
                text!("no node fits the pods of {}", failing.subject.name)
            } else {
                text!("scheduler {} finds no node for the pods", pod.spec.scheduler_name)
            },
            "The input does not show why, beyond the scheduler's message.",
        )
        .evidence("node selector", &pod.spec.node_selector)
        .advise("Compare the scheduler's message with the nodes.")
        .command(Command::fixed("kubectl get nodes --show-labels"));
    };
    // Which resource runs out first changes with the other pods.
    let fault = if cause.starts_with("no node has enough") { "no node has room".into() } else { cause.clone() };
    let draft = blocked(failing, cause, "").with_faults([fault]).advise(advice);
    // A pod that was evicted from a dead node shows that its replacement had a place there.
    let evicted = cx.index.pods_of(failing.subject).iter().filter(|pod| pod.metadata.is_terminating());
    let lost = evicted.filter_map(|old| unready_node(cx, &old.spec.node_name)).find(|node| selects(&pod.spec, node));
    lost.into_iter().fold(draft, Draft::under_unready_node)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NO_CPU: &str = "0/5 nodes are available: 1 Insufficient cpu, 4 node(s) had untolerated taint(s). preemption: 1 Insufficient memory.";
    const NODES: &str = "
        {kind: Node, metadata: {name: boss, labels: {node-role.kubernetes.io/master: '', host: boss}}, spec: {unschedulable: true}, status: {allocatable: {cpu: 64}}},
        {kind: Node, metadata: {name: main, labels: {pool: main, host: main}}, status: {allocatable: {cpu: 4}}},
        {kind: Node, metadata: {name: gpu, labels: {pool: gpu}}, spec: {taints: [{key: gpu, value: a100, effect: NoSchedule}]}, status: {allocatable: {cpu: 32, example.com/gpu: 1}}},
        {kind: Node, metadata: {name: dead, labels: {pool: db}}, spec: {taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]}, status: {allocatable: {cpu: 1}}}";

    fn unscheduled(name: &str, spec: &str, said: &str) -> String {
        let condition = format!(
            "{{type: PodScheduled, status: 'False', reason: Unschedulable, lastTransitionTime: OLD, message: '{said}'}}"
        );
        pod(name, &format!("spec: {{{spec}}}, status: {{phase: Pending, conditions: [{condition}]}}"))
    }

    fn requesting(amount: &str) -> String {
        format!("containers: [{{name: app, resources: {{requests: {{{amount}}}}}}}]")
    }

    fn rule(kind: &str, app: &str) -> String {
        format!(
            "affinity: {{{kind}: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: host, labelSelector: {{matchLabels: {{app: {app}}}}}}}]}}}}"
        )
    }

    #[test]
    fn names_what_the_nearest_candidate_objects_to() {
        let (port, on_main) = ("containers: [{name: app, ports: [{hostPort: 9100}]}]", "nodeSelector: {pool: main}");
        let cluster = cluster_of(&[
            NODES,
            &pod(
                "exporter-0",
                &format!("spec: {{nodeName: main, {port}, {}}}, {READY}", rule("podAntiAffinity", "shunned")),
            ),
            &unscheduled("apart-0", &format!("{on_main}, {}", rule("podAntiAffinity", "exporter")), ""),
            &unscheduled("big-0", &requesting("cpu: 8"), NO_CPU),
            &unscheduled(
                "claim-0",
                "volumes: [{name: data, ephemeral: {}}]",
                "pod has unbound immediate PersistentVolumeClaims",
            ),
            "{kind: PersistentVolumeClaim, metadata: claim-0-data, status: {phase: Pending}}",
            &unscheduled("db-0", "nodeSelector: {pool: db}", ""),
            &unscheduled("device-0", &requesting("example.com/gpu: 1"), ""),
            &unscheduled(
                "lonely-0",
                &format!("{on_main}, {}", rule("podAffinity", "cache")),
                "1 pod affinity rules, 1 pod affinity/anti-affinity",
            ),
            &unscheduled("port-0", &format!("{on_main}, {port}"), ""),
            &unscheduled("shunned-0", on_main, ""),
            &unscheduled("typo-0", "nodeSelector: {pool: gup}", ""),
            &unscheduled("volumes-0", "", "1 node(s) exceed max volume count"),
            &unscheduled("gated-0", "", "").replace("Unschedulable", "SchedulingGated"),
        ]);
        let expected = [
            "apart: required pod anti-affinity rules out every node",
            "big: no node has enough cpu",
            "claim: a PersistentVolumeClaim is not bound <- pvc-pending claim-0-data",
            "db: the nodes that could take the pods are down or under pressure <- node-not-ready dead",
            "device: taint gpu=a100:NoSchedule is not tolerated",
            "lonely: required pod affinity rules out every node",
            "port: host port 9100 is already in use",
            "shunned: the pod anti-affinity of StatefulSet shop/exporter rules out every node",
            "typo: no node matches node selector pool=gup",
            "volumes: the eligible nodes can attach no more volumes",
        ];
        assert_eq!(summary(&cluster, &CHECK), expected);
        let drafts = cluster.drafts(&CHECK);
        assert!(
            drafts[1]
                .message
                .ends_with("It requests 8 CPUs, but the largest eligible node has just 4 CPUs allocatable."),
            "{}",
            drafts[1].message
        );
        assert!(drafts[8].fix.to_string().contains("a typo for pool=gpu"));
        let by_message = summary(&cluster.partial(Kind::Node), &CHECK);
        assert_eq!(
            [&by_message[1], &by_message[5], &by_message[8]],
            [expected[1], expected[5], "typo: no node fits the pods of typo"]
        );
    }

    #[test]
    fn a_cordon_is_the_cause_only_if_that_node_would_do() {
        let nodes = "{kind: Node, metadata: small, status: {allocatable: {cpu: 1}}},
                     {kind: Node, metadata: large, spec: {unschedulable: true}, status: {allocatable: {cpu: 4}}}";
        let cause =
            |cpu| summary(&cluster_of(&[nodes, &unscheduled("web-0", &requesting(cpu), NO_CPU)]), &CHECK).remove(0);
        assert!(cause("cpu: 2").starts_with("web: the nodes that could take the pods are cordoned"));
        assert_eq!(cause("cpu: 5"), "web: no node has enough cpu");
    }

    #[test]
    fn no_application_is_sent_to_the_control_plane() {
        let master = "{kind: Node, metadata: {name: boss, labels: {node-role.kubernetes.io/master: ''}}, spec: {taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]}}";
        let worker = "{kind: Node, metadata: {name: a, labels: {state: retired}}}";
        let cause = |nodes: &str, spec| {
            cluster_of(&[nodes, &unscheduled("web-0", spec, "")]).drafts(&CHECK)[0].cause.to_string()
        };
        assert!(cause(master, "").starts_with("there is no worker node for the pods"));
        assert!(cause(master, "nodeSelector: {node-role.kubernetes.io/master: ''}").starts_with("taint"));
        let not_retired = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: state, operator: NotIn, values: [retired]}]}]}}}";
        assert_eq!(
            cause(&[master, worker].join(", "), not_retired),
            "no node matches node affinity state NotIn (retired)"
        );
    }

    #[test]
    fn a_pod_of_an_old_template_only_needs_deleting() {
        let set = "{kind: StatefulSet, metadata: db, spec: {template: {spec: {containers: [{name: app}]}}}, status: {replicas: 1, updateRevision: new}}";
        let fix = |set| {
            cluster_of(&[NODES, set, &unscheduled("db-0", "nodeSelector: {pool: old}", "")]).drafts(&CHECK)[0]
                .fix
                .to_string()
        };
        assert!(fix(set).ends_with("kubectl delete pod/db-0 -n shop"));
        assert!(!fix(&set.replace("containers", "nodeSelector: {pool: old}, containers")).contains("kubectl delete"));
    }

    #[test]
    fn a_pod_that_no_scheduler_has_seen_points_at_the_scheduler() {
        let unseen = |spec| pod("web-0", &format!("spec: {{{spec}}}, status: {{phase: Pending}}"));
        let cause =
            |objects: &[&str]| summary(&cluster_of(objects), &CHECK).into_iter().find(|line| line.starts_with("web"));
        assert_eq!(cause(&[&unseen("")]).unwrap(), "web: the scheduler is not running");
        assert_eq!(cause(&[&unseen("schedulerName: batch")]).unwrap(), "web: scheduler batch is not running");
        let newer = unscheduled("new-0", "", "").replace("name: new-0", "name: new-0, creationTimestamp: NEW");
        assert_eq!(cause(&[&unseen(""), &newer]).unwrap(), "web: the scheduler has not processed the pod");
        assert_eq!(cause(&[&unseen("schedulingGates: [{name: queue}]")]), None);
    }

    #[test]
    fn waits_only_for_a_pod_that_some_node_could_take() {
        let young = |name, spec| {
            let condition =
                "{type: PodScheduled, status: 'False', reason: Unschedulable, lastTransitionTime: NEW, message: full}";
            pod(name, &format!("spec: {{{spec}}}, status: {{phase: Pending, conditions: [{condition}]}}"))
        };
        let requesting = |cpu| format!("containers: [{{resources: {{requests: {{cpu: {cpu}}}}}}}]");
        let pods = [
            young("huge-0", requesting("4500m")),
            young("small-0", requesting("4")),
            young("typo-0", "nodeSelector: {a: b}".into()),
        ];
        let waiting = |node: &str| pending(&cluster_of(&[&pods.join(", "), node]), &CHECK);
        assert_eq!(waiting("{kind: Node, metadata: a, status: {allocatable: {cpu: 4}}}"), ["small"]);
        assert_eq!(waiting("{kind: Node, metadata: a}"), ["huge", "small"]);
        assert_eq!(waiting("{kind: Node, metadata: {name: a, labels: {karpenter.sh/nodepool: b}}}").len(), 3);
    }

    #[test]
    fn an_old_pod_is_stopped_first_only_if_the_rollout_could_then_finish() {
        let of_revision = |pod: String, hash: &str| {
            pod.replace("StatefulSet, name: web", &format!("ReplicaSet, name: web-{hash}"))
                .replace("labels: {", &format!("labels: {{pod-template-hash: {hash}, "))
        };
        let is_offered = |cpu: &str| {
            let (old, new) = (requesting("cpu: 1"), requesting(cpu));
            let olds = ["web-0", "web-1", "web-2"]
                .map(|name| of_revision(pod(name, &format!("spec: {{nodeName: a, {old}}}, {READY}")), "old"));
            let cluster = cluster_of(&[
                "{kind: Node, metadata: a, status: {allocatable: {cpu: 4}}}",
                &format!("{{kind: Deployment, metadata: web, spec: {{replicas: 3, template: {{spec: {{{new}}}}}}}}}"),
                &olds.join(", "),
                &of_revision(unscheduled("web-3", &new, NO_CPU), "new"),
            ]);
            cluster.drafts(&CHECK)[0].fix.to_string().contains("maxSurge")
        };
        assert_eq!(["cpu: 1300m", "cpu: 2"].map(is_offered), [true, false]);
    }

    #[test]
    fn a_nomination_counts_only_while_its_node_exists() {
        let cause = |node: &str| {
            let pod = unscheduled("web-0", &requesting("cpu: 8"), NO_CPU)
                .replace("phase:", &format!("nominatedNodeName: {node}, phase:"));
            summary(&cluster_of(&[NODES, &pod]), &CHECK).concat()
        };
        assert_eq!(
            ["main", "gone"].map(cause),
            ["web: the scheduler is waiting for preempted pods to terminate", "web: no node has enough cpu"]
        );
    }

    #[test]
    fn a_volume_on_a_reserved_node_is_no_lack_of_workers() {
        let master = "{kind: Node, metadata: {name: boss, labels: {host: boss, node-role.kubernetes.io/master: ''}}, spec: {taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]}}";
        let bound = "{kind: PersistentVolumeClaim, metadata: data, spec: {volumeName: local}}, {kind: PersistentVolume, metadata: local,
            spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: host, operator: In, values: [boss]}]}]}}}}";
        let pod = unscheduled("db-0", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]", "");
        let message = |objects: &[&str]| in_words(&cluster_of(objects).drafts(&CHECK)[0]);
        let beside_a_worker = message(&[master, bound, &pod, "{kind: Node, metadata: idle}"]);
        let expected = "master:NoSchedule is not tolerated. Pod db-0 cannot be scheduled. Node boss is tainted with \
             node-role.kubernetes.io/master:NoSchedule, and PersistentVolume local keeps the pods from the untainted nodes.";
        assert!(beside_a_worker.ends_with(expected), "{beside_a_worker}");
        assert!(message(&[master, bound, &pod]).contains("there is no worker node"));
    }
}
