//! Text that knows which of its parts are our wording and which came from a cluster.
//!
//! A borrowed or owned string counts as the cluster's unless the code says otherwise, so a slip cannot leak a name.

mod builder;
mod phrases;
pub(crate) mod spans;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Range;

pub(crate) use builder::TextBuilder;
use derive_more::{AsRef, Deref, Display};
pub(crate) use phrases::{count, join, list_some, plural, printable, shell_word};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

/// It compares, and is saved, as its plain string. It has no room to grow, as a large outage has millions of them.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, AsRef, Deref, Display)]
#[display("{string}")]
#[serde(from = "String")]
#[schemars(inline, description = "", into = "String")]
pub(crate) struct Text {
    #[as_ref(str)]
    #[deref(forward)]
    string: Cow<'static, str>,
    /// The cluster's parts, in order.
    spans: Box<[Span]>,
}

/// Where one of the cluster's parts stands, in bytes.
#[derive(Clone, Copy, Debug)]
struct Span {
    start: u32,
    end: u32,
    class: Class,
}

impl Span {
    fn new(range: Range<usize>, class: Class) -> Self {
        let [start, end] =
            [range.start, range.end].map(|at| at.try_into().expect("no input that is read is that long"));
        Self { start, end, class }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What a piece of the cluster's text names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Class {
    Namespace,
    Node,
    Cluster,
    Host,
    User,
    Account,
    Uid,
    /// Anything that redaction replaces whole, such as a glob, which spells part of a name.
    Opaque,
    Other,
}

/// A value that can stand in a [`Text`].
pub(crate) trait Fragment {
    fn append_to(&self, text: &mut TextBuilder);
}

/// Like `format!` with `{}` only. The literal is our wording, and a string argument is the cluster's text.
macro_rules! text {
    ($wording:literal $(, $fragment:expr)* $(,)?) => {{
        const { assert!($crate::text::placeholders($wording) == <[&str]>::len(&[$(stringify!($fragment)),*])) };
        $crate::text::Text::fill($wording, &[$(&$fragment),*])
    }};
}
pub(crate) use text;

pub(crate) const fn placeholders(wording: &str) -> usize {
    let (mut rest, mut found) = (wording.as_bytes(), 0);
    while let [first, tail @ ..] = rest {
        found += (*first == b'{' && matches!(tail, [b'}', ..])) as usize;
        rest = tail;
    }
    found
}

impl Text {
    pub(crate) fn fill(wording: &'static str, fragments: &[&dyn Fragment]) -> Self {
        if fragments.is_empty() {
            return wording.into();
        }
        let mut text = TextBuilder::new();
        for (position, piece) in wording.split("{}").enumerate() {
            text.push(piece, None);
            fragments.get(position).inspect(|fragment| fragment.append_to(&mut text));
        }
        text.finish()
    }

    pub(crate) fn of(fragment: impl Fragment) -> Self {
        Self::fill("", &[&fragment])
    }

    /// For a string that is computed from our own words alone.
    pub(crate) fn wording(words: &str) -> Self {
        Self::from_parts([(words, None)])
    }

    pub(crate) fn named(class: Class, name: &str) -> Self {
        Self::from_parts([(printable(name), Some(class))])
    }

    pub(crate) fn namespace(name: &str) -> Self {
        Self::named(Class::Namespace, name)
    }

    pub(crate) fn node(name: &str) -> Self {
        Self::named(Class::Node, name)
    }

    /// Its pieces in order, each with its class, or with none if it is our wording.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (&str, Option<Class>)> {
        let mut done = 0;
        let spans = self.spans.iter().map(|span| (span.range(), Some(span.class)));
        let parts = spans.chain([(self.len()..self.len(), None)]).flat_map(move |(range, class)| {
            [(&self[std::mem::replace(&mut done, range.end)..range.start], None), (&self[range], class)]
        });
        parts.filter(|(piece, _)| !piece.is_empty())
    }

    pub(crate) fn from_parts(parts: impl IntoIterator<Item = (impl AsRef<str>, Option<Class>)>) -> Self {
        let mut text = TextBuilder::new();
        parts.into_iter().for_each(|(piece, class)| text.push(piece.as_ref(), class));
        text.finish()
    }

    /// Replaces each of the cluster's parts by what `rewrite` returns for it, if anything.
    pub(crate) fn rewrite(&mut self, rewrite: &dyn Fn(Class, &str) -> Option<String>) {
        let new =
            |(position, (piece, class)): (usize, (&str, Option<Class>))| Some((position, rewrite(class?, piece)?));
        let mut changes = self.parts().enumerate().filter_map(new).peekable();
        if changes.peek().is_some() {
            let rewritten = Self::from_parts(self.parts().enumerate().map(|(position, (piece, class))| {
                let change = changes.next_if(|(changed, _)| *changed == position);
                (change.map_or(Cow::Borrowed(piece), |(_, new)| new.into()), class)
            }));
            drop(changes);
            *self = rewritten;
        }
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let mut end = 0;
        Self::from_parts(self.parts().map(|(piece, class)| {
            let start = end;
            end += piece.len();
            (&self[range.start.clamp(start, end)..range.end.clamp(start, end)], class)
        }))
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self)
    }
}

impl From<&'static str> for Text {
    fn from(wording: &'static str) -> Self {
        Self { string: wording.into(), spans: Box::default() }
    }
}

/// Of a string that was put together elsewhere, any part may be the cluster's.
impl From<String> for Text {
    fn from(string: String) -> Self {
        Self { spans: [Span::new(0..string.len(), Class::Other)].into(), string: string.into() }
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.string.into_owned()
    }
}

impl Fragment for Text {
    fn append_to(&self, text: &mut TextBuilder) {
        self.parts().for_each(|(piece, class)| text.push(piece, class));
    }
}

impl Fragment for str {
    fn append_to(&self, text: &mut TextBuilder) {
        text.push(&printable(self), Some(Class::Other));
    }
}

impl<T: Fragment + ?Sized> Fragment for &T {
    fn append_to(&self, text: &mut TextBuilder) {
        (**self).append_to(text);
    }
}

impl<T: Fragment> Fragment for Option<T> {
    fn append_to(&self, text: &mut TextBuilder) {
        self.as_ref().inspect(|fragment| fragment.append_to(text));
    }
}

/// Says how values of a type read in a [`Text`]. Without a closure, they name nothing and read as they display.
macro_rules! fragment {
    ($type:ty, |$value:pat_param| $text:expr) => {
        impl $crate::text::Fragment for $type {
            fn append_to(&self, text: &mut $crate::text::TextBuilder) {
                let $value = self;
                $crate::text::Fragment::append_to(&$text, text);
            }
        }
    };
    ($($type:ty),*) => { $($crate::text::fragment!($type, |value| $crate::text::Text::wording(&value.to_string()));)* };
}
pub(crate) use fragment;

fragment!(String, |string| string.as_str());
fragment!(i32, i64, u32, u64, usize, jiff::civil::Date);

impl<T: std::ops::Deref<Target = str>> PartialEq<T> for Text {
    fn eq(&self, other: &T) -> bool {
        **self == **other
    }
}

impl Eq for Text {}

impl Ord for Text {
    fn cmp(&self, other: &Self) -> Ordering {
        self.string.cmp(&other.string)
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.string.hash(state);
    }
}

/// A pattern with ASCII words and spaces, which takes a fraction of the time to compile and to match.
pub(crate) fn ascii(pattern: &str) -> String {
    pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[0-9A-Za-z_]").replace(r"\s", r"[ \t\r\n]")
}

/// Compiles a pattern on first use.
macro_rules! pattern {
    ($name:ident = $pattern:expr) => {
        static $name: std::sync::LazyLock<::regex::Regex> =
            std::sync::LazyLock::new(|| ::regex::Regex::new($pattern).expect("the pattern is valid"));
    };
    (bytes $name:ident = $pattern:expr) => {
        static $name: std::sync::LazyLock<::regex::bytes::Regex> = std::sync::LazyLock::new(|| {
            ::regex::bytes::RegexBuilder::new($pattern).unicode(false).build().expect("the pattern is valid")
        });
    };
}
pub(crate) use pattern;
