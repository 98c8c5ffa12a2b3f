//! One binding's verdict on one object. It mirrors `admission/plugin/policy/validating`.

use super::cel::{Activation, Evaluation, Failure, Value};
use super::matching::{Operation, Request};
use super::placement::{Placement, unscheduled};
use super::plan::Application;
use super::{Denial, NotFoundAction, Outcome, Parameters, Resource, Unknown, message};

/// An object on its way through admission.
#[derive(Clone, Copy)]
pub(super) struct Attributes<'a> {
    pub resource: &'a Resource,
    pub object: &'a Value,
    pub name: &'a str,
    /// Empty for a cluster-scoped object.
    pub namespace: &'a str,
    /// `None` if it is not known, or not yet.
    pub namespace_object: Option<&'a Value>,
    /// Whether every namespace has been read.
    pub is_last_try: bool,
    pub placement: Placement,
}

impl Application {
    /// `None` if the object passes. Selectors are the caller's business.
    ///
    /// It is judged as if it were created. Where the policy is only about updates, it is one that changes nothing.
    pub(super) fn validate(&self, attributes: Attributes<'_>) -> Option<Outcome> {
        let object = attributes.object;
        if attributes.placement == Placement::AsCreated || !self.policy.reads_field("nodeName") {
            return self.validate_created(attributes, object);
        }
        let scheduled = self.validate_created(attributes, &unscheduled(object));
        if attributes.placement == Placement::Scheduled {
            return scheduled;
        }
        match (scheduled, self.validate_created(attributes, object)) {
            (unknown @ Some(Outcome::Unknown(_)), _) | (_, unknown @ Some(Outcome::Unknown(_))) => unknown,
            (None, None) => None,
            (None, _) | (_, None) => Some(Outcome::Unknown(Unknown::Placement)),
            (either_way, _) => either_way,
        }
    }

    /// `created` is the object as it was sent.
    fn validate_created(&self, attributes: Attributes<'_>, created: &Value) -> Option<Outcome> {
        let Attributes { resource, object, name, namespace, namespace_object, .. } = attributes;
        let request =
            |operation| Request { resource, operation, name: Some(name), is_namespaced: Some(!namespace.is_empty()) };
        let is_matched = self
            .operations
            .unwrap_or_else(|| Operation::AUDITED.map(|each| self.policy.binds(self.binding, request(each))));
        let operations = || {
            Operation::AUDITED.into_iter().zip(is_matched).filter_map(|(each, is_matched)| is_matched.then_some(each))
        };
        operations().next()?;
        if self.needs_conversion {
            return Some(Outcome::Unknown(Unknown::Conversion));
        }
        let parameters = match self.parameters(namespace) {
            Ok(parameters) => parameters,
            Err(outcome) => return outcome,
        };
        let (mut denials, mut failure) = (Vec::new(), None);
        for parameters in parameters {
            for operation in operations() {
                let activation = Activation {
                    object: if operation == Operation::Create { created } else { object },
                    old_object: if operation == Operation::Update { object } else { &Value::Null },
                    namespace: namespace_object,
                    parameters,
                    request: &|| admission_request(attributes, operation),
                    variables: &self.policy.variables,
                };
                match self.meets_conditions(&activation) {
                    Ok(false) => continue,
                    Ok(true) => failure = failure.max(self.run(&activation, &mut denials)),
                    Err(why) => failure = failure.max(Some(why)),
                }
                break;
            }
        }
        Some(match failure {
            // It is asked again once the namespace is known, for all of its messages.
            Some(Failure::UnknownNamespace) if denials.is_empty() || !attributes.is_last_try => {
                Outcome::Unknown(Unknown::Namespace)
            }
            _ if !denials.is_empty() => Outcome::Denied(denials),
            Some(Failure::Error(what)) => Outcome::Failed(what),
            Some(Failure::CostLimit) => Outcome::Failed("it ran past the cost limit".into()),
            Some(_) => Outcome::Unknown(Unknown::Sender),
            None => return None,
        })
    }

    /// One that is false outweighs another's failure.
    fn meets_conditions(&self, activation: &Activation<'_>) -> Result<bool, Failure> {
        let (mut evaluation, mut failure) = (Evaluation::new(activation), None);
        for condition in &self.policy.conditions {
            match evaluation.holds(condition) {
                Ok(false) => return Ok(false),
                other => failure = failure.max(other.err()),
            }
        }
        failure.map_or(Ok(true), Err)
    }

    fn run(&self, activation: &Activation<'_>, denials: &mut Vec<Denial>) -> Option<Failure> {
        let (mut evaluation, mut failure) = (Evaluation::new(activation), None);
        for (position, validation) in self.policy.validations.iter().enumerate() {
            match evaluation.holds(&validation.expression) {
                Ok(true) => {}
                Ok(false) => {
                    let message = validation.message_expression.as_ref().and_then(|expression| {
                        let truth = evaluation
                            .run(expression)
                            .inspect_err(|why| failure = failure.take().max(Some(why.clone())));
                        message::scrubbed(&truth.ok()?, expression, activation)
                    });
                    denials.push(Denial { validation: position, message });
                }
                Err(why) => failure = failure.max(Some(why)),
            }
        }
        failure
    }

    /// Upstream's `CollectParams`. Where there are none, it fails with the verdict.
    fn parameters(&self, namespace: &str) -> Result<Vec<&Value>, Option<Outcome>> {
        let Some(given) = &self.policy.parameters else { return Ok(vec![&Value::Null]) };
        let reference = self.binding.parameters.as_ref();
        let wanted = reference.map(|each| &*each.namespace).filter(|wanted| !wanted.is_empty()).unwrap_or(namespace);
        // A file may leave the namespace to `kubectl apply -n`.
        let is_in_reach = |each: &&Parameters| each.namespace.is_empty() || each.namespace == wanted;
        let Some(reference) = reference else {
            let unbound = given.iter().filter(|_| self.binding.name.is_empty()).map(|each| &each.object);
            return Ok(Some(unbound.collect::<Vec<_>>())
                .filter(|all| !all.is_empty())
                .unwrap_or_else(|| vec![&Value::Null]));
        };
        let is_chosen = |each: &&Parameters| {
            reference
                .selector
                .as_ref()
                .map_or_else(|| each.name == reference.name, |selector| selector.matches(&each.object))
        };
        let found: Vec<_> = given.iter().filter(is_in_reach).filter(is_chosen).map(|each| &each.object).collect();
        let denies = reference.parameter_not_found_action == NotFoundAction::Deny;
        // Only where each namespace has its own, and those of others were given, is it known that some are missing.
        let is_set_given = reference.namespace.is_empty() && given.iter().any(|each| is_chosen(&each));
        let binding: &'static super::Binding = self.binding;
        match (found.is_empty(), is_set_given) {
            (false, _) => Ok(found),
            (_, true) => Err((denies && !self.policy.ignores_failures).then_some(Outcome::NoParameters)),
            _ if denies => Err(Some(Outcome::ParametersNotGiven(&binding.wanted))),
            _ => Err(Some(Outcome::Unknown(Unknown::Parameters(&binding.wanted)))),
        }
    }
}

fn admission_request(Attributes { resource, name, namespace, .. }: Attributes<'_>, operation: Operation) -> Value {
    let in_group = |field, name: &str| {
        Value::map([("group", resource.group().into()), ("version", resource.version().into()), (field, name.into())])
    };
    let (kind, plural) = (in_group("kind", &resource.kind), in_group("resource", &resource.plural));
    let groups = Value::List(["system:authenticated".into()].into());
    let always = [
        ("options", Value::map([])),
        ("operation", if operation == Operation::Create { "CREATE" } else { "UPDATE" }.into()),
        ("name", name.into()),
        ("kind", kind.clone()),
        ("requestKind", kind),
        ("resource", plural.clone()),
        ("requestResource", plural),
        ("dryRun", Value::Bool(false)),
        ("userInfo", Value::map([("username", "cluster-audit".into()), ("groups", groups)])),
    ];
    // A Namespace counts as being in itself.
    let namespace = if resource.is(crate::model::Kind::Namespace) { name } else { namespace };
    Value::map(always.into_iter().chain((!namespace.is_empty()).then(|| ("namespace", namespace.into()))))
}
