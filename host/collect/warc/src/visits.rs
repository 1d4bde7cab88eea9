//! From records to the pages of one site, as a browser saw them.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use jiff::Timestamp;
use pricetrail_model::{Headers, Lineage, Method, Request, Response, whole_seconds};
use pricetrail_registry::Site;
use url::Url;

use crate::REQUEST_FIELD;
use crate::records::Record;

/// One answer to one request.
pub(crate) struct Visit {
    pub(crate) request: Request,
    pub(crate) lineage: Lineage,
    pub(crate) at: Timestamp,
    /// A revisit's has no body.
    pub(crate) response: Response,
    pub(crate) payload_digest: Option<String>,
    /// For a revisit, the URL and time of the visit whose body it repeats, as far as it says.
    pub(crate) repeats: Option<(Url, Option<Timestamp>)>,
}

/// What became of a record that holds an answer.
pub(crate) enum Found {
    Page(Box<Visit>),
    /// It is none of the site's pages, for this reason.
    Other(&'static str),
    /// It is one, and cannot be read.
    Broken(String),
}

/// Takes a file's records in order. A request record may come before its response or after it, so
/// each page is held back until the next record.
pub(crate) struct Visits {
    site: Arc<Site>,
    max_body: u64,
    held: Option<(Option<String>, Box<Visit>)>,
    /// The last POST: its URL, the response that it names, and its body.
    post: Option<(Url, Option<String>, String)>,
    /// For the target of each redirect, the page that was first asked for.
    redirects: HashMap<Url, Url>,
}

impl Visits {
    pub(crate) fn new(site: Arc<Site>, max_body: u64) -> Self {
        Self { site, max_body, held: None, post: None, redirects: HashMap::new() }
    }

    /// Gives whatever this record completes.
    pub(crate) fn push(&mut self, mut record: Record<'_>) -> Result<Vec<Found>> {
        let kind = record.field("warc-type").unwrap_or_default().to_ascii_lowercase();
        let url = record
            .field("warc-target-uri")
            .and_then(|url| Url::parse(url).ok())
            .filter(|url| self.is_ours(url, record.field(REQUEST_FIELD).is_some()));
        if kind == "request" {
            if let Some(url) = url.filter(|_| record.length <= self.max_body) {
                self.request(url, &mut record)?;
            }
            return Ok(Vec::new());
        }
        let mut found = Vec::from_iter(self.finish());
        match (kind.as_str(), url) {
            ("response" | "revisit" | "resource", None) => {
                found.push(Found::Other("outside the site's origins or rules"))
            }
            ("response" | "revisit" | "resource", Some(_))
                if record.length > self.max_body + (64 << 10) =>
            {
                found.push(Found::Other("larger than max_body"))
            }
            ("response" | "revisit" | "resource", Some(url)) => {
                let block = record.block()?.into();
                match self
                    .answer(&kind, url.clone(), &record, block)
                    .unwrap_or_else(|error| Found::Broken(format!("{url}: {error:#}")))
                {
                    Found::Page(visit) => {
                        self.held = Some((record.field("warc-record-id").map(str::to_owned), visit))
                    }
                    other => found.push(other),
                }
            }
            _ => {}
        }
        Ok(found)
    }

    /// Gives the page that is held back.
    pub(crate) fn finish(&mut self) -> Option<Found> {
        let (_, visit) = self.held.take()?;
        // A recorded session may have signed in, and a locked archive could never forget with what.
        let sent = visit.request.body.as_deref().unwrap_or_default().to_ascii_lowercase();
        let signs_in = ["passw", "pwd"].iter().any(|name| sent.contains(name));
        Some(if signs_in { Found::Other("a request with a password") } else { Found::Page(visit) })
    }

    /// Old archives predate HTTPS, so either scheme will do.
    /// `include` is for discovered pages, and not for where they lead.
    fn is_ours(&self, url: &Url, exported: bool) -> bool {
        let led_to = exported || self.redirects.contains_key(url);
        ["https", "http"].iter().any(|scheme| {
            let mut url = url.clone();
            url.set_scheme(scheme).is_ok()
                && if led_to { self.site.reaches(&url) } else { self.site.wants(&url) }
        })
    }

    fn request(&mut self, url: Url, record: &mut Record<'_>) -> Result<()> {
        let block = record.block()?;
        let body = memchr::memmem::find(&block, b"\r\n\r\n")
            .filter(|_| block.starts_with(b"POST "))
            .map(|end| String::from_utf8_lossy(&block[end + 4..]).into_owned());
        let answer = record.field("warc-concurrent-to").map(str::to_owned);
        match (&mut self.held, body) {
            (Some((id, visit)), Some(body)) if answer.is_some() && *id == answer => {
                make_post(&mut visit.request, body)
            }
            (_, body) => self.post = body.map(|body| (url, answer, body)),
        }
        Ok(())
    }

    fn answer(&mut self, kind: &str, url: Url, record: &Record<'_>, block: Bytes) -> Result<Found> {
        let at = record
            .field("warc-date")
            .and_then(|date| date.parse::<Timestamp>().ok())
            .context("it has no valid WARC-Date")?;
        let (status, headers, payload) = match kind {
            "resource" => (
                200,
                Vec::from_iter(
                    record.field("content-type").map(|kind| ("content-type".into(), kind.into())),
                ),
                block,
            ),
            "revisit" if block.is_empty() => (200, Headers::new(), block),
            _ => split_http(&block)?,
        };
        let header = |name: &str| {
            headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.to_ascii_lowercase())
        };
        let asked = self.redirects.remove(&url).unwrap_or_else(|| url.clone());
        if let (301..=303 | 307 | 308, Some((_, target))) =
            (status, headers.iter().find(|(name, _)| name == "location"))
        {
            // A move from http to https is no part of a page's identity.
            self.redirects.extend(
                url.join(target)
                    .ok()
                    .filter(|target| target.scheme() == asked.scheme())
                    .map(|target| (target, asked)),
            );
            return Ok(Found::Other("a redirect"));
        }
        let status = if kind == "revisit" && status == 304 { 200 } else { status };
        if !matches!(status, 200..=205 | 404 | 410) {
            return Ok(Found::Other("an error or a block"));
        }
        if header("content-type")
            .is_some_and(|kind| !kind.contains("html") && !kind.contains("json"))
        {
            return Ok(Found::Other("neither HTML nor JSON"));
        }
        // With a coding, the stated length may be that of another form of the body. Some tools end
        // a block before the body's last line break.
        let stated = header("content-length")
            .filter(|_| header("content-encoding").or(header("transfer-encoding")).is_none());
        let is_cut = record.field("warc-truncated").is_some()
            || stated
                .is_some_and(|length| length.parse().is_ok_and(|n: usize| n > payload.len() + 2));
        ensure!(kind == "revisit" || !is_cut, "the tool that fetched it cut it short");
        ensure!(record.field("warc-segment-number").is_none(), "it is split over several records");

        let payload =
            if header("transfer-encoding").is_some_and(|coding| coding.contains("chunked")) {
                unchunk(payload)?
            } else {
                payload
            };
        // Tools that store the decoded body often keep the header that it came with.
        let plain = payload
            .strip_prefix(b"\xef\xbb\xbf")
            .unwrap_or(&payload)
            .trim_ascii_start()
            .first()
            .is_some_and(|first| b"<{[".contains(first));
        let body = match pricetrail_http::decode_body(payload.clone(), &headers, self.max_body) {
            Ok(body) => body,
            Err(_) if plain => payload,
            Err(error) => return Err(error),
        };
        if pricetrail_http::challenge_in(&headers, &body).is_some() {
            return Ok(Found::Other("an error or a block"));
        }
        let mut request = Request::get(asked);
        if let Some((.., body)) = self.post.take().filter(|(to, answer, _)| {
            *to == url
                && answer.as_deref().is_none_or(|id| Some(id) == record.field("warc-record-id"))
        }) {
            make_post(&mut request, body);
        }
        let (request, lineage) = match record.field(REQUEST_FIELD) {
            Some(json) => serde_json::from_str(json).context(REQUEST_FIELD)?,
            None => (request, Lineage::default()),
        };
        let repeated = record
            .field("warc-refers-to-target-uri")
            .and_then(|url| url.parse().ok())
            .unwrap_or_else(|| url.clone());
        Ok(Found::Page(Box::new(Visit {
            request,
            // Its parent has another id here.
            lineage: Lineage { parent: None, ..lineage },
            at: whole_seconds(at),
            response: Response { final_url: url, status, headers, body, deflated: None },
            payload_digest: record.field("warc-payload-digest").map(str::to_owned),
            repeats: (kind == "revisit").then(|| {
                (
                    repeated,
                    record
                        .field("warc-refers-to-date")
                        .and_then(|date| date.parse().ok())
                        .map(whole_seconds),
                )
            }),
        })))
    }
}

fn make_post(request: &mut Request, body: String) {
    (request.method, request.body) = (Method::Post, Some(body).filter(|body| !body.is_empty()));
}

/// An HTTP response's status, headers and payload.
fn split_http(block: &Bytes) -> Result<(u16, Headers, Bytes)> {
    // Browsers' recorders write `HTTP/2 200`, which no HTTP/1 parser takes.
    let (status_line, rest) = block.split_at(memchr::memchr(b'\n', block).map_or(0, |end| end + 1));
    let status = str::from_utf8(status_line)
        .ok()
        .and_then(|line| line.strip_prefix("HTTP/")?.split_ascii_whitespace().nth(1)?.parse().ok())
        .context("it is no HTTP response")?;
    let mut room = [httparse::EMPTY_HEADER; 256];
    let mut response = httparse::Response::new(&mut room);
    let head = [b"HTTP/1.1 200 OK\r\n", &rest[..rest.len().min(256 << 10)]].concat();
    let mut lenient = httparse::ParserConfig::default();
    lenient
        .ignore_invalid_headers_in_responses(true)
        .allow_obsolete_multiline_headers_in_responses(true)
        .allow_spaces_after_header_name_in_responses(true);
    let httparse::Status::Complete(length) = lenient.parse_response(&mut response, &head)? else {
        bail!("its HTTP headers do not end")
    };
    let headers = response
        .headers
        .iter()
        .map(|header| {
            (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        })
        .collect();
    Ok((status, headers, block.slice_ref(&rest[length - 17..])))
}

/// Undoes chunked transfer, unless the header was stale and there are no chunks.
fn unchunk(payload: Bytes) -> Result<Bytes> {
    let (mut body, mut rest) = (Vec::new(), &payload[..]);
    loop {
        let chunk = match httparse::parse_chunk_size(rest) {
            Ok(httparse::Status::Complete((_, 0))) if rest[0] == b'0' => return Ok(body.into()),
            Ok(httparse::Status::Complete((start, size @ 1..))) => {
                usize::try_from(size).ok().and_then(|size| rest[start..].split_at_checked(size))
            }
            _ if body.is_empty() => return Ok(payload),
            _ => None,
        };
        let (data, after) = chunk.context("its chunks end too soon")?;
        body.extend_from_slice(data);
        rest = after.strip_prefix(b"\r\n").unwrap_or(after);
    }
}
