//! The stock engine, and the ones that earlier versions of Pricetrail had.

use std::sync::LazyLock;

use pricetrail_model::Digest;

/// The stock engine: the module of every site that has none of its own.
pub const ENGINE: &[u8] = include_bytes!("../../../../parsers/built/engine.wasm");

/// The digest of this version's engine.
pub static ENGINE_DIGEST: LazyLock<Digest> = LazyLock::new(|| Digest::of(ENGINE));

/// The SHA-256 of the engine of each earlier version. A release names only its module's digest, so
/// this list is what tells an old engine from a site's own module, and from a later version's.
const EARLIER: [(&str, &str); 1] =
    [("0.1.0", "954ef2b42a6f066109f735d2b1fdb9ac3b282e0cb883f699d39cc570f3317014")];

/// Where a release's module comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is [`ENGINE`].
    CurrentEngine,
    /// It was the stock engine of this version of Pricetrail.
    EarlierEngine(&'static str),
    /// Someone else built it.
    Other,
}

impl Origin {
    /// The origin of the module with this digest.
    pub fn of(module: Digest) -> Self {
        if module == *ENGINE_DIGEST {
            return Self::CurrentEngine;
        }
        let earlier = EARLIER.iter().find(|(_, digest)| *digest == module.to_string());
        earlier.map_or(Self::Other, |(version, _)| Self::EarlierEngine(version))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_engine_of_every_earlier_version_is_listed() {
        let changelog = include_str!("../../../../CHANGELOG.md");
        let headings = changelog.lines().filter_map(|line| line.strip_prefix("## "));
        for heading in headings.skip(1) {
            assert!(EARLIER.iter().any(|(version, _)| heading.starts_with(version)), "{heading}");
        }
    }
}
