use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hex::FromHex;
use jiff::Timestamp;
use jiff::civil::Date;

use crate::{Digest, FieldHasher, Period, Request, UsageError, Version};

/// A site's name: lower-case letters, digits, `-` and `_`. It is safe in a key, a path and a URL.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SiteId(Arc<str>);

impl SiteId {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SiteId {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        if text.len() <= 63
            && text.starts_with(plain)
            && text.chars().all(|c| plain(c) || c == '-' || c == '_')
        {
            return Ok(Self(text.into()));
        }
        Err(UsageError::expected(
            "a site name: use up to 63 lower-case letters, digits, - and _",
            text,
        ))
    }
}

impl fmt::Display for SiteId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// `<site>.<period>.<32 hex digits>`: it says where the capture is stored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CaptureId {
    /// The site.
    pub site: SiteId,
    /// The period.
    pub period: Period,
    hash: [u8; 16],
}

impl CaptureId {
    /// The one slot that `request` has in `period`. It holds no time.
    pub fn live(site: SiteId, period: Period, request: &Request) -> Self {
        Self { site, period, hash: request.hasher().finish().prefix() }
    }

    /// Another tool may have fetched a request often in a period, so time and body count too.
    pub fn imported(
        site: SiteId,
        period: Period,
        request: &Request,
        time: Timestamp,
        body: Digest,
    ) -> Self {
        let mut hasher = request.hasher();
        hasher.field("captured_at", &time.to_string()).field("body_sha256", &body.to_string());
        Self { site, period, hash: hasher.finish().prefix() }
    }

    /// The id of the capture that the `number`th attempt at this slot makes, from 2.
    pub fn attempt(&self, number: usize) -> Self {
        let mut hasher = FieldHasher::default();
        hasher.field("slot", &self.hex()).field("attempt", &number.to_string());
        Self { hash: hasher.finish().prefix(), ..self.clone() }
    }

    /// The slot that the same request has in another period.
    pub fn in_period(&self, period: Period) -> Self {
        Self { period, ..self.clone() }
    }

    /// The last part of the id, which names the stored object.
    pub fn hex(&self) -> String {
        hex::encode(self.hash)
    }
}

impl FromStr for CaptureId {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        let parse = || {
            let (site, rest) = text.split_once('.')?;
            let (period, hash) = rest.split_once('.')?;
            Some(Self {
                site: site.parse().ok()?,
                period: period.parse().ok()?,
                hash: FromHex::from_hex(hash).ok()?,
            })
        };
        parse().ok_or_else(|| {
            UsageError::expected("a capture id: `pricetrail rows --json` shows them", text)
        })
    }
}

impl fmt::Display for CaptureId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.site, self.period, self.hex())
    }
}

/// Its capture's id followed by 16 more hex digits, so that a row leads to its page with no search.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObservationId {
    /// The capture that it was read from.
    pub capture: CaptureId,
    hash: [u8; 8],
}

impl ObservationId {
    pub(crate) fn new(
        capture: CaptureId,
        release: Version,
        offer: &OfferId,
        fingerprint: &str,
    ) -> Self {
        let digest = FieldHasher::default()
            .field("release", &release.to_string())
            .field("offer_id", &offer.0)
            .field("fingerprint", fingerprint)
            .finish();
        Self { capture, hash: digest.prefix() }
    }
}

impl FromStr for ObservationId {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        let parse = || {
            let (capture, hash) = text.split_at_checked(text.len().checked_sub(16)?)?;
            Some(Self { capture: capture.parse().ok()?, hash: FromHex::from_hex(hash).ok()? })
        };
        parse().ok_or_else(|| {
            UsageError::expected("an observation id: `pricetrail rows --json` shows them", text)
        })
    }
}

impl fmt::Display for ObservationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.capture, hex::encode(self.hash))
    }
}

/// The key that joins an offer's observations over time: BigQuery's `TO_BASE64(MD5(x))` of
/// `<site>|<departure_date>|<page_path>`, with `|<variant>` added where there is one.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct OfferId(String);

impl OfferId {
    /// A `\` or `|` inside a part gets a `\` before it.
    pub fn new(
        site: &SiteId,
        departure: Option<Date>,
        page_path: &str,
        variant: Option<&str>,
    ) -> Self {
        let escape = |part: &str| part.replace('\\', r"\\").replace('|', r"\|");
        let departure = departure.map(|date| date.to_string()).unwrap_or_default();
        let variant = variant.map(|variant| format!("|{}", escape(variant))).unwrap_or_default();
        let text = format!("{site}|{departure}|{}{variant}", escape(page_path));
        Self(BASE64_STANDARD.encode(md5::compute(text).0))
    }
}

impl fmt::Display for OfferId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// `<site>.<sequence>`: a run is named for the first manifest that it wrote.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunId {
    /// The site.
    pub site: SiteId,
    /// The sequence number of the run's first manifest.
    pub sequence: u64,
}

impl FromStr for RunId {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        text.split_once('.')
            .and_then(|(site, sequence)| {
                Some(Self { site: site.parse().ok()?, sequence: sequence.parse().ok()? })
            })
            .ok_or_else(|| {
                UsageError::expected(
                    "a run id such as alpine.12: `pricetrail runs list` shows them",
                    text,
                )
            })
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.site, self.sequence)
    }
}

/// `<site>:<sequence>:<sha256>`: one manifest, and through the chain all that came before it.
///
/// Kept outside the archive, it lets an audit prove that history was not rewritten or cut short.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    /// The site.
    pub site: SiteId,
    /// The manifest's sequence number.
    pub sequence: u64,
    /// Its digest.
    pub sha256: Digest,
}

impl FromStr for Head {
    type Err = UsageError;

    fn from_str(text: &str) -> Result<Self, UsageError> {
        let parse = || {
            let (site, rest) = text.trim().split_once(':')?;
            let (sequence, sha256) = rest.split_once(':')?;
            Some(Self {
                site: site.parse().ok()?,
                sequence: sequence.parse().ok()?,
                sha256: sha256.parse().ok()?,
            })
        };
        parse().ok_or_else(|| {
            UsageError::expected("a head, SITE:SEQUENCE:SHA256, as a run logs it", text)
        })
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.site, self.sequence, self.sha256)
    }
}

serde_as_text!(SiteId, CaptureId, ObservationId, RunId, Head);

#[cfg(test)]
mod tests {
    use super::*;

    fn site() -> SiteId {
        "alpine".parse().unwrap()
    }

    #[test]
    fn offer_id_is_base64_of_md5() {
        // printf 'alpine|2027-04-03|/tours/alps' | openssl md5 -binary | base64
        let id = OfferId::new(&site(), Some("2027-04-03".parse().unwrap()), "/tours/alps", None);
        assert_eq!(id.to_string(), "BaUAmd6gv7AAwx4JTQIfrA==");
    }

    #[test]
    fn a_separator_inside_a_part_makes_no_collision() {
        let id = |path, variant| OfferId::new(&site(), None, path, variant);
        assert_ne!(id("/a|b", None), id("/a", Some("b")));
        assert_ne!(id(r"/a\", Some("b")), id("/a|b", None));
    }

    #[test]
    fn an_observation_id_leads_to_its_capture() {
        let request = Request::get("https://example.com/".parse().unwrap());
        let capture = CaptureId::live(site(), "2027-W01".parse().unwrap(), &request);
        let id = ObservationId::new(
            capture.clone(),
            Version::FIRST,
            &OfferId::new(&site(), None, "/", None),
            "f",
        );
        assert_eq!(id.to_string().parse::<ObservationId>().unwrap().capture, capture);
        assert!(capture.to_string().parse::<ObservationId>().is_err());
    }

    #[test]
    fn a_site_name_cannot_leave_its_folder() {
        for name in ["", "..", "a/b", "a.b", "-a", "Alpine"] {
            assert!(name.parse::<SiteId>().is_err(), "{name}");
        }
    }
}
