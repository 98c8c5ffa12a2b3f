//! Parts that many objects have in common, stored once.

use std::borrow::{Borrow, BorrowMut};
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;

use derive_more::Deref;
use serde::{Deserialize, Serialize};

use super::wire::decode_only;
use crate::text::{Fragment, TextBuilder};

/// A value that an [`Interner`] can make one with its equals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, Deref)]
#[deref(forward)]
#[serde(transparent)]
pub(crate) struct Interned<T>(Arc<T>);

impl<T: Clone> Interned<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Arc::new(value))
    }

    pub(crate) fn edit(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }
}

impl<T> Borrow<T> for Interned<T> {
    fn borrow(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> BorrowMut<T> for Interned<T> {
    fn borrow_mut(&mut self) -> &mut T {
        self.edit()
    }
}

impl<T: Fragment> Fragment for Interned<T> {
    fn append_to(&self, text: &mut TextBuilder) {
        self.0.append_to(text);
    }
}

decode_only!(impl<T> for Interned<T>, |value, tag, wire, buffer, context| {
    value.edit().merge_field(tag, wire, buffer, context)
});

/// The distinct values seen so far, by their hash under a random key. Comparing them as well would take a sixth of a
/// live scan's time, to rule out a collision that a million values have in one scan of thirty million.
#[derive(Default)]
pub(crate) struct Interner<T> {
    key: RandomState,
    values: HashMap<u64, Interned<T>>,
}

impl<T: Clone + Hash> Interner<T> {
    pub(crate) fn intern(&mut self, value: &mut Interned<T>) {
        *value = self.values.entry(self.key.hash_one(&*value)).or_insert_with(|| value.clone()).clone();
    }

    /// `intern_parts` is called only for a value that is new.
    pub(crate) fn intern_with(&mut self, value: &mut Interned<T>, intern_parts: impl FnOnce(&mut T)) {
        let entry = self.values.entry(self.key.hash_one(&*value));
        let first = || {
            intern_parts(value.edit());
            value.clone()
        };
        *value = entry.or_insert_with(first).clone();
    }

    pub(crate) fn intern_all(&mut self, values: &mut Vec<Interned<T>>) {
        values.shrink_to_fit();
        for value in values {
            self.intern(value);
        }
    }
}
