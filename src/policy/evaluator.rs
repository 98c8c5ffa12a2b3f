//! Judges the objects of one cluster on the threads that parse them, in any order.
//!
//! A namespace can come after what is in it. So its selectors are applied at the end, to the verdicts. Only where an
//! expression comes to read `namespaceObject` does an object wait, cut down to what that policy can read.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeSeed;
use serde_json::json;

use super::cel::Value;
use super::placement::Placement;
use super::plan::{Application, identity};
use super::validate::Attributes;
use super::{Judged, Outcome, Place, Plan, Policy, PolicyResult, Resource, Unknown, Verdict, Verdicts, defaults};
use crate::model::{Kind, Labels, ObjectMeta, OwnerReference};

/// Where kubectl puts a manifest that names no namespace.
const DEFAULT_NAMESPACE: &str = "default";

/// An object with all of its fields.
#[derive(Clone, Copy)]
pub(crate) enum Whole<'a> {
    Json(&'a [u8]),
    Tree(&'a serde_json::Value),
}

pub(crate) struct Evaluator {
    policies: Vec<&'static Policy>,
    /// For files, by apiVersion and kind.
    plans: Mutex<HashMap<String, Option<Arc<Plan>>>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    results: BTreeMap<&'static str, PolicyResult>,
    /// For a hash of each object's identity, the rank of its latest stored copy.
    latest: HashMap<u64, Rank>,
    manifests: Vec<(u64, Place)>,
    namespaces: BTreeMap<String, Vec<NamespaceCopy>>,
    open: Vec<Open>,
}

/// Its `resourceVersion`. A manifest stands in for what is stored, and so ranks highest.
type Rank = u64;

struct NamespaceCopy {
    rank: Rank,
    place: Option<Place>,
    object: Value,
}

/// An object that has not passed everything.
struct Open {
    plan: Arc<Plan>,
    object: Arc<Judged>,
    identity: u64,
    rank: Rank,
    placement: Placement,
    /// Each with the position of its application in the plan.
    outcomes: Vec<(usize, Pending)>,
}

enum Pending {
    Selectors(Outcome),
    NamespaceObject(Value),
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Evaluator {
    /// `None` without policies.
    pub(crate) fn new(policies: &[&'static Policy]) -> Option<Arc<Self>> {
        let result = |policy: &&'static Policy| {
            let (verdicts, failures, forbidden) = Default::default();
            (
                policy.name.as_str(),
                PolicyResult { policy, has_looked: false, needs_deployments: false, verdicts, failures, forbidden },
            )
        };
        let state = State { results: policies.iter().map(result).collect(), ..State::default() };
        (!policies.is_empty())
            .then(|| Arc::new(Self { policies: policies.to_vec(), plans: Mutex::default(), state: state.into() }))
    }

    /// For a kind that is found in a file.
    pub(crate) fn plan(&self, api_version: &str, kind: &str) -> Option<Arc<Plan>> {
        let new = || {
            let plan = Plan::new(Resource::guess(api_version, kind), &self.policies, |_| true)?;
            self.record(&plan, |result| result.has_looked = true);
            Some(Arc::new(plan))
        };
        lock(&self.plans).entry(format!("{api_version} {kind}")).or_insert_with(new).clone()
    }

    /// Tells each policy of the plan how reading its kind went.
    pub(crate) fn record(&self, plan: &Plan, tell: impl Fn(&mut PolicyResult)) {
        self.record_if(|policy| plan.applications.iter().any(|each| each.policy == policy), tell);
    }

    pub(crate) fn record_if(&self, is_concerned: impl Fn(&Policy) -> bool, tell: impl Fn(&mut PolicyResult)) {
        lock(&self.state).results.values_mut().filter(|result| is_concerned(result.policy)).for_each(tell);
    }

    fn leave_to_deployments(&self, plan: &Plan) {
        let leaves =
            |policy: &Policy| plan.applications.iter().any(|each| each.policy == policy && each.judges_deployments);
        self.record_if(leaves, |result| result.needs_deployments = true);
    }

    pub(crate) fn add(
        &self,
        plan: &Arc<Plan>,
        whole: Whole<'_>,
        place: impl Fn() -> Option<Place>,
    ) -> serde_json::Result<()> {
        // A dump has as many of these as it has Deployments, or ten times that.
        if let Whole::Json(text) = whole
            && plan.resource.is(Kind::ReplicaSet)
            && plan.judges_deployments()
            && is_of_deployment(&identity().read_json(&text_of(text))?)
        {
            self.leave_to_deployments(plan);
            return Ok(());
        }
        let (object, is_unplaced) = admitted(plan, whole)?;
        let resource = &plan.resource;
        if resource.is(Kind::ReplicaSet) && is_of_deployment(&object) {
            self.leave_to_deployments(plan);
        }
        let metadata = object.field("metadata").unwrap_or(&Value::Null);
        let name =
            Some(metadata.text(&["name"])).filter(|name| !name.is_empty()).unwrap_or(metadata.text(&["generateName"]));
        let namespace = if resource.is_namespaced == Some(false) { "" } else { metadata.text(&["namespace"]) };
        let rank =
            if is_stored(&object) { metadata.text(&["resourceVersion"]).parse().unwrap_or(0) } else { Rank::MAX };
        let is_stored_pod = resource.is(Kind::Pod) && rank != Rank::MAX;
        let placement = if is_stored_pod { Placement::of_stored(&object) } else { Placement::AsCreated };
        let attributes = Attributes {
            resource,
            object: &object,
            name,
            namespace,
            namespace_object: namespace.is_empty().then_some(&Value::Null),
            is_last_try: false,
            placement,
        };
        let pending = |(position, application): (usize, &Application)| {
            let outcome = application.selects(attributes).then(|| application.validate(attributes))??;
            Some((
                position,
                match outcome {
                    Outcome::Unknown(Unknown::Namespace) => {
                        Pending::NamespaceObject(application.policy.reads.object.narrow(&object))
                    }
                    outcome => Pending::Selectors(outcome),
                },
            ))
        };
        let mut outcomes: Vec<_> = plan.applications.iter().enumerate().filter_map(pending).collect();
        outcomes.shrink_to_fit();
        let judged = (!outcomes.is_empty()).then(|| Judged {
            api_version: resource.api_version.clone(),
            kind: resource.kind.clone(),
            metadata: slim(metadata, name, if is_unplaced { "" } else { namespace }),
            is_unplaced,
            is_manifest: rank == Rank::MAX,
            place: place(),
        });

        let mut state = lock(&self.state);
        let identity = state.latest.hasher().hash_one((resource.group(), &resource.kind, namespace, name));
        if let Some(place) = (rank == Rank::MAX).then(&place).flatten() {
            state.manifests.push((identity, place));
        } else {
            state.latest.entry(identity).and_modify(|latest| *latest = rank.max(*latest)).or_insert(rank);
        }
        state.open.extend(judged.map(|judged| Open {
            plan: plan.clone(),
            object: judged.into(),
            identity,
            rank,
            placement,
            outcomes,
        }));
        if let Some(kept) = &plan.namespace {
            let copy = NamespaceCopy { rank, place: place(), object: kept.narrow(&object) };
            state.namespaces.entry(name.to_owned()).or_default().push(copy);
        }
        Ok(())
    }

    /// Only at the end is it known which manifests are whole objects, and which are patches or parts of a chart.
    pub(crate) fn finish(&self, is_whole: impl Fn(&Place) -> bool) -> Verdicts {
        let State { mut results, mut latest, manifests, mut namespaces, mut open } =
            std::mem::take(&mut *lock(&self.state));
        let counts = |rank, place: &Option<Place>| rank != Rank::MAX || place.as_ref().is_none_or(&is_whole);
        latest.extend(
            manifests.into_iter().filter(|(_, place)| is_whole(place)).map(|(identity, _)| (identity, Rank::MAX)),
        );
        for copies in namespaces.values_mut() {
            copies.retain(|each| counts(each.rank, &each.place));
        }
        open.retain(|each| latest.get(&each.identity) == Some(&each.rank) && counts(each.rank, &each.object.place));
        open.sort_by(|a, b| (a.object.reference(), &a.object.place).cmp(&(b.object.reference(), &b.object.place)));
        for Open { plan, object, outcomes, placement, .. } in open {
            let (name, resource) = (object.metadata.name.as_str(), &plan.resource);
            let namespace = if object.is_unplaced { DEFAULT_NAMESPACE } else { &object.metadata.namespace };
            // A Namespace is selected by its own labels, and any other cluster-scoped object always.
            let selected_by = if resource.is(Kind::Namespace) { name } else { namespace };
            let namespace_object =
                namespaces.get(selected_by).and_then(|copies| nearest(copies, object.place.as_ref()));
            for (position, pending) in outcomes {
                let application @ Application { policy, binding, .. } = plan.applications[position];
                let matches = [&policy.constraints, &binding.resources].map(|each| {
                    if selected_by.is_empty() {
                        Some(true)
                    } else {
                        each.namespace_selector.matches_namespace(selected_by, namespace_object)
                    }
                });
                let outcome = match pending {
                    _ if matches.contains(&Some(false)) => None,
                    Pending::Selectors(outcome) => Some(outcome),
                    Pending::NamespaceObject(object) => application.validate(Attributes {
                        resource,
                        object: &object,
                        name,
                        namespace,
                        namespace_object,
                        is_last_try: true,
                        placement,
                    }),
                };
                let outcome = outcome
                    .map(|known| if matches.contains(&None) { Outcome::Unknown(Unknown::Namespace) } else { known });
                if let (Some(outcome), Some(result)) = (outcome, results.get_mut(policy.name.as_str())) {
                    result.verdicts.push(Verdict { object: object.clone(), binding: &binding.name, outcome });
                }
            }
        }
        results.into()
    }
}

/// The latest. Where each overlay has a manifest of the namespace, the object goes with that of its own.
fn nearest<'a>(copies: &'a [NamespaceCopy], place: Option<&Place>) -> Option<&'a Value> {
    let shared =
        |(a, b): (&Place, &Place)| a.path.split('/').zip(b.path.split('/')).take_while(|(a, b)| a == b).count();
    copies
        .iter()
        .max_by_key(|copy| (copy.rank, place.zip(copy.place.as_ref()).map(shared), &copy.place))
        .map(|copy| &copy.object)
}

impl Application {
    fn selects(&self, Attributes { resource, object, .. }: Attributes<'_>) -> bool {
        let is_revision = || {
            let is_retired = object.at(&["spec", "replicas"]) == Some(&Value::Int(0));
            (self.judges_deployments || is_retired) && is_of_deployment(object)
        };
        let is_copy = (resource.is(Kind::ReplicaSet) && is_revision())
            || (resource.is(Kind::ClusterServiceVersion)
                && object.at(&["metadata", "labels", "olm.copiedFrom"]).is_some());
        !is_copy
            && self.policy.constraints.object_selector.matches(object)
            && self.binding.resources.object_selector.matches(object)
    }
}

fn is_of_deployment(object: &Value) -> bool {
    let owners = object.at(&["metadata", "ownerReferences"]).map_or(&[][..], Value::items);
    owners.iter().any(|owner| owner.text(&["kind"]) == "Deployment")
}

fn is_stored(object: &Value) -> bool {
    ["uid", "resourceVersion"].iter().any(|field| !object.text(&["metadata", field]).is_empty())
}

/// The object as admission would see it, and whether it had to be given a namespace.
fn admitted(Plan { resource, projection, .. }: &Plan, whole: Whole<'_>) -> serde_json::Result<(Value, bool)> {
    let mut object = match whole {
        Whole::Json(text) => projection.read_json(&text_of(text))?,
        Whole::Tree(tree) => projection.deserialize(tree)?,
    };
    let mut is_unplaced = false;
    // Older servers did not label namespaces with their names.
    if !is_stored(&object) || resource.is(Kind::Namespace) {
        let mut tree = match whole {
            Whole::Json(text) => serde_json::from_str(&text_of(text))?,
            Whole::Tree(tree) => tree.clone(),
        };
        defaults::apply(resource, &mut tree);
        let is_namespaced = resource.is_namespaced.unwrap_or_else(|| !resource.kind.starts_with("Cluster"));
        is_unplaced =
            is_namespaced && object.text(&["metadata", "namespace"]).is_empty() && tree["metadata"].is_object();
        if is_unplaced {
            tree["metadata"]["namespace"] = DEFAULT_NAMESPACE.into();
        }
        object = projection.deserialize(&tree)?;
    }
    // The items of a list do not repeat their type.
    let head = [("apiVersion", &resource.api_version), ("kind", &resource.kind)];
    let missing =
        head.into_iter().filter(|(field, _)| projection.of_field(field).is_some() && object.field(field).is_none());
    let missing: Vec<_> = missing.map(|(field, value)| (field.into(), value.as_str().into())).collect();
    if !missing.is_empty() {
        object = Value::Map(object.entries().iter().cloned().chain(missing).collect());
    }
    Ok((object, is_unplaced))
}

/// Checking all of it at once is quicker than checking each string.
fn text_of(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into)
}

fn slim(metadata: &Value, name: &str, namespace: &str) -> ObjectMeta {
    const RELEASE: &str = "meta.helm.sh/release-name";
    let owner = |owner: &Value| OwnerReference {
        kind: owner.text(&["kind"]).into(),
        name: owner.text(&["name"]).into(),
        api_version: owner.text(&["apiVersion"]).into(),
        controller: owner.field("controller") == Some(&Value::Bool(true)),
    };
    let release = metadata.at(&["annotations", RELEASE]).and_then(Value::as_str);
    ObjectMeta {
        name: name.into(),
        namespace: namespace.into(),
        owner_references: metadata.field("ownerReferences").map_or(&[][..], Value::items).iter().map(owner).collect(),
        annotations: release
            .and_then(|release| serde_json::from_value::<Labels>(json!({RELEASE: release})).ok())
            .unwrap_or_default(),
        ..ObjectMeta::default()
    }
}
