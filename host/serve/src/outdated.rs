//! Whether the publication that is shown still follows from its inputs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pricetrail_marts::Views;
use pricetrail_pricing::freshness::{Changes, Subject};
use serde::Serialize;
use utoipa::ToSchema;

use crate::app::App;
use crate::look::Look;
use crate::problem::Result;

/// How long a look at the archive is believed. It reads once for each site, which a bucket bills.
const FOLDER_LIFE: Duration = Duration::from_secs(1);
const BUCKET_LIFE: Duration = Duration::from_secs(60);
/// How long a request waits for the next look, if the last is younger than `STAND_IN`.
const PATIENCE: Duration = Duration::from_millis(30);
const STAND_IN: Duration = Duration::from_secs(300);

/// Why each part of the publication is out of date and what to run, or null if it is current.
#[derive(Serialize, ToSchema)]
pub(crate) struct Freshness {
    publication: String,
    /// Of sites, offers and changes.
    prices: Option<String>,
    index: Option<String>,
    recommendations: Option<String>,
}

impl Freshness {
    pub(crate) async fn of(app: &Arc<App>) -> Result<Self> {
        let views = app.views()?;
        let changes = changes(app, &views).await?;
        Ok(Self {
            publication: views.publication.version.clone(),
            prices: changes.outdating(Subject::Prices),
            index: changes.outdating(Subject::Index),
            recommendations: changes.outdating(Subject::Outcomes),
        })
    }
}

/// Why what is shown at `path` is out of date, if it is.
pub(crate) async fn at_path(app: &Arc<App>, path: &str) -> Option<String> {
    let subject = match path.trim_start_matches("/api/v1").split(['/', '.']).nth(1)? {
        "" | "attention" | "changes" | "offers" | "sites" | "held" => Subject::Prices,
        "index" | "market" | "pairs" | "departures" => Subject::Index,
        "recommendations" | "unadvised" => Subject::Outcomes,
        _ => return None,
    };
    match changes(app, &app.latest.views()?).await {
        Ok(changes) => changes.outdating(subject),
        Err(problem) => Some(format!("the archive could not be compared: {}", problem.error)),
    }
}

async fn changes(app: &Arc<App>, views: &Arc<Views>) -> Result<Arc<Changes>> {
    let look = tokio::spawn(look(app.clone(), views.clone()));
    match app.outdated.within(STAND_IN, views) {
        Some(last) => tokio::time::timeout(PATIENCE, look).await.unwrap_or(Ok(Ok(last)))?,
        None => look.await?,
    }
}

async fn look(app: Arc<App>, views: Arc<Views>) -> Result<Arc<Changes>> {
    let is_bucket = app.services.archive.store().is_bucket();
    let _alone = app.outdated.looking.lock().await;
    let life = if is_bucket { BUCKET_LIFE } else { FOLDER_LIFE };
    if let Some(changes) = app.outdated.within(life, &views) {
        return Ok(changes);
    }
    let services = app.services_now().await?;
    let changes = Arc::new(Changes::since(&views.publication, &services).await?);
    let version = views.publication.version.clone();
    let look = Look { version, at: Instant::now(), changes: changes.clone() };
    app.outdated.last.send_replace(Some(look));
    Ok(changes)
}
