use std::collections::BTreeMap;

use anyhow::Result;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, future};
use pricetrail_archive::Belief;
use pricetrail_history::Services;
use pricetrail_model::{Observation, ReleaseChoice};
use pricetrail_tables::Parsed;

use crate::{Picked, Selection};

/// Parses the selected captures again, in order: each with its own release, or all `with` another.
///
/// Each reading comes with its rows. Pages that have expired or are damaged are passed over. So is,
/// under a page's own release, what does not count: a quarantined run, a held row, and an answer
/// that a later attempt replaced.
pub async fn reparse<'a>(
    services: &'a Services,
    selection: &'a Selection,
    with: Option<ReleaseChoice>,
) -> Result<BoxStream<'a, Result<(Parsed, Vec<Observation>)>>> {
    let releases = match with {
        Some(choice) => selection.releases(services, choice).await?,
        None => BTreeMap::new(),
    };
    let read = move |picked: Picked| {
        let release = releases.get(&picked.view.site).map(|(release, _)| *release);
        async move {
            let view = &picked.view;
            let first = view.reading(&picked.entry.id, Belief::Original);
            let is_replaced = first.is_some_and(|first| !view.stands(first, Belief::Original));
            let parsed = if release.is_none() && (picked.is_quarantined() || is_replaced) {
                None
            } else {
                let read = services.replayer.read(&picked.entry, release).await;
                picked.unless_lost(services, read).await?
            };
            services.progress.advance(1);
            Ok(parsed.map(|parsed| {
                let mut rows = parsed.observations();
                rows.retain(|row| {
                    release.is_some() || view.believes(&row.observation_id, Belief::Original)
                });
                (parsed, rows)
            }))
        }
    };
    Ok(selection
        .captures(services)
        .map_ok(read)
        .try_buffered(services.replayer.window())
        .try_filter_map(future::ok)
        .boxed())
}
