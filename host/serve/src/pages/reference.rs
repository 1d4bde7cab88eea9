//! The API's OpenAPI document, for people.

use maud::{Markup, html};
use serde_json::Value;

use crate::frame::Page;
use crate::ui;

pub(crate) fn page(document: &Value) -> Page {
    let download = html! { a.button.primary href="/api/v1/openapi.json" { "OpenAPI document" } };
    let body = html! {
        (ui::heading("API", text(&document["info"]["description"]), download))
        div.columns {
            div { @for (path, item) in entries(&document["paths"]) { (operation(path, &item["get"])) } }
            div {
                @for (name, schema) in entries(&document["components"]["schemas"]) {
                    @if schema["format"] != "binary" && !name.starts_with(PAGED) { (record(name, schema)) }
                }
            }
        }
    };
    Page::new("API", body)
}

/// How the name of a list's schema starts. The rest names its items.
const PAGED: &str = "Paged_";

fn operation(path: &str, operation: &Value) -> Markup {
    let answer = &operation["responses"]["200"]["content"]["application/json"]["schema"];
    let parameters = operation["parameters"].as_array().into_iter().flatten();
    ui::card(
        path,
        html! { @if !path.contains('{') { a href=(path) { "Try it" } } },
        html! {
            ul.list {
                li { (text(&operation["summary"])) " " (text(&operation["description"])) small { (kind(answer)) } }
                @for it in parameters.filter(|it| it["in"] == "query") {
                    (field(it["name"].as_str().unwrap_or_default(), &it["schema"], &it["description"]))
                }
            }
        },
    )
}

fn record(name: &str, schema: &Value) -> Markup {
    let fields =
        entries(&schema["properties"]).map(|(name, it)| field(name, it, &it["description"]));
    let list = html! { ul.list { li { (text(&schema["description"])) @if schema["enum"].is_array() { small { (kind(schema)) } } } @for field in fields { (field) } } };
    html! { div id=(name) { (ui::card(name, "", list)) } }
}

fn field(name: &str, schema: &Value, description: &Value) -> Markup {
    html! { li { code { (name) } " " span.muted { (kind(schema)) } @if description.is_string() { small { (text(description)) } } } }
}

/// A type in a few words, with a link to a record's fields.
fn kind(schema: &Value) -> Markup {
    if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
        let items = name.strip_prefix(PAGED);
        let name = items.unwrap_or(name);
        return html! { @if items.is_some() { "A paged list of " } a href={ "#" (name) } { (name) } };
    }
    match schema.get("enum").unwrap_or(&schema["type"]) {
        Value::Array(choices) => {
            html! { (Vec::from_iter(choices.iter().filter_map(Value::as_str)).join(" | ")) }
        }
        word if word == "array" => html! { "list of " (kind(&schema["items"])) },
        word => text(schema.get("format").filter(|_| word == "string").unwrap_or(word)),
    }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn text(value: &Value) -> Markup {
    ui::prose(value.as_str().unwrap_or_default())
}
