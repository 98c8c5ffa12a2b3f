//! Services, and the two APIs that list their endpoints.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::wire::{json_model, proto_model};
use super::{Labels, ObjectMeta, Present};
use crate::text::{Text, fragment};

proto_model! {
    pub struct Service {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, required, tag = 2)] pub spec: ServiceSpec,
    }

    pub struct ServiceSpec {
        #[prost(message, repeated, tag = 1)] pub ports: Vec<ServicePort>,
        #[prost(message, repeated, tag = 2)] pub selector: Labels,
        #[prost(string, tag = 3)] #[serde(rename = "clusterIP")] pub cluster_ip: String,
        #[prost(string, tag = 4)] pub r#type: String,
        #[prost(bool, tag = 13)] pub publish_not_ready_addresses: bool,
    }

    pub struct ServicePort {
        #[prost(string, tag = 1)] pub name: String,
        /// Empty for the default, TCP.
        #[prost(string, tag = 2)] pub protocol: String,
        #[prost(int32, tag = 3)] pub port: i32,
        #[prost(message, required, tag = 4)] pub target_port: IntOrString,
    }

    /// Of its labels only the Service's name is kept, and of its endpoints one that is ready.
    pub struct EndpointSlice {
        #[prost(message, required, tag = 1)] pub metadata: ObjectMeta,
        #[prost(message, repeated, tag = 2)] pub endpoints: Vec<Endpoint>,
        #[prost(message, repeated, tag = 3)] pub ports: Vec<EndpointPort>,
    }

    pub struct EndpointPort {
        #[prost(int32, tag = 3)] pub port: i32,
    }

    pub struct Endpoint {
        #[prost(message, required, tag = 2)] pub conditions: EndpointConditions,
    }

    pub struct EndpointConditions {
        #[prost(bool, optional, tag = 1)] pub ready: Option<bool>,
    }
}

json_model! {
    /// What older dumps hold in place of EndpointSlices. It has its Service's name.
    pub struct Endpoints {
        pub metadata: ObjectMeta,
        pub subsets: Vec<EndpointSubset>,
    }

    pub struct EndpointSubset {
        /// The ready ones.
        pub addresses: Vec<Present>,
    }

    /// How a webhook or an `APIService` names its backend.
    pub struct ServiceReference {
        pub namespace: String,
        pub name: String,
        pub port: Option<i32>,
    }
}

impl ServicePort {
    pub(crate) fn protocol(&self) -> &str {
        if self.protocol.is_empty() { "TCP" } else { &self.protocol }
    }

    /// The port of its pods, which is by default its own.
    pub(crate) fn target(&self) -> IntOrString {
        let given = Some(&self.target_port).filter(|given| **given != IntOrString::default());
        given.cloned().unwrap_or(IntOrString { number: self.port, text: String::new() })
    }
}

impl EndpointSlice {
    /// The label that names its Service.
    pub(crate) const SERVICE_LABEL: &str = "kubernetes.io/service-name";
}

impl Endpoint {
    /// An unknown state counts as ready, as it does for kube-proxy.
    pub(crate) fn is_ready(&self) -> bool {
        self.conditions.ready != Some(false)
    }
}

/// A number, or else text such as a port's name or a percentage.
#[derive(Clone, PartialEq, Eq, Hash, prost::Message)]
pub(crate) struct IntOrString {
    #[prost(int32, tag = 2)]
    pub number: i32,
    #[prost(string, tag = 3)]
    pub text: String,
}

fragment!(IntOrString, |port| if port.text.is_empty() { Text::of(port.number) } else { Text::of(&port.text) });

impl Serialize for IntOrString {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if self.text.is_empty() { self.number.serialize(out) } else { self.text.serialize(out) }
    }
}

impl<'de> Deserialize<'de> for IntOrString {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a whole number or a string")]
        enum Either {
            Number(i32),
            Text(String),
        }
        Ok(match Either::deserialize(input)? {
            Either::Number(number) => Self { number, text: String::new() },
            Either::Text(text) => Self { number: 0, text },
        })
    }
}

impl IntOrString {
    /// The number, or the percentage of `whole`, in hundredths, so that the caller decides how to round.
    pub(crate) fn hundredths_of(&self, whole: i32) -> i32 {
        let percent = self.text.strip_suffix('%').and_then(|percent| percent.parse::<i32>().ok());
        percent.map_or(self.number.saturating_mul(100), |percent| percent.saturating_mul(whole))
    }
}
