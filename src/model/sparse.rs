//! Fields that take little room: those that few objects set, and lists without spare capacity.

use std::fmt::{self, Debug};
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{ResourceList, Scrub};
use crate::text::{Fragment, TextBuilder};

/// A string, list or map that takes a third of the room while it is empty. Empty is always `None`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sparse<T>(Option<Box<T>>);

pub(crate) trait Empty: Default + 'static {
    const EMPTY: &'static Self;

    /// Far quicker than a comparison, for which `memcmp` would read from a dangling pointer under a mask.
    fn is_empty(&self) -> bool;
}

macro_rules! empty {
    ($(impl$(<$generic:ident>)? for $type:ty;)*) => {$(
        impl$(<$generic: 'static>)? Empty for $type {
            const EMPTY: &'static Self = &Self::new();

            fn is_empty(&self) -> bool {
                self.is_empty()
            }
        }
    )*};
}

empty! {
    impl for String;
    impl for ResourceList;
    impl<T> for Vec<T>;
}

impl<T: Empty> From<T> for Sparse<T> {
    fn from(value: T) -> Self {
        Self((!value.is_empty()).then(|| Box::new(value)))
    }
}

impl<T: Empty> Sparse<T> {
    /// Changes it without leaving an empty box behind.
    pub(crate) fn edit<R>(&mut self, change: impl FnOnce(&mut T) -> R) -> R {
        let mut empty = T::default();
        let result = change(self.0.as_deref_mut().unwrap_or(&mut empty));
        self.0 = self.0.take().filter(|value| !value.is_empty()).or_else(|| Self::from(empty).0);
        result
    }
}

impl<T: Empty> Deref for Sparse<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_deref().unwrap_or(T::EMPTY)
    }
}

impl<T: Empty + Debug> Debug for Sparse<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(out)
    }
}

impl<T: Empty + Serialize> Serialize for Sparse<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(out)
    }
}

impl<'de, T: Empty + Deserialize<'de>> Deserialize<'de> for Sparse<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        T::deserialize(input).map(Self::from)
    }
}

impl<T: Scrub> Scrub for Sparse<T> {
    fn scrub(&mut self, field: &'static str) {
        self.0.iter_mut().for_each(|value| value.scrub(field));
    }
}

impl Fragment for Sparse<String> {
    fn append_to(&self, text: &mut TextBuilder) {
        self.as_str().append_to(text);
    }
}

/// Like `shrink_to_fit`, for which the allocator gives nothing back unless more than half of the block is free.
pub(crate) fn fit<T>(list: &mut Vec<T>) {
    if list.capacity() > list.len() {
        let mut exact = Vec::with_capacity(list.len());
        exact.append(list);
        *list = exact;
    }
}
