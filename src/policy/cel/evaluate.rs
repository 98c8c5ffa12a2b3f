//! Evaluates compiled expressions, within the server's cost limits.

use std::borrow::Cow;

use super::compile::{Loop, LoopKind, Node};
use super::functions::{Function, present};
use super::library::Call;
use super::{Failure, Value};

/// Upstream's `PerCallLimit`, for one expression.
const EXPRESSION_COST: usize = 1_000_000;
/// Upstream's `RuntimeCELCostBudget`, for all expressions of one binding.
const BINDING_COST: usize = 10_000_000;

/// What the names in an expression stand for.
pub(crate) struct Activation<'a> {
    pub object: &'a Value,
    pub old_object: &'a Value,
    /// `None` if it is not known. For a cluster-scoped object it is null.
    pub namespace: Option<&'a Value>,
    pub parameters: &'a Value,
    pub request: &'a dyn Fn() -> Value,
    pub variables: &'a [Node],
}

pub(crate) struct Evaluation<'a> {
    activation: &'a Activation<'a>,
    /// Each is evaluated when it is first used, so one that would fail harms only those that use it.
    variables: Vec<Option<Result<Value, Failure>>>,
    locals: Vec<Value>,
    /// Where the locals of the present expression begin.
    first_local: usize,
    cost_left: usize,
    binding_cost_left: usize,
}

type Evaluated<'a> = Result<Cow<'a, Value>, Failure>;

impl<'a> Evaluation<'a> {
    pub(crate) fn new(activation: &'a Activation<'a>) -> Self {
        Self {
            activation,
            variables: Vec::new(),
            locals: Vec::new(),
            first_local: 0,
            cost_left: 0,
            binding_cost_left: BINDING_COST,
        }
    }

    pub(crate) fn run(&mut self, node: &'a Node) -> Result<Value, Failure> {
        let allowed = EXPRESSION_COST.min(self.binding_cost_left);
        let outer = (self.cost_left, self.first_local);
        (self.cost_left, self.first_local) = (allowed, self.locals.len());
        let value = self.value(node).map(Cow::into_owned);
        self.binding_cost_left = self.binding_cost_left.saturating_sub(allowed - self.cost_left);
        (self.cost_left, self.first_local) = outer;
        value
    }

    pub(crate) fn holds(&mut self, node: &'a Node) -> Result<bool, Failure> {
        as_bool(&self.run(node)?)
    }

    fn charge(&mut self, cost: usize) -> Result<(), Failure> {
        let left = self.cost_left.checked_sub(cost);
        self.cost_left = left.unwrap_or_default();
        left.map(drop).ok_or(Failure::CostLimit)
    }

    fn test(&mut self, node: &'a Node) -> Result<bool, Failure> {
        as_bool(&*self.value(node)?)
    }

    fn value(&mut self, node: &'a Node) -> Evaluated<'a> {
        let activation = self.activation;
        Ok(Cow::Owned(match node {
            Node::Constant(value) => return Ok(Cow::Borrowed(value)),
            Node::Object => return Ok(Cow::Borrowed(activation.object)),
            Node::OldObject => return Ok(Cow::Borrowed(activation.old_object)),
            Node::Parameters => return Ok(Cow::Borrowed(activation.parameters)),
            Node::Namespace => return activation.namespace.map(Cow::Borrowed).ok_or(Failure::UnknownNamespace),
            Node::Sender => return Err(Failure::UnknownSender),
            Node::Request => (activation.request)(),
            Node::Local(position) => self.locals[self.first_local + position].clone(),
            Node::Variable(position) => self.variable(*position)?,
            Node::Has(operand, field) => Value::Bool(match &*self.value(operand)? {
                Value::Optional(inner) => inner.as_ref().is_some_and(|inner| inner.field(field).is_some()),
                Value::List(_) => return Err(field_of_list(field)),
                other => other.field(field).is_some(),
            }),
            Node::Select { operand, field, is_optional } => {
                let operand = self.value(operand)?;
                if matches!(*operand, Value::List(_)) {
                    return Err(field_of_list(field));
                }
                self.charge(1 + operand.entries().len() / 32)?;
                return member(operand, *is_optional, |map| map.field(field), || format!("no such key: {field}"));
            }
            Node::Index { operand, index, is_optional } => {
                let (operand, index) = (self.value(operand)?, self.value(index)?);
                self.charge(1 + operand.entries().len() / 32)?;
                return member(operand, *is_optional, |whole| element(whole, &index), || "no such key or index".into());
            }
            Node::Logic { decisive, operands } => {
                let mut junction = Junction::new(*decisive);
                let is_decided = junction.take(self.test(&operands[0]))? || junction.take(self.test(&operands[1]))?;
                junction.end(is_decided)?
            }
            Node::Conditional(parts) => {
                let holds = self.test(&parts[0])?;
                return self.value(&parts[if holds { 1 } else { 2 }]);
            }
            Node::Fallback { unwraps, operands } => match &*self.value(&operands[0])? {
                Value::Optional(None) => return self.value(&operands[1]),
                Value::Optional(Some(value)) if *unwraps => (**value).clone(),
                optional @ Value::Optional(_) => optional.clone(),
                other => return Err(Failure::no_overload("orValue", &[other])),
            },
            Node::Call(function, call, operands) => self.call(*function, call, operands)?,
            Node::List(items) => self.list(items)?,
            Node::Map(entries) => self.map(entries)?,
            Node::Loop(each) => {
                let (range, depth) = (self.value(&each.range)?, self.locals.len());
                let value = self.iterate(each, &range);
                self.locals.truncate(depth);
                value?
            }
        }))
    }

    fn variable(&mut self, position: usize) -> Result<Value, Failure> {
        self.variables.resize(self.activation.variables.len(), None);
        if let Some(known) = &self.variables[position] {
            return known.clone();
        }
        let value = self.run(&self.activation.variables[position]);
        self.variables[position].insert(value).clone()
    }

    fn call(&mut self, function: Function, call: &Call, operands: &'a [Node]) -> Result<Value, Failure> {
        let apply = |this: &mut Self, operands: &[&Value]| {
            this.charge(function.cost(call, operands, this.cost_left))?;
            function.apply(call, operands)
        };
        // The common cases allocate nothing.
        match operands {
            [only] => self.value(only).and_then(|only| apply(self, &[&only])),
            [a, b] => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                apply(self, &[&a, &b])
            }
            _ => {
                let values: Vec<_> = operands.iter().map(|each| self.value(each)).collect::<Result<_, _>>()?;
                apply(self, &values.iter().map(|each| &**each).collect::<Vec<_>>())
            }
        }
    }

    fn entry(&mut self, node: &'a Node, is_optional: bool) -> Result<Option<Value>, Failure> {
        self.charge(1)?;
        let value = self.value(node)?;
        Ok(if is_optional { present(&value) } else { Some(value.into_owned()) })
    }

    fn list(&mut self, items: &'a [(Node, bool)]) -> Result<Value, Failure> {
        let items = items.iter().filter_map(|(item, is_optional)| self.entry(item, *is_optional).transpose());
        items.collect::<Result<_, _>>().map(Value::List)
    }

    fn map(&mut self, entries: &'a [(Node, Node, bool)]) -> Result<Value, Failure> {
        let mut map = Vec::new();
        for (key, value, is_optional) in entries {
            let key = self.value(key)?.into_owned();
            map.extend(self.entry(value, *is_optional)?.map(|value| (key, value)));
        }
        Ok(Value::Map(map.into()))
    }

    fn iterate(&mut self, each: &'a Loop, range: &Value) -> Result<Value, Failure> {
        let length = match (each.kind, range) {
            (LoopKind::OptionalMap | LoopKind::OptionalFlatMap, Value::Optional(inner)) => {
                let Some(inner) = inner else { return Ok(Value::Optional(None)) };
                self.locals.push((**inner).clone());
                let value = self.value(&each.body)?.into_owned();
                return Ok(if each.kind == LoopKind::OptionalMap { Value::optional(Some(value)) } else { value });
            }
            (LoopKind::OptionalMap | LoopKind::OptionalFlatMap, _) => {
                return Err(Failure::no_overload("optMap", &[range]));
            }
            (_, Value::List(items)) => items.len(),
            (_, Value::Map(entries)) => entries.len(),
            _ => return Err(Failure::no_overload("a loop", &[range])),
        };
        let (depth, mut junction, mut results) =
            (self.locals.len(), Junction::new(each.kind == LoopKind::Exists), Vec::new());
        for (position, index) in (0..length).zip(0..) {
            self.charge(3)?;
            self.locals.truncate(depth);
            match range.entries().get(position) {
                Some((key, value)) if each.has_two_variables => self.locals.extend([key.clone(), value.clone()]),
                Some((key, _)) => self.locals.push(key.clone()),
                None if each.has_two_variables => {
                    self.locals.extend([Value::Int(index), range.items()[position].clone()]);
                }
                None => self.locals.push(range.items()[position].clone()),
            }
            if matches!(each.kind, LoopKind::All | LoopKind::Exists) {
                if junction.take(self.test(&each.body))? {
                    return junction.end(true);
                }
            } else if each.filter.as_ref().map_or(Ok(true), |filter| self.test(filter))? {
                results.push((self.locals[depth].clone(), self.value(&each.body)?.into_owned()));
            }
        }
        Ok(match each.kind {
            LoopKind::ExistsOne => {
                let matches: Result<usize, _> = results.iter().map(|(_, holds)| as_bool(holds).map(usize::from)).sum();
                Value::Bool(matches? == 1)
            }
            LoopKind::List => Value::List(results.into_iter().map(|(_, value)| value).collect()),
            LoopKind::Map => Value::Map(results.into()),
            LoopKind::MapEntries => {
                self.charge(results.iter().map(|(_, map)| map.entries().len()).sum())?;
                Value::Map(results.iter().flat_map(|(_, map)| map.entries()).cloned().collect())
            }
            LoopKind::SortBy => self.sorted(results)?,
            _ => junction.end(false)?,
        })
    }

    /// Takes each item with its key.
    fn sorted(&mut self, keyed: Vec<(Value, Value)>) -> Result<Value, Failure> {
        self.charge(keyed.iter().map(|(_, key)| key.weight(self.cost_left)).sum())?;
        let mut keyed: Vec<_> = keyed.into_iter().map(|(item, key)| (item, key.to_library())).collect();
        if !keyed.iter().all(|(_, key)| key.partial_cmp(&keyed[0].1).is_some()) {
            return Err(Failure::Error("the keys of sortBy cannot be compared".into()));
        }
        keyed.sort_by(|(_, a), (_, b)| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        Ok(Value::List(keyed.into_iter().map(|(item, _)| item).collect()))
    }
}

/// `&&`, `||`, `all` and `exists`: an operand that decides the result outweighs the failure of another.
struct Junction {
    decisive: bool,
    failure: Option<Failure>,
}

impl Junction {
    fn new(decisive: bool) -> Self {
        Self { decisive, failure: None }
    }

    /// Whether the operand decides.
    fn take(&mut self, operand: Result<bool, Failure>) -> Result<bool, Failure> {
        match operand {
            Ok(value) => return Ok(value == self.decisive),
            Err(Failure::CostLimit) => return Err(Failure::CostLimit),
            Err(failure) => self.failure = self.failure.take().max(Some(failure)),
        }
        Ok(false)
    }

    fn end(self, is_decided: bool) -> Result<Value, Failure> {
        self.failure.filter(|_| !is_decided).map_or(Ok(Value::Bool(is_decided == self.decisive)), Err)
    }
}

fn as_bool(value: &Value) -> Result<bool, Failure> {
    match value {
        Value::Bool(value) => Ok(*value),
        other => Err(Failure::Error(format!("a condition is of the type {}, not bool", other.type_name()))),
    }
}

fn field_of_list(field: &str) -> Failure {
    Failure::Error(format!("a list has no fields, such as {field}"))
}

fn element<'v>(whole: &'v Value, index: &Value) -> Option<&'v Value> {
    match (whole, index) {
        (Value::List(items), Value::Int(position)) => items.get(usize::try_from(*position).ok()?),
        _ => whole.entries().iter().rev().find(|(key, _)| key == index).map(|(_, value)| value),
    }
}

/// Once one step of a path is optional, so are all that follow.
fn member(
    operand: Cow<'_, Value>,
    is_optional: bool,
    find: impl Fn(&Value) -> Option<&Value>,
    missing: impl Fn() -> String,
) -> Evaluated<'_> {
    let found = match operand {
        _ if let Value::Optional(inner) = &*operand => {
            Some(Cow::Owned(Value::optional(inner.as_deref().and_then(&find).cloned())))
        }
        _ if is_optional => Some(Cow::Owned(Value::optional(find(&operand).cloned()))),
        Cow::Borrowed(whole) => find(whole).map(Cow::Borrowed),
        Cow::Owned(whole) => find(&whole).cloned().map(Cow::Owned),
    };
    found.ok_or_else(|| Failure::Error(missing()))
}
