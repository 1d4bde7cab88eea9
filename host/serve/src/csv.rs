//! Tables as downloads.

use std::sync::Arc;

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use pricetrail_marts::{Record, Views, columns};
use pricetrail_sheet::{Cell, Format};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::app::App;
use crate::problem::Result;

/// How many rows are in memory at once.
const CHUNK: usize = 20_000;

/// A response that a browser saves as `name`, which must be plain ASCII.
pub(crate) fn download(name: &str, content_type: &'static str, body: impl Into<Body>) -> Response {
    let disposition = [(CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\""))];
    ([(CONTENT_TYPE, content_type)], disposition, body.into()).into_response()
}

pub(crate) fn file(name: &str, body: impl Into<Body>) -> Response {
    download(&format!("{name}.csv"), "text/csv; charset=utf-8", body)
}

/// Rows that are at hand, with a column for each field.
pub(crate) fn of<T: Serialize + ToSchema>(name: &str, rows: &[T]) -> Result<Response> {
    Ok(file(name, write(rows)?))
}

/// The records whose positions `find` gives, however many.
///
/// Past one chunk they come in the view's own order, since any other would read the whole view
/// again for each chunk.
pub(crate) async fn stream<T: Record>(
    app: &App,
    name: &str,
    find: impl FnOnce(&Views) -> Result<Vec<usize>> + Send + 'static,
) -> Result<Response> {
    stream_with(app, name, find, |_: &mut T| {}).await
}

/// The same, with each record amended first.
pub(crate) async fn stream_with<T: Record>(
    app: &App,
    name: &str,
    find: impl FnOnce(&Views) -> Result<Vec<usize>> + Send + 'static,
    amend: impl Fn(&mut T) + Copy + Send + 'static,
) -> Result<Response> {
    let views = app.views()?;
    let found = tokio::task::spawn_blocking(move || find(&views).map(|found| (views, found)));
    let (views, mut positions) = found.await??;
    if positions.len() > CHUNK {
        positions.sort_unstable();
    }
    let header = write::<T>(&[])?;
    let (skipped, chunks) = (header.len(), Vec::from_iter(positions.chunks(CHUNK).map(Vec::from)));
    let rows = stream::iter(chunks).then(move |chunk| {
        let views = Arc::clone(&views);
        let write = move || {
            let mut rows = views.read(&chunk)?;
            rows.iter_mut().for_each(amend);
            anyhow::Ok(write(&rows)?.split_off(skipped))
        };
        async { tokio::task::spawn_blocking(write).await? }
    });
    Ok(file(name, Body::from_stream(stream::once(async { Ok(header) }).chain(rows))))
}

fn write<T: Serialize + ToSchema>(rows: &[T]) -> anyhow::Result<Vec<u8>> {
    let cell = |value| match value {
        Value::Null => Cell::Empty,
        Value::String(text) => Cell::Text(text),
        Value::Number(number) => {
            number.to_string().parse().map_or(Cell::Text(number.to_string()), Cell::Number)
        }
        other => Cell::Text(other.to_string()),
    };
    let cells = |row| match serde_json::to_value(row) {
        Ok(Value::Object(fields)) => fields.into_values().map(cell).collect(),
        // The writer refuses a row that is shorter than the header.
        _ => Vec::new(),
    };
    let header = columns::<T>();
    let header: Vec<&str> = header.iter().map(String::as_str).collect();
    pricetrail_sheet::write(Format::Csv, &header, rows.iter().map(cells))
}
