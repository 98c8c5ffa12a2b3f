//! The fix for a pod that a quota has no room for.

use std::collections::BTreeMap;

use serde_json::json;

use crate::checks::framework::prelude::*;
use crate::diagnosis::failed_create::FailedCreate;

/// Makes room for every missing pod. The refusal may be older than the quota's last change, so the quota's own figures
/// come first, and the patch applies only while the limit is the one that it was worked out from.
pub(crate) fn raise_quota(
    cx: &Context<'_>,
    draft: Draft,
    FailedCreate { workload, refusal, .. }: &FailedCreate<'_>,
) -> Draft {
    let quota = Ref::new(Kind::ResourceQuota, &workload.metadata().namespace, refusal.name);
    let current = cx.inventory.get::<ResourceQuota>(quota.namespace, quota.name).map(|quota| &quota.status);
    let stated = |label: &str| -> BTreeMap<&str, &str> {
        let list = refusal.detail.split(", ").find_map(|part| part.strip_prefix(label)).unwrap_or_default();
        list.split(',').filter_map(|pair| pair.split_once('=')).collect()
    };
    let pods = workload.replicas().wanted.saturating_sub(workload.replicas().existing).max(1);
    let operations = |(resource, each): (&str, &str)| {
        let (used, hard) = match current {
            Some(status) => (status.used.get(resource)?.text.as_str(), status.hard.get(resource)?.text.as_str()),
            None => (*stated("used: ").get(resource)?, *stated("limited: ").get(resource)?),
        };
        let enough = thousandths(each)?.checked_mul(pods.into())?.checked_add(thousandths(used)?)?;
        let (path, raised) =
            (format!("/spec/hard/{}", pointer_step(resource)), format_thousandths(enough, each.ends_with('i')));
        let both = [
            json!({"op": "test", "path": path, "value": hard}),
            json!({"op": "replace", "path": path, "value": raised}),
        ];
        Some(if enough > thousandths(hard)? { both.to_vec() } else { Vec::new() })
    };
    let requested = stated("requested: ");
    let operations = requested.iter().map(|(resource, each)| operations((resource, each))).collect::<Option<Vec<_>>>();
    let draft = draft.related([quota]);
    let patch = match operations.filter(|_| !requested.is_empty()).map(|each| each.concat()) {
        Some(none) if none.is_empty() => {
            return draft.advise("The quota has room now. The workload's controller tries again within 17 minutes.");
        }
        Some(operations) => Command::on("patch", quota).json_patch(&operations.into()),
        None => Command::on("edit", quota),
    };
    let advice = text!(
        "Free some of the quota, lower what the pods ask for, or raise the quota to fit {}:",
        count(pods, "more pod")
    );
    draft.advise(advice).command(patch)
}
