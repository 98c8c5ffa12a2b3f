//! What the API server calls out to: admission webhooks and aggregated APIs.

use super::wire::json_model;
use super::{Condition, ObjectMeta, ServiceReference};

json_model! {
    pub struct ValidatingWebhookConfiguration {
        pub metadata: ObjectMeta,
        pub webhooks: Vec<Webhook>,
    }

    pub struct MutatingWebhookConfiguration {
        pub metadata: ObjectMeta,
        pub webhooks: Vec<Webhook>,
    }

    pub struct Webhook {
        pub name: String,
        pub failure_policy: String,
        pub client_config: WebhookClient,
        pub rules: Vec<WebhookRule>,
    }

    /// A `url` is left out: it can hold a token.
    pub struct WebhookClient {
        pub service: Option<ServiceReference>,
    }

    pub struct WebhookRule {
        pub api_groups: Vec<String>,
        pub resources: Vec<String>,
    }

    pub struct APIService {
        pub metadata: ObjectMeta,
        pub spec: APIServiceSpec,
        pub status: ConditionsOnly,
    }

    pub struct APIServiceSpec {
        /// `None` for an API that the API server serves itself.
        pub service: Option<ServiceReference>,
    }

    /// A status of which nothing else is read.
    pub struct ConditionsOnly {
        pub conditions: Vec<Condition>,
    }
}

impl WebhookRule {
    /// Whether it matches a resource or subresource of the core group, such as `pods` or `pods/eviction`.
    pub(crate) fn covers(&self, wanted: &str) -> bool {
        fn parts(resource: &str) -> (&str, &str) {
            resource.split_once('/').unwrap_or((resource, ""))
        }
        let (name, below) = parts(wanted);
        let matches = |(own, own_below): (&str, &str)| [name, "*"].contains(&own) && [below, "*"].contains(&own_below);
        (self.api_groups.is_empty() || self.api_groups.iter().any(|group| matches!(&**group, "" | "*")))
            && self.resources.iter().any(|resource| matches(parts(resource)))
    }
}
