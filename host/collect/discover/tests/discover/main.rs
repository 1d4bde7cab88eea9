//! Discovery: reading files, and walking scripted sites on loopback.
#![allow(clippy::unwrap_used)]

mod files;
mod sites;
