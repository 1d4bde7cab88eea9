//! Short ids for texts.

/// A stable id for a text, too long to collide among millions.
pub(crate) fn fingerprint(text: &str) -> u64 {
    u64::from_le_bytes(pricetrail_model::Digest::of(text).prefix())
}
