//! robots.txt, by RFC 9309.
//!
//! [`Robots`] is what one file says to one crawler. A site's client fetches the file of each
//! origin, keeps it for a day, and gives it out as a [`RobotsFile`].
//!
//! ```
//! use pricetrail_http::robots::Robots;
//!
//! let robots = Robots::parse(b"User-agent: *\nDisallow: /cart\nCrawl-delay: 5", "Pricetrail");
//! assert!(robots.allows("/tours/alps?year=2027"));
//! assert!(!robots.allows("/cart/add"));
//! assert_eq!(robots.crawl_delay().as_secs(), 5);
//! ```

mod cache;
mod fetch;
mod rule;
mod rules;

pub(crate) use self::cache::RobotsCache;
pub use self::cache::RobotsFile;
pub use self::rules::{MAX_BYTES, Robots};
