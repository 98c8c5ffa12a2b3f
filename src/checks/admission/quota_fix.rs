//! The fix for a pod that a quota has no room for.

use std::collections::BTreeMap;

use serde_json::json;

use crate::checks::framework::prelude::*;
use crate::diagnosis::failed_create::FailedCreate;

/// One resource of a quota.
pub(super) struct Shortage<'a> {
    pub resource: &'a str,
    /// What one pod counts for.
    pub each: i128,
    pub used: i128,
    /// As the quota writes it.
    pub hard: &'a str,
}

impl Shortage<'_> {
    /// `user` says who uses the quota, with a verb.
    pub(super) fn sentence(&self, user: &'static str) -> Text {
        let Self { resource, each, used, hard } = *self;
        let show = |amount| amount_text(resource, amount);
        let need = (!resource.ends_with("pods")).then(|| text!(", and each new pod needs {}", show(each)));
        text!(
            "The quota allows {}; {} {}{}.",
            amount_of(resource, thousandths(hard).unwrap_or(0)),
            Text::from(user),
            show(used),
            need
        )
    }
}

/// The refusal may be older than the quota's last change, so the quota's own figures come first.
pub(super) fn make_room(
    cx: &Context<'_>,
    draft: Draft,
    FailedCreate { workload, refusal, .. }: &FailedCreate<'_>,
) -> Draft {
    let quota = Ref::new(Kind::ResourceQuota, &workload.metadata().namespace, refusal.name);
    let current = cx.inventory.get::<ResourceQuota>(quota.namespace, quota.name);
    let stated = |label: &str| -> BTreeMap<&str, &str> {
        let list = refusal.detail.split(", ").find_map(|part| part.strip_prefix(label)).unwrap_or_default();
        list.split(',').filter_map(|pair| pair.split_once('=')).collect()
    };
    let shortage = |(resource, each)| {
        let (used, hard) = match current {
            Some(quota) => (quota.status.used.get(resource)?.text.as_str(), quota.hard().get(resource)?.text.as_str()),
            None => (*stated("used: ").get(resource)?, *stated("limited: ").get(resource)?),
        };
        Some(Shortage { resource, each: thousandths(each)?, used: thousandths(used)?, hard })
    };
    let shortages: Vec<_> = stated("requested: ").into_iter().filter_map(shortage).collect();
    let pods = workload.replicas().wanted.saturating_sub(workload.replicas().existing).max(1);
    let draft = shortages.iter().fold(draft, |draft, each| draft.remark(each.sentence("existing pods use")));
    if cx.absence_of(Kind::ResourceQuota, quota.namespace, quota.name).is_none() {
        let draft = draft.related([quota]);
        return match shortages[..] {
            [] => {
                draft.advise("Compare what the quota allows with what is used:").command(Command::on("describe", quota))
            }
            _ => raise_quota(draft, Command::on("patch", quota), "/spec/hard", &shortages, pods),
        };
    }
    // OpenShift's quota across namespaces refuses in the very same words.
    let draft = draft.advise(text!(
        "The namespace has no ResourceQuota {}. If it was deleted, the controller tries again within 17 minutes. On OpenShift it is a ClusterResourceQuota, which several namespaces share.",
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
    let operations = shortages.iter().flat_map(|Shortage { resource, each, used, hard }| {
        let (enough, field) =
            (each.saturating_mul(pods.into()).saturating_add(*used), format!("{limits}/{}", pointer_step(resource)));
        let raised = format_thousandths(enough, resource.contains("memory") || hard.ends_with('i'));
        let both = [
            json!({"op": "test", "path": field, "value": hard}),
            json!({"op": "replace", "path": field, "value": raised}),
        ];
        both.into_iter().filter(move |_| Some(enough) > thousandths(hard))
    });
    match operations.collect::<Vec<_>>() {
        none if none.is_empty() => {
            draft.advise("The quota has room now. The workload's controller tries again within 17 minutes.")
        }
        operations => draft
            .advise(text!(
                "Free some of the quota, lower what the pods ask for, or raise the quota to fit {}:",
                count(pods, "new pod")
            ))
            .command(patch.json_patch(&operations.into())),
    }
}
