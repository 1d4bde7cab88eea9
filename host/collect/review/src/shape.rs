//! What a body looks like, whatever a parser makes of it.

use memchr::memmem;
use pricetrail_archive::Shape;
use serde::Deserialize;
use serde_json::Value;

/// The shape of a body. It reads little more than its two ends.
pub fn shape_of(body: &[u8]) -> Shape {
    let text = body.trim_ascii();
    let has = |word: &str| memmem::rfind(text, word.as_bytes()).is_some();
    let may_report = || has("\"error") || has("\"success\"");
    match (text.first(), text.last()) {
        (None, _) => Shape::Empty,
        (Some(b'{'), _) if may_report() && reports_error(text) => Shape::Error,
        (Some(b'{' | b'['), _) if has("[]") => Shape::EmptyList,
        (Some(b'{' | b'['), _) => Shape::Data,
        _ if has("</html") || has("</HTML") => Shape::Closed,
        (_, Some(b'>')) => Shape::Open,
        _ if has("<html") || has("<HTML") => Shape::Cut,
        _ => Shape::Broken,
    }
}

/// GraphQL and JSON:API list `errors`, and most other APIs have an `error`, `status` or `success`.
fn reports_error(json: &[u8]) -> bool {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Report {
        error: Value,
        errors: Value,
        status: Value,
        success: Value,
    }

    let says_something = |value: &Value| match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(code) => code.as_u64() != Some(0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    };
    let Report { error, errors, status, success } =
        serde_json::from_slice(json).unwrap_or_default();
    says_something(&error) || says_something(&errors) || status == "error" || success == false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_is_known_by_its_ends() {
        for (body, shape) in [
            (" \n", Shape::Empty),
            (r#"{"errors":[{"message":"timeout"}],"data":null}"#, Shape::Error),
            (r#"{"error":"try later"}"#, Shape::Error),
            (r#"{"errors":[],"error":0,"dates":[]}"#, Shape::EmptyList),
            (r#"{"success":false,"dates":[]}"#, Shape::Error),
            (r#"{"data":{"error":"a field of a product"}}"#, Shape::Data),
            ("<html><p>€ 1", Shape::Cut),
            ("<p>€ 1", Shape::Broken),
            ("<html><p>€ 120</p>\n", Shape::Open),
            ("<html><p>€ 120</html> served in 3 ms", Shape::Closed),
        ] {
            assert_eq!(shape_of(body.as_bytes()), shape, "{body}");
        }
    }
}
