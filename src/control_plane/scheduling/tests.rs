//! Holds what the scheduler indexes and remembers against a pass over every pod and node.

use fastrand::Rng;
use itertools::Itertools;
use serde_json::{Value, json};

use super::filters::Misfit;
use super::spread::takes_part;
use super::{NewPod, Scheduler, inter_pod, node_match};
use crate::inventory::{Builder, Inventory, samples};
use crate::model::{Kind, Node, Pod, PodAffinityTerm};

const NODES: usize = 40;
const KEYS: &[&str] = &["host", "zone", "a"];
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// A pod with the node that it is on.
type Placed<'a> = (&'a Pod, &'a Node);

fn spec(random: &mut Rng) -> Value {
    let mut term = |chance: u8| {
        let mut term = json!({"topologyKey": samples::word(random, KEYS), "labelSelector": samples::selector(random)});
        match random.u8(..8) {
            0 => term["namespaces"] = json!(["shop"]),
            1 => term["namespaceSelector"] = json!({}),
            2 => term["matchLabelKeys"] = json!(["b"]),
            _ => {}
        }
        (random.u8(..10) < chance).then_some(term)
    };
    let (affinity, anti_affinity) = ([term(3), term(1)], [term(4), term(1)]);
    let spread = term(5).map(|mut term| {
        (term["maxSkew"], term["whenUnsatisfiable"]) = (random.i32(1..4).into(), "DoNotSchedule".into());
        term
    });
    let required = |terms: &[Option<Value>]| json!({REQUIRED: terms.iter().flatten().collect_vec()});
    let nodes = json!({REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": samples::requirements(random)}]}});
    json!({
        "affinity": {
            "podAffinity": required(&affinity), "podAntiAffinity": required(&anti_affinity),
            "nodeAffinity": (random.u8(..4) == 0).then_some(nodes),
        },
        "topologySpreadConstraints": spread.as_slice(),
    })
}

/// Its pods have only a few specs between them, so that answers are shared.
fn cluster(random: &mut Rng) -> Inventory {
    let (mut builder, specs) = (Builder::default(), [(); 4].map(|()| spec(random)));
    for number in 0..NODES {
        let mut labels = samples::labels(random, 3);
        (labels["host"], labels["zone"]) = (number.to_string().into(), (number % 3).to_string().into());
        let node = json!({"metadata": {"name": number.to_string(), "uid": "a", "labels": labels}});
        builder.add(Kind::Node.read(node).unwrap());
    }
    for number in 0..120 {
        let mut spec = random.choice(&specs).unwrap().clone();
        spec["nodeName"] = (number % 4 > 0).then(|| random.usize(..NODES).to_string()).into();
        let (namespace, labels) = (samples::word(random, &["shop", "shop", "other"]), samples::labels(random, 3));
        let metadata = json!({"namespace": namespace, "name": number.to_string(), "uid": "a", "labels": labels});
        builder.add(Kind::Pod.read(json!({"metadata": metadata, "spec": spec})).unwrap());
    }
    builder.finish()
}

/// Whether the node is ruled out by anti-affinity, by affinity and by spreading.
fn objections(inventory: &Inventory, pod: &Pod, others: &[Placed<'_>], node: &Node) -> [bool; 3] {
    let domain = |node: &Node, key: &str| node.metadata.labels.get(key).map(str::to_owned);
    let is_near = |other: &Node, key: &str| domain(node, key).is_some() && domain(node, key) == domain(other, key);
    let selects = |term: &PodAffinityTerm, owner: &Pod, other: &Pod| {
        inter_pod::selects(inventory, term, owner.into(), other.into())
    };
    let repels = |owner: &Pod, other: &Pod, at: &Node| {
        let mut terms = owner.spec.affinity.pod_anti_affinity.required.iter();
        terms.any(|term| selects(term, owner, other) && is_near(at, &term.topology_key))
    };
    let terms = &pod.spec.affinity.pod_affinity.required;
    let meets = |other: &Pod| terms.iter().all(|term| selects(term, pod, other));
    let companions = others.iter().filter(|(other, _)| meets(other)).map(|(_, at)| *at).collect_vec();
    let is_first =
        meets(pod) && companions.iter().all(|at| terms.iter().all(|term| domain(at, &term.topology_key).is_none()));
    let is_met = |key: &str| domain(node, key).is_some() && (is_first || companions.iter().any(|at| is_near(at, key)));
    let is_skewed = pod.spec.topology_spread_constraints.iter().any(|constraint| {
        let (key, selector) = (&constraint.topology_key, constraint.label_selector.as_ref().unwrap());
        let revision = pod.metadata.labels.get("b").filter(|_| !constraint.match_label_keys.is_empty());
        let counts = |other: &Pod| {
            (selector != &crate::model::LabelSelector::default() || revision.is_some())
                && other.metadata.namespace == pod.metadata.namespace
                && selector.matches(&other.metadata.labels)
                && revision.is_none_or(|own| other.metadata.labels.get("b") == Some(own))
        };
        let takes_part = |at: &Node| takes_part(&pod.spec, constraint, at);
        let counted = others.iter().filter(|(other, at)| counts(other) && takes_part(at));
        let counted = counted.counts_by(|(_, at)| domain(at, key));
        let count = |at: &Node| i32::try_from(counted.get(&domain(at, key)).copied().unwrap_or(0)).unwrap();
        let least = inventory.all::<Node>().filter(|at| takes_part(at)).map(count).min().unwrap_or(0);
        domain(node, key).is_none() || count(node) + i32::from(counts(pod)) - least > constraint.max_skew
    });
    [
        others.iter().any(|(other, at)| repels(pod, other, at) || repels(other, pod, at)),
        !terms.iter().all(|term| is_met(&term.topology_key)),
        is_skewed,
    ]
}

#[test]
fn while_pods_move_the_filters_say_what_a_pass_over_every_pod_says() {
    let (random, mut seen) = (&mut Rng::with_seed(1), [0; 3]);
    for _ in 0..20 {
        let inventory = cluster(random);
        let (mut scheduler, pods) = (Scheduler::new(&inventory), inventory.all::<Pod>().collect_vec());
        let waiting = pods.iter().copied().filter(|pod| pod.spec.node_name.is_empty()).take(4).collect_vec();
        for pod in waiting.into_iter().cycle().take(24) {
            for moved in random.choose_multiple(pods.iter().copied(), 3) {
                scheduler.unbind(moved);
                if random.u8(..4) > 0 {
                    scheduler.bind(moved, scheduler.nodes[random.usize(..NODES)].node);
                }
            }
            let freed = random.choose_multiple(pods.iter().copied(), 10);
            let others = pods.iter().filter(|other| !freed.iter().any(|gone| std::ptr::eq(*gone, **other)));
            let mut others = others.filter_map(|other| Some((*other, scheduler.node_of(other)?))).collect_vec();
            let mut attempt = scheduler.attempt(pod.into(), &freed);
            if let Some(position) = (0..NODES).find(|position| attempt.fits(*position)).filter(|_| random.bool()) {
                attempt.place(position);
                others.push((pod, attempt.node(position)));
            }
            for position in random.choose_multiple(0..NODES, 4) {
                let has = |test: fn(Misfit<'_>) -> bool| attempt.misfits(position).any(test);
                let found = [
                    has(|misfit| matches!(misfit, Misfit::AntiAffinity { .. })),
                    has(|misfit| matches!(misfit, Misfit::Affinity { .. })),
                    has(|misfit| matches!(misfit, Misfit::Spread { .. })),
                ];
                assert_eq!(found, objections(&inventory, pod, &others, attempt.node(position)), "{pod:#?}");
                seen.iter_mut().zip(found).for_each(|(seen, found)| *seen += usize::from(found));
            }
        }
    }
    assert!(seen.iter().all(|seen| (100..1800).contains(seen)), "a lopsided sample proves little: {seen:?}");
}

#[test]
fn a_pod_finds_a_node_whenever_one_fits_whatever_failed_before() {
    let random = &mut Rng::with_seed(2);
    for _ in 0..20 {
        let inventory = cluster(random);
        let mut scheduler = Scheduler::new(&inventory);
        let waiting = inventory.all::<Pod>().filter(|pod| pod.spec.node_name.is_empty()).collect_vec();
        for pod in waiting.iter().chain(&waiting).copied() {
            scheduler.unbind(pod);
            let mut attempt = scheduler.attempt(NewPod::from(pod), &[]);
            let selected = (0..NODES).filter(|position| node_match::selects(&pod.spec, attempt.node(*position)));
            assert_eq!(attempt.candidates().positions, selected.collect_vec());
            let fits = (0..NODES).any(|position| attempt.fits(position));
            assert_eq!(attempt.obstacle().is_none(), fits);
            let node = attempt.choose(3, &[]);
            assert_eq!(node.is_some(), fits);
            if let Some(node) = node {
                scheduler.bind(pod, node);
            }
        }
    }
}
