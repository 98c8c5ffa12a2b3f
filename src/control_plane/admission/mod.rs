//! What the built-in admission plugins do with a new pod, in the API server's order.

pub(crate) mod limit_ranges;
pub(crate) mod node_selector;
#[cfg(test)]
#[path = "../../../tests/internal/admission.rs"]
mod oracle;
pub(crate) mod pod_security;
pub(crate) mod quota;
pub(crate) mod scc;

use self::limit_ranges::OutOfRange;
use self::node_selector::namespace_selector;
use self::pod_security::{Level, LevelVersion};
use self::quota::{Excess, Usage};
use self::scc::{SccDenial, Verdict};
use crate::inventory::Inventory;
use crate::model::{
    Interned, Kind, Label, Labels, Namespace, Pod, PodSpec, PriorityClass, Ref, Resource, ResourceQuota, RuntimeClass,
    Toleration,
};

/// Why admission refuses a pod.
#[derive(Debug)]
pub(crate) enum Denial<'a> {
    /// The inventory lacks an object that the pod names. What that proves depends on the input.
    Missing(Kind, String),
    /// The pod's node selector has another value for a label that its namespace or runtime class demands.
    SelectorConflict {
        by: Ref<'a>,
        demanded: Label,
        own: String,
    },
    Range(OutOfRange<'a>),
    Scc(SccDenial<'a>),
    PodSecurity,
    /// These containers do not state these resources, which the quota counts.
    QuotaUnstated {
        quota: &'a ResourceQuota,
        resources: Vec<&'a str>,
        containers: Vec<String>,
    },
    QuotaExceeded(Excess<'a>),
}

/// A field that admission fills in.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Filled {
    NodeSelector(String),
    Request { container: String, resource: String },
    Limit { container: String, resource: String },
}

pub(crate) struct Admission<'a> {
    namespace: &'a str,
    /// The pod's spec as admission leaves it.
    pub spec: PodSpec,
    /// Each with the object that it came from.
    pub filled: Vec<(Filled, Ref<'a>)>,
    /// The server stops at the first.
    pub denials: Vec<Denial<'a>>,
    pub may_preempt: bool,
}

impl<'a> Admission<'a> {
    /// Runs the plugins that change a pod, which is all that the scheduler needs.
    pub(crate) fn mutate(inventory: &'a Inventory, namespace: &'a str, spec: PodSpec) -> Self {
        let mut this = Self { namespace, spec, filled: Vec::new(), denials: Vec::new(), may_preempt: true };
        this.filled = limit_ranges::fill_defaults(inventory, namespace, &mut this.spec);
        // A controller puts `default` back at once.
        let account = this.spec.account();
        if account != "default" && inventory.object(Kind::ServiceAccount, namespace, account).is_none() {
            this.denials.push(Denial::Missing(Kind::ServiceAccount, account.to_owned()));
        }
        this.select_nodes(Ref::new(Kind::Namespace, "", namespace), namespace_selector(inventory, namespace));
        this.set_priority(inventory);
        this.tolerate_as_the_namespace_does(inventory);
        this.apply_runtime_class(inventory);
        this
    }

    /// Takes the verdict of SCC admission, which on OpenShift is the last plugin to change a pod.
    pub(crate) fn constrain(mut self, verdict: &Verdict<'a>) -> Self {
        match verdict {
            Verdict::Exempt => {}
            Verdict::Refused(denial) => self.denials.push(Denial::Scc(denial.clone())),
            Verdict::Admitted(_, filled) => {
                self.spec.security_context = filled.security_context.clone();
                for container in self.spec.init_containers.iter_mut().chain(&mut self.spec.containers) {
                    if let Some(filled) = filled.container(&container.name) {
                        container.edit().security_context = filled.security_context.clone();
                    }
                }
            }
        }
        self
    }

    /// Runs the plugins that only judge. `copies` of the pod are to be made, after the `replaced` ones have gone.
    pub(crate) fn validate(
        mut self,
        usage: &Usage<'a>,
        annotations: &Labels,
        assumed: Option<Level>,
        (copies, replaced): (i32, &[&Pod]),
    ) -> Self {
        let inventory = usage.inventory;
        self.denials
            .extend(limit_ranges::judge(inventory, self.namespace, &self.spec, &self.filled).map(Denial::Range));
        let policy = LevelVersion::of_namespace(inventory, self.namespace, assumed);
        let policy = policy.filter(|policy| !policy.violations(annotations, &self.spec).is_empty());
        self.denials.extend(policy.map(|_| Denial::PodSecurity));
        self.denials.extend(usage.judge(self.namespace, &self.spec, copies, replaced));
        self
    }

    pub(crate) fn filled_by(&self, field: &Filled) -> Option<Ref<'a>> {
        self.filled.iter().find(|(each, _)| each == field).map(|(_, object)| *object)
    }

    fn select_nodes(&mut self, by: Ref<'a>, labels: impl IntoIterator<Item = (&'a str, &'a str)>) {
        for (key, value) in labels {
            let demanded = Label { key: key.into(), value: value.into() };
            match self.spec.node_selector.get(key) {
                Some(own) if own != value => {
                    self.denials.push(Denial::SelectorConflict { by, demanded, own: own.into() });
                }
                Some(_) => {}
                None => {
                    self.spec.node_selector.push(Interned::new(demanded));
                    self.filled.push((Filled::NodeSelector(key.into()), by));
                }
            }
        }
    }

    fn set_priority(&mut self, inventory: &'a Inventory) {
        let name = &*self.spec.priority_class_name;
        let class = match name.as_str() {
            "" => inventory.all::<PriorityClass>().filter(|class| class.global_default).min_by_key(|class| class.value),
            name => inventory.get("", name),
        };
        match class {
            Some(class) => {
                (self.spec.priority, self.may_preempt) = (class.value, class.preemption_policy != "Never");
                self.spec.priority_class_name = class.metadata.name.clone().into();
            }
            // The server makes these two itself.
            None if matches!(name.as_str(), "" | "system-node-critical" | "system-cluster-critical") => {}
            None => self.denials.push(Denial::Missing(Kind::PriorityClass, name.clone())),
        }
    }

    fn tolerate_as_the_namespace_does(&mut self, inventory: &Inventory) {
        let annotations = inventory.get::<Namespace>("", self.namespace).map(|each| &each.metadata.annotations);
        let listed = annotations.and_then(|all| all.get("scheduler.alpha.kubernetes.io/defaultTolerations"));
        let defaults: Vec<Toleration> = listed.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        self.spec.tolerations.extend(defaults.into_iter().map(Interned::new));
    }

    fn apply_runtime_class(&mut self, inventory: &'a Inventory) {
        let name = &*self.spec.runtime_class_name;
        match inventory.get::<RuntimeClass>("", name) {
            _ if name.is_empty() => {}
            None => self.denials.push(Denial::Missing(Kind::RuntimeClass, name.clone())),
            Some(class) => {
                self.spec.overhead = class.overhead.pod_fixed.clone().into();
                self.select_nodes(class.reference(), class.scheduling.node_selector.pairs());
                self.spec.tolerations.extend(class.scheduling.tolerations.iter().cloned().map(Interned::new));
            }
        }
    }
}
