//! One rule: where to look, and what to do with the text found there.

use std::collections::BTreeMap;

use pricetrail_html::{Selector, XPath, collapse_whitespace};
use toml::de::DeValue;

use crate::JsonPath;
use crate::entry::{Entry, Result, Table};
use crate::pattern::Pattern;
use crate::template::Template;
use crate::typed::{Kind, Spelling};

const SOURCES: &[&str] =
    &["css", "xpath", "json_ld", "script", "context", "header", "from", "template"];
const STEPS: &[&str] = &["up", "html", "attr", "own_text", "json", "regex"];
const FINISHES: &[&str] =
    &["join", "map", "default", "value", "notation", "minor_units", "utc_offset"];

pub(crate) struct Rule {
    /// The rule for people: `css time @datetime`.
    pub(crate) label: String,
    /// How many elements or JSON objects to climb from the match, first of all.
    pub(crate) up: u32,
    /// Selects the JSON strings whose markup the source then looks in.
    pub(crate) html: Option<JsonPath>,
    pub(crate) source: Source,
    pub(crate) attr: Option<String>,
    pub(crate) own_text: bool,
    pub(crate) path: Option<JsonPath>,
    pub(crate) regex: Option<Pattern>,
    pub(crate) join: Option<String>,
    map: BTreeMap<String, String>,
    default: Option<String>,
    /// Given in place of whatever the rule finds.
    pub(crate) value: Option<String>,
    pub(crate) spelling: Option<Spelling>,
    /// The hours to add to a Unix time to reach the site's day.
    pub(crate) utc_offset: Option<i64>,
}

pub(crate) enum Source {
    /// The match of `each`, or else the page.
    Here,
    /// Nowhere: the rule is just a `value`.
    Constant,
    Css(Selector),
    XPath(XPath),
    JsonLd(String),
    Script(String),
    Context(String),
    Header(String),
    Part(Part),
    Template(Template),
}

#[derive(Clone, Copy)]
pub(crate) enum Part {
    Url,
    FinalUrl,
    Status,
    Body,
    Key,
}

impl Rule {
    /// Loads the rule or rules for a value of some `kind`. Templates may use `names`.
    pub(crate) fn for_value(entry: Entry<'_>, kind: Kind, names: &[String]) -> Result<Vec<Self>> {
        Self::load_all(entry, &[SOURCES, STEPS, FINISHES], kind, names)
    }

    /// Loads the rule or rules for `each`, a test or `links`, which only find.
    pub(crate) fn for_finding(table: &Table<'_>, key: &str, names: &[String]) -> Result<Vec<Self>> {
        let load = |entry| Self::load_all(entry, &[SOURCES, STEPS], Kind::Text, names);
        Ok(table.read(key, load)?.unwrap_or_default())
    }

    /// Loads a rule that finds one text and changes nothing in it.
    pub(crate) fn for_probing(entry: Entry<'_>, kind: Kind) -> Result<Self> {
        Self::load(&entry.table(&[SOURCES, STEPS, &["notation", "minor_units"]])?, kind, &[])
    }

    fn load_all(
        entry: Entry<'_>,
        keys: &[&[&str]],
        kind: Kind,
        names: &[String],
    ) -> Result<Vec<Self>> {
        let not_a_rule = |entry: Entry<'_>| {
            entry.must_be(
                r#"a rule such as { css = "h1" } or { value = "text" }, or a list of rules"#,
            )
        };
        let load = |item: Entry<'_>| match item.value {
            DeValue::Table(_) => Self::load(&item.table(keys)?, kind, names),
            _ => Err(not_a_rule(item)),
        };
        let rules: Vec<_> = entry.items().into_iter().map(load).collect::<Result<_>>()?;
        if rules.is_empty() { Err(not_a_rule(entry)) } else { Ok(rules) }
    }

    fn load(table: &Table<'_>, kind: Kind, names: &[String]) -> Result<Self> {
        check_combination(table, kind)?;
        let constant = |entry: Entry<'_>| {
            let text = entry.scalar()?;
            kind.check(&text).map_err(|why| entry.error(why))?;
            Ok(text)
        };
        let mut map = BTreeMap::new();
        for member in table.read("map", Entry::members)?.unwrap_or_default() {
            if map.insert(map_key(member.key), constant(member)?).is_some() {
                return Err(member.key_error("this key is in the map already; case is ignored"));
            }
        }
        Ok(Self {
            label: label(table),
            up: table.read("up", |entry| entry.count(256))?.unwrap_or(0),
            html: table.read("html", |entry| entry.compile("JSONPath", JsonPath::parse))?,
            source: Source::load(table, names)?,
            attr: table.read("attr", Entry::string)?.map(Into::into),
            own_text: table.read("own_text", Entry::boolean)?.unwrap_or(false),
            path: table.read("json", |entry| entry.compile("JSONPath", JsonPath::parse))?,
            regex: table.read("regex", |entry| entry.compile("regex", Pattern::parse))?,
            join: table.read("join", Entry::string)?.map(Into::into),
            map,
            default: table.read("default", constant)?,
            value: table.read("value", constant)?,
            spelling: spelling(table)?,
            utc_offset: table.read("utc_offset", |entry| {
                let hours = entry.scalar()?.parse().ok().filter(|hours| (-12..=14).contains(hours));
                hours.ok_or_else(|| entry.must_be("a whole number of hours from -12 to 14"))
            })?,
        })
    }

    /// What the rule's `map` or `default` makes of a text.
    pub(crate) fn mapped(&self, text: &str) -> Option<&str> {
        if self.map.is_empty() {
            return None;
        }
        self.map.get(&map_key(text)).or(self.default.as_ref()).map(String::as_str)
    }
}

impl Source {
    fn load(table: &Table<'_>, names: &[String]) -> Result<Self> {
        let Some(entry) = table.one_of(SOURCES)? else {
            let looks = STEPS.iter().any(|step| table.get(step).is_some());
            let constant = table.get("value").is_some() && !looks;
            return Ok(if constant { Self::Constant } else { Self::Here });
        };
        Ok(match entry.key {
            "css" => Self::Css(entry.compile("CSS selector", Selector::parse)?),
            "xpath" => Self::XPath(entry.compile("XPath", XPath::parse)?),
            "json_ld" => Self::JsonLd(entry.string()?.into()),
            "script" => Self::Script(entry.string()?.into()),
            "context" => Self::Context(entry.string()?.into()),
            "header" => Self::Header(entry.string()?.to_ascii_lowercase()),
            "template" => Self::Template(Template::load(entry, names)?),
            _ => Self::Part(entry.choice(&[
                ("url", Part::Url),
                ("final_url", Part::FinalUrl),
                ("status", Part::Status),
                ("body", Part::Body),
                ("key", Part::Key),
            ])?),
        })
    }
}

/// Refuses keys that would have no effect beside the others.
fn check_combination(table: &Table<'_>, kind: Kind) -> Result<()> {
    table.one_of(&["attr", "own_text"])?;
    table.one_of(&["value", "map"])?;
    table.one_of(&["value", "join"])?;
    if let Some(entry) = table.get("utc_offset")
        && !matches!(kind, Kind::Departure | Kind::Return)
    {
        return Err(entry.key_error("`utc_offset` applies only to departure_date and return_date"));
    }
    for key in ["attr", "own_text", "html"] {
        table.one_of(&[&SOURCES[2..], &[key]].concat())?;
    }
    if let (Some(default), None) = (table.get("default"), table.get("map")) {
        let message = "`default` belongs to a `map`; for a fallback, add a rule { value = ... }";
        return Err(default.key_error(message));
    }
    match table.one_of(&["notation", "minor_units"])? {
        Some(entry) if kind != Kind::Amount => Err(entry.key_error(format!(
            "`{}` applies only to price, price_max and regular_price",
            entry.key
        ))),
        _ => Ok(()),
    }
}

fn spelling(table: &Table<'_>) -> Result<Option<Spelling>> {
    let Some(entry) = table.get("minor_units") else {
        let choices = [("visible", Spelling::Visible), ("machine", Spelling::Machine)];
        return table.read("notation", |entry| entry.choice(&choices));
    };
    Ok(match entry.value.as_bool() {
        Some(minor) => minor.then_some(Spelling::Minor(None)),
        None => Some(Spelling::Minor(Some(entry.count(9)?))),
    })
}

fn label(table: &Table<'_>) -> String {
    let keys = SOURCES.iter().chain(STEPS).chain(&["value"]);
    let part = |entry: Entry<'_>| match (entry.key, entry.scalar().unwrap_or_default()) {
        ("attr", name) => format!("@{name}"),
        ("own_text", _) => "own text".to_owned(),
        (key, value) => format!("{key} {value}"),
    };
    let parts: Vec<_> = keys.filter_map(|key| table.get(key)).map(part).collect();
    if parts.is_empty() { "the match".to_owned() } else { parts.join(" ") }
}

fn map_key(text: &str) -> String {
    collapse_whitespace(text).to_lowercase()
}
