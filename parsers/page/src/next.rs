//! The two queues by which Next.js hands data to the browser.
//!
//! `self.__next_f` gets flight data: one text of numbered rows, cut into pushes at any place.
//! `self.__next_s` gets the attributes and text of scripts that are to be added to the page.

use std::collections::BTreeMap;

use crate::json::{Places, Value};
use crate::{Json, Page};

/// The name by which [`Page::state`] gives the rows of flight data.
pub const FLIGHT: &str = "__next_f";
const SCRIPTS: &str = "__next_s";

/// A row that is deeper than this is not copied to where it is referred to.
const DEEPEST_COPY: usize = 16;

impl Page<'_> {
    /// The rows of Next.js flight data that are JSON or text. A date is its text, `$undefined` is
    /// `null`, and a reference to an earlier row is that row.
    pub fn flight(&self) -> &[Json] {
        self.flight.get_or_init(|| {
            let (mut text, mut places) = (String::new(), Places::default());
            for push in self.pushed(FLIGHT, "") {
                if let [kind, piece] = push.items()
                    && let (Some(1), Some(decoded)) = (kind.as_u32(), piece.as_str())
                {
                    places.add(text.len(), decoded, &self.text()[piece.span.range()], piece.span);
                    text.push_str(decoded);
                }
            }
            let mut rows = Rows { budget: text.len(), ..Rows::default() };
            let mut at = 0;
            while at < text.len() {
                at = rows.read(&text, at);
            }
            rows.values.iter_mut().for_each(|row| places.apply(row));
            rows.values
        })
    }

    /// The JSON of each queued script whose attribute `name` has this `value`.
    pub(crate) fn queued_json(&self, name: &str, value: &str) -> Vec<Json> {
        let pushes = self.pushed(SCRIPTS, value);
        self.json_of_scripts(&pushes.collect::<Vec<_>>(), name, value)
    }

    /// The JSON-LD of the script elements in flight data, which only a browser adds to the page.
    pub(crate) fn flight_json_ld(&self, kind: &str) -> Vec<Json> {
        match self.pushed(FLIGHT, "ld+json").next() {
            Some(_) => self.json_of_scripts(self.flight(), "type", kind),
            None => Vec::new(),
        }
    }

    fn json_of_scripts(&self, values: &[Json], name: &str, value: &str) -> Vec<Json> {
        let all = values.iter().flat_map(Json::descendants);
        let scripts = all.filter(|json| json.get(name).and_then(Json::as_str) == Some(value));
        let read = |script: &Json| {
            let content = script.at(&["dangerouslySetInnerHTML", "__html"]);
            let content = content.or_else(|| script.get("children"))?;
            let (text, place) = (content.as_str()?, content.span);
            let mut values = Json::parse_repairing(text, 0).ok()?;
            let mut places = Places::default();
            places.add(0, text, self.text().get(place.range())?, place);
            values.iter_mut().for_each(|json| places.apply(json));
            Some(values)
        };
        scripts.filter_map(read).flatten().collect()
    }

    /// What is pushed to a queue by the scripts that hold `word`.
    fn pushed(&self, queue: &str, word: &str) -> impl Iterator<Item = Json> {
        self.scripts().flat_map(move |script| {
            let text = self.source_of(script);
            let opening = text.trim_ascii_start().trim_start_matches('(').strip_prefix("self.");
            let is_push = opening.is_some_and(|rest| rest.starts_with(queue))
                && memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some();
            if is_push { self.calls(script, "push") } else { Vec::new() }
        })
    }
}

#[derive(Default)]
struct Rows<'t> {
    values: Vec<Json>,
    /// The index and size of each row that can be copied.
    by_id: BTreeMap<&'t str, (usize, usize)>,
    /// How many more values may be copied. Rows that each refer twice to the last would double.
    budget: usize,
}

impl<'t> Rows<'t> {
    /// Reads the row that begins at `at`, and gives its end.
    fn read(&mut self, text: &'t str, at: usize) -> usize {
        let id_length = text[at..].bytes().take_while(u8::is_ascii_hexdigit).count();
        let (id, start) = (&text[at..at + id_length], at + id_length + 1);
        let body = text[at + id_length..].strip_prefix(':');
        // A row of text gives its length, and has no line break after it.
        let counted = body.and_then(|body| {
            let digits = body.strip_prefix('T')?.bytes().take_while(u8::is_ascii_hexdigit).count();
            let length = usize::from_str_radix(&body[1..=digits], 16).ok()?;
            let range = start + digits + 2..(start + digits + 2).checked_add(length)?;
            Some(Json { value: Value::String(text.get(range.clone())?.into()), span: range.into() })
        });
        if let Some(row) = counted {
            let end = row.span.end as usize;
            self.add(id, row);
            return end;
        }
        let end = text[at..].find('\n').map_or(text.len(), |length| at + length);
        if body.is_some_and(|body| body.starts_with(['{', '[']))
            && let Ok(mut row) = Json::parse(&text[start..end], start)
        {
            self.decode(&mut row);
            self.add(id, row);
        }
        end + 1
    }

    fn add(&mut self, id: &'t str, row: Json) {
        if is_within(&row, DEEPEST_COPY) {
            self.by_id.insert(id, (self.values.len(), row.descendants().count()));
        }
        self.values.push(row);
    }

    /// Replaces the strings that stand for other values.
    fn decode(&mut self, json: &mut Json) {
        match &mut json.value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.decode(item)),
            Value::Object(members) => members.iter_mut().for_each(|(_, value)| self.decode(value)),
            Value::String(text) => match text.strip_prefix('$') {
                Some("undefined") => json.value = Value::Null,
                Some(rest) if rest.starts_with('$') => json.value = Value::String(rest.into()),
                Some(rest) if rest.starts_with('D') => json.value = Value::String(rest[1..].into()),
                Some(id) => {
                    if let Some(&(row, size)) =
                        self.by_id.get(id).filter(|row| row.1 <= self.budget)
                    {
                        self.budget -= size;
                        *json = self.values[row].clone();
                    }
                }
                None => {}
            },
            _ => {}
        }
    }
}

fn is_within(json: &Json, levels: usize) -> bool {
    json.children().all(|child| levels > 0 && is_within(child, levels - 1))
}

#[cfg(test)]
mod tests {
    use crate::{Input, Json, Mode, Page};

    fn pushes(pieces: &[&str]) -> Input {
        let push = |piece: &&str| format!("<script>self.__next_f.push([1,{piece:?}])</script>");
        Input::sample("https://shop.example/", pieces.iter().map(push).collect::<String>())
    }

    #[test]
    fn rows_are_joined_decoded_and_keep_their_places() {
        let input = pushes(&[
            "1:I[5,[]]\n2:T4,é\nb3:{\"amount\":9.50}\n4:{\"na",
            "me\":\"$2\",\"price\":\"$3\",\"was\":\"$undefined\",\"on\":\"$D2027-05-01\",\"text\":\"$$9\"}\n",
        ]);
        let page = Page::new(&input, Mode::Read);
        let row = page.state("self.__next_f").pop().unwrap();
        let expected =
            r#"{"name":"é\nb","price":{"amount":9.50},"was":null,"on":"2027-05-01","text":"$9"}"#;
        assert_eq!(row, Json::parse(expected, 0).unwrap());
        assert_eq!(&page.text()[row.at(&["price", "amount"]).unwrap().span.range()], "9.50");
        assert_eq!(&page.text()[row.get("on").unwrap().span.range()], "$D2027-05-01");
    }

    #[test]
    fn references_cannot_multiply_the_data() {
        let row = |n: usize| format!("{:x}:[{}0]\n", n + 1, format!("\"${n:x}\",").repeat(9));
        let text: String = (0..500).map(row).collect();
        let input = pushes(&[&text]);
        let page = Page::new(&input, Mode::Read);
        assert!(page.flight().iter().flat_map(Json::descendants).count() < 2 * text.len());
    }

    #[test]
    fn json_ld_is_found_in_both_queues() {
        let queued = r#"<script>(self.__next_s=self.__next_s||[]).push([0,
            {"type":"application/ld+json","children":"{\"a\":1}","id":"pdp"}])</script>"#;
        let element = r#"5:["$","script",null,{"type":"application/ld+json","dangerouslySetInnerHTML":{"__html":"{\"a\":1}"}}]"#;
        for input in [Input::sample("https://shop.example/", queued), pushes(&[element])] {
            assert_eq!(Page::new(&input, Mode::Read).json_ld()[0].to_string(), r#"{"a":1}"#);
        }
        let input = Input::sample("https://shop.example/", queued);
        assert_eq!(Page::new(&input, Mode::Read).state("pdp")[0].to_string(), r#"{"a":1}"#);
    }
}
