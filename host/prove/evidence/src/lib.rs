//! Evidence bundles that prove one price anywhere, and audit reports.
//!
//! [`prove`] copies all that an observation rests on from the archive into a zip. [`verify`] needs
//! nothing but that zip. Both arrive at a [`Proof`] by the same code, which runs the module again.
//! [`prove_advice`] packs a recommendation with the bundle of each price behind it.

mod advice;
mod advice_page;
mod audit_page;
mod bundle;
mod gather;
mod proof;
mod proof_page;
pub mod report;

pub use advice::{AdviceProof, prove_advice};
pub use advice_page::{ADVICE_CANNOT_PROVE, ADVICE_PROVES};
pub use audit_page::audit_page;
pub use bundle::{MAX_BUNDLE_BYTES, Subject, Verified, verify};
pub use gather::{observations_at, prove, stored_row};
pub use proof::{Proof, ProvenReading};
pub use proof_page::{CANNOT_PROVE, PROVES};
