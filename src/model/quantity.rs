//! Amounts such as `512Mi` and `250m`.

use kube_quantity::ParsedQuantity;
use serde::{Deserialize, Deserializer, Serialize};

use crate::text::{Text, count, text};

/// An amount such as `80Mi`, as it was written.
#[derive(Clone, PartialEq, Eq, Hash, prost::Message, Serialize)]
#[serde(transparent)]
pub(crate) struct Quantity {
    #[prost(string, tag = 1)]
    pub text: String,
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        // Manifests write `cpu: 1` as often as `cpu: "1"`.
        let text = match serde_json::Value::deserialize(input)? {
            serde_json::Value::String(text) => text,
            number => number.to_string(),
        };
        Ok(Self { text })
    }
}

/// From thousandths.
impl From<i128> for Quantity {
    fn from(amount: i128) -> Self {
        Self { text: format_thousandths(amount, true) }
    }
}

/// The amount in thousandths of its unit.
#[expect(clippy::cast_possible_truncation, reason = "the library reads no amount that is too large for it")]
pub(crate) fn thousandths(quantity: &str) -> Option<i128> {
    Some((ParsedQuantity::try_from(quantity).ok()?.to_bytes_f64()? * 1000.0).round() as i128)
}

/// The reverse, without loss. The library would write a fraction.
pub(crate) fn format_thousandths(amount: i128, is_binary: bool) -> String {
    let binary = [("Ti", 1000 << 40), ("Gi", 1000 << 30), ("Mi", 1000 << 20), ("Ki", 1000 << 10)];
    let mut units = binary.into_iter().filter(|_| is_binary && amount != 0).chain([("", 1000)]);
    let (suffix, scale) = units.find(|(_, scale)| amount % scale == 0).unwrap_or(("m", 1));
    format!("{}{suffix}", amount / scale)
}

/// An amount of a resource as people write it. Nodes state their memory in odd numbers of KiB, which are rounded down.
pub(crate) fn amount_text(resource: &str, amount: i128) -> Text {
    const MI: i128 = 1000 << 20;
    let is_bytes = ["memory", "storage", "hugepages-"].iter().any(|word| resource.contains(word));
    let (shown, is_decimal) = (if is_bytes && amount > 16 * MI { amount / MI * MI } else { amount }, amount % MI != 0);
    Text::wording(&match [("G", 1_000_000_000_000), ("M", 1_000_000_000)]
        .into_iter()
        .find(|(_, unit)| amount % unit == 0)
    {
        Some((suffix, unit)) if is_bytes && is_decimal => format!("{}{suffix}", amount / unit),
        _ => format_thousandths(shown, is_bytes),
    })
}

/// The same with its unit: "8 CPUs", "250m of CPU", "3 pods", "2Gi of memory".
pub(crate) fn amount_of(resource: &str, amount: i128) -> Text {
    match (resource, amount % 1000) {
        ("cpu", 0) => count(amount / 1000, "CPU"),
        ("cpu", _) => text!("{} of CPU", amount_text(resource, amount)),
        ("pods" | "count/pods", 0) => count(amount / 1000, "pod"),
        _ => text!("{} of {}", amount_text(resource, amount), resource),
    }
}

#[test]
fn sums_are_exact_in_every_notation() {
    let sum = |a, b, is_binary| format_thousandths(thousandths(a).unwrap() + thousandths(b).unwrap(), is_binary);
    assert_eq!(
        [sum("1.5Gi", "1Gi", true), sum("0.1", "200m", false), sum("1e3", "1k", false)],
        ["2560Mi", "300m", "2000"]
    );
    assert_eq!([thousandths("lots"), thousandths("1e99")], [None, None]);
}
