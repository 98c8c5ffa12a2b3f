//! Events, under the field names of both event APIs.

use super::wire::proto_model;
use super::{Interned, ObjectMeta, ObjectReference, Time};

proto_model! {
    pub struct Event {
        #[prost(message, required, tag = 1)] pub metadata: Interned<ObjectMeta>,
        #[prost(message, required, tag = 2)] #[serde(alias = "regarding")] pub involved_object: Interned<ObjectReference>,
        #[prost(string, tag = 3)] pub reason: String,
        #[prost(string, tag = 4)] #[serde(alias = "note")] pub message: String,
        #[prost(message, required, tag = 7)] #[serde(alias = "deprecatedLastTimestamp")] pub last_timestamp: Time,
        #[prost(int32, tag = 8)] #[serde(alias = "deprecatedCount")] pub count: i32,
        #[prost(string, tag = 9)] pub r#type: String,
        #[prost(message, required, tag = 10)] pub event_time: Time,
        #[prost(message, required, tag = 11)] pub series: EventSeries,
    }

    pub struct EventSeries {
        #[prost(message, required, tag = 2)] pub last_observed_time: Time,
    }
}

impl Event {
    /// The prefix that the recorder adds to a burst.
    pub(crate) const COMBINED: &str = "(combined from similar events): ";

    /// When it last happened.
    pub(crate) fn time(&self) -> Time {
        self.series.last_observed_time.or(self.last_timestamp).or(self.event_time).or(self.metadata.creation_timestamp)
    }

    /// The container that it is about, if it names one.
    pub(crate) fn container(&self) -> Option<&str> {
        self.involved_object.field_path.split_once('{')?.1.strip_suffix('}')
    }

    /// The message, without that prefix.
    pub(crate) fn text(&self) -> &str {
        self.message.trim_start_matches(Self::COMBINED)
    }
}
