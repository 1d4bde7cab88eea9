//! What must come before any client of a remote service is built.

/// Chooses the process's cryptography for TLS. Calling it again does nothing.
///
/// Google's two client libraries each enable another of rustls's providers, and with both linked
/// rustls panics rather than choose.
pub fn install_tls() {
    // The only failure is that a provider is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
}
