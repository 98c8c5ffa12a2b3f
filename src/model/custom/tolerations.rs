//! The lists of tolerations in a custom resource's spec, which is otherwise not kept.

use serde::Deserialize;
use serde_json::Value;

use crate::model::Toleration;

/// A spec with everything cut away but its lists of tolerations, each still at its own path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, Deserialize)]
#[serde(from = "Value")]
pub(crate) struct SpecTolerations(Value);

/// One list of tolerations in a custom resource.
#[derive(Debug, PartialEq)]
pub(crate) struct TolerationList {
    /// The steps from `spec` to the list. An array element is its index, then its name if it has one.
    pub path: Vec<Step>,
    pub tolerations: Vec<Toleration>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    Field(String),
    Element { index: usize, name: String },
}

impl SpecTolerations {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_null()
    }

    pub(crate) fn lists(&self) -> Vec<TolerationList> {
        let mut lists = Vec::new();
        collect(&self.0, &mut Vec::new(), &mut lists);
        lists
    }
}

impl From<Value> for SpecTolerations {
    fn from(spec: Value) -> Self {
        Self(prune(spec))
    }
}

fn as_tolerations(key: &str, value: &Value) -> Option<Vec<Toleration>> {
    let named_so = key == "tolerations" || key.ends_with("Tolerations");
    named_so.then(|| Vec::deserialize(value).ok()).flatten()
}

/// Null if the value holds no tolerations.
fn prune(value: Value) -> Value {
    match value {
        Value::Object(mut fields) => {
            let name = fields.get("name").filter(|name| name.is_string()).cloned();
            fields.retain(|key, field| {
                *field = match as_tolerations(key, field) {
                    Some(tolerations) => serde_json::json!(tolerations),
                    None => prune(field.take()),
                };
                !field.is_null()
            });
            if fields.is_empty() {
                return Value::Null;
            }
            fields.extend(name.map(|name| ("name".to_owned(), name)));
            Value::Object(fields)
        }
        Value::Array(elements) => {
            let elements: Vec<_> = elements.into_iter().map(prune).collect();
            if elements.iter().all(Value::is_null) { Value::Null } else { Value::Array(elements) }
        }
        _ => Value::Null,
    }
}

fn collect(value: &Value, path: &mut Vec<Step>, lists: &mut Vec<TolerationList>) {
    for (key, field) in value.as_object().into_iter().flatten() {
        path.push(Step::Field(key.clone()));
        match as_tolerations(key, field) {
            Some(tolerations) => lists.push(TolerationList { path: path.clone(), tolerations }),
            None => collect(field, path, lists),
        }
        path.pop();
    }
    for (index, element) in value.as_array().into_iter().flatten().enumerate() {
        path.push(Step::Element { index, name: element["name"].as_str().unwrap_or_default().to_owned() });
        collect(element, path, lists);
        path.pop();
    }
}

#[test]
fn keeps_only_tolerations_and_survives_a_round_trip() {
    let text = r#"{"kind": "Store", "spec": {"password": "hunter2", "pools": [
        {"name": "a", "size": 1}, {"name": "b", "tolerations": [{"key": "disks", "note": "hunter2"}]}]}}"#;
    let custom: super::Custom = serde_json::from_str(text).unwrap();
    let saved = serde_json::to_string(&custom).unwrap();
    assert!(!saved.contains("hunter2"), "{saved}");
    assert_eq!(serde_json::from_str::<super::Custom>(&saved).unwrap(), custom);
    let lists = custom.tolerations.lists();
    assert_eq!(lists.len(), 1);
    assert_eq!(lists[0].path[1], Step::Element { index: 1, name: "b".into() });
}
