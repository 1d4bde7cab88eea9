//! The dashboard and the read-only API.
