//! Tells a challenge, a denial or a maintenance notice from a real page, whatever its status.
//!
//! A mistake either way is costly: a missed challenge is archived as the page, and a false one
//! stops a site until a person looks. So only what an interstitial alone carries counts, never
//! the scripts that the same vendors add to ordinary pages, and never a captcha in a form.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use pricetrail_html::{Document, decode};
use regex::bytes::{Regex, RegexBuilder};

/// Interstitials are small. This also spares most real pages the search.
const LARGEST_CHALLENGE: usize = 256 << 10;
/// A page with a shop's menus is no brief notice, though a vendor may lay its challenge over one.
const MOST_LINKS: usize = 150;
/// The most visible text, in bytes, that a page recognised by its wording alone may have.
const LONGEST_NOTICE: usize = 1500;
/// The most bytes of markup in a notice's heading, which may hold a drawing.
const LONGEST_HEADING: usize = 16 << 10;

const HEADERS: [(&str, &str); 3] = [
    ("cf-mitigated", "Cloudflare"),
    ("x-amzn-waf-action", "AWS WAF"),
    ("x-vercel-mitigated", "Vercel"),
];

/// What each vendor's program writes, to the letter.
const MARKS: [(&str, &str); 27] = [
    ("_cf_chl_opt", "Cloudflare"),
    ("cf-browser-verification", "Cloudflare"),
    ("cf-captcha-container", "Cloudflare"),
    ("used Cloudflare to restrict access", "Cloudflare"),
    ("used CloudFlare to restrict access", "Cloudflare"),
    (r#"data-translate="block_headline""#, "Cloudflare"),
    ("window.gokuProps", "AWS WAF"),
    ("/errors/validateCaptcha", "Amazon"),
    ("_Incapsula_Resource?SWKMTFSR", "Imperva"),
    ("_Incapsula_Resource?CWUDNSAI", "Imperva"),
    ("_Incapsula_Resource?SWUDNSAI", "Imperva"),
    ("Incapsula incident ID", "Imperva"),
    ("sucuri_cloudproxy_js", "Sucuri"),
    ("Sucuri WebSite Firewall - Access Denied", "Sucuri"),
    ("Sucuri Website Firewall - Access Denied", "Sucuri"),
    ("captcha-delivery.com/c.js", "DataDome"),
    ("captcha-delivery.com/i.js", "DataDome"),
    ("captcha-delivery.com/captcha/", "DataDome"),
    ("captcha-delivery.com/interstitial/", "DataDome"),
    (r#"<div id="px-captcha"#, "HUMAN"),
    ("<div id='px-captcha", "HUMAN"),
    ("sec-if-cpt-container", "Akamai"),
    ("?bm-verify=", "Akamai"),
    ("&bm-verify=", "Akamai"),
    ("The requested URL was rejected. Please consult", "F5"),
    ("/.well-known/sgcaptcha/", "SiteGround"),
    (r#"id="anubis_challenge""#, "Anubis"),
];

/// What only a page that addresses robots says, wherever it says it.
const PHRASES: &str = "(verify|verifying|confirm|prove) (that )?you( a|.{1,6})re (a )?(human|not a (ro)?bot)\
    |are you a (ro)?bot|are you (a )?human|checking your browser|checking if the site connection is secure\
    |unusual traffic from your|complete the security check|you have been blocked\
    |(ip address|your ip|request|access) (has been|was) (temporarily )?blocked\
    |dass sie (ein mensch|kein roboter) sind|tes (un humain|pas un robot)\
    |(eres|es) (un )?humano|no eres un robot|non (sei|essere) un robot|geen robot bent";

/// What such a page is called, as the whole first part of its title or heading.
const TITLES: &str = "just a moment|attention required|access denied|access to this page has been denied\
    |pardon our interruption|robot check|bot verification|human verification|security check(point)?\
    |client challenge|ddos-guard|captcha( challenge)?|too many requests|request rejected";

/// What the title or main heading of a maintenance notice says.
const MAINTENANCE: &str = "(for|under|undergoing|scheduled|site) maintenance|maintenance mode\
    |service (temporarily )?unavailable|wartungs(arbeiten|modus)|site en maintenance\
    |(sitio|web|estamos) en mantenimiento|sito in manutenzione|wegens onderhoud";

fn regex(pattern: &str) -> Regex {
    let regex = RegexBuilder::new(pattern).unicode(false).case_insensitive(true).build();
    regex.expect("the patterns are constant")
}

struct Patterns {
    marks: AhoCorasick,
    any_wording: Regex,
    phrase: Regex,
    title: Regex,
    heading: Regex,
    maintenance: Regex,
    not_html: Regex,
    product_markup: Regex,
    amount: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| Patterns {
    marks: (AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst))
        .build(MARKS.map(|(mark, _)| mark))
        .expect("the marks are constant"),
    any_wording: regex(&format!(r"{PHRASES}|>\s*({TITLES})")),
    phrase: regex(PHRASES),
    title: regex(&format!(r"^({TITLES})([.!]|…)*($| [|:-] )")),
    heading: regex("<(title|h1)"),
    maintenance: regex(MAINTENANCE),
    not_html: regex(
        r"^(\xEF\xBB\xBF)?\s*([\[{#]|https?:|user-agent:|sitemap:|(<\?xml[^>]*>\s*)?<(\w+:)?(urlset|sitemapindex|rss|feed))",
    ),
    // Plain words are found many times faster than those of any case.
    product_markup: regex(
        r#"(?-i)schema\.org/(?i:Product|Offer)|"@type"\s*:\s*"(?i:Product|Offer)|:price:amount"#,
    ),
    amount: regex(
        r"(€|£|¥|₹|\$) ?\d|\d ?(€|£|zł|Kč|kr\b|(?-i:EUR|USD|GBP|CHF))|\d[.,]\d\d($|[^\d.,])",
    ),
});

/// Why this answer is a challenge or a denial, if it is one. Header names are in lower case.
pub fn challenge_in(headers: &[(String, String)], body: &[u8]) -> Option<String> {
    if let Some((_, vendor)) =
        HEADERS.iter().find(|(name, _)| crate::header(headers, name).is_some())
    {
        return Some(format!("a challenge from {vendor}"));
    }
    let patterns = &*PATTERNS;
    if !may_be_notice(body) {
        return None;
    }
    if let Some(mark) = patterns.marks.find(body) {
        return Some(format!("a challenge page from {}", MARKS[mark.pattern().as_usize()].1));
    }
    let is_worded = has_few_links(body) && patterns.any_wording.is_match(body);
    let document = is_worded.then(|| parse(headers, body))?;
    notice_in(&document).map(|words| format!("a challenge page that says {words:?}"))
}

/// Whether a page was taken for a challenge just because it spells out a 429.
pub(crate) fn only_names_its_status(reason: &str) -> bool {
    reason.to_lowercase().contains("too many requests")
}

/// Whether this answer says little but that the site is down for maintenance.
pub(crate) fn is_maintenance_notice(headers: &[(String, String)], body: &[u8]) -> bool {
    let says_so = |text: &[u8]| PATTERNS.maintenance.is_match(text);
    let mut starts = PATTERNS.heading.find_iter(body).map(|tag| &body[tag.end()..]);
    let begins_so = |rest: &[u8]| says_so(&rest[..rest.len().min(LONGEST_HEADING)]);
    may_be_notice(body) && has_few_links(body) && starts.any(begins_so) && {
        let document = parse(headers, body);
        brief_text(&document).is_some()
            && headings(&document).any(|heading| says_so(heading.as_bytes()))
    }
}

/// Product markup usually stands near the start, so most pages are not searched any further.
fn may_be_notice(body: &[u8]) -> bool {
    body.len() <= LARGEST_CHALLENGE
        && !PATTERNS.not_html.is_match(body)
        && !PATTERNS.product_markup.is_match(body)
}

/// Counting links is several times faster than searching for words.
fn has_few_links(body: &[u8]) -> bool {
    memchr::memmem::find_iter(body, b"</a>").nth(MOST_LINKS).is_none()
}

fn parse<'a>(headers: &[(String, String)], body: &'a [u8]) -> Document<'a> {
    Document::parse(decode(body, crate::header(headers, "content-type")).text)
}

/// The text of a page that has little of it, and no price.
fn brief_text(document: &Document) -> Option<String> {
    Some(document.body().map(|body| body.text()).unwrap_or_default())
        .filter(|text| text.len() <= LONGEST_NOTICE && !PATTERNS.amount.is_match(text.as_bytes()))
}

fn headings(document: &Document) -> impl Iterator<Item = String> {
    document.elements().filter(|node| matches!(node.name(), "title" | "h1")).map(|node| node.text())
}

/// The telling words of a page that holds little but a notice, and no price.
fn notice_in(document: &Document) -> Option<String> {
    let patterns = &*PATTERNS;
    let text = brief_text(document)?;
    let heading = headings(document).find(|heading| {
        patterns.title.is_match(heading.as_bytes()) || patterns.phrase.is_match(heading.as_bytes())
    });
    // A contact or review form can ask the same of its sender.
    let has_other_form = document.elements().any(|node| {
        node.name() == "textarea"
            || matches!(node.attr("type").as_deref(), Some("email" | "password"))
    });
    let phrase = patterns.phrase.find(text.as_bytes()).filter(|_| !has_other_form);
    heading.or_else(|| Some(String::from_utf8_lossy(phrase?.as_bytes()).into_owned()))
}
