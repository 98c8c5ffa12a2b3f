//! The fix for each kind of refusal.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::json;

use super::pod_security_fix::meet_pod_security;
use super::quota_fix::make_room;
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::pod_security::{Level, LevelVersion};
use crate::diagnosis::failed_create::FailedCreate;
use crate::diagnosis::refusal::{Refusal, RefusedBy};

/// What a template asks for beyond an ordinary pod, such as `hostNetwork` or a fixed UID.
type Access = BTreeSet<String>;

pub(crate) struct RefusalFixes<'c, 'a> {
    cx: &'c Context<'a>,
    /// By namespace: the admitted workloads, one for each kind of access.
    admitted: RefCell<HashMap<&'a str, BTreeMap<Access, Workload<'a>>>>,
}

impl<'c, 'a> RefusalFixes<'c, 'a> {
    pub(crate) fn new(cx: &'c Context<'a>) -> Self {
        Self { cx, admitted: RefCell::default() }
    }

    /// `top` is the workload to edit.
    pub(crate) fn add(&self, draft: Draft, top: Workload<'a>, refused: &FailedCreate<'a>) -> Draft {
        let (refusal, namespace) = (&refused.refusal, top.metadata().namespace.as_str());
        let name = refusal.name;
        match refusal.by {
            RefusedBy::PodSecurity => {
                let (level, version) = name.split_once(':').unwrap_or((name, ""));
                let policy =
                    LevelVersion::new(Level::named(level), version, self.cx.inventory.origin.version.as_deref());
                meet_pod_security(
                    draft,
                    top,
                    &policy.violations(&top.template.metadata.annotations, &top.template.spec),
                )
            }
            RefusedBy::PodSecurityPolicy | RefusedBy::Scc => self.by_account(draft, top, refusal),
            RefusedBy::QuotaExceeded => make_room(self.cx, draft, refused),
            RefusedBy::QuotaUnmet if refusal.detail.starts_with("must specify") => {
                let advice = text!(
                    "ResourceQuota {} admits only pods that set the requests and limits that it tracks. Set them on \
                     every container, init containers included, or add a LimitRange with defaults.",
                    name
                );
                draft.change(top, advice, None)
            }
            RefusedBy::QuotaUnmet => draft
                .advise(
                    "Check that a ResourceQuota covers the pod's PriorityClass, and that the quota controller has \
                     filled in its status.",
                )
                .command(Command::fixed("kubectl describe resourcequotas").namespace(namespace)),
            RefusedBy::LimitRange | RefusedBy::RequestAboveLimit => draft
                .advise("Look up the minimums, maximums and defaults in the namespace's LimitRanges.")
                .command(Command::fixed("kubectl describe limitranges").namespace(namespace))
                .change(top, "Bring the containers' requests and limits within those, or change the LimitRange.", None),
            // Only if the object is there: otherwise the denial is worked out from the objects.
            RefusedBy::MissingAccount | RefusedBy::MissingPriorityClass | RefusedBy::MissingRuntimeClass => {
                draft.advise("The missing object exists now. The workload's controller tries again within 17 minutes.")
            }
            RefusedBy::SelectorConflict => draft
                .advise(
                    "The namespace's annotations, the cluster's default node selector or the pod's RuntimeClass \
                     require a different value for one of its node labels.",
                )
                .command(Command::get(Ref::new(Kind::Namespace, "", namespace)).jsonpath("{.metadata.annotations}"))
                .change(
                    top,
                    "Drop that label from the template's node selector, or change the selector that it conflicts with.",
                    None,
                ),
            RefusedBy::WebhookDenied => draft.change(
                top,
                text!("Change what webhook {} objects to, or ask its owners for an exemption.", name),
                None,
            ),
            RefusedBy::WebhookUnreachable => draft
                .advise(text!(
                    "Restore the Service behind webhook {}. If it was uninstalled, delete the configuration that it \
                     left behind. This command lists the configurations.",
                    name
                ))
                .command(
                    Command::fixed("kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations")
                        .columns("WEBHOOKS:.webhooks[*].name"),
                ),
            RefusedBy::AdmissionPolicy => draft
                .advise("Read the policy's rules:")
                .command(Command::get(Ref { namespace: "", kind: "ValidatingAdmissionPolicy", name }).words("-o yaml"))
                .change(top, "Change the template to meet them, or exclude it in the policy's binding.", None),
            RefusedBy::NodeConstraints => {
                draft.change(top, "Remove nodeName and the forbidden labels of nodeSelector.", None)
            }
            RefusedBy::Unknown => draft
                .advise(
                    "This error is not one that cluster-audit recognises, so go by its text. The namespace's events \
                     show any later errors.",
                )
                .command(
                    Command::fixed("kubectl get events --field-selector reason=FailedCreate").namespace(namespace),
                ),
        }
    }

    /// PodSecurityPolicies and SCCs are granted to service accounts, so the account is the first suspect.
    fn by_account(&self, mut draft: Draft, top: Workload<'a>, refusal: &Refusal<'_>) -> Draft {
        let account = top.template.spec.account();
        let needed = refused_access(top, refusal);
        if let Some((sibling, shared)) = self.admitted_sibling(top, &needed) {
            let other = sibling.template.spec.account();
            let also =
                if shared.is_empty() { Text::default() } else { text!(" also has {} and", list_some(&shared, 5)) };
            let (kind, name) = (sibling.kind(), &sibling.metadata().name);
            draft = draft
                .remark(text!(
                    "{} {} in the same namespace{} is admitted, as ServiceAccount {}.",
                    kind,
                    name,
                    also,
                    other
                ))
                .related([sibling.reference()]);
            // Only a sibling with all of the refused access proves that its account would do.
            if shared == needed && !needed.is_empty() {
                let patch = Command::on("patch", top.reference())
                    .merge_patch(&at_pod_spec(top, json!({"serviceAccountName": other})));
                let advice = text!(
                    "If it needs that access and may have that ServiceAccount's other permissions too, set its \
                     serviceAccountName to {}. Otherwise remove the refused fields, or give it a ServiceAccount of its \
                     own with the same policy.",
                    other
                );
                return draft.change(top, advice, Some(patch));
            }
        }
        if refusal.by == RefusedBy::PodSecurityPolicy {
            let advice = text!(
                "Remove the refused fields. If it needs them, bind ServiceAccount {} to a role that may `use` a \
                 PodSecurityPolicy that allows them.",
                account
            );
            return draft.change(top, advice, None);
        }
        let advice = if refusal.detail.contains("must be in the range") {
            "Remove the fixed runAsUser, so that OpenShift assigns one from the namespace's range, and any other refused field."
        } else {
            "Remove the refused fields."
        };
        let to = match account {
            "default" => "a dedicated ServiceAccount (never default)".into(),
            own => text!("ServiceAccount {}", own),
        };
        draft
            .change(top, advice, None)
            .advise(text!(
                "If it needs them, grant {} the most restrictive SCC that admits it, with `oc adm policy \
                 add-scc-to-user`. Run against the live cluster, this command names that SCC.",
                to
            ))
            .command(Command::fixed("cluster-audit scc").namespace(&top.metadata().namespace))
    }

    /// The admitted workload with another account that has most of the needed access, and what it has of it.
    fn admitted_sibling(&self, refused: Workload<'a>, needed: &Access) -> Option<(Workload<'a>, Access)> {
        let namespace = refused.metadata().namespace.as_str();
        let mut admitted = self.admitted.borrow_mut();
        let admitted = admitted.entry(namespace).or_insert_with(|| {
            let objects = Kind::WORKLOADS.iter().flat_map(|kind| self.cx.inventory.of_kind_in(*kind, namespace));
            let workloads = objects.filter_map(Workload::new).filter(|each| {
                each.replicas().updated > 0
                    && each.subject() == each.reference()
                    && !self.cx.refused().contains_key(&each.reference())
                    && each.template.spec.account() != "default"
            });
            workloads.map(|workload| (access(workload), workload)).collect()
        });
        let others =
            admitted.iter().filter(|(_, each)| each.template.spec.account() != refused.template.spec.account());
        let best = others.map(|(access, sibling)| (*sibling, access & needed)).max_by_key(|(_, shared)| shared.len());
        // One that shares nothing still hints that `default` was left in by mistake.
        best.filter(|(_, shared)| !shared.is_empty() || refused.template.spec.account() == "default")
    }
}

/// What the refusal names of the workload's access, or all of it if the message names none.
fn refused_access(workload: Workload<'_>, refusal: &Refusal<'_>) -> Access {
    let all = access(workload);
    let is_named = |each: &&String| refusal.detail.contains(if each.starts_with("UID ") { "runAsUser" } else { each });
    let named: Access = all.iter().filter(is_named).cloned().collect();
    if named.is_empty() { all } else { named }
}

fn access(workload: Workload<'_>) -> Access {
    let PodTemplate { metadata, spec } = workload.template;
    let violations = LevelVersion::new(Level::Restricted, "", None).violations(&metadata.annotations, spec);
    let asked = violations
        .into_iter()
        .filter(|violation| violation.value.is_some())
        .map(|violation| violation.field.to_owned());
    asked
        .chain(spec.all_containers().filter_map(|container| Some(format!("UID {}", spec.uid_of(container)?))))
        .collect()
}
