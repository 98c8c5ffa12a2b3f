//! Turns an expression into a tree whose names are resolved, so that a misspelt one is found before any object is read.

use kube_cel::cel;
use kube_cel::cel::IdedExpr;
use kube_cel::cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, SelectExpr};
use kube_cel::cel::parser::Parser;

use super::Value;
use super::functions::{Function, with_regex};
use super::library::Call;
use super::spelling::respelt;

/// With the variables that an expression uses. It bounds the stack, and is that of the server's parser.
const MAX_DEPTH: usize = 250;
/// The server's limit.
const MAX_LENGTH: usize = 100_000;
/// The parser recurses for every operator of a chain. Only what it touches takes memory.
const PARSER_STACK: usize = 512 << 20;
const TYPES: &[&str] =
    &["bool", "bytes", "double", "int", "list", "map", "null_type", "optional_type", "string", "type", "uint"];

#[derive(Debug)]
pub(crate) enum Node {
    Constant(Value),
    Object,
    OldObject,
    Namespace,
    Parameters,
    Request,
    /// `authorizer`, `request.userInfo`, or anything asked of them.
    Sender,
    /// One of the policy's variables, by position.
    Variable(usize),
    /// A loop's variable, by its position among those in scope.
    Local(usize),
    Has(Box<Node>, String),
    Select {
        operand: Box<Node>,
        field: String,
        is_optional: bool,
    },
    Index {
        operand: Box<Node>,
        index: Box<Node>,
        is_optional: bool,
    },
    /// `||` if a true operand decides it, and `&&` if a false one does.
    Logic {
        decisive: bool,
        operands: Box<[Node; 2]>,
    },
    Conditional(Box<[Node; 3]>),
    /// `orValue` if it unwraps, and otherwise `or`.
    Fallback {
        unwraps: bool,
        operands: Box<[Node; 2]>,
    },
    Call(Function, Box<Call>, Vec<Node>),
    /// Each with whether it is optional.
    List(Vec<(Node, bool)>),
    Map(Vec<(Node, Node, bool)>),
    Loop(Box<Loop>),
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub kind: LoopKind,
    pub range: Node,
    /// With two variables, the first is the index or key. With one, it is the item or key.
    pub has_two_variables: bool,
    pub filter: Option<Node>,
    pub body: Node,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LoopKind {
    All,
    Exists,
    ExistsOne,
    List,
    Map,
    MapEntries,
    SortBy,
    OptionalMap,
    OptionalFlatMap,
}

type Compiled<T = Node> = Result<T, String>;

/// Compiles the expressions of one policy.
#[derive(Default)]
pub(crate) struct Compiler {
    has_parameters: bool,
    /// Match conditions see an ordinary user, as they mostly exempt others.
    knows_user: bool,
    /// The names of those declared so far, and how deep each is.
    variables: Vec<(String, usize)>,
    locals: Vec<String>,
    depth: usize,
    deepest: usize,
}

impl Compiler {
    pub(crate) fn new(has_parameters: bool) -> Self {
        Self { has_parameters, ..Self::default() }
    }

    pub(crate) fn match_condition(&mut self, source: &str) -> Compiled {
        self.knows_user = true;
        let node = self.compile(source);
        self.knows_user = false;
        node
    }

    pub(crate) fn compile(&mut self, source: &str) -> Compiled {
        if source.len() > MAX_LENGTH {
            return Err("it is too long".into());
        }
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(PARSER_STACK);
            let thread = thread.spawn_scoped(scope, || self.parse(source)).map_err(|error| error.to_string())?;
            thread.join().map_err(|_| "it is not valid CEL")?
        })
    }

    fn parse(&mut self, source: &str) -> Compiled {
        let tree = Parser::new().enable_optional_syntax(true).parse(&respelt(source)).map_err(|errors| {
            let first = errors.errors.first();
            let describe = |error: &cel::ParseError| {
                // The parser goes on to list every token that could follow.
                let what = error.msg.split(" expecting {").next().unwrap_or_default();
                format!("{what}, at {}:{} of the expression", error.pos.0, error.pos.1)
            };
            first.map(describe).unwrap_or_default()
        })?;
        self.deepest = 0;
        self.node(&tree)
    }

    /// Later expressions can use it.
    pub(crate) fn variable(&mut self, name: &str, source: &str) -> Compiled {
        let node = self.compile(source)?;
        self.variables.push((name.to_owned(), self.deepest));
        Ok(node)
    }

    fn reach(&mut self, further: usize) -> Compiled<()> {
        self.deepest = self.deepest.max(self.depth + further);
        if self.deepest > MAX_DEPTH { Err("it is nested too deeply".into()) } else { Ok(()) }
    }

    fn node(&mut self, tree: &IdedExpr) -> Compiled {
        self.reach(1)?;
        self.depth += 1;
        let node = match &tree.expr {
            Expr::Literal(literal) => {
                let value = cel::Value::try_from(literal.to_val().as_ref()).map_err(|error| error.to_string())?;
                Node::Constant((&value).into())
            }
            Expr::Ident(name) => self.name(name)?,
            Expr::Select(select) => self.select(select)?,
            Expr::Call(call) => self.call(call)?,
            Expr::Comprehension(comprehension) => self.comprehension(comprehension)?,
            Expr::List(list) => {
                let item = |(position, item)| Ok((self.node(item)?, list.optional_indices.contains(&position)));
                let items: Vec<_> = list.elements.iter().enumerate().map(item).collect::<Compiled<_>>()?;
                let constants =
                    items.iter().map(|(item, is_optional)| item.constant().filter(|_| !is_optional).cloned());
                constants.collect::<Option<_>>().map_or(Node::List(items), |all| Node::Constant(Value::List(all)))
            }
            Expr::Map(map) => {
                let entry = |entry: &cel::common::ast::IdedEntryExpr| match &entry.expr {
                    EntryExpr::MapEntry(entry) => {
                        Ok((self.node(&entry.key)?, self.node(&entry.value)?, entry.optional))
                    }
                    EntryExpr::StructField(_) => Err("it is not valid CEL".to_owned()),
                };
                Node::Map(map.entries.iter().map(entry).collect::<Compiled<_>>()?)
            }
            Expr::Struct(object) => return Err(format!("undeclared reference to '{}'", object.type_name)),
            Expr::Unspecified => return Err("it is not valid CEL".into()),
        };
        self.depth -= 1;
        Ok(node)
    }

    fn boxed(&mut self, tree: &IdedExpr) -> Compiled<Box<Node>> {
        self.node(tree).map(Box::new)
    }

    /// The name, unless a loop's variable hides it.
    fn global<'a>(&self, tree: &'a IdedExpr) -> Option<&'a str> {
        if let Expr::Ident(name) = &tree.expr {
            Some(name.as_str()).filter(|_| !self.locals.contains(name))
        } else {
            None
        }
    }

    fn name(&self, name: &str) -> Compiled {
        if let Some(position) = self.locals.iter().rposition(|local| local == name) {
            return Ok(Node::Local(position));
        }
        Ok(match name {
            "object" => Node::Object,
            "oldObject" => Node::OldObject,
            "namespaceObject" => Node::Namespace,
            "request" => Node::Request,
            "authorizer" => Node::Sender,
            "params" if self.has_parameters => Node::Parameters,
            "params" => return Err("it uses params, but the policy has no paramKind".into()),
            _ => match TYPES.iter().find(|each| **each == name) {
                Some(name) => Node::Constant(Value::Type(name)),
                None => return Err(format!("undeclared reference to '{name}'")),
            },
        })
    }

    fn select(&mut self, SelectExpr { operand, field, test }: &SelectExpr) -> Compiled {
        match self.global(operand) {
            Some("variables") => {
                let position = self.variables.iter().position(|(name, _)| name == field);
                let position = position.ok_or_else(|| format!("no earlier variable is named '{field}'"))?;
                self.reach(self.variables[position].1)?;
                Ok(if *test { Node::Constant(Value::Bool(true)) } else { Node::Variable(position) })
            }
            Some("request") if field == "userInfo" && !self.knows_user => Ok(Node::Sender),
            _ => Ok(match self.boxed(operand)? {
                operand if matches!(*operand, Node::Sender) => Node::Sender,
                operand if *test => Node::Has(operand, field.clone()),
                operand => Node::Select { operand, field: field.clone(), is_optional: false },
            }),
        }
    }

    fn call(&mut self, CallExpr { func_name: name, target, args }: &CallExpr) -> Compiled {
        Ok(match (name.as_str(), target.as_deref(), args.as_slice()) {
            ("_&&_" | "_||_", None, [a, b]) => {
                Node::Logic { decisive: name == "_||_", operands: Box::new([self.node(a)?, self.node(b)?]) }
            }
            ("_?_:_", None, [a, b, c]) => Node::Conditional(Box::new([self.node(a)?, self.node(b)?, self.node(c)?])),
            ("_[_]" | "_[?_]" | "_?._", None, [operand, index]) => {
                let (index, is_optional) = (self.boxed(index)?, name != "_[_]");
                match index.constant().and_then(Value::as_str).map(str::to_owned) {
                    Some(field)
                        if self.global(operand) == Some("request") && field == "userInfo" && !self.knows_user =>
                    {
                        Node::Sender
                    }
                    Some(field) => Node::Select { operand: self.boxed(operand)?, field, is_optional },
                    None => Node::Index { operand: self.boxed(operand)?, index, is_optional },
                }
            }
            ("or" | "orValue", Some(a), [b]) => {
                Node::Fallback { unwraps: name == "orValue", operands: Box::new([self.node(a)?, self.node(b)?]) }
            }
            (_, Some(range), _) if let Some(node) = self.later_macro(name, range, args)? => node,
            (_, Some(prefix), _)
                if let Some(qualified) = self.global(prefix).map(|prefix| format!("{prefix}.{name}"))
                    && Function::named(&qualified).is_some() =>
            {
                self.function(&qualified, None, args)?
            }
            (_, target, _) => self.function(name, target, args)?,
        })
    }

    fn function(&mut self, name: &str, target: Option<&IdedExpr>, args: &[IdedExpr]) -> Compiled {
        let operands: Vec<_> = target.into_iter().chain(args).map(|each| self.node(each)).collect::<Compiled<_>>()?;
        if matches!(operands.first(), Some(Node::Sender)) {
            return Ok(Node::Sender);
        }
        let function = Function::named(name).ok_or_else(|| format!("undeclared reference to '{name}'"))?;
        if let Some(Node::Constant(Value::String(pattern))) = operands.get(1).filter(|_| function.takes_a_pattern()) {
            with_regex(pattern, |_| ()).map_err(|_| format!("'{pattern}' is not a valid regular expression"))?;
        }
        let call = Call::new(name, target.is_some(), operands.len());
        // Such as `quantity('1Gi')`, which would otherwise be parsed for every container.
        let constants: Option<Vec<_>> = operands.iter().map(Node::constant).collect();
        let cheap = constants.filter(|all| function.cost(&call, all, 100) < 100);
        Ok(match cheap.and_then(|all| function.apply(&call, &all).ok()) {
            Some(value) => Node::Constant(value),
            None => Node::Call(function, Box::new(call), operands),
        })
    }

    /// The parser has spelt a macro out as a fold, from which its parts are taken again.
    fn comprehension(&mut self, fold: &ComprehensionExpr) -> Compiled {
        let (kind, filter, body) = match (&fold.accu_init.expr, arguments(&fold.loop_step)) {
            (Expr::Literal(LiteralValue::Boolean(start)), [_, test]) => {
                (if *start.inner() { LoopKind::All } else { LoopKind::Exists }, None, Some(test))
            }
            (Expr::Literal(_), [test, _, _]) => (LoopKind::ExistsOne, None, Some(test)),
            (_, [test, append, _]) => (LoopKind::List, Some(test), appended(append)),
            _ => (LoopKind::List, None, appended(&fold.loop_step)),
        };
        self.looped(kind, &fold.iter_range, &[&fold.iter_var], filter, body.ok_or("it is not valid CEL")?)
    }

    /// The macros that Kubernetes has and the parser takes for functions.
    fn later_macro(&mut self, name: &str, range: &IdedExpr, args: &[IdedExpr]) -> Compiled<Option<Node>> {
        let (kind, variables) = match (name, args.len()) {
            ("all", 3) => (LoopKind::All, 2),
            ("exists", 3) => (LoopKind::Exists, 2),
            ("existsOne" | "exists_one", 3) => (LoopKind::ExistsOne, 2),
            ("transformList", 3 | 4) => (LoopKind::List, 2),
            ("transformMap", 3 | 4) => (LoopKind::Map, 2),
            ("transformMapEntry", 3 | 4) => (LoopKind::MapEntries, 2),
            ("sortBy", 2) => (LoopKind::SortBy, 1),
            ("optMap", 2) => (LoopKind::OptionalMap, 1),
            ("optFlatMap", 2) => (LoopKind::OptionalFlatMap, 1),
            _ => return Ok(None),
        };
        let (names, parts) = args.split_at(variables);
        let names = names.iter().map(|each| if let Expr::Ident(name) = &each.expr { Some(name) } else { None });
        let names: Vec<_> =
            names.collect::<Option<_>>().ok_or_else(|| format!("a variable of {name} must be a name"))?;
        let (body, filter) = parts.split_last().ok_or("it is not valid CEL")?;
        self.looped(kind, range, &names, filter.first(), body).map(Some)
    }

    fn looped(
        &mut self,
        kind: LoopKind,
        range: &IdedExpr,
        names: &[&String],
        filter: Option<&IdedExpr>,
        body: &IdedExpr,
    ) -> Compiled {
        let range = self.node(range)?;
        self.locals.extend(names.iter().copied().cloned());
        let (filter, body) = (filter.map(|filter| self.node(filter)).transpose()?, self.node(body)?);
        self.locals.truncate(self.locals.len() - names.len());
        Ok(Node::Loop(Box::new(Loop { kind, range, has_two_variables: names.len() == 2, filter, body })))
    }
}

impl Node {
    /// The fixed parts of the string that it builds, with an ellipsis for each other part.
    pub(crate) fn outline(&self) -> String {
        match self {
            Self::Constant(Value::String(text)) => text.to_string(),
            Self::Call(Function::Add, _, parts) => {
                parts.iter().map(Self::outline).collect::<String>().replace("……", "…")
            }
            Self::Call(_, call, parts) if call.name == "format" && !parts.is_empty() => {
                parts[0].outline().replace("%s", "…").replace("%d", "…")
            }
            _ => "…".into(),
        }
    }

    pub(crate) fn constant(&self) -> Option<&Value> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }
}

fn arguments(tree: &IdedExpr) -> &[IdedExpr] {
    if let Expr::Call(call) = &tree.expr { &call.args } else { &[] }
}

/// The item of `result + [item]`.
fn appended(step: &IdedExpr) -> Option<&IdedExpr> {
    if let Expr::List(list) = &arguments(step).get(1)?.expr { list.elements.first() } else { None }
}
