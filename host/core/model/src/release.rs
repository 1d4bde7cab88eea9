use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Digest, UsageError};

/// A release's number within its site: `v1`, `v2`, ...
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version(u32);

impl Version {
    /// `v1`.
    pub const FIRST: Self = Self(1);

    /// The version after this one.
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl FromStr for Version {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        text.strip_prefix(['v', 'V'])
            .and_then(|number| number.parse().ok())
            .filter(|&number| number > 0)
            .map(Self)
            .ok_or_else(|| UsageError::expected("a release such as v3", text))
    }
}

/// A published parser: an immutable pair of a module and a selectors file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Release {
    /// Its number.
    pub version: Version,
    /// The SHA-256 of the Wasm component.
    pub module: Digest,
    /// The SHA-256 of the selectors file, which may be empty.
    pub selectors: Digest,
}

/// How a user names a release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReleaseChoice {
    /// The one last published or rolled back to.
    #[default]
    Latest,
    /// This one.
    Pinned(Version),
}

impl fmt::Display for ReleaseChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Latest => f.write_str("latest"),
            Self::Pinned(version) => version.fmt(f),
        }
    }
}

impl FromStr for ReleaseChoice {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        if text.eq_ignore_ascii_case("latest") {
            return Ok(Self::Latest);
        }
        text.parse()
            .map(Self::Pinned)
            .map_err(|_| UsageError::expected("\"latest\" or a release such as v3", text))
    }
}

serde_as_text!(Version, ReleaseChoice);
