//! Keeps a site's secrets out of whatever comes back from it.

use bytes::Bytes;
use memchr::memmem::Finder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pricetrail_model::Response;
use url::Url;

/// Needs no escaping in HTML, JSON or a URL.
const MARK: &[u8] = b"PRICETRAIL-REDACTED";
/// Anything shorter turns up in pages by chance, and replacing it could damage a price.
pub(crate) const SHORTEST: usize = 6;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Each secret in each spelling in which a site is likely to echo it, the longest first.
#[derive(Default)]
pub(crate) struct Secrets(Vec<Finder<'static>>);

impl Secrets {
    pub(crate) fn add(&mut self, secret: &str) {
        // `Bearer TOKEN` and `a=1; session=TOKEN` are also echoed in parts.
        let token = secret.split_once(' ').map(|(_, token)| token.trim());
        let values = secret.split(';').filter_map(|pair| Some(pair.split_once('=')?.1.trim()));
        let parts = [secret].into_iter().chain(token).chain(values);
        for spelling in parts.filter(|part| part.len() >= SHORTEST).flat_map(spellings) {
            if !self.0.iter().any(|known| known.needle() == spelling.as_bytes()) {
                self.0.push(Finder::new(&spelling).into_owned());
            }
        }
        self.0.sort_by_key(|finder| std::cmp::Reverse(finder.needle().len()));
    }

    pub(crate) fn occur_in(&self, bytes: &[u8]) -> bool {
        self.0.iter().any(|secret| secret.find(bytes).is_some())
    }

    pub(crate) fn redact_response(&self, response: &mut Response) {
        if let Some(body) = self.redact(&response.body) {
            response.body = Bytes::from(body);
            response.deflated = None;
        }
        response.headers.iter_mut().for_each(|(_, value)| self.redact_text(value));
        self.redact_url(&mut response.final_url);
    }

    pub(crate) fn redact_text(&self, text: &mut String) {
        if let Some(redacted) = self.redact(text.as_bytes()) {
            *text = String::from_utf8_lossy(&redacted).into_owned();
        }
    }

    fn redact_url(&self, url: &mut Url) {
        if let Some(path) = self.redact(url.path().as_bytes()) {
            url.set_path(&String::from_utf8_lossy(&path));
        }
        if let Some(query) = url.query().and_then(|query| self.redact(query.as_bytes())) {
            url.set_query(Some(&String::from_utf8_lossy(&query)));
        }
    }

    /// `None` if there is nothing to redact.
    fn redact(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        self.0.iter().fold(None, |redacted: Option<Vec<u8>>, secret| {
            let text = redacted.as_deref().unwrap_or(bytes);
            let (mut out, mut done) = (Vec::new(), 0);
            for at in secret.find_iter(text) {
                out.extend_from_slice(&text[done..at]);
                out.extend_from_slice(MARK);
                done = at + secret.needle().len();
            }
            if done == 0 {
                return redacted;
            }
            out.extend_from_slice(&text[done..]);
            Some(out)
        })
    }
}

fn spellings(secret: &str) -> [String; 7] {
    let json = serde_json::Value::from(secret).to_string();
    let json = &json[1..json.len() - 1];
    let escaped = utf8_percent_encode(secret, RESERVED).to_string();
    let html = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;")]
        .iter()
        .fold(secret.to_owned(), |text, (plain, entity)| text.replace(plain, entity));
    [
        secret.to_owned(),
        json.to_owned(),
        json.replace('/', "\\/"),
        escaped.replace("%2F", "/"),
        url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        escaped,
        html,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redacted(secret: &str, text: &str) -> String {
        let (mut secrets, mut text) = (Secrets::default(), text.to_owned());
        secrets.add(secret);
        secrets.redact_text(&mut text);
        text.replace("PRICETRAIL-REDACTED", "#")
    }

    #[test]
    fn finds_a_secret_however_it_is_echoed() {
        let echoes = r"Bearer k/9+z&Q7, k/9+z&Q7, k\/9+z&Q7, k%2F9%2Bz%26Q7, k/9+z&amp;Q7.";
        assert_eq!(redacted("Bearer k/9+z&Q7", echoes), "#, #, #, #, #.");
        assert_eq!(
            redacted("cur=EUR; sid=0a1b2c3d", "sid is 0a1b2c3d, in EUR"),
            "sid is #, in EUR"
        );
    }

    #[test]
    fn leaves_prices_alone() {
        assert_eq!(redacted("1299", "1299.00 EUR"), "1299.00 EUR");
    }
}
