use std::collections::BTreeMap;

use anyhow::Result;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, future};
use pricetrail_history::Services;
use pricetrail_model::ReleaseChoice;
use pricetrail_tables::Parsed;

use crate::{Picked, Selection};

/// Parses the selected captures again, in order: each with its own release, or all `with` another.
///
/// Pages that have expired or are damaged are passed over. So are, under their own release, those of a
/// quarantined run, since that would only repeat what the guard held back.
pub async fn reparse<'a>(
    services: &'a Services,
    selection: &'a Selection,
    with: Option<ReleaseChoice>,
) -> Result<BoxStream<'a, Result<Parsed>>> {
    let releases = match with {
        Some(choice) => selection.releases(services, choice).await?,
        None => BTreeMap::new(),
    };
    let read = move |picked: Picked| {
        let release = releases.get(&picked.view.site).map(|(release, _)| *release);
        async move {
            let parsed = if release.is_none() && picked.is_quarantined() {
                None
            } else {
                let read = services.replayer.read(&picked.entry, release).await;
                picked.unless_lost(services, read).await?
            };
            services.progress.advance(1);
            Ok(parsed)
        }
    };
    Ok(selection
        .captures(services)
        .map_ok(read)
        .try_buffered(services.replayer.window())
        .try_filter_map(future::ok)
        .boxed())
}
