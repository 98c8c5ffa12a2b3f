//! The pod that a workload would make next: its template, with what webhooks are seen to add.

use std::collections::HashMap;

use itertools::Itertools;

use super::Analysis;
use super::comparison::{is_outdated, revision};
use super::scc_review::Review;
use crate::control_plane::admission::node_selector::namespace_selector;
use crate::control_plane::admission::quota::Usage;
use crate::control_plane::admission::scc::Verdict;
use crate::control_plane::admission::{Admission, Denial};
use crate::control_plane::resources::{is_special, pod_requests};
use crate::inventory::{Workload, is_manifest};
use crate::model::{
    Container, Interned, Job, Kind, Labels, Namespace, Object, PersistentVolume, Pod, PodSpec, Ref, Toleration,
};

pub(crate) struct NextPod<'a> {
    pub subject: Ref<'a>,
    /// `None` if only a pod of it was read.
    pub workload: Option<Workload<'a>>,
    pub labels: &'a Labels,
    pub annotations: &'a Labels,
    /// Of the template, or else of the newest pod.
    pub spec: &'a PodSpec,
    /// The pods that the new ones would replace. Those that are on their way out come last.
    pub replaced: Vec<&'a Pod>,
    /// Its newest pod, if it is known to come from the present template.
    pub current: Option<&'a Pod>,
    /// How many are wanted.
    pub copies: i32,
}

impl<'a> Analysis<'a> {
    /// One for each subject that would make pods again.
    pub(crate) fn next_pods(&self) -> impl Iterator<Item = NextPod<'a>> {
        let templates = self.index.templates().filter(|(_, workload)| !workload.is_dormant());
        let others = self.index.pods_by_subject().keys().filter(|subject| self.index.workload(**subject).is_none());
        let is_leaving =
            |name| self.inventory.get::<Namespace>("", name).is_some_and(|each| each.metadata.is_terminating());
        (templates.map(|(subject, workload)| self.next_pod(subject, workload)))
            .chain(others.filter_map(|subject| self.successor(*subject)))
            .filter(move |next| !is_leaving(next.subject.namespace))
    }

    pub(crate) fn next_pod(&self, subject: Ref<'a>, workload: Workload<'a>) -> NextPod<'a> {
        let (template, replicas) = (workload.template, workload.replicas());
        // A DeploymentConfig's deployer and hook pods have no controller, and are not made from its template.
        let own = self.index.pods_of(subject).iter().copied().filter(|pod| !pod.metadata.owner_references.is_empty());
        let replaced =
            own.clone().filter(|pod| !pod.is_finished()).sorted_by_key(|pod| pod.metadata.is_terminating()).collect();
        let is_batch = matches!(workload.kind(), Kind::Job | Kind::CronJob);
        let newest = own.filter(|pod| is_batch || !pod.is_finished()).max_by_key(|pod| pod.metadata.creation_timestamp);
        let current = newest.filter(|pod| match workload.kind() {
            Kind::CronJob => {
                let job =
                    pod.metadata.controller().and_then(|job| self.inventory.get::<Job>(subject.namespace, &job.name));
                job.is_some_and(|job| job.spec.template.spec == template.spec)
            }
            _ => replicas.existing > 0 && !is_outdated(workload, revision(pod), pod),
        });
        let copies = match workload.object {
            Object::CronJob(_) => 1,
            Object::DaemonSet(_) => workload.intended_replicas().max(1),
            _ => workload.intended_replicas(),
        };
        let labels = current.map_or(&template.metadata.labels, |pod| &pod.metadata.labels);
        let (annotations, spec) = (&template.metadata.annotations, &template.spec);
        NextPod { subject, workload: Some(workload), labels, annotations, spec, replaced, current, copies }
    }

    /// For a pod whose controller was not read, or is an operator.
    fn successor(&self, subject: Ref<'a>) -> Option<NextPod<'a>> {
        let active = self.index.pods_of(subject).iter().filter(|pod| pod.is_active());
        let pod = *active.max_by_key(|pod| pod.metadata.creation_timestamp)?;
        (pod.is_manifest() || (pod.metadata.controller().is_some() && !pod.is_mirror()))
            .then(|| self.pod_like(subject, pod))
    }

    /// For a subject without a template, whose next pod is taken to be like this one.
    pub(crate) fn pod_like(&self, subject: Ref<'a>, Pod { metadata, spec, .. }: &'a Pod) -> NextPod<'a> {
        let replaced: Vec<_> = self.index.pods_of(subject).iter().copied().filter(|pod| pod.is_active()).collect();
        let (labels, annotations) = (&metadata.labels, &metadata.annotations);
        let copies = i32::try_from(replaced.len()).unwrap_or(i32::MAX);
        NextPod { subject, workload: None, labels, annotations, spec, replaced, current: None, copies }
    }
}

impl<'a> NextPod<'a> {
    /// The pod as the plugins that change it would leave it.
    pub(crate) fn mutated(&self, analysis: &Analysis<'a>) -> Admission<'a> {
        let mut spec = self.spec.clone();
        match self.current {
            Some(pod) => self.add_what_was_injected(&mut spec, pod),
            None => self.assume_the_usual(&mut spec, analysis),
        }
        Admission::mutate(analysis.inventory, self.subject.namespace, spec)
    }

    /// The same, with every denial. `scc` is the verdict of SCC admission, where there is one.
    pub(crate) fn admitted(
        &self,
        analysis: &Analysis<'a>,
        usage: &Usage<'a>,
        scc: Option<&Verdict<'a>>,
    ) -> Admission<'a> {
        let assumed = analysis.settings.assumed_pod_security;
        let mutated = scc.into_iter().fold(self.mutated(analysis), Admission::constrain);
        mutated.validate(usage, self.annotations, assumed, (self.copies, &self.replaced))
    }

    /// The denials that are the cluster's doing, and not that of a gap in the input.
    pub(crate) fn denials(&self, analysis: &Analysis<'a>, usage: &Usage<'a>) -> Vec<Denial<'a>> {
        let review = self.scc_review(analysis);
        let mut denials = self.admitted(analysis, usage, review.as_ref().and_then(Review::certain)).denials;
        denials.retain(|denial| match denial {
            Denial::Missing(kind, name) => analysis
                .absence_of(*kind, if kind.is_namespaced() { self.subject.namespace } else { "" }, name)
                .is_some(),
            _ => true,
        });
        denials
    }

    /// `None` if the input lacks the SCCs or the namespace, or if an operator or a person made the pod that runs now.
    pub(crate) fn scc_review(&self, analysis: &Analysis<'a>) -> Option<Review<'a>> {
        (self.workload.is_some() || self.replaced.iter().any(|pod| pod.is_manifest())).then_some(())?;
        analysis.scc_reviewer()?.review(self)
    }

    /// Whether its template is a manifest's, which no server has stored.
    pub(crate) fn is_applied(&self) -> bool {
        self.workload.is_some_and(|each| is_manifest(each.object) || each.is_from_manifest())
    }

    /// The bound volumes of the pod that replaces `old`. An ephemeral one is made anew, and has no name in the spec.
    pub(crate) fn volumes(&self, analysis: &Analysis<'a>, old: Option<&Pod>) -> Vec<&'a PersistentVolume> {
        let spec = old.filter(|_| self.subject.is(Kind::StatefulSet)).map_or(self.spec, |old| &old.spec);
        analysis.bound_volumes(self.subject.namespace, spec.volumes.iter().map(|each| &each.source.claim.claim_name))
    }

    /// Whether it has fewer pods here than its status counts, so that what they take up is not known.
    pub(crate) fn lacks_its_pods(&self) -> bool {
        self.workload
            .is_some_and(|each| usize::try_from(each.replicas().existing).is_ok_and(|pods| pods > self.replaced.len()))
    }

    /// Whether its namespace is given a node selector that nothing shows the server to apply: outside OpenShift that
    /// takes the `PodNodeSelector` plugin, which is off by default.
    pub(crate) fn doubts_namespace_selector(&self, analysis: &Analysis<'a>) -> bool {
        let demanded = namespace_selector(analysis.inventory, self.subject.namespace);
        let has_it = |pod: &Pod| demanded.iter().all(|(key, value)| pod.spec.node_selector.get(key) == Some(value));
        let neighbours = analysis.inventory.in_namespace::<Pod>(self.subject.namespace).take(20);
        !demanded.is_empty()
            && !analysis.inventory.is_openshift
            && !self.replaced.iter().copied().chain(neighbours).any(has_it)
    }

    /// Without a pod of the present template, errs towards what lets a pod run.
    fn assume_the_usual(&self, spec: &mut PodSpec, analysis: &Analysis<'a>) {
        // The `ExtendedResourceToleration` plugin, which the large clouds turn on.
        let devices = pod_requests(self.spec).into_keys().filter(|resource| is_special(resource));
        let tolerate = |key: &str| {
            Interned::new(Toleration { key: key.into(), operator: "Exists".into(), ..Toleration::default() })
        };
        spec.tolerations.extend(devices.map(tolerate));
        let older = analysis.index.pods_of(self.subject).first();
        if let Some(pod) = older.filter(|_| !self.workload.is_some_and(Workload::is_from_manifest)) {
            // A Job keeps the template that it was made from, and what that states was not added by a webhook.
            let stated = super::comparison::template_of(analysis, pod).unwrap_or(self.spec);
            spec.tolerations
                .extend(pod.spec.tolerations.iter().filter(|own| !stated.tolerations.contains(own)).cloned());
            if spec.scheduler_name.is_empty() && stated.scheduler_name.is_empty() {
                spec.scheduler_name.clone_from(&pod.spec.scheduler_name);
            }
        }
    }

    /// What built-in admission filled in is left out, as it is worked out again from today's objects.
    fn add_what_was_injected(&self, spec: &mut PodSpec, pod: &Pod) {
        spec.tolerations.clone_from(&pod.spec.tolerations);
        spec.node_selector.retain(|label| pod.spec.node_selector.contains(label));
        spec.priority = pod.spec.priority;
        spec.scheduler_name.clone_from(&pod.spec.scheduler_name);
        if !self.subject.is(Kind::DaemonSet) {
            spec.affinity = pod.spec.affinity.clone();
        }
        // Other resources that differ from the template's were set by a webhook, such as a vertical autoscaler's.
        let has_defaults = pod.metadata.annotations.has("kubernetes.io/limit-ranger");
        let merged = |own: &[Interned<Container>], running: &[Interned<Container>]| {
            let own: HashMap<_, _> = own.iter().filter(|_| has_defaults).map(|own| (&own.name, own)).collect();
            let choose = |each: &Interned<Container>| match own.get(&each.name) {
                Some(own) => {
                    let mut stated = each.clone();
                    let resources = stated.edit().resources.edit();
                    resources.limits.retain(|name, _| own.resources.limits.contains_key(name));
                    resources.requests.retain(|name, _| own.resources.requests.contains_key(name));
                    stated
                }
                None => each.clone(),
            };
            running.iter().map(choose).collect()
        };
        if !pod.spec.containers.is_empty() {
            spec.containers = merged(&spec.containers, &pod.spec.containers);
            spec.init_containers = merged(&spec.init_containers, &pod.spec.init_containers);
        }
    }
}
