//! Where a bucket's settings come from.

use std::collections::BTreeMap;

/// The variables that say where a bucket's service is and how to sign in to it.
pub type Environment = BTreeMap<String, String>;

pub(crate) fn process_environment() -> Environment {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}
