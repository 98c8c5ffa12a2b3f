//! The pod that a workload would make next: its template, with what webhooks are seen to add.

use super::Analysis;
use crate::control_plane::admission::Admission;
use crate::control_plane::admission::quota::Usage;
use crate::inventory::Workload;
use crate::model::{Container, Interned, Kind, Labels, Namespace, Object, Pod, PodSpec, Ref};

pub(crate) struct NextPod<'a> {
    pub subject: Ref<'a>,
    /// `None` if only a pod of it was read.
    pub workload: Option<Workload<'a>>,
    pub labels: &'a Labels,
    pub annotations: &'a Labels,
    /// Of the template, or else of the newest pod.
    pub spec: &'a PodSpec,
    /// The pods that the new ones would replace.
    pub replaced: Vec<&'a Pod>,
    /// The newest of them, if it is known to come from the present template.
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
        let is_its_own = |pod: &&Pod| pod.is_active() && !pod.metadata.owner_references.is_empty();
        let replaced: Vec<_> = self.index.pods_of(subject).iter().copied().filter(is_its_own).collect();
        let is_rolled_out =
            replicas.existing > 0 && replicas.updated >= replicas.existing && !workload.is_from_manifest();
        let current =
            replaced.iter().copied().filter(|_| is_rolled_out).max_by_key(|pod| pod.metadata.creation_timestamp);
        let copies = match workload.object {
            Object::CronJob(_) => 1,
            Object::DaemonSet(_) => replicas.wanted.max(1),
            _ => workload.intended_replicas(),
        };
        let labels = current.map_or(&template.metadata.labels, |pod| &pod.metadata.labels);
        let (annotations, spec) = (&template.metadata.annotations, &template.spec);
        NextPod { subject, workload: Some(workload), labels, annotations, spec, replaced, current, copies }
    }

    /// For a pod whose controller was not read, or is an operator.
    fn successor(&self, subject: Ref<'a>) -> Option<NextPod<'a>> {
        let replaced: Vec<_> = self.index.pods_of(subject).iter().copied().filter(|pod| pod.is_active()).collect();
        let pod = *replaced.iter().max_by_key(|pod| pod.metadata.creation_timestamp)?;
        let (labels, annotations) = (&pod.metadata.labels, &pod.metadata.annotations);
        let copies = i32::try_from(replaced.len()).ok()?;
        (pod.is_manifest() || (pod.metadata.controller().is_some() && !pod.is_mirror())).then_some(NextPod {
            subject,
            workload: None,
            labels,
            annotations,
            spec: &pod.spec,
            replaced,
            current: None,
            copies,
        })
    }
}

impl<'a> NextPod<'a> {
    /// The pod as the plugins that change it would leave it.
    pub(crate) fn mutated(&self, analysis: &Analysis<'a>) -> Admission<'a> {
        let mut spec = self.spec.clone();
        match self.current {
            Some(pod) => self.add_what_was_injected(&mut spec, pod),
            // An older pod cannot tell which of its tolerations came from a webhook, but none is likely to be dropped.
            None if !self.workload.is_some_and(Workload::is_from_manifest) => {
                spec.tolerations.extend(self.replaced.iter().take(1).flat_map(|pod| pod.spec.tolerations.clone()));
            }
            None => {}
        }
        Admission::mutate(analysis.inventory, self.subject.namespace, spec)
    }

    /// The same, with every denial.
    pub(crate) fn admitted(&self, analysis: &Analysis<'a>, usage: &Usage<'a>) -> Admission<'a> {
        let assumed = analysis.settings.assumed_pod_security;
        self.mutated(analysis).validate(usage, self.annotations, assumed, (self.copies, &self.replaced))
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
        // Otherwise, resources that differ from the template's were set by a webhook, such as a vertical autoscaler's.
        let has_defaults = pod.metadata.annotations.has("kubernetes.io/limit-ranger");
        let merged = |own: &[Interned<Container>], running: &[Interned<Container>]| {
            let choose = |each: &Interned<Container>| match own.iter().find(|own| own.name == each.name) {
                Some(own) if has_defaults => own.clone(),
                _ => each.clone(),
            };
            running.iter().map(choose).collect()
        };
        if !pod.spec.containers.is_empty() {
            spec.containers = merged(&spec.containers, &pod.spec.containers);
            spec.init_containers = merged(&spec.init_containers, &pod.spec.init_containers);
        }
    }
}
