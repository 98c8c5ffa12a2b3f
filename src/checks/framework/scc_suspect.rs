//! Finds the SCC behind a failing pod: another one than a ready pod has, or a default one that was edited.

use itertools::Itertools;

use super::prelude::*;
use crate::control_plane::admission::scc::shipped::shipped;
use crate::control_plane::admission::scc::try_scc;
use crate::diagnosis::comparison::{Comparison, template_of};
use crate::diagnosis::scc_effects::{Effect, effects};

/// A failing pod, and the SCC that admitted it.
struct Suspect<'s, 'a> {
    cx: &'s Context<'a>,
    pod: &'a Pod,
    name: &'a str,
    template: &'a PodSpec,
    /// Whether an effect could bring about the pod's fault.
    explains: fn(&Effect) -> bool,
}

impl Draft {
    /// The finding with the SCC as its cause; `None` unless that has an effect on the pod which `explains` its fault.
    pub(crate) fn blaming_scc<'a>(
        &self,
        cx: &Context<'a>,
        pod: &'a Pod,
        comparison: &Comparison<'a>,
        explains: fn(&Effect) -> bool,
    ) -> Option<Self> {
        // Without its template, all that the pod has may be an SCC's doing or its author's.
        let template = template_of(cx, pod).filter(|_| !comparison.is_outdated)?;
        let suspect = Suspect { cx, pod, name: pod.scc()?, template, explains };
        let ready = comparison.twin.or(comparison.predecessor);
        let switched = ready.and_then(|ready| suspect.unlike(self, ready, comparison));
        switched.or_else(|| suspect.edited(self, ready)).or_else(|| suspect.imposing(self).filter(|_| ready.is_none()))
    }
}

impl<'a> Suspect<'_, 'a> {
    fn scc(&self) -> Option<&'a Scc> {
        self.cx.inventory.get("", self.name)
    }

    fn workload(&self) -> Option<Workload<'a>> {
        self.cx.index.workload(self.cx.index.subject_of(self.pod))
    }

    /// The template as an SCC would fill it in.
    fn under(&self, scc: &Scc) -> Option<PodSpec> {
        Some(try_scc(self.cx.inventory, scc, &self.pod.metadata.namespace, self.template)?.0)
    }

    fn rejected_fields(&self, name: &str, spec: &PodSpec) -> Vec<&'static str> {
        let scc = self.cx.inventory.get::<Scc>("", name);
        let tried = scc.and_then(|scc| try_scc(self.cx.inventory, scc, &self.pod.metadata.namespace, spec));
        tried.into_iter().flat_map(|(_, rejections)| rejections).map(|each| each.field).collect()
    }

    /// Whether the new template asks for what the former SCC refuses, or has given up what made it needed.
    fn has_changed_demands(&self, former: &str, ready: &Pod) -> bool {
        let only_authors_set = ["privileged", "hostNetwork", "hostPID", "hostIPC", "hostPort", "volumes", "sysctls"];
        let under_former = self.cx.inventory.get::<Scc>("", former).and_then(|scc| self.under(scc));
        let had_own_uid = under_former.is_some_and(|filled| {
            effects(&ready.spec, &filled, self.template).iter().any(|each| matches!(each, Effect::Uid(..)))
        });
        let given = self.cx.inventory.get::<Scc>("", former).map_or(&[][..], |scc| &scc.default_add_capabilities);
        let had_more_capabilities = self.template.all_containers().any(|own| {
            let mut old =
                ready.spec.container(&own.name).into_iter().flat_map(|old| &old.security_context.capabilities.add);
            old.any(|name| !own.security_context.capabilities.add.contains(name) && !given.contains(name))
        });
        // A UID that the former SCC no longer passes was its own choice, from another range.
        (had_own_uid && !self.rejected_fields(former, &ready.spec).contains(&"runAsUser"))
            || had_more_capabilities
            || !self.rejected_fields(former, self.template).is_empty()
            || self.rejected_fields(self.name, &ready.spec).iter().any(|field| only_authors_set.contains(field))
    }

    fn unlike(&self, draft: &Draft, ready: &Pod, comparison: &Comparison<'_>) -> Option<Draft> {
        let (subject, former) =
            (self.cx.index.subject_of(self.pod), ready.scc().filter(|former| *former != self.name)?);
        let all = effects(&ready.spec, &self.pod.spec, self.template).into_iter().filter(self.explains).collect_vec();
        let is_serious = all.first()?.is_serious();
        let has_new_image =
            comparison.twin.is_none() && comparison.from_predecessor.iter().any(|each| each.field == "image");
        (is_serious || !has_new_image).then_some(())?;
        let detail = text!(
            "The failing pod runs under SCC {}, which gives it {}. The ready pod {} runs under {}.",
            self.name,
            list_some(all, 3),
            ready.metadata.name,
            former
        );
        let draft = draft.clone().because(text!("pods get SCC {} in place of {}", self.name, former), detail);
        let (account, workload) = (ready.spec.account(), self.workload());
        if comparison.twin.is_none() {
            let undo = |advice: Text| self.then_delete(draft.clone().change_if_any(workload, advice, |_| None));
            if account != self.pod.spec.account() {
                return Some(undo(text!(
                    "Its ServiceAccount has changed. Set serviceAccountName back to {}, or grant the new one the SCC \
                     {}.",
                    account,
                    former
                )));
            }
            if self.has_changed_demands(former, ready) {
                return Some(undo(
                    "Its template now asks for another UID or other access, and so gets another SCC. Revert that \
                     change, or make the application work under the new SCC."
                        .into(),
                ));
            }
        }
        let draft = match comparison.twin {
            Some(_) => draft,
            None => draft.remark("Its template has changed too, so first confirm this in its log."),
        };
        let draft = (draft.related(self.scc().map(Resource::reference)))
            .caused_by(CheckId::SCC_WILL_CHANGE, subject)
            .caused_by(CheckId::SCC_GRANTED_BROADLY, Ref::new(Kind::SecurityContextConstraints, "", self.name));
        let Some(former_scc) = self.cx.inventory.get::<Scc>("", former) else {
            return Some(
                draft
                    .advise(text!("See whether SCC {} still exists, and its ServiceAccount may use it.", former))
                    .command(self.can_use(former)),
            );
        };
        let draft = match self.scc().filter(|scc| scc.priority > former_scc.priority) {
            _ if !self.rejected_fields(former, self.template).is_empty() => {
                draft.caused_by(CheckId::SCC_DEFAULT_MODIFIED, former_scc.reference()).advise(text!(
                    "SCC {} no longer admits it. Undo the change to that SCC, or to the namespace's ranges.",
                    former
                ))
            }
            Some(scc) if shipped(self.name).is_none() => {
                draft.require_scc(self.cx, workload, former).drop_priority(scc)
            }
            Some(_) => draft.require_scc(self.cx, workload, former),
            None => draft
                .advise(text!(
                    "Its ServiceAccount must still be able to use SCC {}. If this command answers no, restore that \
                     grant first.",
                    former
                ))
                .command(self.can_use(former))
                .require_scc(self.cx, workload, former),
        };
        Some(self.then_delete(draft))
    }

    fn then_delete(&self, draft: Draft) -> Draft {
        if !self.cx.index.subject_of(self.pod).is(Kind::StatefulSet) {
            return draft;
        }
        let advice = "Then delete this pod, which keeps its SCC. A StatefulSet does not replace one that is not ready.";
        draft.advise(advice).command(Command::on("delete", self.pod.reference()))
    }

    fn can_use(&self, scc: &str) -> Command {
        let namespace = &self.pod.metadata.namespace;
        let user = text!("--as=system:serviceaccount:{}:{}", Text::namespace(namespace), self.pod.spec.account());
        Command::on("auth can-i use", Ref::new(Kind::SecurityContextConstraints, namespace, scc)).arg(user)
    }

    fn edited(&self, draft: &Draft, ready: Option<&Pod>) -> Option<Draft> {
        let (scc, as_shipped) = (self.scc()?, self.under(&self.cx.edited_scc(self.name)?.restored)?);
        let by_the_edit = effects(&as_shipped, &self.under(scc)?, self.template);
        // A pod that is older than the edit does not have its effects, and one that is ready with them clears it.
        let has = |pod: &Pod, effect: &Effect| effects(&as_shipped, &pod.spec, self.template).contains(effect);
        let suspects = by_the_edit
            .iter()
            .filter(|each| (self.explains)(each) && has(self.pod, each) && !ready.is_some_and(|pod| has(pod, each)));
        let listed = Some(list_some(suspects, 3)).filter(|listed| !listed.is_empty())?;
        let detail = text!("The default SCC {} has been edited, and so gives it {}.", self.name, listed);
        let advice =
            text!("Restore SCC {}, then delete the pod: an SCC is applied only when a pod is created.", self.name);
        Some(
            (draft.clone())
                .because(text!("the edited SCC {} changes the pod's security context", self.name), detail)
                .related([scc.reference()])
                .caused_by(CheckId::SCC_DEFAULT_MODIFIED, scc.reference())
                .advise(advice)
                .command(Command::on("delete", self.pod.reference())),
        )
    }

    /// With no ready pod to compare with: a custom SCC with a priority, which is not known to be meant for it.
    fn imposing(&self, draft: &Draft) -> Option<Draft> {
        let own_user = format!("system:serviceaccount:{}:", self.pod.metadata.namespace);
        let scc = self.scc().filter(|scc| {
            scc.priority > 0
                && shipped(self.name).is_none()
                && !self.pod.metadata.annotations.has(REQUIRED_SCC)
                && !scc.users.iter().any(|user| user.starts_with(&own_user))
        })?;
        let is_imposed = |effect: &Effect| matches!(effect, Effect::ReadOnlyRoot | Effect::NonRootWithoutUid);
        let all = effects(self.template, &self.pod.spec, self.template);
        let listed = Some(join(all.into_iter().filter(is_imposed).filter(self.explains), " and "))
            .filter(|all| !all.is_empty())?;
        let remark = text!(
            "The likely cause is SCC {}, which has priority {} and gives the pod {} although its template does not \
             ask for that.",
            self.name,
            scc.priority,
            listed
        );
        let draft = draft.clone().remark(remark).related([scc.reference()]);
        let draft =
            draft.advise("If that SCC is meant for other workloads, give this one the SCC that it should have.");
        Some(draft.require_some_scc(self.cx, self.workload()))
    }
}
