//! Works out which parts of an object an expression can reach. Wherever that is not plain, it is the whole part.

use std::collections::BTreeSet;

use super::compile::{Loop, LoopKind, Node};
use super::functions::Function;
use super::{Projection, Value};

/// A value that could be any of more parts than this is not followed further.
const MAX_PATHS: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Namespace,
    Field(String),
    Item,
}

/// The parts that a value can be.
type Paths = BTreeSet<Vec<Step>>;

#[derive(Debug, Default)]
pub(crate) struct Reads {
    pub object: Projection,
    pub namespace: Option<Projection>,
    pub request_namespace: bool,
    variables: Vec<Paths>,
    locals: Vec<Paths>,
}

impl Reads {
    pub(crate) fn add(&mut self, node: &Node) {
        for path in self.paths(node) {
            self.part(&path).keep_whole();
        }
    }

    pub(crate) fn add_variable(&mut self, node: &Node) {
        let paths = self.paths(node);
        self.variables.push(paths);
    }

    fn part(&mut self, path: &[Step]) -> &mut Projection {
        let root = if path.first() == Some(&Step::Namespace) {
            self.namespace.get_or_insert_default()
        } else {
            &mut self.object
        };
        path.iter().fold(root, |part, step| match step {
            Step::Namespace => part,
            Step::Field(name) => part.field(name),
            Step::Item => part.items(),
        })
    }

    fn step(&mut self, mut paths: Vec<Vec<Step>>, step: &Step) -> Paths {
        for path in &mut paths {
            path.push(step.clone());
            self.part(path);
        }
        paths.into_iter().collect()
    }

    fn below(&mut self, node: &Node, step: &Step) -> Paths {
        let paths = self.paths(node).into_iter().collect();
        self.step(paths, step)
    }

    fn either(&mut self, nodes: &[Node]) -> Paths {
        let paths: Paths = nodes.iter().flat_map(|node| self.paths(node)).collect();
        if paths.len() <= MAX_PATHS {
            return paths;
        }
        for path in &paths {
            self.part(path).keep_whole();
        }
        Paths::new()
    }

    fn paths(&mut self, node: &Node) -> Paths {
        match node {
            Node::Object | Node::OldObject => return [Vec::new()].into(),
            Node::Namespace => return self.step(vec![Vec::new()], &Step::Namespace),
            Node::Variable(position) => return self.variables[*position].clone(),
            Node::Local(position) => return self.locals[*position].clone(),
            Node::Select { operand, field, .. } if matches!(**operand, Node::Request) && field != "namespace" => {}
            Node::Select { operand, field, .. } => return self.below(operand, &Step::Field(field.clone())),
            Node::Index { operand, index, .. } => {
                self.add(index);
                return self.below(operand, &Step::Item);
            }
            Node::Conditional(parts) => {
                self.add(&parts[0]);
                return self.either(&parts[1..]);
            }
            Node::Fallback { operands, .. } => return self.either(&**operands),
            // The items of joined lists are items of either.
            Node::Call(Function::Add | Function::Dyn | Function::Value, _, operands) => return self.either(operands),
            Node::Loop(each) => return self.looped(each),
            Node::Has(operand, field) => drop(self.below(operand, &Step::Field(field.clone()))),
            Node::Call(Function::HasValue | Function::Type, _, operands) => drop(self.either(operands)),
            Node::Call(Function::Equals | Function::Differs, _, operands)
                if operands.iter().any(|each| each.constant() == Some(&Value::Null)) =>
            {
                self.either(operands);
            }
            Node::Call(Function::Size, _, operands) => {
                let paths = self.either(operands).into_iter().collect();
                self.step(paths, &Step::Item);
            }
            Node::Call(_, _, operands) => operands.iter().for_each(|each| self.add(each)),
            Node::Logic { operands, .. } => operands.iter().for_each(|each| self.add(each)),
            Node::List(items) => items.iter().for_each(|(item, _)| self.add(item)),
            Node::Map(entries) => {
                entries.iter().flat_map(|(key, value, _)| [key, value]).for_each(|each| self.add(each));
            }
            Node::Request => self.request_namespace = true,
            Node::Constant(_) | Node::Parameters | Node::Sender => {}
        }
        Paths::new()
    }

    fn looped(&mut self, each: &Loop) -> Paths {
        let (range, depth) = (self.paths(&each.range), self.locals.len());
        let is_optional = matches!(each.kind, LoopKind::OptionalMap | LoopKind::OptionalFlatMap);
        let item = if is_optional { range.clone() } else { self.step(range.iter().cloned().collect(), &Step::Item) };
        self.locals.extend(each.has_two_variables.then(Paths::new).into_iter().chain([item]));
        each.filter.iter().for_each(|filter| self.add(filter));
        let is_filter =
            each.kind == LoopKind::List && matches!(each.body, Node::Local(last) if last + 1 == self.locals.len());
        if !is_filter {
            self.add(&each.body);
        }
        self.locals.truncate(depth);
        if is_filter || each.kind == LoopKind::SortBy { range } else { Paths::new() }
    }
}
