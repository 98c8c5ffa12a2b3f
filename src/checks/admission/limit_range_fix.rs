//! Words what a LimitRange refuses. The server's own message never names it.

use serde_json::json;

use super::denial_fix::Denied;
use crate::checks::framework::prelude::*;
use crate::control_plane::admission::limit_ranges::{OutOfRange, Rule};
use crate::control_plane::admission::{Denial, Filled};
use crate::control_plane::resources::is_special;

impl Denied<'_, '_> {
    pub(super) fn for_range(&self, fault: &OutOfRange<'_>) -> Draft {
        // A limit to match the request would be refused too.
        let maximum = self.admission.denials.iter().find_map(|denial| match denial {
            Denial::Range(other @ OutOfRange { rule: Rule::Max(_), .. })
                if (&other.container, &other.resource) == (&fault.container, &fault.resource) =>
            {
                Some(other)
            }
            _ => None,
        });
        let fault = maximum.filter(|_| matches!(fault.rule, Rule::DefaultLimit(_))).unwrap_or(fault);
        let OutOfRange { range, rule, container, resource, request, limit } = fault;
        let show = |amount: i128| amount_text(resource, amount);
        let (holder, scope) =
            container.as_ref().map_or(("The pod".into(), "pod"), |name| (text!("Container {}", name), "container"));
        let has = |field: &'static str, amount: Option<i128>| {
            let Some(amount) = amount else { return text!("{} has no {} {}", holder, resource, Text::from(field)) };
            text!(
                "{} has a {} {} of {}{}",
                holder,
                resource,
                Text::from(field),
                show(amount),
                self.default_of(fault, field)
            )
        };
        let per =
            |word: &'static str, bound| text!("but the {} for a {} is {}.", Text::from(word), Text::from(scope), bound);
        // The last two are the request and the limit that would be admitted.
        let (cause, detail, requests, limits) = match *rule {
            Rule::DefaultLimit(default) => (
                text!("the default {} limit of LimitRange {} is below the request", resource, range.name),
                text!("{} and no limit, so it gets the default of {}.", has("request", *request), show(default)),
                None,
                *request,
            ),
            Rule::PodLevel(bound) => (
                text!("the {} defaults of LimitRange {} exceed the pod's own resources", resource, range.name),
                text!("{} gets a default that exceeds the {} set for the pod as a whole.", holder, show(bound)),
                None,
                None,
            ),
            Rule::Min(min) => (
                text!("the pod is below the {} minimum of LimitRange {}", resource, range.name),
                text!(
                    "{}, {}",
                    if *request < Some(min) { has("request", *request) } else { has("limit", *limit) },
                    per("minimum", show(min))
                ),
                Some(min).filter(|min| *request < Some(*min)),
                limit.filter(|limit| *limit < min).map(|_| min),
            ),
            Rule::Max(max) => (
                text!("the pod exceeds the {} maximum of LimitRange {}", resource, range.name),
                text!(
                    "{}, {}",
                    if limit.is_none_or(|limit| limit > max) { has("limit", *limit) } else { has("request", *request) },
                    per("maximum", show(max))
                ),
                Some(max).filter(|max| *request > Some(*max)),
                Some(max),
            ),
            Rule::Ratio(ratio) => (
                text!("the pod exceeds the {} maxLimitRequestRatio of LimitRange {}", resource, range.name),
                text!(
                    "{}. {}. The limit may be at most {} times the request.",
                    has("request", *request),
                    has("limit", *limit),
                    Text::wording(&format!("{}", f64::from(u32::try_from(ratio).unwrap_or(u32::MAX)) / 1000.0))
                ),
                limit
                    .filter(|_| ratio > 0)
                    .map(|limit| round_up(resource, (limit * 1000 + ratio - 1) / ratio).min(limit)),
                None,
            ),
        };
        let injected = container.as_ref().and_then(|name| self.injected(name));
        let draft = (self.start)(cause, text!("{}{}", detail, injected)).related([*range]);
        let other_way = text!("Otherwise change {}, which affects every pod of the namespace.", range);
        let settings = [("request", requests), ("limit", limits)].into_iter();
        let settings = join(
            settings.filter_map(|(field, amount)| Some(text!("a {} of {}", Text::from(field), show(amount?)))),
            " and ",
        );
        let Some(name) = container.as_ref().filter(|_| !settings.is_empty() && injected.is_none()) else {
            let place = if injected.is_some() { "in the injector's settings" } else { "on the containers" };
            let advice = text!(
                "Set {} requests and limits that are within the LimitRange {}. {}",
                resource,
                Text::from(place),
                other_way
            );
            return if injected.is_some() { draft.advise(advice) } else { self.change(draft, advice, |_| None) };
        };
        let mut resources = json!({});
        for (field, amount) in [("requests", requests), ("limits", limits)] {
            amount.inspect(|amount| resources[field][resource] = Quantity::from(*amount).text.into());
        }
        let advice = text!("If container {} can work with {}, set that. {}", name, settings, other_way);
        self.change(draft, advice, |workload| {
            (!is_special(resource)).then(|| patch_container(workload, name, json!({"resources": resources})))
        })
    }

    /// Says so if the amount is not the template's.
    fn default_of(&self, fault: &OutOfRange<'_>, field: &str) -> Option<Text> {
        let (container, resource) = (fault.container.clone()?, fault.resource.clone());
        let filled = if field == "limit" {
            Filled::Limit { container, resource }
        } else {
            Filled::Request { container, resource }
        };
        self.admission.filled_by(&filled).map(|range| text!(", the default of {}", range))
    }
}

/// Memory to a whole MiB.
fn round_up(resource: &str, amount: i128) -> i128 {
    let step: i128 = if resource == "cpu" { 1 } else { 1000 << 20 };
    (amount + step - 1) / step * step
}
