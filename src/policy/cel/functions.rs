//! The operators and functions that nearly every policy uses, or that the library lacks. It gets all other cases.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use regex::Regex;

use super::library::Call;
use super::{Failure, Value};

/// Patterns mostly come from the policy or its parameters, and so are few.
const MAX_CACHED_PATTERNS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Function {
    Not,
    Equals,
    Differs,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    In,
    Size,
    StartsWith,
    EndsWith,
    Contains,
    Matches,
    Find,
    FindAll,
    String,
    Bool,
    Dyn,
    Type,
    HasValue,
    Value,
    Unwrap,
    First,
    Last,
    Range,
    Library,
}

impl Function {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "!_" => Self::Not,
            "_==_" => Self::Equals,
            "_!=_" => Self::Differs,
            "_<_" => Self::Less,
            "_<=_" => Self::LessOrEqual,
            "_>_" => Self::Greater,
            "_>=_" => Self::GreaterOrEqual,
            "_+_" => Self::Add,
            "@in" => Self::In,
            "size" => Self::Size,
            "startsWith" => Self::StartsWith,
            "endsWith" => Self::EndsWith,
            "contains" => Self::Contains,
            "matches" => Self::Matches,
            "find" => Self::Find,
            "findAll" => Self::FindAll,
            "string" => Self::String,
            "bool" => Self::Bool,
            "dyn" => Self::Dyn,
            "type" => Self::Type,
            "hasValue" => Self::HasValue,
            "value" => Self::Value,
            "optional.unwrap" | "unwrapOpt" => Self::Unwrap,
            "first" => Self::First,
            "last" => Self::Last,
            "lists.range" => Self::Range,
            "_-_" | "_*_" | "_/_" | "_%_" | "-_" => Self::Library,
            _ => return Call::exists(name).then_some(Self::Library),
        })
    }

    pub(super) fn takes_a_pattern(self) -> bool {
        matches!(self, Self::Matches | Self::Find | Self::FindAll)
    }

    /// It is charged before the call, and so bounds the memory that the result can take.
    pub(super) fn cost(self, call: &Call, operands: &[&Value], most: usize) -> usize {
        match (self, operands) {
            (Self::Not | Self::Size | Self::Dyn | Self::Type | Self::HasValue | Self::Value, _) => 1,
            (Self::Equals | Self::Differs, [a, b]) => 1 + a.weight(b.weight(most)),
            (Self::In, [_, Value::Map(entries)]) => 1 + entries.len() / 16,
            (Self::Add, [Value::List(a), Value::List(b)]) => 1 + (a.len() + b.len()) / 4,
            (Self::Range, [Value::Int(length)]) => usize::try_from(*length).unwrap_or(1),
            // Each of these can repeat its last operand for every part of its first.
            (Self::Library, [whole, .., part]) if matches!(&*call.name, "replace" | "join" | "sets.contains") => {
                (1 + whole.weight(most)).saturating_mul(1 + part.weight(most))
            }
            _ => operands.iter().fold(1, |sum, operand| sum + operand.weight(most)),
        }
    }

    pub(super) fn apply(self, call: &Call, operands: &[&Value]) -> Result<Value, Failure> {
        use Value::{Bool, Int, List, Map, Optional, String};
        let ordered = |ordering: std::cmp::Ordering| match self {
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            _ => ordering.is_ge(),
        };
        let size = |length: usize| Int(length.try_into().unwrap_or(i64::MAX));
        let compares = matches!(self, Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual);
        Ok(match (self, operands) {
            (Self::Not, [Bool(value)]) => Bool(!value),
            (Self::Equals, [a, b]) => Bool(a == b),
            (Self::Differs, [a, b]) => Bool(a != b),
            (_, [Int(a), Int(b)]) if compares => Bool(ordered(a.cmp(b))),
            (_, [String(a), String(b)]) if compares => Bool(ordered(a.cmp(b))),
            (Self::Add, [String(a), String(b)]) => String([&**a, b].concat().into()),
            (Self::Add, [List(a), List(b)]) => List(a.iter().chain(b.iter()).cloned().collect()),
            (Self::In, [item, List(items)]) => Bool(items.contains(item)),
            (Self::In, [key, Map(entries)]) => Bool(entries.iter().any(|(each, _)| each == *key)),
            (Self::Size, [String(text)]) => size(text.chars().count()),
            (Self::Size, [List(items)]) => size(items.len()),
            (Self::Size, [Map(entries)]) => size(entries.len()),
            (Self::StartsWith, [String(text), String(part)]) => Bool(text.starts_with(&**part)),
            (Self::EndsWith, [String(text), String(part)]) => Bool(text.ends_with(&**part)),
            (Self::Contains, [String(text), String(part)]) => Bool(text.contains(&**part)),
            (Self::Matches, [String(text), String(pattern)]) => {
                Bool(with_regex(pattern, |regex| regex.is_match(text))?)
            }
            (Self::Find, [String(text), String(pattern)]) => {
                with_regex(pattern, |regex| regex.find(text).map_or("", |found| found.as_str()).into())?
            }
            (Self::FindAll, [String(text), String(pattern), limit @ ..]) => {
                let most = if let [Int(most)] = limit { usize::try_from(*most).ok() } else { None };
                with_regex(pattern, |regex| {
                    let found = regex.find_iter(text).take(most.unwrap_or(usize::MAX));
                    List(found.map(|each| each.as_str().into()).collect())
                })?
            }
            (Self::String, [value @ String(_)]) | (Self::Bool, [value @ Bool(_)]) | (Self::Dyn, [value]) => {
                (*value).clone()
            }
            (Self::String, [Bool(value)]) => value.to_string().as_str().into(),
            (Self::Bool, [String(text)]) if matches!(&**text, "1" | "t" | "true" | "TRUE" | "True") => Bool(true),
            (Self::Bool, [String(text)]) if matches!(&**text, "0" | "f" | "false" | "FALSE" | "False") => Bool(false),
            (Self::Type, [value]) => Value::Type(value.type_name()),
            (Self::HasValue, [Optional(value)]) => Bool(value.is_some()),
            (Self::Value, [Optional(Some(value))]) => (**value).clone(),
            (Self::Unwrap, [List(items)]) => List(items.iter().filter_map(present).collect()),
            (Self::First, [List(items)]) => Value::optional(items.first().cloned()),
            (Self::Last, [List(items)]) => Value::optional(items.last().cloned()),
            // The library's `contains` would answer for any types.
            (Self::Contains, _) => return Err(Failure::no_overload(&call.name, operands)),
            // The library gives a format that it knows bare, and null for any other.
            (Self::Library, [String(_)]) if call.name == "format.named" => match call.apply(operands)? {
                Value::Null => Optional(None),
                format => Value::optional(Some(format)),
            },
            _ => super::time::apply(&call.name, operands).map_or_else(|| call.apply(operands), Ok)?,
        })
    }
}

pub(super) fn present(optional: &Value) -> Option<Value> {
    if let Value::Optional(value) = optional { value.as_deref().cloned() } else { None }
}

pub(super) fn with_regex<T>(pattern: &Arc<str>, work: impl FnOnce(&Regex) -> T) -> Result<T, Failure> {
    thread_local!(static COMPILED: RefCell<HashMap<Arc<str>, Option<Regex>>> = RefCell::default());
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() > MAX_CACHED_PATTERNS {
            compiled.clear();
        }
        let regex = compiled.entry(pattern.clone()).or_insert_with(|| Regex::new(&from_re2(pattern)).ok());
        regex.as_ref().map(work).ok_or_else(|| Failure::Error("the regular expression is not valid".into()))
    })
}

/// In Go, the short classes are ASCII, a brace that opens no count is a character, and classes do not nest.
fn from_re2(pattern: &str) -> String {
    let (mut ours, mut rest, mut in_class) = (String::new(), pattern, false);
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| rest.find(end).map_or(rest.len(), |position| position + end.len());
        let is_count = || {
            let count = rest[1..through("}")].strip_suffix('}').unwrap_or_default();
            count.starts_with(|each: char| each.is_ascii_digit())
                && count.chars().all(|each| "0123456789,".contains(each))
        };
        let length = match (first, rest[first.len_utf8()..].chars().next()) {
            ('\\', Some('Q')) => through(r"\E"),
            ('\\', Some('p' | 'P' | 'x')) if rest[2..].starts_with('{') => through("}"),
            ('\\', Some(escaped)) => 1 + escaped.len_utf8(),
            ('[', Some(':')) if in_class && rest.contains(":]") => through(":]"),
            ('[', _) if !in_class => {
                ["[^]", "[]", "["].iter().find(|start| rest.starts_with(**start)).map_or(1, |start| start.len())
            }
            ('{', _) if is_count() => through("}"),
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        match token {
            r"\d" => ours.push_str("[0-9]"),
            r"\D" => ours.push_str("[^0-9]"),
            r"\w" => ours.push_str("[0-9A-Za-z_]"),
            r"\W" => ours.push_str("[^0-9A-Za-z_]"),
            r"\s" => ours.push_str(r"[\t\n\f\r ]"),
            r"\S" => ours.push_str(r"[^\t\n\f\r ]"),
            r"\b" => ours.push_str(r"(?-u:\b)"),
            r"\<" | r"\>" => ours.push_str(&token[1..]),
            "{" | "}" | "&" | "~" => ours.extend(["\\", token]),
            "[" if in_class => ours.push_str(r"\["),
            _ if token.starts_with(r"\Q") => ours.push_str(&regex::escape(token[2..].trim_end_matches(r"\E"))),
            _ => ours.push_str(token),
        }
        in_class = if in_class { token != "]" } else { first == '[' };
        rest = after;
    }
    ours
}
