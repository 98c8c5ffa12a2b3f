//! The secret without which pseudonyms cannot be tested against likely names.

use anyhow::{Context, Result};
use hmac::{Hmac, KeyInit, Mac};
use itertools::Itertools;
use sha2::Sha256;

pub(crate) struct Key {
    mac: Hmac<Sha256>,
    /// Whether another run can have the same key.
    pub is_stable: bool,
}

impl Key {
    pub(crate) const VARIABLE: &str = crate::source::live::REDACT_KEY_VARIABLE;

    /// The environment's key, or else a random one.
    pub(crate) fn obtain() -> Result<Self> {
        let given = std::env::var_os(Self::VARIABLE).map(|key| key.as_encoded_bytes().trim_ascii().to_vec());
        if let Some(secret) = given.filter(|secret| !secret.is_empty()) {
            return Self::new(&secret, true);
        }
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(anyhow::Error::msg).context("cannot make a random key")?;
        Self::new(&secret, false)
    }

    pub(super) fn new(secret: &[u8], is_stable: bool) -> Result<Self> {
        Ok(Self { mac: Hmac::new_from_slice(secret)?, is_stable })
    }

    /// Tells whether two reports have the same key.
    pub(crate) fn fingerprint(&self) -> String {
        self.digest("\0fingerprint")
    }

    /// Unlike a pseudonym's digest, so that it does not show which pseudonym stands for a name that is left as it is.
    pub(super) fn name_digest(&self, name: &str) -> String {
        self.digest(&format!("\0name {name}"))
    }

    /// Forty bits, so that ten thousand names collide in about one cluster of twenty thousand.
    pub(super) fn digest(&self, name: &str) -> String {
        let hash = self.mac.clone().chain_update(name.to_ascii_lowercase()).finalize().into_bytes();
        format!("{:02x}", hash[..5].iter().format(""))
    }
}
