use serde::{Deserialize, Serialize};
use url::Url;

use crate::{FieldHasher, without_tracking};

/// HTTP headers in the order sent, named in lower case.
pub type Headers = Vec<(String, String)>;

/// The HTTP methods that Pricetrail uses.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
#[allow(missing_docs)]
pub enum Method {
    #[default]
    Get,
    Post,
}

/// What fetches a page.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Render {
    /// A plain HTTP client: the body is what the site sent.
    #[default]
    Http,
    /// Chromium: the body is the document after its scripts ran.
    Browser,
}

/// How a request relates to the page that asked for it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RequestKind {
    /// A page in its own right.
    #[default]
    Page,
    /// More of another page.
    Continuation,
    /// Data for another page. The API delay applies.
    Api,
}

/// Something to fetch. Its method, URL, body, context and render mode identify it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// Where to.
    pub url: Url,
    /// The HTTP method.
    #[serde(default)]
    pub method: Method,
    /// Page or API.
    #[serde(default)]
    pub kind: RequestKind,
    /// What fetches it.
    #[serde(default)]
    pub render: Render,
    /// Headers of this request alone. They can carry a session's tokens, so captures omit them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Headers,
    /// The body of a POST.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// What the parser that asked for it wants to be told with the answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
}

impl Request {
    /// The longest URL that is fetched, in bytes.
    pub const MAX_URL: usize = 8 << 10;

    /// A plain GET of a page, without the URL's fragment and tracking parameters.
    pub fn get(url: Url) -> Self {
        Self {
            url: without_tracking(url),
            method: Method::Get,
            kind: RequestKind::Page,
            render: Render::Http,
            headers: Headers::new(),
            body: None,
            context: None,
        }
    }

    pub(crate) fn hasher(&self) -> FieldHasher {
        let mut hasher = FieldHasher::default();
        hasher
            .field("method", self.method.into())
            .field("url", self.url.as_str())
            .optional("body", self.body.as_deref())
            .optional("context", self.context.as_deref())
            .field("render", self.render.into());
        hasher
    }
}
