//! Amounts such as `512Mi` and `250m`.

use kube_quantity::ParsedQuantity;
use serde::{Deserialize, Deserializer, Serialize};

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

#[test]
fn sums_are_exact_in_every_notation() {
    let sum = |a, b, is_binary| format_thousandths(thousandths(a).unwrap() + thousandths(b).unwrap(), is_binary);
    assert_eq!(
        [sum("1.5Gi", "1Gi", true), sum("0.1", "200m", false), sum("1e3", "1k", false)],
        ["2560Mi", "300m", "2000"]
    );
    assert_eq!([thousandths("lots"), thousandths("1e99")], [None, None]);
}
