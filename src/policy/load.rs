//! Reads policies with their bindings and parameters, and refuses what the API server would refuse.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::{DeserializeOwned, DeserializeSeed, IgnoredAny};

use super::cel::{Compiler, Node, Projection, Reads};
use super::defaults::drop_nulls;
use super::documents::{self, Document};
use super::matching::MatchResources;
use super::{Binding, ParameterReference, Parameters, Policy, Validation};
use crate::model::api_group;

const GROUP: &str = "admissionregistration.k8s.io";
const POLICY: &str = "ValidatingAdmissionPolicy";
const BINDING: &str = "ValidatingAdmissionPolicyBinding";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct PolicySpec {
    match_constraints: MatchResources,
    param_kind: Option<ParameterKind>,
    failure_policy: Option<FailurePolicy>,
    #[serde(default)]
    match_conditions: Vec<Named>,
    #[serde(default)]
    variables: Vec<Named>,
    #[serde(default)]
    validations: Vec<ValidationSpec>,
    #[serde(default)]
    audit_annotations: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ParameterKind {
    api_version: String,
    kind: String,
}

#[derive(PartialEq, Deserialize)]
enum FailurePolicy {
    Fail,
    Ignore,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    name: String,
    expression: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ValidationSpec {
    expression: String,
    #[serde(default)]
    message: String,
    #[serde(default)]
    message_expression: String,
    #[serde(rename = "reason")]
    _reason: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct BindingSpec {
    #[serde(rename = "policyName")]
    _policy_name: String,
    param_ref: Option<ParameterReference>,
    #[serde(default)]
    match_resources: MatchResources,
    /// What would be refused, warned of or logged is a finding all the same.
    #[serde(rename = "validationActions")]
    _validation_actions: Option<IgnoredAny>,
}

/// Sorted by name. `warn` is told of each binding whose policy is not among them.
pub(crate) fn load(paths: &[PathBuf], warn: impl Fn(&str)) -> Result<Vec<Policy>> {
    let documents: Vec<_> = paths.iter().map(|path| documents::read(path)).flatten_ok().try_collect()?;
    documents.iter().try_for_each(|document| check_type(document, &warn))?;
    let (policies, bindings) = (by_name(&documents, POLICY)?, by_name(&documents, BINDING)?);
    let given = || paths.iter().map(|path| path.display()).join(", ");
    ensure!(paths.is_empty() || !policies.is_empty(), "there is no {POLICY} in {}", given());
    let mut bindings = bindings.into_values().into_group_map_by(|binding| binding.text("/spec/policyName"));
    let compile = |(name, document)| policy(document, &bindings.remove(name).unwrap_or_default(), &documents);
    let policies = policies.into_iter().map(compile).collect();
    for (name, stray) in bindings.into_iter().sorted_by_key(|(name, _)| *name) {
        warn(&format!("{}: this binding is left out, as the policy `{name}` was not given.", stray[0].place("")));
    }
    policies
}

impl Document {
    fn is(&self, kind: &str) -> bool {
        self.text("/kind") == kind && api_group(self.text("/apiVersion")) == GROUP
    }
}

/// A slip in the type must not drop a policy, or the binding that gives it its parameters.
fn check_type(document: &Document, warn: impl Fn(&str)) -> Result<()> {
    let has = |field| document.object["spec"].get(field).is_some();
    for (kind, has_shape) in [
        (POLICY, has("matchConstraints") && has("validations")),
        (BINDING, has("policyName") && has("validationActions")),
    ] {
        let is_meant = document.text("/kind").eq_ignore_ascii_case(kind)
            || (has_shape && document.text("/apiVersion").starts_with(GROUP));
        if !document.is(kind) && (is_meant || has_shape) {
            let place = document.place("");
            ensure!(!is_meant, "{place}: this needs `apiVersion: {GROUP}/v1` and `kind: {kind}`");
            warn(&format!("{place}: this is left out, as it is no {kind} of {GROUP}."));
        }
    }
    Ok(())
}

/// A library often has each policy both by itself and in a bundle.
fn by_name<'a>(documents: &'a [Document], kind: &str) -> Result<BTreeMap<&'a str, &'a Document>> {
    let mut found = BTreeMap::new();
    for document in documents.iter().filter(|each| each.is(kind)) {
        let name = document.text("/metadata/name");
        let is_valid =
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
        ensure!(
            is_valid,
            "{}: a {kind} needs a name of letters, digits, dots and dashes",
            document.place("metadata.name")
        );
        let first: &Document = found.entry(name).or_insert(document);
        ensure!(
            first.object["spec"] == document.object["spec"],
            "{}: another {kind} is named {name} too, at {}",
            document.place(""),
            first.place("")
        );
    }
    Ok(found)
}

fn spec<T: DeserializeOwned>(document: &Document) -> Result<T> {
    let mut spec = document.object["spec"].clone();
    drop_nulls(&mut spec);
    serde_path_to_error::deserialize(spec).map_err(|error| {
        let field = format!("spec.{}", error.path()).replace('[', ".").replace(']', "");
        fault(document, &field, &format!("is not valid: {}", error.inner()))
    })
}

fn fault(document: &Document, field: &str, what: &str) -> anyhow::Error {
    let noun = if document.text("/kind") == POLICY { "policy" } else { "binding" };
    anyhow!("{}: the {noun} {} {what}", document.place(field), document.text("/metadata/name"))
}

fn policy(document: &Document, bindings: &[&Document], all: &[Document]) -> Result<Policy> {
    let spec: PolicySpec = spec(document)?;
    if spec.match_constraints.resource_rules.is_empty() {
        return Err(fault(document, "spec.matchConstraints", "has no resourceRules"));
    } else if spec.validations.is_empty() && spec.audit_annotations.is_empty() {
        return Err(fault(document, "spec", "has no validations"));
    }
    let located = |compiled: Result<Node, String>, list: &str, position: usize, field: &str| {
        compiled.map_err(|why| {
            fault(document, &format!("spec.{list}.{position}.{field}"), &format!("does not compile: {why}"))
        })
    };
    let (mut compiler, mut reads) = (Compiler::new(spec.param_kind.is_some()), Reads::default());
    let (mut conditions, mut variables, mut validations) = (Vec::new(), Vec::new(), Vec::new());
    for (position, Named { name, expression }) in spec.variables.iter().enumerate() {
        variables.push(located(compiler.variable(name, expression), "variables", position, "expression")?);
        reads.add_variable(&variables[position]);
    }
    for (position, Named { expression, .. }) in spec.match_conditions.iter().enumerate() {
        conditions.push(located(compiler.match_condition(expression), "matchConditions", position, "expression")?);
        reads.add(&conditions[position]);
    }
    for (position, each) in spec.validations.iter().enumerate() {
        let mut compile = |field, source: &str| {
            located(compiler.compile(source), "validations", position, field).inspect(|node| reads.add(node))
        };
        let expression = compile("expression", &each.expression)?;
        let message = Some(each.message_expression.trim()).filter(|source| !source.is_empty());
        let message_expression = message.map(|source| compile("messageExpression", source)).transpose()?;
        let [source, message] = [&each.expression, &each.message].map(|text| text.split_whitespace().join(" "));
        validations.push(Validation { source, message, expression, message_expression });
    }
    let mut bindings: Vec<_> = bindings.iter().map(|each| binding(each, spec.param_kind.as_ref())).try_collect()?;
    bindings.extend(bindings.is_empty().then(Binding::default));
    Ok(Policy {
        name: document.text("/metadata/name").to_owned(),
        place: document.place(""),
        ignores_failures: spec.failure_policy == Some(FailurePolicy::Ignore),
        parameters: spec.param_kind.map(|kind| parameters(&kind, all)).transpose()?,
        constraints: spec.match_constraints,
        validations,
        bindings,
        conditions,
        variables,
        reads,
    })
}

fn binding(document: &Document, kind: Option<&ParameterKind>) -> Result<Binding> {
    let spec: BindingSpec = spec(document)?;
    if spec.param_ref.as_ref().is_some_and(|reference| reference.name.is_empty() == reference.selector.is_none()) {
        return Err(fault(document, "spec.paramRef", "must have either a name or a selector in its paramRef"));
    }
    let wanted = kind.zip(spec.param_ref.as_ref()).map(|(ParameterKind { kind, .. }, reference)| {
        match (&*reference.namespace, &*reference.name) {
            (_, "") => format!("the {kind} that the binding {} selects", document.text("/metadata/name")),
            ("", name) => format!("{kind} {name}"),
            (namespace, name) => format!("{kind} {namespace}/{name}"),
        }
    });
    Ok(Binding {
        wanted: wanted.unwrap_or_default(),
        name: document.text("/metadata/name").to_owned(),
        resources: spec.match_resources,
        parameters: spec.param_ref,
    })
}

/// Of two with one name the later counts, so that a further `--policy` can replace a library's defaults.
fn parameters(kind: &ParameterKind, all: &[Document]) -> Result<Vec<Parameters>> {
    let is_of_kind = |each: &&Document| {
        each.text("/kind") == kind.kind
            && kind.kind != "Secret"
            && api_group(each.text("/apiVersion")) == api_group(&kind.api_version)
    };
    let latest: BTreeMap<_, _> = all
        .iter()
        .filter(is_of_kind)
        .map(|each| ((each.text("/metadata/namespace"), each.text("/metadata/name")), each))
        .collect();
    let read = |((namespace, name), document): ((&str, &str), &Document)| {
        Ok(Parameters {
            name: name.into(),
            namespace: namespace.into(),
            object: Projection::WHOLE.deserialize(&document.object)?,
        })
    };
    latest.into_iter().map(read).collect()
}
