//! Projected volumes. They are read only to tell a service account's token from others, and are not kept.

use super::Named;
use super::wire::proto_model;

proto_model! {
    pub struct Projection {
        #[prost(message, repeated, tag = 1)] pub sources: Vec<ProjectionSource>,
    }

    pub struct ProjectionSource {
        #[prost(message, optional, tag = 2)] #[serde(rename = "downwardAPI")] pub downward_api: Option<DownwardApi>,
        #[prost(message, optional, tag = 3)] pub config_map: Option<ConfigMapProjection>,
        #[prost(message, optional, tag = 4)] pub service_account_token: Option<TokenProjection>,
    }

    pub struct DownwardApi {
        #[prost(message, repeated, tag = 1)] pub items: Vec<DownwardItem>,
    }

    pub struct DownwardItem {
        #[prost(string, tag = 1)] pub path: String,
        #[prost(message, required, tag = 2)] pub field_ref: FieldRef,
    }

    pub struct FieldRef {
        #[prost(string, tag = 2)] pub field_path: String,
    }

    pub struct ConfigMapProjection {
        /// Protobuf nests the name that JSON inlines.
        #[prost(message, required, tag = 1)] pub reference: Named,
        #[prost(string, tag = 100)] pub name: String,
        #[prost(message, repeated, tag = 2)] pub items: Vec<KeyToPath>,
    }

    pub struct KeyToPath {
        #[prost(string, tag = 1)] pub key: String,
        #[prost(string, tag = 2)] pub path: String,
    }

    pub struct TokenProjection {
        #[prost(string, tag = 1)] pub audience: String,
        #[prost(string, tag = 3)] pub path: String,
    }
}

impl Projection {
    /// Whether it has only sources that the server puts into a token's volume.
    pub(super) fn is_token(&self) -> bool {
        self.sources.iter().all(|source| match source {
            ProjectionSource { service_account_token: Some(token), .. } => {
                token.path == "token" && token.audience.is_empty()
            }
            ProjectionSource { config_map: Some(map), .. } => map.is_of_an_authority(),
            ProjectionSource { downward_api: Some(api), .. } => api
                .items
                .iter()
                .all(|item| item.path == "namespace" && item.field_ref.field_path == "metadata.namespace"),
            _ => false,
        })
    }
}

impl ConfigMapProjection {
    fn is_of_an_authority(&self) -> bool {
        let file = match if self.name.is_empty() { &*self.reference.name } else { &*self.name } {
            "kube-root-ca.crt" => "ca.crt",
            "openshift-service-ca.crt" => "service-ca.crt",
            _ => return false,
        };
        matches!(&self.items[..], [only] if only.key == file && only.path == file)
    }
}
