//! Which parts of a URL identify a page. Ids depend on these rules, so they are frozen for
//! version 1 of the capture record.

use url::{Position, Url};

const TRACKING_PREFIXES: [&str; 2] = ["utm_", "mtm_"];
const TRACKING_NAMES: [&str; 20] = [
    "_ga",
    "_gl",
    "_hsenc",
    "_hsmi",
    "dclid",
    "fbclid",
    "gad_campaignid",
    "gad_source",
    "gbraid",
    "gclid",
    "gclsrc",
    "igshid",
    "mc_cid",
    "mc_eid",
    "msclkid",
    "srsltid",
    "ttclid",
    "twclid",
    "wbraid",
    "yclid",
];

fn is_tracking(parameter: &str) -> bool {
    let name = parameter.split('=').next().unwrap_or_default().to_ascii_lowercase();
    TRACKING_NAMES.contains(&name.as_str())
        || TRACKING_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Drops the fragment and tracking parameters. The other parameters keep their order and spelling,
/// since a server may care about either.
pub fn without_tracking(mut url: Url) -> Url {
    url.set_fragment(None);
    if let Some(query) = url.query() {
        let kept = query
            .split('&')
            .filter(|parameter| !is_tracking(parameter))
            .collect::<Vec<_>>()
            .join("&");
        url.set_query(Some(kept.as_str()).filter(|kept| !kept.is_empty()));
    }
    url
}

/// The path and identifying query of `url`, after its host if that is not the site's own.
///
/// The scheme does not count, since markup often still says `http` of a page that has moved on.
pub fn page_path(url: &Url, site_origin: &Url) -> String {
    let is_own = (url.host(), url.port()) == (site_origin.host(), site_origin.port());
    let start = if is_own { Position::BeforePath } else { Position::BeforeHost };
    without_tracking(url.clone())[start..].to_owned()
}

/// Whether two URLs have one path, and no parameter that they disagree on: `/p?id=7` is the page of
/// `/p?id=7&size=M`, and not of `/p?id=8`.
pub(crate) fn same_page(one: &Url, other: &Url) -> bool {
    let agrees = |(name, value)| {
        let mut values = other.query_pairs().filter(|(other, _)| *other == name).peekable();
        values.peek().is_none() || values.any(|(_, other)| other == value)
    };
    one.path() == other.path()
        && one.query_pairs().filter(|(name, _)| !is_tracking(name)).all(agrees)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_identifies_the_page() {
        let origin = "https://example.com".parse().unwrap();
        for (url, path) in [
            ("https://example.com/a?utm_source=x&UTM_Medium=y#top", "/a"),
            ("https://example.com/product.php?id=7&gclid=1", "/product.php?id=7"),
            ("https://example.com/a?q=a+b%2Fc&flag", "/a?q=a+b%2Fc&flag"),
            ("http://example.com/a", "/a"),
            ("https://shop.example.com:8443/a", "shop.example.com:8443/a"),
        ] {
            assert_eq!(page_path(&url.parse().unwrap(), &origin), path);
        }
    }
}
