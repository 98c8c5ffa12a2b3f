//! Certificate signing requests. The aliases are the field names of an Insights archive.

use super::wire::json_model;
use super::{Condition, ObjectMeta};

json_model! {
    pub struct CertificateSigningRequest {
        #[serde(alias = "ObjectMeta")]
        pub metadata: ObjectMeta,
        #[serde(alias = "Spec")]
        pub spec: SigningSpec,
        #[serde(alias = "Status")]
        pub status: SigningStatus,
    }

    pub struct SigningSpec {
        pub signer_name: String,
        #[serde(alias = "Username")]
        pub username: String,
    }

    pub struct SigningStatus {
        #[serde(alias = "Conditions")]
        pub conditions: Vec<Condition>,
        /// Only whether it is empty is kept.
        pub certificate: String,
    }
}
