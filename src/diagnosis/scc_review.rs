//! Puts a workload's next pod to SCC admission, with no more certainty than the input allows.

use std::collections::{BTreeMap, BTreeSet};

use derive_more::Deref;

use super::next_pod::NextPod;

use crate::control_plane::admission::scc::{
    Request, SccAdmission, SccDenial, Usable, Verdict, creator_of, required_scc,
};
use crate::inventory::{Index, Inventory, Workload, is_manifest};
use crate::model::{ClusterRoleBinding, Interned, Kind, Pod, PodSpec, Scc, UID_RANGE, Volume};

/// What a review reads beside workloads.
pub(crate) const SCC_KINDS: &[Kind] = &[
    Kind::Pod,
    Kind::Namespace,
    Kind::ServiceAccount,
    Kind::SecurityContextConstraints,
    Kind::RoleBinding,
    Kind::Role,
    Kind::ClusterRole,
    Kind::ClusterRoleBinding,
];

/// OpenShift binds these to every user, in the releases that have them.
const GRANTED_TO_ALL: [&str; 2] = ["restricted-v2", "restricted-v3"];

#[derive(Deref)]
pub(crate) struct SccReviewer<'a> {
    #[deref]
    admission: SccAdmission<'a>,
    inventory: &'a Inventory,
    /// By namespace and account, the SCCs under which a built-in controller's pods run.
    in_use: BTreeMap<(&'a str, &'a str), BTreeSet<&'a str>>,
    /// By namespace and account.
    workloads: BTreeMap<(&'a str, &'a str), Vec<Workload<'a>>>,
    /// A plain list has what was asked for, and nothing shows that a kind which it lacks was left out.
    lacks_no_kind: bool,
}

pub(crate) struct Review<'a> {
    pub request: Request<'a, 'a>,
    pub usable: Usable,
    /// By the grants that are known.
    pub verdict: Verdict<'a>,
    /// Whether there can be no others.
    pub knows_all_grants: bool,
    /// The pod with what a webhook adds to it, if that bears on the verdict.
    injected: Option<PodSpec>,
}

impl<'a> SccReviewer<'a> {
    pub(super) fn new(index: &Index<'a>) -> Option<Self> {
        let inventory = index.inventory;
        // Every release has these, so a list without them was narrowed.
        let was_listed = |name: &&str| {
            inventory.get::<Scc>("", name).is_some()
                || inventory.coverage.is_deleted(Kind::SecurityContextConstraints, "", name)
        };
        let has_defaults = ["restricted", "privileged"].iter().all(was_listed);
        if !has_defaults || !inventory.coverage.covers(Kind::SecurityContextConstraints, "") {
            return None;
        }
        let mut in_use: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (_, pods) in index.pods_by_subject().iter().filter(|(subject, _)| !subject.is(Kind::Pod)) {
            for pod in pods.iter().filter(|pod| pod.metadata.controller().is_some()) {
                in_use.entry((pod.metadata.namespace.as_str(), pod.spec.account())).or_default().extend(pod.scc());
            }
        }
        let mut workloads: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for workload in index.top_workloads().filter(|each| !each.is_finished_or_deleted()) {
            let key = (workload.metadata().namespace.as_str(), workload.template.spec.account());
            workloads.entry(key).or_default().push(workload);
        }
        // The policy that gives Kubernetes' controllers their ClusterRoleBindings makes RoleBindings too.
        let has_bootstrap_policy = inventory
            .all::<ClusterRoleBinding>()
            .any(|binding| binding.metadata.name.starts_with("system:controller:"));
        let lacks_no_kind = inventory.coverage.of(Kind::ClusterRoleBinding).is_presumed && !has_bootstrap_policy;
        Some(Self { admission: SccAdmission::new(inventory), inventory, in_use, workloads, lacks_no_kind })
    }

    /// The accounts of a namespace's workloads, each with those that run as it.
    pub(crate) fn accounts_in(&self, namespace: &'a str) -> impl Iterator<Item = (&'a str, &[Workload<'a>])> {
        let all = self.workloads.range((namespace, "")..).take_while(move |((each, _), _)| *each == namespace);
        all.map(|((_, account), workloads)| (*account, &workloads[..]))
    }

    pub(crate) fn workloads_of(&self, namespace: &'a str, account: &'a str) -> &[Workload<'a>] {
        self.workloads.get(&(namespace, account)).map_or(&[], Vec::as_slice)
    }

    /// `None` if the ranges of its namespace are not known.
    pub(crate) fn review(&self, next: &NextPod<'a>) -> Option<Review<'a>> {
        self.review_as(next, next.spec.account())
    }

    /// The same under another service account.
    pub(crate) fn review_as(&self, next: &NextPod<'a>, account: &'a str) -> Option<Review<'a>> {
        let request = Request {
            namespace: next.subject.namespace,
            account,
            creator: Kind::from_name(next.subject.kind).and_then(creator_of),
            required: required_scc(self.inventory, next.annotations),
            annotations: next.annotations,
            spec: next.spec,
        };
        let namespace = self.inventory.object(Kind::Namespace, "", request.namespace);
        let has_ranges = namespace.is_some_and(|each| !is_manifest(each) || each.metadata().annotations.has(UID_RANGE));
        (has_ranges || self.is_exempt(&request)).then_some(())?;
        let (mut usable, knows_all_grants) = (self.usable(&request), self.knows_all_grants(&request));
        if !knows_all_grants {
            let shown = self.in_use.get(&(request.namespace, account)).into_iter().flatten().copied();
            let own = next.replaced.iter().filter(|pod| pod.spec.account() == account).filter_map(|pod| pod.scc());
            shown.chain(own).chain(GRANTED_TO_ALL).for_each(|name| self.allow(&mut usable, name));
        }
        let mut verdict = self.admit(&request, &usable);
        // Admission runs again on what the webhooks have made of the pod.
        let was_admitted = matches!(verdict, Verdict::Admitted(..));
        let injected = next.current.and_then(|pod| match &verdict {
            Verdict::Admitted(_, filled) => with_injected(filled, next.spec, pod),
            // So that what would be refused next is named too.
            Verdict::Refused(SccDenial::Rejected(..)) => with_injected(next.spec, next.spec, pod),
            _ => None,
        });
        if let Some(spec) = &injected {
            verdict = self.admit(&Request { spec, ..request }, &usable);
        }
        // A webhook may change more than is copied here, so the pod that it left has the last word.
        if let (true, Verdict::Refused(_), Some(pod)) = (was_admitted, &verdict, next.current)
            && let again @ Verdict::Admitted(..) = self.admit(&Request { spec: &pod.spec, ..request }, &usable)
        {
            verdict = again;
        }
        Some(Review { request, usable, verdict, knows_all_grants, injected })
    }

    fn knows_all_grants(&self, request: &Request<'_, 'a>) -> bool {
        let coverage = &self.inventory.coverage;
        let holds = |kind, namespace| {
            coverage.covers(kind, namespace) || (self.lacks_no_kind && coverage.of(kind).failures.is_empty())
        };
        let lacks_a_role = || request.grantees().any(|grantee| self.grants.has_unread_role(request.namespace, grantee));
        request.creator.is_some()
            && [Kind::ClusterRole, Kind::ClusterRoleBinding].iter().all(|kind| coverage.covers(*kind, ""))
            && holds(Kind::RoleBinding, request.namespace)
            && (holds(Kind::Role, request.namespace) || !lacks_a_role())
    }
}

impl<'a> Review<'a> {
    /// `None` for a refusal that a grant which is not in the input could overturn.
    pub(crate) fn certain(&self) -> Option<&Verdict<'a>> {
        let is_for_want_of_a_grant = match &self.verdict {
            Verdict::Refused(SccDenial::Rejected(..)) => self.request.required.is_none(),
            other => matches!(other, Verdict::Refused(SccDenial::NoneUsable(_))),
        };
        (self.knows_all_grants || !is_for_want_of_a_grant).then_some(&self.verdict)
    }

    /// The request on which the verdict was given.
    pub(crate) fn final_request(&self) -> Request<'_, 'a> {
        Request { spec: self.injected.as_ref().unwrap_or(self.request.spec), ..self.request }
    }
}

/// The filled-in template with the containers and volumes that its running pod has gained. `None` if it has none.
fn with_injected(filled: &PodSpec, template: &PodSpec, pod: &Pod) -> Option<PodSpec> {
    let is_new = |volume: &&Volume| !volume.is_claim() && template.volumes.iter().all(|own| own.name != volume.name);
    let volumes = pod.spec.volumes.iter().filter(is_new);
    if volumes.clone().next().is_none()
        && pod.spec.all_containers().all(|each| template.container(&each.name).is_some())
    {
        return None;
    }
    // A UID from the block that the namespace had, which an SCC or the injector chose, is chosen anew.
    let unset = template.all_containers().find(|own| template.uid_of(own).is_none());
    let given = unset.and_then(|own| pod.spec.container(&own.name)).and_then(|each| each.security_context.run_as_user);
    let mut spec = filled.clone();
    spec.volumes.edit(|own| own.extend(volumes.cloned()));
    for (all, running) in
        [(&mut spec.containers, &pod.spec.containers), (&mut spec.init_containers, &pod.spec.init_containers)]
    {
        for container in running.iter().filter(|each| template.container(&each.name).is_none()) {
            let mut container = (**container).clone();
            container.security_context.run_as_user.take_if(|uid| given.is_some_and(|first| is_of_block(first, *uid)));
            all.push(Interned::new(container));
        }
    }
    Some(spec)
}

/// OpenShift hands out blocks of 10,000, above the UIDs that images use.
fn is_of_block(first: i64, uid: i64) -> bool {
    uid == first || (first > u16::MAX.into() && (first..first.saturating_add(10_000)).contains(&uid))
}
