//! Text with `{name}` placeholders, each filled in as data for the place that it goes to.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pricetrail_html::SyntaxError;

use crate::entry::{Entry, Result, unknown};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Gives the value of a name, if the page had one.
pub(crate) type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) struct Template {
    /// Each placeholder, with the text before it.
    slots: Vec<(String, Slot)>,
    tail: String,
}

struct Slot {
    name: String,
    /// The 1 of `{page+1}`.
    plus: Option<u64>,
    /// `{path:raw}` goes into a URL as it is.
    raw: bool,
    /// `{id:number}` goes into JSON with no quotes.
    number: bool,
}

impl Template {
    /// Loads a template that may use `names`. Braces around anything but a name are plain text.
    pub(crate) fn load(entry: Entry<'_>, names: &[String]) -> Result<Self> {
        entry.compile("template", |text| {
            let (mut slots, mut taken) = (Vec::new(), 0);
            for (open, _) in text.match_indices('{') {
                let Some((inside, _)) = text[open + 1..].split_once('}') else { break };
                let Some(slot) = Slot::parse(inside) else { continue };
                if !names.contains(&slot.name) {
                    let message = unknown("name", &slot.name, names.iter().map(String::as_str));
                    return Err(SyntaxError { message, offset: open });
                }
                slots.push((text[taken..open].to_owned(), slot));
                taken = open + inside.len() + 2;
            }
            Ok(Self { slots, tail: text[taken..].to_owned() })
        })
    }

    /// Whether it is just `{name:number}`.
    pub(crate) fn is_number(&self) -> bool {
        matches!(&self.slots[..], [(before, slot)] if before.is_empty() && slot.number)
            && self.tail.is_empty()
    }

    /// Fills it in as plain text, or says which value is missing.
    pub(crate) fn text(&self, lookup: Lookup<'_>) -> std::result::Result<String, String> {
        self.fill(lookup, false)
    }

    /// Fills it in as a URL. A value is percent-encoded, unless the URL starts with it.
    pub(crate) fn url(&self, lookup: Lookup<'_>) -> std::result::Result<String, String> {
        self.fill(lookup, true)
    }

    fn fill(&self, lookup: Lookup<'_>, url: bool) -> std::result::Result<String, String> {
        let mut filled = String::new();
        for (before, slot) in &self.slots {
            filled.push_str(before);
            let value = slot.value(lookup)?;
            let as_is = !url || slot.raw || filled.is_empty();
            filled.push_str(&if as_is { value } else { percent_encoded(&value) });
        }
        Ok(filled + &self.tail)
    }
}

impl Slot {
    fn parse(inside: &str) -> Option<Self> {
        let (sum, kind) = inside.split_once(':').unwrap_or((inside, ""));
        let (name, plus) = match sum.split_once('+') {
            Some((name, plus)) => (name.trim_end(), Some(plus.trim_start().parse().ok()?)),
            None => (sum, None),
        };
        let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        (is_name && ["", "raw", "number"].contains(&kind)).then(|| Self {
            name: name.to_owned(),
            plus,
            raw: kind == "raw",
            number: kind == "number",
        })
    }

    fn value(&self, lookup: Lookup<'_>) -> std::result::Result<String, String> {
        let value = lookup(&self.name).ok_or_else(|| format!("`{}` has no value", self.name))?;
        if self.plus.is_none() && !self.number {
            return Ok(value);
        }
        let sum = value.parse::<u64>().ok().and_then(|n| n.checked_add(self.plus.unwrap_or(0)));
        let wrong = || format!("`{}` is {value:?}, not a whole number", self.name);
        sum.map(|sum| sum.to_string()).ok_or_else(wrong)
    }
}

pub(crate) fn percent_encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).collect()
}
