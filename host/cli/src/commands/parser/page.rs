//! Finding the page that an argument names.

use std::path::Path;

use anyhow::{Context, Result};
use pricetrail_author::{Fixture, find_capture};
use pricetrail_history::Services;
use pricetrail_model::{Page, SiteId};
use pricetrail_registry::HttpUrl;

/// The page that a person names: a saved file, which stood at `url`, or an archived URL or capture.
pub(super) async fn named_page(
    services: &Services,
    site: &SiteId,
    name: &str,
    url: Option<&HttpUrl>,
) -> Result<Fixture> {
    let path = Path::new(name);
    if path.is_file() {
        let row = services.workspace.site(site)?;
        let url = url.map_or_else(|| row.first_origin(), |url| (**url).clone());
        return Ok(Fixture {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            page: Page::local(url, services.clock.now(), row.market()),
            body: crate::commands::extract::read(path).with_context(|| name.to_owned())?.into(),
        });
    }
    let capture = find_capture(services, site, name).await?;
    let page = capture.record.page;
    Ok(Fixture { name: page.request.url.path().into(), page, body: capture.body })
}
