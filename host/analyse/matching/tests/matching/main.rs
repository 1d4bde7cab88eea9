//! Matching from the outside: the embedding model alone, and whole runs.

#![allow(clippy::unwrap_used, reason = "a test")]

mod embed;
mod runs;
