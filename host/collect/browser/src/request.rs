//! A page's requests and their answers, and their form in the DevTools protocol.

use std::collections::BTreeMap;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use chromiumoxide_cdp::cdp::browser_protocol::fetch::{
    FailRequestParams, FulfillRequestParams, HeaderEntry, RequestId,
};
use chromiumoxide_cdp::cdp::browser_protocol::network::ErrorReason;
use serde::Deserialize;
use url::Url;

use crate::tab::Tab;

/// What a page wants a request for. Nothing else, such as an image or a font, changes its document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// The page itself, or the one that it moves on to.
    Document,
    /// A script.
    Script,
    /// Data that a script asked for, or the document of a frame.
    Data,
}

/// A request that a page makes.
#[derive(Clone, Debug)]
pub struct PageRequest {
    /// What for.
    pub resource: Resource,
    /// `GET`, `HEAD`, `POST` or `OPTIONS`.
    pub method: String,
    /// Where to.
    pub url: Url,
    /// Named in lower case, with the page's cookies.
    pub headers: Vec<(String, String)>,
    /// The body of a POST.
    pub body: Option<Bytes>,
}

/// The answer to a [`PageRequest`]. Chromium follows a redirect by making another request.
#[derive(Clone, Debug)]
pub struct PageResponse {
    /// The HTTP status.
    pub status: u16,
    /// Named in lower case.
    pub headers: Vec<(String, String)>,
    /// After HTTP decoding.
    pub body: Bytes,
}

/// The parts of `Fetch.requestPaused` that matter. The generated type refuses the resource types
/// that newer versions of Chromium add, which would leave such a request paused for ever.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Paused {
    pub(crate) request_id: RequestId,
    frame_id: String,
    resource_type: String,
    request: Details,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    url: String,
    method: String,
    headers: BTreeMap<String, String>,
    post_data_entries: Option<Vec<BodyPart>>,
}

#[derive(Deserialize)]
struct BodyPart {
    bytes: Option<String>,
}

impl Paused {
    /// The request, if it is worth sending.
    pub(crate) fn wanted(&self, top_frame: &str) -> Option<PageRequest> {
        let Details { url, method, headers, post_data_entries } = &self.request;
        let resource = match self.resource_type.as_str() {
            "Document" if self.frame_id == top_frame => Resource::Document,
            "Script" => Resource::Script,
            "Document" | "XHR" | "Fetch" | "Preflight" => Resource::Data,
            _ => return None,
        };
        if !["GET", "HEAD", "POST", "OPTIONS"].contains(&method.as_str()) {
            return None;
        }
        let mut body = Vec::new();
        for part in post_data_entries.iter().flatten() {
            BASE64_STANDARD.decode_vec(part.bytes.as_ref()?, &mut body).ok()?;
        }
        let headers = headers.iter().map(|(name, value)| (name.to_lowercase(), value.clone()));
        Some(PageRequest {
            resource,
            method: method.clone(),
            url: url.parse().ok()?,
            // Client hints would name a browser beside the User-Agent.
            headers: headers.filter(|(name, _)| !name.starts_with("sec-ch-ua")).collect(),
            body: (!body.is_empty()).then(|| body.into()),
        })
    }

    /// The answer to a request that is not sent. Many apps give up if a stylesheet fails.
    pub(crate) fn stand_in(&self) -> Option<PageResponse> {
        let headers = [("content-type", "text/css"), ("access-control-allow-origin", "*")];
        (self.resource_type == "Stylesheet").then(|| PageResponse {
            status: 200,
            headers: headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
            body: Bytes::new(),
        })
    }
}

/// Lets a paused request go on with this answer, or fails it.
pub(crate) fn answer(tab: &Tab, id: RequestId, response: Option<PageResponse>) -> Result<()> {
    let Some(PageResponse { status, headers, body }) = response else {
        return tab.send(FailRequestParams::new(id, ErrorReason::BlockedByClient)).map(drop);
    };
    let framing = ["content-encoding", "content-length", "transfer-encoding"];
    let headers = headers.into_iter().filter(|(name, _)| !framing.contains(&name.as_str()));
    let mut fulfil = FulfillRequestParams::new(id, status);
    // Without a phrase, Chromium refuses a status that it does not know.
    fulfil.response_phrase = Some("OK".to_owned());
    fulfil.response_headers = Some(headers.map(|(k, v)| HeaderEntry::new(k, v)).collect());
    fulfil.body = Some(BASE64_STANDARD.encode(body).into());
    tab.send(fulfil).map(drop)
}
