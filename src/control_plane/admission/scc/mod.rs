//! OpenShift's SCC admission: the first usable SCC that fills in and passes the whole pod admits it.

mod order;
pub(crate) mod provider;
pub(crate) mod shipped;
pub(crate) mod validation;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;

use self::provider::{MCS, Provider, Unbuildable};
use self::validation::Rejection;
use crate::control_plane::rbac::{Grantee, Grants};
use crate::inventory::{Inventory, fingerprint};
use crate::model::{
    Kind, Labels, Namespace, PodSpec, REQUIRED_SCC, Scc, ServiceAccount, TOKEN, UID_RANGE, minor_version,
};

pub(crate) const RUN_LEVEL: &str = "openshift.io/run-level";
/// Among more usable SCCs than this, the search is done once for the pods of a namespace that ask the same.
const MAX_SEARCHED_ANEW: usize = 3;
const EXEMPT: &[&str] = &["default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"];

/// A pod spec as one SCC fills it in, and what the SCC rejects of it. `None` if the namespace lacks the SCC's ranges.
pub(crate) fn try_scc(
    inventory: &Inventory,
    scc: &Scc,
    namespace: &str,
    spec: &PodSpec,
) -> Option<(PodSpec, Vec<Rejection>)> {
    let provider = Provider::new(scc, &inventory.get::<Namespace>("", namespace)?.metadata.annotations).ok()?;
    Some(provider.try_on(&Labels::default(), spec.clone()))
}

/// A pod that is to be created.
#[derive(Clone, Copy)]
pub(crate) struct Request<'r, 'a> {
    pub namespace: &'a str,
    pub account: &'a str,
    /// The account in `kube-system` of the controller that creates it, if it is a built-in one.
    pub creator: Option<&'static str>,
    /// The only SCC to try: see [`required_scc`].
    pub required: Option<&'a str>,
    pub annotations: &'a Labels,
    pub spec: &'r PodSpec,
}

/// The SCCs that a request may use, by their place in the order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Usable(BTreeSet<usize>);

#[derive(Debug)]
pub(crate) enum Verdict<'a> {
    Exempt,
    /// With the pod as the SCC fills it in.
    Admitted(&'a Scc, Box<PodSpec>),
    Refused(SccDenial<'a>),
}

#[derive(Clone, Debug)]
pub(crate) enum SccDenial<'a> {
    /// No such SCC exists.
    RequiredMissing(&'a str),
    /// With the required SCC, if there is one.
    NoneUsable(Option<&'a Scc>),
    /// The namespace lacks this annotation, or its value is malformed.
    Annotation(&'static str),
    /// This field of an SCC is wrong, which stops even the pods that could not use it.
    Broken(&'a Scc, &'static str),
    /// Of the usable SCCs, the one that rejects the fewest fields.
    Rejected(&'a Scc, Vec<Rejection>),
}

pub(crate) struct SccAdmission<'a> {
    inventory: &'a Inventory,
    in_order: Vec<&'a Scc>,
    places: BTreeMap<&'a str, usize>,
    /// One for each way in which an SCC can be unbuildable in some namespace.
    samples: Vec<&'a Scc>,
    /// The SCC that admits a request or comes nearest to it, by a fingerprint of all that this depends on.
    decisive: Mutex<HashMap<u64, Option<&'a Scc>>>,
    pub grants: Grants<'a>,
}

/// The account of the controller that creates the pods of a built-in workload.
pub(crate) fn creator_of(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Deployment | Kind::ReplicaSet => "replicaset-controller",
        Kind::DeploymentConfig | Kind::ReplicationController => "replication-controller",
        Kind::Job | Kind::CronJob => "job-controller",
        Kind::DaemonSet => "daemon-set-controller",
        Kind::StatefulSet => "statefulset-controller",
        _ => return None,
    })
}

/// Whether the cluster reads the annotation that names an SCC, as OpenShift does from 4.14.
pub(crate) fn knows_required_scc(inventory: &Inventory) -> bool {
    inventory.origin.version.as_deref().and_then(minor_version).is_none_or(|minor| minor >= 27)
}

pub(crate) fn required_scc<'a>(inventory: &Inventory, annotations: &'a Labels) -> Option<&'a str> {
    annotations.get(REQUIRED_SCC).filter(|name| !name.is_empty() && knows_required_scc(inventory))
}

impl<'a> Request<'_, 'a> {
    pub(crate) fn grantees(&self) -> impl Iterator<Item = Grantee<'a>> + use<'a> {
        let of_creator = self.creator.map(|name| Grantee::account_and_groups("kube-system", name));
        let of_account = Grantee::account_and_groups(self.namespace, self.account);
        of_account.into_iter().chain(of_creator.into_iter().flatten()).chain([Grantee::Authenticated])
    }
}

impl<'a> SccAdmission<'a> {
    pub(crate) fn new(inventory: &'a Inventory) -> Self {
        let in_order = inventory.all::<Scc>().sorted_by_key(|scc| order::rank(scc)).collect_vec();
        let needs = |scc: &&Scc| {
            let takes_groups = [&scc.fs_group, &scc.supplemental_groups]
                .map(|each| each.r#type == "MustRunAs" && each.ranges.is_empty());
            let has_level = !scc.se_linux_context.se_linux_options.level.is_empty();
            (Provider::new(scc, &Labels::default()).err(), scc.se_linux_context.r#type.clone(), has_level, takes_groups)
        };
        Self {
            inventory,
            places: in_order.iter().enumerate().map(|(place, scc)| (scc.name(), place)).collect(),
            samples: in_order.iter().copied().unique_by(needs).collect(),
            in_order,
            decisive: Mutex::default(),
            grants: Grants::new(inventory),
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&'a Scc> {
        self.places.get(name).map(|place| self.in_order[*place])
    }

    /// What the inventory's grants give the request's account and creator.
    pub(crate) fn usable(&self, request: &Request<'_, 'a>) -> Usable {
        let mut usable = Usable::default();
        for grant in request.grantees().flat_map(|grantee| self.grants.of(request.namespace, grantee)) {
            match grant.scc {
                Some(name) => self.allow(&mut usable, name),
                None => return Usable((0..self.in_order.len()).collect()),
            }
        }
        usable
    }

    pub(crate) fn allow(&self, usable: &mut Usable, name: &str) {
        usable.0.extend(self.places.get(name));
    }

    pub(crate) fn allows(&self, usable: &Usable, name: &str) -> bool {
        self.places.get(name).is_some_and(|place| usable.0.contains(place))
    }

    pub(crate) fn is_exempt(&self, request: &Request<'_, 'a>) -> bool {
        let level = self.namespace(request).and_then(|namespace| namespace.metadata.labels.get(RUN_LEVEL));
        EXEMPT.contains(&request.namespace)
            || matches!(level, Some("0" | "1"))
            || request.spec.os.as_ref().is_some_and(|os| os.name == "windows")
    }

    pub(crate) fn admit(&self, request: &Request<'_, 'a>, usable: &Usable) -> Verdict<'a> {
        if self.is_exempt(request) {
            return Verdict::Exempt;
        }
        let required = match request.required.map(|name| self.get(name).ok_or(name)).transpose() {
            Ok(required) => required,
            Err(name) => return Verdict::Refused(SccDenial::RequiredMissing(name)),
        };
        if let Some(denial) = self.unbuildable(request, required.as_ref().map_or(&self.samples, std::slice::from_ref)) {
            return Verdict::Refused(denial);
        }
        let candidates = usable.0.iter().map(|place| self.in_order[*place]);
        let candidates = candidates.filter(|scc| required.is_none_or(|only| only.name() == scc.name()));
        let verdict = if required.is_some() || usable.0.len() <= MAX_SEARCHED_ANEW {
            self.search(request, candidates)
        } else {
            let demands = validation::demands(request.annotations, request.spec);
            let question = fingerprint((request.namespace, &usable.0, self.mounts_token(request), demands));
            let mut known = self.decisive.lock().unwrap_or_else(PoisonError::into_inner);
            let decisive = *known.entry(question).or_insert_with(|| match self.search(request, candidates)? {
                Verdict::Admitted(scc, _) | Verdict::Refused(SccDenial::Rejected(scc, _)) => Some(scc),
                _ => None,
            });
            drop(known);
            self.search(request, decisive)
        };
        verdict.unwrap_or(Verdict::Refused(SccDenial::NoneUsable(required)))
    }

    /// The verdict of the first that admits the pod, or else of the nearest.
    fn search(&self, request: &Request<'_, 'a>, candidates: impl IntoIterator<Item = &'a Scc>) -> Option<Verdict<'a>> {
        let mut nearest: Option<(&Scc, Vec<Rejection>)> = None;
        // To move into a user namespace is a larger change than any other.
        let fields = |rejections: &[Rejection]| {
            (
                rejections.iter().any(|each| each.field == "hostUsers"),
                rejections.iter().map(|each| each.field).unique().count(),
            )
        };
        for scc in candidates {
            match self.apply(scc, request) {
                Ok(filled) => return Some(Verdict::Admitted(scc, Box::new(filled))),
                Err(rejections) if nearest.as_ref().is_none_or(|(_, fewest)| fields(&rejections) < fields(fewest)) => {
                    nearest = Some((scc, rejections));
                }
                Err(_) => {}
            }
        }
        nearest.map(|(scc, all)| Verdict::Refused(SccDenial::Rejected(scc, all)))
    }

    fn mounts_token(&self, request: &Request<'_, 'a>) -> bool {
        let account = self.inventory.get::<ServiceAccount>(request.namespace, request.account);
        let of_account = account.and_then(|each| each.automount_service_account_token);
        request.spec.automount_service_account_token.or(of_account) != Some(false)
    }

    /// The pod as this SCC fills it in, or what it rejects, whoever may use it.
    pub(crate) fn apply(&self, scc: &Scc, request: &Request<'_, 'a>) -> Result<PodSpec, Vec<Rejection>> {
        let provider = self.provider(scc, request).ok_or_else(Vec::new)?;
        let mut spec = request.spec.clone();
        if self.mounts_token(request) {
            spec.other_volume_types.insert(TOKEN);
        }
        let (spec, rejections) = provider.try_on(request.annotations, spec);
        if rejections.is_empty() { Ok(spec) } else { Err(rejections) }
    }

    pub(crate) fn provider<'s>(&self, scc: &'s Scc, request: &Request<'_, 'a>) -> Option<Provider<'s>> {
        Provider::new(scc, &self.namespace(request)?.metadata.annotations).ok()
    }

    /// The most restrictive default SCC whose grant would end the denial.
    pub(crate) fn least_grant(&self, request: &Request<'_, 'a>, denial: &SccDenial<'_>) -> Option<&'a Scc> {
        matches!(denial, SccDenial::NoneUsable(_) | SccDenial::Rejected(..)).then_some(())?;
        let defaults = shipped::names().filter(|name| request.required.is_none_or(|only| only == *name));
        let least_first =
            defaults.filter_map(|name| self.get(name)).sorted_by_key(|scc| (order::points(scc), scc.name()));
        least_first.into_iter().find(|scc| self.apply(scc, request).is_ok())
    }

    pub(crate) fn namespace(&self, request: &Request<'_, 'a>) -> Option<&'a Namespace> {
        self.inventory.get("", request.namespace)
    }

    fn unbuildable(&self, request: &Request<'_, 'a>, candidates: &[&'a Scc]) -> Option<SccDenial<'a>> {
        let annotations = &self.namespace(request)?.metadata.annotations;
        if let Some(key) = [UID_RANGE, MCS].into_iter().find(|key| !annotations.has(key)) {
            return Some(SccDenial::Annotation(key));
        }
        let denials = candidates.iter().filter_map(|scc| {
            Some(match Provider::new(scc, annotations).err()? {
                Unbuildable::Field(field) => SccDenial::Broken(scc, field),
                Unbuildable::Annotation(key) => SccDenial::Annotation(key),
            })
        });
        denials.min_by_key(|denial| !matches!(denial, SccDenial::Broken(..)))
    }
}

#[test]
fn a_pod_that_an_scc_has_filled_in_passes_it_again_unchanged() {
    use serde_json::json;

    let namespace: Labels = serde_json::from_value(json!({UID_RANGE: "5000/10", MCS: "s0:c1,c2"})).unwrap();
    let (random, mut admitted) = (&mut fastrand::Rng::with_seed(1), 0);
    let context = |random: &mut fastrand::Rng| {
        let mut seldom = |value| (random.u8(..8) == 0).then_some(value);
        json!({
            "runAsUser": seldom(json!(5001)).or(seldom(json!(0))), "runAsNonRoot": seldom(json!(false)), "fsGroup": seldom(json!(5000)),
            "seLinuxOptions": seldom(json!({"level": "s0:c2,c1"})), "seccompProfile": seldom(json!({"type": "Unconfined"})),
            "capabilities": seldom(json!({"add": ["NET_BIND_SERVICE"]})), "allowPrivilegeEscalation": seldom(json!(true)),
        })
    };
    for scc in shipped::names().filter_map(shipped::shipped).cycle().take(2000) {
        let spec = json!({"hostUsers": random.bool(), "securityContext": context(random), "containers": [{"securityContext": context(random)}]});
        let (provider, mut spec) =
            (Provider::new(scc, &namespace).unwrap(), serde_json::from_value::<PodSpec>(spec).unwrap());
        provider.fill(&Labels::default(), &mut spec);
        let once = spec.clone();
        provider.fill(&Labels::default(), &mut spec);
        assert_eq!(spec, once, "{}", scc.name());
        let passes = provider.rejections(&spec).is_empty();
        let is_root = spec.uid_of(&spec.containers[0]) == Some(0);
        assert!(passes || scc.name() != "privileged", "{spec:?}");
        assert!(!(passes && is_root && scc.name().starts_with("restricted")), "{spec:?}");
        admitted += usize::from(passes);
    }
    assert!((400..1600).contains(&admitted), "a lopsided sample proves little: {admitted}");
}

#[test]
fn a_remembered_verdict_is_that_of_a_search_through_every_scc() {
    use serde_json::json;

    let (random, mut builder) = (&mut fastrand::Rng::with_seed(1), crate::inventory::Builder::default());
    for scc in shipped::as_objects() {
        builder.add(Kind::SecurityContextConstraints.read(scc).unwrap());
    }
    for (name, range) in [("shop", "5000/10"), ("other", "6000/10")] {
        let metadata = json!({"name": name, "uid": name, "annotations": {UID_RANGE: range, MCS: "s0:c1,c2"}});
        builder.add(Kind::Namespace.read(json!({"metadata": metadata})).unwrap());
    }
    let inventory = builder.finish();
    let admission = SccAdmission::new(&inventory);
    for _ in 0..1000 {
        let mut seldom = |value| (random.u8(..12) == 0).then_some(value);
        let container = json!({
            "name": seldom(json!("app")), "ports": [{"containerPort": 80, "hostPort": seldom(json!(80))}],
            "securityContext": {"runAsUser": seldom(json!(5001)), "privileged": seldom(json!(true))},
        });
        let spec = json!({
            "containers": [container], "securityContext": {"runAsUser": seldom(json!(0))},
            "hostNetwork": seldom(json!(true)), "hostPID": seldom(json!(true)), "hostUsers": seldom(json!(false)),
            "volumes": seldom(json!([{"name": "a", "hostPath": {"path": "/"}}])).or(seldom(json!([{"name": "a", "nfs": {}}]))),
        });
        let annotations = seldom(json!({"container.seccomp.security.alpha.kubernetes.io/app": "unconfined"}));
        let request = Request {
            namespace: if random.bool() { "shop" } else { "other" },
            account: "default",
            creator: None,
            required: None,
            annotations: Box::leak(serde_json::from_value(annotations.unwrap_or(json!({}))).unwrap()),
            spec: &serde_json::from_value(spec).unwrap(),
        };
        let usable = Usable((random.usize(..2)..admission.in_order.len() - 1).collect());
        let expected = admission.search(&request, usable.0.iter().map(|place| admission.in_order[*place])).unwrap();
        assert_eq!(format!("{:?}", admission.admit(&request, &usable)), format!("{expected:?}"));
    }
    assert!(admission.decisive.lock().unwrap().len() < 500, "few requests were answered from memory");
}
