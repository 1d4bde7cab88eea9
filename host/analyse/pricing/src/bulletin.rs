//! Which alerts to post, and the record that keeps them from being posted twice.

mod message;

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use pricetrail_history::{Scope, Services};
use pricetrail_http::Webhook;
use pricetrail_marts::Alert;
use pricetrail_model::{Cadence, Period};
use pricetrail_registry::{AlertKind, AlertSettings};
use pricetrail_tables::market_tables::PRICE_ALERTS;
use pricetrail_tables::{Ledger, into_row};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::freshness::{Subject, current};
use crate::ledgers::ledger;

/// A correction can move an alert to a later period than the one that it was posted for.
const MARGIN_DAYS: i32 = 21;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fate {
    Posted,
    Skipped,
    Returned,
}

#[derive(Deserialize)]
struct Entry {
    recorded_at: Timestamp,
    alert_id: Option<String>,
    origin_id: Option<String>,
    fate: Fate,
}

/// The published alerts that no run has dealt with.
pub struct Bulletin {
    /// Those that the settings ask for, by kind, and the deepest drops first.
    pub alerts: Vec<Alert>,
    /// The others. They are recorded too, so that wider settings bring no flood.
    skipped: Vec<Alert>,
    ledger: Ledger,
    /// The last batch of the ledger that it was checked against.
    head: u64,
}

impl Bulletin {
    /// Reads what is published, if that is current. The first run ever takes only each site's latest period.
    pub async fn pending(services: &Services) -> Result<Self> {
        let mut settings = services.workspace.settings().alerts.clone();
        if !settings.sites.is_empty() {
            let named = Scope { sites: settings.sites, ..Scope::default() };
            settings.sites = services.sites(&named).await.context("[alerts] in pricetrail.toml")?;
        }
        let subject = if settings.matched_only { Subject::Matches } else { Subject::Prices };
        let published: Vec<Alert> =
            current(services, subject).await?.rows(&services.work, |_| true).await?;
        let ledger = ledger(services, &PRICE_ALERTS);
        let head = ledger.head(0).await?;
        let earliest = published.iter().map(|alert| alert.period_start).min().unwrap_or(Date::MAX);
        let done =
            dealt_with(&ledger, 1..=head, earliest.saturating_sub(MARGIN_DAYS.days())).await?;

        let open = published.into_iter().filter(|alert| !is_among(alert, &done));
        let (mut alerts, skipped): (Vec<_>, Vec<_>) = open
            .partition(|alert| is_wanted(alert, &settings) && (head > 0 || alert.is_latest_period));
        alerts.sort_by(|a, b| {
            a.kind.cmp(&b.kind).then(b.drop_percent().total_cmp(&a.drop_percent()))
        });
        Ok(Self { alerts, skipped, ledger, head })
    }

    /// The message, unless there is nothing to say.
    pub fn text(&self) -> Option<String> {
        (!self.alerts.is_empty()).then(|| message::text(&self.alerts))
    }

    /// Posts one message, and leaves in [`alerts`](Self::alerts) those that were in it.
    ///
    /// They are recorded in the archive first, so no crash, lost work store or run beside this
    /// one repeats them. Only a bulletin that surely did not arrive is handed back to the next run.
    pub async fn post(&mut self, webhook: &Webhook, now: Timestamp) -> Result<()> {
        let token = format!("{:016x}", fastrand::u64(..));
        let row = |alert: Option<&Alert>, fate: Fate| {
            let (alert_id, origin_id) = alert.map(|it| (&it.alert_id, &it.origin_id)).unzip();
            into_row(
                json!({ "alert_id": alert_id, "origin_id": origin_id, "run_token": token, "fate": fate }),
            )
        };
        let claims = || {
            let skipped = self.skipped.iter().map(Some).chain((self.head == 0).then_some(None));
            let posted = self.alerts.iter().map(|alert| row(Some(alert), Fate::Posted));
            posted.chain(skipped.map(|alert| row(alert, Fate::Skipped)))
        };
        let Some(sequence) = self.ledger.append(now, claims).await? else { return Ok(()) };
        let taken = dealt_with(&self.ledger, self.head + 1..=sequence - 1, Date::MIN).await?;
        self.alerts.retain(|alert| !is_among(alert, &taken));

        let Some(text) = self.text() else { return Ok(()) };
        match webhook.send_at_most_once(&text).await {
            Ok(()) => Ok(()),
            Err(error) if error.may_have_arrived() => {
                Err(error).context("the bulletin may have arrived, so it will not be posted again")
            }
            Err(error) => {
                let returned = || self.alerts.iter().map(|alert| row(Some(alert), Fate::Returned));
                self.ledger.append(now, returned).await?;
                Err(error)
                    .context("the bulletin was not posted, and the next run will post its alerts")
            }
        }
    }
}

/// A period that is accepted late can become either end of a move that was already posted.
fn is_among(alert: &Alert, ids: &HashSet<String>) -> bool {
    ids.contains(&alert.alert_id) || ids.contains(&alert.origin_id)
}

fn is_wanted(alert: &Alert, settings: &AlertSettings) -> bool {
    settings.kinds.contains(&alert.kind)
        && (alert.kind != AlertKind::PriceDrop || alert.drop_percent() >= settings.drop_percent)
        && (settings.sites.is_empty() || settings.sites.contains(&alert.site))
        && (!settings.matched_only || alert.is_matched || alert.departure_date.is_some())
}

/// The ids of the alerts that some batches leave posted or skipped, reading back to `since`.
async fn dealt_with(
    ledger: &Ledger,
    batches: std::ops::RangeInclusive<u64>,
    since: Date,
) -> Result<HashSet<String>> {
    let mut latest = HashMap::new();
    'batches: for sequence in batches.rev() {
        for row in ledger.read(sequence).await? {
            let Entry { recorded_at, alert_id, origin_id, fate } =
                serde_json::from_value(Value::Object(row?))?;
            if Period::containing(recorded_at, Cadence::Daily).first_day() < since {
                break 'batches;
            }
            for id in alert_id.into_iter().chain(origin_id) {
                latest.entry(id).or_insert(fate);
            }
        }
    }
    Ok(latest.into_iter().filter(|(_, fate)| *fate != Fate::Returned).map(|(id, _)| id).collect())
}
