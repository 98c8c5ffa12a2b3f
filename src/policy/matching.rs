//! Which requests a policy or a binding is about. It mirrors `admission/plugin/policy/matching`.

use itertools::Itertools;
use serde::Deserialize;

use super::cel::Value;
use super::resource::may_hold_secrets;
use super::{Binding, Policy, Resource};
use crate::model::{LabelSelector, Requirement};

/// The server puts it on every namespace.
pub(super) const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct MatchResources {
    pub namespace_selector: Selector,
    pub object_selector: Selector,
    pub resource_rules: Vec<Rule>,
    exclude_resource_rules: Vec<Rule>,
    match_policy: MatchPolicy,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
enum MatchPolicy {
    Exact,
    #[default]
    Equivalent,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Rule {
    api_groups: Vec<String>,
    api_versions: Vec<String>,
    operations: Vec<Operation>,
    resources: Vec<String>,
    #[serde(default)]
    resource_names: Vec<String>,
    #[serde(default)]
    scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Operation {
    Create,
    Update,
    Delete,
    Connect,
    #[serde(rename = "*")]
    Any,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
enum Scope {
    Cluster,
    Namespaced,
    #[default]
    #[serde(rename = "*")]
    Any,
}

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "WrittenSelector")]
pub(super) struct Selector(Vec<Requirement>);

/// A misspelt key must not leave a selector that matches everything.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WrittenSelector {
    #[serde(default)]
    match_labels: crate::model::Labels,
    #[serde(default)]
    match_expressions: Vec<Requirement>,
}

/// A request for one object, or with no name, for any of its kind.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub resource: &'a Resource,
    pub operation: Operation,
    pub name: Option<&'a str>,
    pub is_namespaced: Option<bool>,
}

impl Operation {
    /// The ways in which an object can come to be as it is.
    pub(super) const AUDITED: [Self; 2] = [Self::Create, Self::Update];
}

impl TryFrom<WrittenSelector> for Selector {
    type Error = String;

    fn try_from(WrittenSelector { match_labels, match_expressions }: WrittenSelector) -> Result<Self, String> {
        let selector = LabelSelector { match_labels, match_expressions };
        let is_valid = |each: &&Requirement| {
            matches!(
                (&*each.operator, each.values.is_empty()),
                ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true)
            )
        };
        if let Some(wrong) = selector.match_expressions.iter().find(|each| !is_valid(each)) {
            return Err(format!(
                "the requirement on `{}` has an unknown operator, or the wrong values for it",
                wrong.key
            ));
        }
        let equals = |(key, value): (&str, &str)| Requirement {
            key: key.into(),
            operator: "In".into(),
            values: vec![value.into()],
        };
        Ok(Self(selector.match_labels.pairs().map(equals).chain(selector.match_expressions.iter().cloned()).collect()))
    }
}

impl Selector {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn needs_more_than_a_name(&self) -> bool {
        self.0.iter().any(|each| each.key != NAME_LABEL)
    }

    pub(super) fn matches(&self, object: &Value) -> bool {
        self.0.iter().all(|each| each.holds(object.at(&["metadata", "labels", &each.key]).and_then(Value::as_str)))
    }

    /// `None` if the namespace was not read, and its name does not decide.
    pub(super) fn matches_namespace(&self, name: &str, namespace: Option<&Value>) -> Option<bool> {
        if let Some(namespace) = namespace {
            return Some(self.matches(namespace));
        }
        let name_fits = self.0.iter().all(|each| each.key != NAME_LABEL || each.holds(Some(name)));
        Some(name_fits).filter(|fits| !fits || !self.needs_more_than_a_name())
    }
}

fn lists(values: &[String], wanted: &str) -> bool {
    values.iter().any(|value| value == "*" || value == wanted)
}

impl Rule {
    /// Without those that are only subresources.
    fn whole_resources(&self) -> impl Iterator<Item = &str> {
        self.resources.iter().map(|name| name.strip_suffix("/*").unwrap_or(name)).filter(|name| !name.contains('/'))
    }

    fn matches(&self, request: Request<'_>, in_any_version: bool) -> bool {
        let scope = request.is_namespaced.map(|it_is| if it_is { Scope::Namespaced } else { Scope::Cluster });
        self.operations.iter().any(|each| [Operation::Any, request.operation].contains(each))
            && lists(&self.api_groups, request.resource.group())
            && self.whole_resources().any(|name| name == "*" || request.resource.is_called(name))
            && (in_any_version || lists(&self.api_versions, request.resource.version()))
            && (self.scope == Scope::Any || scope.is_none_or(|scope| scope == self.scope))
            && request.name.is_none_or(|name| {
                self.resource_names.is_empty() || self.resource_names.iter().any(|each| each == name)
            })
    }

    fn is_audited(&self) -> bool {
        self.operations.iter().any(|each| !matches!(each, Operation::Delete | Operation::Connect))
    }
}

impl MatchResources {
    /// For a whole kind, it says whether any of its objects may match.
    pub(super) fn matches(&self, request: Request<'_>) -> bool {
        let matches = |rule: &Rule| rule.matches(request, self.match_policy == MatchPolicy::Equivalent);
        let is_certain = |rule: &&Rule| {
            (request.name.is_some() || rule.resource_names.is_empty())
                && (request.is_namespaced.is_some() || rule.scope == Scope::Any)
        };
        !self.exclude_resource_rules.iter().filter(is_certain).any(matches)
            && (self.resource_rules.is_empty() || self.resource_rules.iter().any(matches))
    }

    pub(super) fn names_objects(&self) -> bool {
        self.resource_rules.iter().chain(&self.exclude_resource_rules).any(|rule| !rule.resource_names.is_empty())
    }
}

impl Policy {
    pub(super) fn binds(&self, binding: &Binding, request: Request<'_>) -> bool {
        self.constraints.matches(request) && binding.resources.matches(request)
    }

    /// Whether the binding may match an object of the kind.
    pub(super) fn binds_kind(&self, binding: &Binding, resource: &Resource) -> bool {
        !may_hold_secrets(&resource.plural)
            && !resource.is_exempt()
            && !self.validations.is_empty()
            && requests(resource).into_iter().any(|request| self.binds(binding, request))
    }

    pub(crate) fn matches_kind(&self, resource: &Resource) -> bool {
        self.bindings.iter().any(|binding| self.binds_kind(binding, resource))
    }

    /// If not, the server would first convert the object to a version that the policy does name.
    pub(crate) fn names_version_of(&self, resource: &Resource) -> bool {
        requests(resource)
            .into_iter()
            .any(|request| self.constraints.resource_rules.iter().any(|rule| rule.matches(request, false)))
    }

    pub(crate) fn names_group(&self, group: &str) -> bool {
        self.constraints.resource_rules.iter().any(|rule| rule.is_audited() && lists(&rule.api_groups, group))
    }

    /// The groups and plurals in its rules on creating or updating whole objects. Either may be `*`.
    pub(crate) fn named_resources(&self) -> impl Iterator<Item = (&str, &str)> {
        let rules = self.constraints.resource_rules.iter().filter(|rule| rule.is_audited());
        rules
            .flat_map(|rule| {
                rule.whole_resources().flat_map(|name| rule.api_groups.iter().map(move |group| (&**group, name)))
            })
            .unique()
    }

    /// The plurals that it matches and that are never read.
    pub(crate) fn unread_resources(&self) -> Vec<&str> {
        let is_matched = |kind| {
            let resource = Resource::guess("v1", kind);
            self.bindings
                .iter()
                .any(|binding| requests(&resource).into_iter().any(|request| self.binds(binding, request)))
        };
        let core =
            [("Secret", "secrets"), ("ConfigMap", "configmaps")].into_iter().filter(|(kind, _)| is_matched(kind));
        let custom =
            self.named_resources().filter(|(group, name)| !["", "*"].contains(group) && may_hold_secrets(name));
        core.chain(custom).map(|(_, name)| name).unique().collect()
    }
}

pub(super) fn requests(resource: &Resource) -> [Request<'_>; 2] {
    let request = |operation| Request { resource, operation, name: None, is_namespaced: resource.is_namespaced };
    Operation::AUDITED.map(request)
}
