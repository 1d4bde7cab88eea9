//! What the text of one file says to one crawler. Nothing here does I/O.

use std::cmp::Reverse;
use std::time::Duration;

use crate::robots::rule::{Path, Rule};

/// How much of a file is read. RFC 9309 asks for at least this.
pub const MAX_BYTES: usize = 500 << 10;

/// What a robots.txt says to one crawler. The default allows everything.
#[derive(Debug, Default)]
pub struct Robots {
    group: Group,
    sitemaps: Vec<String>,
}

/// All the groups that address one name, merged.
#[derive(Debug, Default)]
struct Group {
    rules: Vec<Rule>,
    delay: Duration,
}

/// Whom a run of `User-agent` lines addresses.
#[derive(Clone, Copy, Default)]
struct Audience {
    us: bool,
    everyone: bool,
    /// A line for this audience was read, so the next `User-agent` starts another.
    closed: bool,
}

impl Audience {
    fn add(&mut self, name: &[u8], product: &str) {
        if self.closed {
            *self = Self::default();
        }
        let mut words = name.split(|&b| !(b.is_ascii_alphabetic() || b == b'-' || b == b'_'));
        let token = words.next().unwrap_or_default();
        self.us |= !token.is_empty() && token.eq_ignore_ascii_case(product.as_bytes());
        self.everyone |= name.split(u8::is_ascii_whitespace).next() == Some(b"*");
    }

    fn group<'a>(&mut self, ours: &'a mut Group, general: &'a mut Group) -> Option<&'a mut Group> {
        self.closed = true;
        if self.us { Some(ours) } else { self.everyone.then_some(general) }
    }
}

impl Robots {
    /// Reads the groups for the crawler named `product`, or those for `*` if it has none.
    pub fn parse(file: &[u8], product: &str) -> Self {
        let (mut ours, mut general) = (Group::default(), Group::default());
        // `Crawl-delay` does not end a group of rules, but it speaks only to the names above it.
        let (mut ruled, mut delayed) = (Audience::default(), Audience::default());
        let mut named = false;
        let mut sitemaps = Vec::new();
        for (key, value) in records(file) {
            match key.to_ascii_lowercase().as_slice() {
                b"user-agent" | b"useragent" => {
                    ruled.add(value, product);
                    delayed.add(value, product);
                    named |= ruled.us;
                }
                key @ (b"allow" | b"disallow" | b"dissallow" | b"disalow") => {
                    delayed.closed = true;
                    if let Some(group) = ruled.group(&mut ours, &mut general) {
                        group.rules.extend(Rule::new(key == b"allow", value));
                    }
                }
                b"crawl-delay" => {
                    if let Some(group) = delayed.group(&mut ours, &mut general) {
                        group.delay = group.delay.max(seconds(value).unwrap_or_default());
                    }
                }
                b"sitemap" if !value.is_empty() => {
                    sitemaps.push(String::from_utf8_lossy(value).into_owned());
                }
                _ => {}
            }
        }
        let mut group = if named { ours } else { general };
        group.rules.sort_by_key(|rule| Reverse((rule.length, rule.allows)));
        Self { group, sitemaps }
    }

    /// Whether a path, with its query and percent-encoded as it is sent, may be requested.
    pub fn allows(&self, path: &str) -> bool {
        let path = Path::new(path);
        self.group.rules.iter().find(|rule| rule.matches(&path)).is_none_or(|rule| rule.allows)
    }

    /// The time that the site asks for between two requests, or zero.
    pub fn crawl_delay(&self) -> Duration {
        self.group.delay
    }

    /// Whether the file has nothing to say to this crawler.
    pub fn is_empty(&self) -> bool {
        self.group.rules.is_empty() && self.group.delay.is_zero() && self.sitemaps.is_empty()
    }

    /// The `Sitemap` lines, as written.
    pub fn sitemaps(&self) -> &[String] {
        &self.sitemaps
    }
}

/// The key and value of each line that has them.
fn records(file: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    // Half a rule could allow more than the whole one, so a cut line is dropped.
    let file = match file.get(..=MAX_BYTES) {
        Some(head) => &head[..memchr::memrchr2(b'\n', b'\r', head).unwrap_or(0)],
        None => file,
    };
    let mark = file.iter().zip(b"\xEF\xBB\xBF").take_while(|(byte, mark)| byte == mark).count();
    file[mark..].split(|&b| b == b'\n' || b == b'\r').filter_map(|line| {
        let line = line.split(|&b| b == b'#').next()?.trim_ascii();
        let end = line.iter().position(|&b| b == b':' || b.is_ascii_whitespace())?;
        let rest = line[end..].trim_ascii();
        match rest.strip_prefix(b":") {
            Some(value) => Some((&line[..end], value.trim_ascii())),
            // A forgotten colon is forgiven on a line of two words.
            None => (!rest.iter().any(u8::is_ascii_whitespace)).then_some((&line[..end], rest)),
        }
    })
}

fn seconds(value: &[u8]) -> Option<Duration> {
    let text = str::from_utf8(value).ok()?.replace(',', ".");
    let number = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    Duration::try_from_secs_f64(number.parse::<f64>().ok()?.min(u32::MAX.into())).ok()
}
