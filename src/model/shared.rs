//! Parts that many objects have in common, stored once.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::wire::decode_only;

/// A value that a [`Pool`] can make one with its equals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Shared<T>(Arc<T>);

impl<T: Clone> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }

    pub fn edit(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

decode_only!(impl<T> for Shared<T>, |shared, tag, wire, buffer, context| {
    shared.edit().merge_field(tag, wire, buffer, context)
});

/// The distinct values seen so far, by their hash under a random key. Comparing them as well would take a sixth of a
/// live scan's time, to rule out a collision that a million values have in one scan of thirty million.
#[derive(Default)]
pub struct Pool<T> {
    key: RandomState,
    values: HashMap<u64, Shared<T>>,
}

impl<T: Clone + Hash> Pool<T> {
    pub fn share(&mut self, value: &mut Shared<T>) {
        *value = self.values.entry(self.key.hash_one(&*value)).or_insert_with(|| value.clone()).clone();
    }

    pub fn share_all(&mut self, values: &mut Vec<Shared<T>>) {
        values.shrink_to_fit();
        for value in values {
            self.share(value);
        }
    }
}
