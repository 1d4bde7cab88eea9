//! `[[follow]]`: requests that a page asks the host to make.

use pricetrail_page::json::Escaped;
use pricetrail_page::{FollowUp, Method, Pair, RequestKind};
use toml::de::DeValue;

use crate::entry::{Entry, Result, Table, unknown};
use crate::find::{Finder, Scope};
use crate::rule::Rule;
use crate::template::{Lookup, Template, percent_encoded};
use crate::typed::Kind;

const KEYS: &[&str] =
    &["links", "url", "kind", "per_match", "when", "unless", "json", "form", "headers", "carry"];
const KINDS: &[(&str, RequestKind)] = &[
    ("page", RequestKind::Page),
    ("continuation", RequestKind::Continuation),
    ("api", RequestKind::Api),
];

/// A filled-in template, or which value it lacked.
type Filled<T> = std::result::Result<T, String>;

pub(crate) struct Follow<'f> {
    /// Made for each match of `each`, and not once for the page.
    pub(crate) per_match: bool,
    kind: RequestKind,
    links: Vec<Rule>,
    url: Option<Template>,
    when: Vec<Rule>,
    unless: Vec<Rule>,
    body: Option<Body<'f>>,
    headers: Vec<(&'f str, Text)>,
    carry: Vec<&'f str>,
}

enum Body<'f> {
    Json(JsonTemplate<'f>),
    Form(Vec<(&'f str, Text)>),
}

/// A TOML string is a template. Any other single value is itself.
enum Text {
    Template(Template),
    Literal(String),
}

enum JsonTemplate<'f> {
    Single(Text),
    Array(Vec<Self>),
    Object(Vec<(&'f str, Self)>),
}

impl<'f> Follow<'f> {
    pub(crate) fn load(entry: Entry<'f>, of_page: &[String], of_match: &[String]) -> Result<Self> {
        let table = entry.table(&[KEYS])?;
        let per_match = table.read("per_match", Entry::boolean)?.unwrap_or(false);
        let names = if per_match { of_match } else { of_page };
        let usual_kind = match table.one_of(&["links", "url"])? {
            Some(target) if target.key == "links" => RequestKind::Page,
            Some(_) => RequestKind::Api,
            None => return Err(entry.error("a follow-up needs `links` or `url`")),
        };
        let body = match table.one_of(&["json", "form"])? {
            Some(json) if json.key == "json" => Some(Body::Json(JsonTemplate::body(json, names)?)),
            Some(_) => Some(Body::Form(pairs(&table, "form", names)?)),
            None => None,
        };
        for header in table.read("headers", Entry::members)?.unwrap_or_default() {
            let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
            if header.key.is_empty() || !header.key.chars().all(is_token) {
                return Err(header.key_error("this cannot be the name of an HTTP header"));
            }
        }
        let carried = |entry: Entry<'f>| match entry.string()? {
            name if names.iter().any(|known| known == name) => Ok(name),
            name => Err(entry.error(unknown("name", name, names.iter().map(String::as_str)))),
        };
        Ok(Self {
            per_match,
            kind: table.read("kind", |entry| entry.choice(KINDS))?.unwrap_or(usual_kind),
            links: Rule::for_finding(&table, "links", names)?,
            url: table.read("url", |entry| Template::load(entry, names))?,
            when: Rule::for_finding(&table, "when", names)?,
            unless: Rule::for_finding(&table, "unless", names)?,
            body,
            headers: pairs(&table, "headers", names)?,
            carry: table.items("carry").into_iter().map(carried).collect::<Result<_>>()?,
        })
    }

    /// The requests for a page or a match, or why there are none.
    pub(crate) fn requests<'a>(
        &self,
        scope: Scope<'_, 'a>,
        finder: &Finder<'a, '_>,
    ) -> Filled<Vec<FollowUp>> {
        if !self.when.is_empty() && !finder.test(&self.when, scope) {
            return Err("`when` found nothing".to_owned());
        }
        if finder.test(&self.unless, scope) {
            return Err("`unless` found something".to_owned());
        }
        let links = match &self.url {
            Some(url) => vec![url.url(scope.lookup)?],
            None => {
                let all = |rule| finder.texts(rule, scope, Kind::Link).map(|f| f.text).collect();
                let mut found = self.links.iter().map(all);
                found.find(|links: &Vec<_>| !links.is_empty()).ok_or("nothing matched")?
            }
        };
        let (page, model) = (finder.page, self.model(scope.lookup)?);
        let is_this_page = |url: &String| {
            self.body.is_none()
                && [&page.input().request_url, &page.input().final_url].contains(&url)
        };
        let urls = links.iter().filter_map(|link| page.resolve(link.split('#').next()?));
        Ok(urls
            .filter(|url| !is_this_page(url))
            .map(|url| FollowUp { url, ..model.clone() })
            .collect())
    }

    /// The request, but for its URL.
    fn model(&self, lookup: Lookup<'_>) -> Filled<FollowUp> {
        let mut request = FollowUp::get(self.kind, "");
        for (name, value) in &self.headers {
            request.headers.push(Pair::new(name.to_ascii_lowercase(), value.fill(lookup)?));
        }
        if let Some(body) = &self.body {
            let (content_type, body) = body.fill(lookup)?;
            (request.method, request.body) = (Method::Post, Some(body));
            if !request.headers.iter().any(|header| header.name == "content-type") {
                request.headers.push(Pair::new("content-type", content_type));
            }
        }
        let member = |name: &&str| Some(format!("{}:{}", quoted(name), quoted(&lookup(name)?)));
        let carried: Vec<_> = self.carry.iter().filter_map(member).collect();
        request.context = (!carried.is_empty()).then(|| format!("{{{}}}", carried.join(",")));
        Ok(request)
    }
}

fn pairs<'f>(table: &Table<'f>, key: &str, names: &[String]) -> Result<Vec<(&'f str, Text)>> {
    let members = table.read(key, Entry::members)?.unwrap_or_default();
    members.into_iter().map(|member| Ok((member.key, Text::load(member, names)?))).collect()
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", Escaped(text))
}

fn joined<T>(items: &[T], separator: &str, fill: impl Fn(&T) -> Filled<String>) -> Filled<String> {
    Ok(items.iter().map(fill).collect::<Filled<Vec<_>>>()?.join(separator))
}

impl Body<'_> {
    /// Its content type and text.
    fn fill(&self, lookup: Lookup<'_>) -> Filled<(&'static str, String)> {
        let pair = |(name, value): &(&str, Text)| {
            Ok(format!("{}={}", percent_encoded(name), percent_encoded(&value.fill(lookup)?)))
        };
        Ok(match self {
            Self::Json(json) => ("application/json", json.fill(lookup)?),
            Self::Form(pairs) => ("application/x-www-form-urlencoded", joined(pairs, "&", pair)?),
        })
    }
}

impl Text {
    fn load(entry: Entry<'_>, names: &[String]) -> Result<Self> {
        match entry.value {
            DeValue::String(_) => Template::load(entry, names).map(Self::Template),
            _ => entry.scalar().map(Self::Literal),
        }
    }

    fn fill(&self, lookup: Lookup<'_>) -> Filled<String> {
        match self {
            Self::Template(template) => template.text(lookup),
            Self::Literal(text) => Ok(text.clone()),
        }
    }
}

impl<'f> JsonTemplate<'f> {
    fn body(entry: Entry<'f>, names: &[String]) -> Result<Self> {
        match Self::load(entry, names)? {
            Self::Single(_) => Err(entry.must_be(r#"a table such as { id = "{id}" }, or a list"#)),
            body => Ok(body),
        }
    }

    fn load(entry: Entry<'f>, names: &[String]) -> Result<Self> {
        let item = |item| Self::load(item, names);
        Ok(match entry.value {
            DeValue::Array(_) => {
                Self::Array(entry.items().into_iter().map(item).collect::<Result<_>>()?)
            }
            DeValue::Table(_) => {
                let members = entry.members()?.into_iter().map(|m| Ok((m.key, item(m)?)));
                Self::Object(members.collect::<Result<_>>()?)
            }
            DeValue::Datetime(date) => Self::Single(Text::Literal(quoted(&date.to_string()))),
            _ => Self::Single(Text::load(entry, names)?),
        })
    }

    fn fill(&self, lookup: Lookup<'_>) -> Filled<String> {
        let member =
            |(name, value): &(&str, Self)| Ok(format!("{}:{}", quoted(name), value.fill(lookup)?));
        Ok(match self {
            Self::Single(Text::Template(text)) if !text.is_number() => quoted(&text.text(lookup)?),
            Self::Single(bare) => bare.fill(lookup)?,
            Self::Array(items) => format!("[{}]", joined(items, ",", |item| item.fill(lookup))?),
            Self::Object(members) => format!("{{{}}}", joined(members, ",", member)?),
        })
    }
}
