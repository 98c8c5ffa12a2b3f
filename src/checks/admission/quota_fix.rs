//! The fix for a pod that a quota has no room for.

use std::collections::BTreeMap;

use serde_json::json;

use crate::checks::framework::prelude::*;
use crate::control_plane::admission::quota::charges;
use crate::diagnosis::failed_create::FailedCreate;

/// One resource of a quota.
pub(super) struct Shortage<'a> {
    pub resource: &'a str,
    /// What one pod counts for.
    pub each: i128,
    /// What all the new pods do.
    pub needed: i128,
    pub used: i128,
    /// As the quota writes it.
    pub hard: &'a str,
}

impl Shortage<'_> {
    /// The limit that would do.
    fn enough(&self) -> i128 {
        self.used.saturating_add(self.needed)
    }

    fn is_short(&self) -> bool {
        Some(self.enough()) > thousandths(self.hard)
    }

    /// `user` says who uses the quota, with a verb.
    pub(super) fn sentence(&self, user: &'static str) -> Text {
        let Self { resource, each, used, hard, .. } = *self;
        let show = |amount| amount_text(resource, amount);
        let need = (!resource.ends_with("pods")).then(|| text!(", and each new pod needs {}", show(each)));
        text!(
            "The quota allows {}, of which {} {}{}.",
            amount_of(resource, thousandths(hard).unwrap_or(0)),
            Text::from(user),
            show(used),
            need
        )
    }
}

/// How many pods the refused workload lacks. A rollout needs one beyond its replicas.
pub(super) fn pods_lacking(workload: Workload<'_>) -> i32 {
    workload.replicas().wanted.saturating_sub(workload.replicas().existing).max(1)
}

/// What those pods need of the quota: of the resources that the refusal names, which are those that the first pod lacks,
/// and of the others. The refusal may be older than the quota's last change, so the quota's own figures come first.
pub(super) fn demands<'a>(
    cx: &Context<'a>,
    FailedCreate { workload, refusal, .. }: &FailedCreate<'a>,
) -> [Vec<Shortage<'a>>; 2] {
    let (namespace, pods) = (&workload.metadata().namespace, i128::from(pods_lacking(*workload)));
    let current = cx.inventory.get::<ResourceQuota>(namespace, refusal.name);
    let stated = |label: &str| -> BTreeMap<&'a str, &'a str> {
        let list = refusal.detail.split(", ").find_map(|part| part.strip_prefix(label)).unwrap_or_default();
        list.split(',').filter_map(|pair| pair.split_once('=')).collect()
    };
    let shortage = |(resource, each): (&'a str, i128)| {
        let (used, hard) = match current {
            Some(quota) => (quota.status.used.get(resource)?.text.as_str(), quota.hard().get(resource)?.text.as_str()),
            None => (*stated("used: ").get(resource)?, *stated("limited: ").get(resource)?),
        };
        Some(Shortage { resource, each, needed: each.saturating_mul(pods), used: thousandths(used)?, hard })
    };
    let requested = stated("requested: ");
    let spec = cx.next_pod(workload.subject(), *workload).mutated(cx).spec;
    let others = current
        .into_iter()
        .filter(|_| cx.inventory.coverage.has_field("resources.requests"))
        .flat_map(|quota| charges(quota, &spec));
    let others = others.filter(|(resource, _)| !requested.contains_key(resource)).filter_map(shortage);
    let named = requested.iter().filter_map(|(resource, each)| shortage((resource, thousandths(each)?)));
    [named.collect(), others.collect()]
}

pub(super) fn make_room<'a>(cx: &Context<'a>, draft: Draft, refused: &FailedCreate<'a>) -> Draft {
    let quota = Ref::new(Kind::ResourceQuota, &refused.workload.metadata().namespace, refused.refusal.name);
    let ([mut shortages, others], pods) = (demands(cx, refused), pods_lacking(refused.workload));
    shortages.extend(others.into_iter().filter(Shortage::is_short));
    let draft = shortages.iter().fold(draft, |draft, each| draft.remark(each.sentence("existing pods use")));
    if cx.absence_of(Kind::ResourceQuota, quota.namespace, quota.name).is_none() {
        let draft = draft.related([quota]);
        return match shortages[..] {
            [] => {
                draft.advise("Compare what the quota allows with what is used.").command(Command::on("describe", quota))
            }
            _ => raise_quota(draft, Command::on("patch", quota), "/spec/hard", &shortages, pods),
        };
    }
    // OpenShift's quota across namespaces refuses in the very same words.
    let draft = draft.advise(text!(
        "The namespace has no ResourceQuota {}. If it was deleted, the controller tries again within 17 minutes. On \
         OpenShift it may be a ClusterResourceQuota, which several namespaces share.",
        quota.name
    ));
    let command = |verb| Command::fixed("kubectl").words(verb).arg(text!("clusterresourcequota/{}", quota.name));
    if shortages.is_empty() {
        draft.command(command("describe"))
    } else {
        raise_quota(draft, command("patch"), "/spec/quota/hard", &shortages, pods)
    }
}

/// Makes room for so many more pods. The patch applies only while each limit is the one that it was worked out from.
pub(super) fn raise_quota(draft: Draft, patch: Command, limits: &str, shortages: &[Shortage<'_>], pods: i32) -> Draft {
    let operations =
        shortages.iter().filter(|each| each.is_short()).flat_map(|each @ Shortage { resource, hard, .. }| {
            let field = format!("{limits}/{}", pointer_step(resource));
            let raised = format_thousandths(each.enough(), resource.contains("memory") || hard.ends_with('i'));
            [
                json!({"op": "test", "path": field, "value": hard}),
                json!({"op": "replace", "path": field, "value": raised}),
            ]
        });
    match operations.collect::<Vec<_>>() {
        none if none.is_empty() => {
            draft.advise("The ResourceQuota has room now. The workload's controller tries again within 17 minutes.")
        }
        operations => draft
            .advise(text!(
                "Free some of the quota, lower the pods' requests and limits, or raise the quota to fit {}.",
                count(pods, "new pod")
            ))
            .command(patch.json_patch(&operations.into())),
    }
}
