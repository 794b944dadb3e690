//! Hashes, and salted digests of content.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest, Sha256};

/// A SHA-256 value, written as lower-case hex. The default, all zeros, is where a chain starts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Hash(pub(crate) [u8; 32]);

impl Hash {
    /// Whether `text` is exactly how this hash is written.
    pub fn is_written(&self, text: &str) -> bool {
        let mut digits = [0; 64];
        hex::encode_to_slice(self.0, &mut digits).is_ok() && digits == text.as_bytes()
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl FromStr for Hash {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes)?;
        Ok(Self(bytes))
    }
}

impl Serialize for Hash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Hash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(|_| de::Error::custom("expected 64 hex digits"))
    }
}

/// Each field is prefixed with its length, so that no two lists of fields hash alike.
pub(crate) fn hash_fields<'a>(fields: impl IntoIterator<Item = &'a [u8]>) -> Hash {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.len() as u64).to_be_bytes());
        hasher.update(field);
    }
    Hash(hasher.finalize().into())
}

/// Commits to content without revealing it. Once the salt is erased, the content cannot even be guessed.
pub fn digest(salt: &[u8], content: &[&[u8]]) -> Hash {
    hash_fields([b"aura-digest-1", salt].into_iter().chain(content.iter().copied()))
}

pub fn trace_digest(salt: &[u8], ts_ms: i64, payload: &[u8], outcome: &[u8]) -> Hash {
    digest(salt, &[&ts_ms.to_be_bytes(), payload, outcome])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_depends_on_its_salt() {
        assert_ne!(digest(b"a", &[b"text"]), digest(b"b", &[b"text"]));
    }
}
