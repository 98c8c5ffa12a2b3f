//! Reads selectors as kubectl's `-l` and `--field-selector` take them.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use super::labels::{ensure_key, ensure_value};
use crate::model::{LabelSelector, Object, Requirement};
use crate::text::pattern;

pattern!(
    REQUIREMENT = r"^ *(?:! *([^ ,=!<>()]+)|([^ ,=!<>()]+)(?: *(==|!=|=|<|>) *([^ ,=!<>()]*)| +(in|notin) *\(([^()]*)\))?) *(,|$)"
);

pub(crate) fn parse(text: &str) -> Result<LabelSelector> {
    let (mut rest, mut selector) = (text, LabelSelector::default());
    loop {
        let found = REQUIREMENT.captures(rest).context("write a selector such as pool=storage or 'zone in (a,b)'")?;
        let part = |number| found.get(number).map(|part| part.as_str());
        let operator = match part(3).or(part(5)) {
            Some("=" | "==" | "in") => "In",
            Some("!=" | "notin") => "NotIn",
            Some("<") => "Lt",
            Some(_) => "Gt",
            None if part(1).is_some() => "DoesNotExist",
            None => "Exists",
        };
        let key = part(1).or(part(2)).unwrap_or_default().to_owned();
        let values: Vec<_> = part(4).or(part(6)).iter().flat_map(|all| all.split(',')).map(str::trim).collect();
        ensure_key(&key)?;
        values.iter().try_for_each(|value| ensure_value(value))?;
        ensure!(!matches!(operator, "Lt" | "Gt") || values[0].parse::<i64>().is_ok(), "< and > need a whole number");
        let values = values.into_iter().map(str::to_owned).collect();
        selector.match_expressions.push(Requirement { key, operator: operator.into(), values });
        if part(7) != Some(",") {
            return Ok(selector);
        }
        rest = &rest[found[0].len()..];
    }
}

/// The fields that the model has, of those that a server selects by.
const FIELDS: [&str; 6] = [
    "metadata.name",
    "metadata.namespace",
    "spec.nodeName",
    "spec.restartPolicy",
    "spec.serviceAccountName",
    "status.phase",
];

/// One test of a field selector.
#[derive(Clone)]
pub(crate) struct FieldTest {
    pointer: String,
    value: String,
    is_equal: bool,
}

impl FromStr for FieldTest {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (left, value) = text.split_once('=').context("write a field selector such as spec.nodeName=worker-1")?;
        let field = left.trim_end_matches('!');
        ensure!(FIELDS.contains(&field), "it can select only by {}", FIELDS.join(", "));
        let (pointer, value) = (format!("/{}", field.replace('.', "/")), value.trim_start_matches('=').into());
        Ok(Self { pointer, value, is_equal: field == left })
    }
}

impl FieldTest {
    pub(super) fn holds(&self, object: &Object) -> bool {
        let fields = serde_json::json!(object);
        (fields.pointer(&self.pointer).and_then(|value| value.as_str()).unwrap_or_default() == self.value)
            == self.is_equal
    }
}

#[test]
fn every_form_of_kubectl_is_read() {
    let read = |text| parse(text).map(|selector| crate::text::Text::of(selector).to_string()).ok();
    let all = "a=1,b == 2, c!=,example.com/d in (x, y),e notin (z),f,!g,h>3";
    let expected = "a In (1),b In (2),c NotIn (),example.com/d In (x, y),e NotIn (z),f Exists,g DoesNotExist,h Gt (3)";
    assert_eq!(read(all).as_deref(), Some(expected));
    for wrong in ["", "a=1,", "a in x", "a=b=c", "a b", "!a=1", "a>x", "a:b", "a=*"] {
        assert_eq!(read(wrong), None, "{wrong}");
    }
}
