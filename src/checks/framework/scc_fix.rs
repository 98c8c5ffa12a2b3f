//! The steps that decide which SCC a workload gets.

use serde_json::json;

use super::prelude::*;
use crate::control_plane::admission::scc::knows_required_scc;

impl Command {
    /// Shows these columns of the object beside the namespace's role bindings, as granting an SCC adds one.
    pub(crate) fn beside_grants(object: Ref<'_>, columns: &Text) -> Self {
        Self::list_beside(object, "rolebindings").columns(text!("{},GRANTED_TO:.subjects[*].name", columns))
    }

    pub(crate) fn grant_scc(scc: &str, namespace: &str, account: &str) -> Self {
        // An SCC's name cannot start with a dash, but one in a dump is never trusted to.
        let scc = Text::of(scc.trim_start_matches('-'));
        Self::fixed("oc adm policy add-scc-to-user").arg(scc).words("-z").arg(Text::of(account)).namespace(namespace)
    }
}

impl Draft {
    /// Adds the annotation with which a template names its SCC.
    pub(crate) fn require_scc(self, cx: &Context<'_>, workload: Option<Workload<'_>>, scc: &str) -> Self {
        self.pin(cx, workload, &text!("SCC {}", scc), |workload| {
            let template = json!({"metadata": {"annotations": {REQUIRED_SCC: scc}}});
            let patch = workload.spec_path().iter().rev().skip(1).fold(template, |inner, field| json!({*field: inner}));
            Some(Command::on("patch", workload.reference()).merge_patch(&patch))
        })
    }

    /// The same where only the reader knows which SCC is right.
    pub(crate) fn require_some_scc(self, cx: &Context<'_>, workload: Option<Workload<'_>>) -> Self {
        self.pin(cx, workload, &"that SCC".into(), |_| None)
    }

    fn pin(
        self,
        cx: &Context<'_>,
        workload: Option<Workload<'_>>,
        scc: &Text,
        patch: impl FnOnce(Workload<'_>) -> Option<Command>,
    ) -> Self {
        if !knows_required_scc(cx.inventory) {
            return self.advise(text!(
                "Before OpenShift 4.14 a pod template cannot name its SCC, so run it under a ServiceAccount that may \
                 use {} and none that is tried earlier.",
                scc
            ));
        }
        let advice = text!("Pin it to {}, with the annotation {} in its pod template.", scc, Text::from(REQUIRED_SCC));
        self.change_if_any(workload, advice, patch)
    }

    /// For a custom SCC whose priority puts it before the one that a workload should get.
    pub(crate) fn drop_priority(self, scc: &Scc) -> Self {
        let advice = text!(
            "Alternatively, remove the priority of SCC {}, which makes it win for every ServiceAccount that may use \
             all SCCs. The workloads that it is meant for may then get another SCC, unless they are pinned to it.",
            scc.name()
        );
        let patch = Command::on("patch", scc.reference()).merge_patch(&json!({"priority": null}));
        self.change_object(scc.reference(), &scc.metadata, advice, patch)
    }
}
