use std::collections::HashSet;

use reqwest::Method;
use url::Url;

use crate::hop::{Answer, Hop};

/// The way from a request to its final answer.
pub(crate) struct Trail {
    /// What to send next.
    pub(crate) hop: Hop,
    visited: HashSet<(Method, Url)>,
    most: u32,
}

impl Trail {
    pub(crate) fn new(hop: Hop, most: u32) -> Self {
        Self { hop, visited: HashSet::new(), most }
    }

    /// Gives back a final answer, or moves on to where a redirect points.
    pub(crate) fn follow(&mut self, answer: Answer) -> Result<Option<Answer>, String> {
        let Some(target) = answer.location.clone() else { return Ok(Some(answer)) };
        let hop = &mut self.hop;
        self.visited.insert((hop.method.clone(), hop.url.clone()));
        if matches!(answer.response.status, 301..=303) {
            (hop.method, hop.body) = (Method::GET, None);
            hop.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("content-type"));
        }
        if self.visited.contains(&(hop.method.clone(), target.clone())) {
            return Err("its redirects go in a circle".to_owned());
        }
        if self.visited.len() > self.most as usize {
            return Err(format!("it redirects more than max_redirects = {} times", self.most));
        }
        if target.origin() != hop.url.origin() {
            // The request's own tokens were meant for the origin that it named.
            let harmless = ["accept", "content-type"];
            hop.headers.retain(|(name, _)| harmless.contains(&name.to_ascii_lowercase().as_str()));
        }
        hop.url = target;
        Ok(None)
    }
}
