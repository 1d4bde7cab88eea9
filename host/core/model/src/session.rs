//! The session ids that shops write into their links. From version 2 of the capture record they
//! are no part of a page's identity, so these rules are frozen for it.

use url::Url;

/// Parameters that only ever hold a session, in lower case.
const NAMES: [&str; 10] = [
    "cfid",
    "cftoken",
    "force_sid",
    "jsessionid",
    "modsid",
    "oscsid",
    "phpsessid",
    "sessid",
    "xtcsid",
    "zenid",
];
/// Parameters that may also name a course's session or a style, with the length from which a value
/// is taken for a token. A database's id of 24 hex digits is shorter than any that PHP makes.
const AMBIGUOUS: [(&str, usize); 3] = [("sessionid", 16), ("session_id", 16), ("sid", 26)];

fn is_session(parameter: &str) -> bool {
    let Some((name, value)) = parameter.split_once('=') else { return false };
    let name = name.to_ascii_lowercase();
    let is_token = |least| value.len() >= least && value.chars().all(|c| c.is_ascii_alphanumeric());
    NAMES.contains(&name.as_str())
        || name.starts_with("aspsessionid")
        || AMBIGUOUS.iter().any(|&(known, least)| name == known && is_token(least))
}

/// ASP.NET puts the session first in the path, as `/(S(id))`.
fn is_session_folder(segment: &str) -> bool {
    segment.starts_with('(') && segment.ends_with("))") && segment.contains("S(")
}

/// Drops session ids from the path and the query. All else keeps its order and spelling.
pub fn without_session(mut url: Url) -> Url {
    if url.path().contains([';', '(']) {
        let segments = url.path().split('/').filter(|segment| !is_session_folder(segment));
        let path = Vec::from_iter(segments.map(|segment| kept(segment, ";"))).join("/");
        url.set_path(&path);
    }
    if let Some(query) = url.query().filter(|query| query.split('&').any(is_session)) {
        let query = kept(query, "&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    }
    url
}

fn kept(parameters: &str, separator: &str) -> String {
    Vec::from_iter(parameters.split(separator).filter(|it| !is_session(it))).join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_sessions_are_dropped() {
        for (target, plain) in [
            ("/p/1;jsessionid=A1B2.node1?size=M", "/p/1?size=M"),
            ("/p;colour=red;JSESSIONID=A1/1", "/p;colour=red/1"),
            ("/p.php?PHPSESSID=abc&id=7", "/p.php?id=7"),
            ("/p.php?osCsid=abc", "/p.php"),
            ("/p?id=7&sid=0123456789abcdef0123456789abcdef", "/p?id=7"),
            ("/(S(lit3py55t21z5v55vlm25s55))/p.aspx", "/p.aspx"),
            ("/course?sessionId=4711&sid=12", "/course?sessionId=4711&sid=12"),
            ("/p/shirt-(S)?q=a+b", "/p/shirt-(S)?q=a+b"),
        ] {
            let url = |target| format!("https://example.com{target}").parse::<Url>().unwrap();
            assert_eq!(without_session(url(target)), url(plain));
        }
    }
}
