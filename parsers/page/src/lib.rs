//! A captured page as a parser sees it.
//!
//! - [`Input`] is what the host hands over, and [`Reading`] what it gets back.
//! - [`Page`] wraps the input. It decodes the text, builds the tree and parses JSON only when
//!   asked, and collects warnings.
//! - [`Offer::set`] sets a [`Field`] together with the rule that found it and its [`Span`].
//! - [`Json`] values know their span, and their numbers are never floats.
//!
//! ```
//! use pricetrail_page::{Field, Input, Mode, Offer, Outcome, Page};
//!
//! let html = r#"<script>window.product = {price: 49.90}</script>"#;
//! let input = Input::sample("https://shop.example/cap", html);
//! let page = Page::new(&input, Mode::Read);
//! let mut offer = Offer::default();
//! if let Some(price) = page.state("product")[0].get("price") {
//!     offer.set(Field::Price, price.to_string(), "script product.price", price.span);
//!     assert_eq!(&page.text()[price.span.range()], "49.90");
//! }
//! let reading = page.reading(Outcome::Offers, vec![offer]);
//! assert_eq!(reading.offers[0].price.as_deref(), Some("49.90"));
//! ```

mod contract;
pub mod json;
mod next;
mod offer;
mod page;
mod scripts;

pub use contract::*;
pub use json::Json;
pub use next::FLIGHT;
pub use offer::{Field, FieldValue};
pub use page::Page;
