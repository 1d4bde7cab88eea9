use std::fmt;
use std::str::FromStr;

use sha2::{Digest as _, Sha256};

use crate::UsageError;

/// A SHA-256 digest, written in lower-case hex.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Digest([u8; 32]);

impl Digest {
    /// What `sha256sum` gives for these bytes.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The first `N` bytes, for ids that need not resist forgery.
    pub fn prefix<const N: usize>(&self) -> [u8; N] {
        std::array::from_fn(|index| self.0[index])
    }

    /// Twelve hex digits, for people.
    pub fn short(&self) -> String {
        hex::encode(self.prefix::<6>())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        hex::FromHex::from_hex(text)
            .map(Self)
            .map_err(|_| UsageError::expected("a SHA-256 in hex", text))
    }
}

serde_as_text!(Digest);

/// Hashes named values as `NAME:LENGTH:VALUE\n`.
///
/// An absent value adds nothing, so a field that a later version adds leaves old digests alone.
#[derive(Default)]
pub struct FieldHasher(Sha256);

impl FieldHasher {
    /// Adds one value.
    pub fn field(&mut self, name: &str, value: &str) -> &mut Self {
        for part in [name, ":", &value.len().to_string(), ":", value, "\n"] {
            self.0.update(part);
        }
        self
    }

    /// Adds one value if there is one.
    pub fn optional(&mut self, name: &str, value: Option<&str>) -> &mut Self {
        match value {
            Some(value) => self.field(name, value),
            None => self,
        }
    }

    /// The digest of all that was added.
    pub fn finish(&mut self) -> Digest {
        Digest(self.0.finalize_reset().into())
    }
}
