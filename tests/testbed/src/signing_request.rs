//! What a certificate signing request carries.

use k8s_openapi::ByteString;
use rcgen::{CertificateParams, KeyPair};
use serde_json::{Value, json};

/// A valid `spec.request`, for a key that nobody keeps.
pub fn signing_request() -> Value {
    let request = CertificateParams::default().serialize_request(&KeyPair::generate().unwrap()).unwrap();
    json!(ByteString(request.pem().unwrap().into_bytes()))
}
