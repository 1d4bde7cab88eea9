//! What a page's URL says: which links lead back to it, and which ids it carries.

use url::Url;

/// Query parameters that select a variant of a product.
const VARIANT_KEYS: [&str; 6] =
    ["variant", "variant_id", "variantid", "variation_id", "variation", "id_product_attribute"];

/// The URLs by which the page is known.
pub(crate) struct Address {
    here: Option<Url>,
    canonical: Option<Url>,
}

impl Address {
    pub(crate) fn new(final_url: &str, canonical: Option<&str>) -> Self {
        let canonical = canonical.and_then(|link| Url::parse(link).ok());
        Self { here: Url::parse(final_url).ok(), canonical }
    }

    fn urls(&self) -> impl Iterator<Item = &Url> {
        self.here.iter().chain(&self.canonical)
    }

    /// Whether the absolute `link` leads to this page, in any variant.
    pub(crate) fn is_here(&self, link: &str) -> bool {
        Url::parse(link).is_ok_and(|link| self.urls().any(|url| same_page(url, &link)))
    }

    /// Whether the end of a link as written shows that it leads to another page. It does for most,
    /// which spares parsing them.
    pub(crate) fn is_plainly_elsewhere(&self, href: &str) -> bool {
        let own_path = href.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
        let last = own_path.rsplit('/').next().unwrap_or_default();
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.%,+".contains(&byte);
        let differs = |url: &Url| {
            let own = path(url).rsplit('/').next().unwrap_or_default();
            !own.is_empty() && !own.eq_ignore_ascii_case(last)
        };
        (href.starts_with('/') || href.starts_with("http"))
            && last.starts_with(|c: char| c.is_ascii_alphanumeric())
            && last.bytes().all(is_plain)
            && self.urls().all(differs)
    }

    /// Whether the absolute `link` is on this page's host. A saved file's links are not.
    pub(crate) fn is_on_site(&self, link: &str) -> bool {
        Url::parse(link).is_ok_and(|link| self.urls().any(|url| url.host() == link.host()))
    }

    /// Whether the absolute `link` is this page with the same variant selected.
    pub(crate) fn is_exactly_here(&self, link: &str) -> bool {
        let (Some(here), Ok(link)) = (&self.here, Url::parse(link)) else { return false };
        let is_ours = |pair| here.query_pairs().any(|own| own == pair);
        path(here) == path(&link) && link.query_pairs().all(is_ours)
    }

    /// The country that the host's ending names, in lower case.
    pub(crate) fn country(&self) -> Option<&str> {
        let ending = self.here.as_ref()?.domain()?.rsplit('.').next()?;
        // These are sold to anyone as if they were generic.
        (!matches!(ending, "ai" | "cc" | "co" | "io" | "me" | "to" | "tv")).then_some(ending)
    }

    /// The path's segments, the last first.
    pub(crate) fn segments(&self) -> impl Iterator<Item = &str> {
        self.urls().flat_map(|url| path(url).rsplit('/')).filter(|segment| !segment.is_empty())
    }

    /// The query's values, decoded.
    pub(crate) fn values(&self) -> Vec<String> {
        let pairs = self.here.iter().flat_map(Url::query_pairs);
        pairs.map(|(_, value)| value.into_owned()).filter(|value| !value.is_empty()).collect()
    }

    /// The words of the URL that look like ids, the likeliest first.
    pub(crate) fn ids(&self) -> Vec<&str> {
        let query = self.here.iter().filter_map(Url::query).flat_map(|query| query.split('&'));
        let values = query.filter_map(|pair| pair.split_once('='));
        let values = values.filter(|(key, _)| names_product(key)).map(|(_, value)| value);
        let mut ids = Vec::new();
        for part in values.chain(self.segments()) {
            for word in part.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '%') {
                // "p12345" is a letter for the kind of page, and the id.
                let number = word.trim_start_matches(|c: char| c.is_ascii_lowercase());
                let bare = (word.len() - number.len() <= 2).then_some(number);
                for id in [Some(word), bare].into_iter().flatten() {
                    if looks_like_id(id) && !ids.contains(&id) && ids.len() < 8 {
                        ids.push(id);
                    }
                }
            }
        }
        ids
    }
}

/// The variant that an absolute link selects by its query.
pub(crate) fn variant_in(link: &str) -> Option<String> {
    let url = Url::parse(link).ok()?;
    let mut pairs = url.query_pairs();
    let found = pairs.find(|(key, _)| VARIANT_KEYS.iter().any(|k| key.eq_ignore_ascii_case(k)));
    found.map(|(_, value)| value.into_owned()).filter(|value| !value.is_empty())
}

/// Whether a request for `from` ended at a different page, and not just at another spelling,
/// host or language of it.
pub(crate) fn moved(from: &str, to: &str) -> bool {
    let (Ok(from), Ok(to)) = (Url::parse(from), Url::parse(to)) else { return false };
    let last = |url| path(url).rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    let lost_id = from
        .query_pairs()
        .any(|(key, _)| names_product(&key) && !to.query_pairs().any(|(kept, _)| kept == key));
    lost_id || !last(&from).is_empty() && last(&from) != last(&to)
}

fn path(url: &Url) -> &str {
    url.path().trim_end_matches('/')
}

fn same_page(a: &Url, b: &Url) -> bool {
    let differ = |(key, value): (_, _)| b.query_pairs().any(|(k, v)| k == key && v != value);
    let other_id = a.query_pairs().filter(|(key, _)| names_product(key)).any(differ);
    // Shops put a category or a language before the same page.
    let (a, b) = (path(a).to_ascii_lowercase(), path(b).to_ascii_lowercase());
    let nested = a.len().min(b.len()) > 8 && (a.ends_with(&b) || b.ends_with(&a));
    (a == b || nested) && !other_id
}

fn names_product(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let is_id = matches!(&*key, "id" | "p" | "pid" | "item" | "itemid" | "item_id" | "article");
    is_id || key.contains("sku") || key.contains("prod") && !VARIANT_KEYS.contains(&&*key)
}

fn looks_like_id(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_code = word.len() >= 8 && !word.bytes().any(|byte| byte.is_ascii_lowercase());
    (5..=24).contains(&word.len()) && !word.contains('%') && (digits >= 5 || digits > 0 && is_code)
}
