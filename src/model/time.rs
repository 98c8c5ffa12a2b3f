//! Kubernetes timestamps, to the second.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A point in time. The default value means "not set", and sorts before every real time.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, prost::Message)]
pub(crate) struct Time {
    #[prost(int64, tag = 1)]
    seconds: i64,
}

impl Time {
    pub(crate) fn is_set(self) -> bool {
        self.seconds > 0
    }

    /// This time if it is set, else the other.
    pub(crate) fn or(self, other: Self) -> Self {
        if self.is_set() { self } else { other }
    }

    pub(crate) fn if_set(self) -> Option<Self> {
        self.is_set().then_some(self)
    }

    pub(crate) fn seconds_since(self, earlier: Self) -> i64 {
        self.seconds.saturating_sub(earlier.seconds)
    }

    pub(crate) fn timestamp(self) -> Option<Timestamp> {
        Timestamp::from_second(self.seconds).ok().filter(|_| self.is_set())
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        // Go prints an unset time as the year 1.
        Self { seconds: timestamp.as_second().max(0) }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.timestamp() {
            Some(timestamp) => timestamp.fmt(out),
            None => out.write_str("an unknown time"),
        }
    }
}

crate::text::fragment!(Time);

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.timestamp().serialize(out)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Option::<Timestamp>::deserialize(input)?.map(Self::from).unwrap_or_default())
    }
}
