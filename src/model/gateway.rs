//! The routes of the Gateway API, which all have one form of status.

use super::wire::json_model;
use super::{Condition, ObjectMeta, Time};

macro_rules! routes {
    ($($kind:ident),*) => {
        json_model! {$(
            pub struct $kind {
                pub metadata: ObjectMeta,
                pub status: GatewayRouteStatus,
            }
        )*}
    };
}

routes!(HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute);

json_model! {
    pub struct GatewayRouteStatus {
        pub parents: Vec<RouteParentStatus>,
    }

    pub struct RouteParentStatus {
        pub parent_ref: ParentReference,
        pub conditions: Vec<RouteCondition>,
    }

    pub struct ParentReference {
        /// Empty for a Gateway.
        pub kind: String,
        /// Empty for the route's own.
        pub namespace: String,
        pub name: String,
        pub section_name: String,
    }

    pub struct RouteCondition {
        pub r#type: String,
        pub status: String,
        pub observed_generation: i64,
        pub last_transition_time: Time,
        pub reason: String,
        pub message: String,
    }
}

impl From<RouteCondition> for Condition {
    fn from(RouteCondition { r#type, status, last_transition_time, reason, message, .. }: RouteCondition) -> Self {
        Self { r#type, status, last_transition_time, reason, message, ..Self::default() }
    }
}
