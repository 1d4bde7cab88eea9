//! Word to people, through Slack-compatible webhooks.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use pricetrail_archive::Block;
use pricetrail_http::Webhook;
use pricetrail_model::{SiteId, UsageError};
use pricetrail_registry::NoticeSettings;
use tokio_util::task::TaskTracker;

use crate::{SiteReport, SiteStatus};

/// Slack cuts a message at 40,000 characters.
const HEADS_PER_MESSAGE: usize = 200;

/// Why a webhook that the settings name cannot be used. That costs no site its period.
pub fn notice_mistakes(settings: &NoticeSettings) -> impl Iterator<Item = UsageError> {
    let urls = [&settings.webhook, &settings.legal_webhook].into_iter().flatten();
    urls.filter_map(|url| Webhook::new(url).err())
        .map(|error| UsageError::new(format!("no notice can be sent: {error:#}")))
}

/// The notices of one run. They are sent in the background, and a failure to send is only logged:
/// what they say is in the archive and in the exit status too.
pub(crate) struct Notices {
    general: Option<Webhook>,
    legal: Option<Webhook>,
    /// Hosts whose block has been announced: all their sites meet it.
    announced: Mutex<HashSet<String>>,
    sending: TaskTracker,
}

impl Notices {
    pub(crate) fn new(settings: &NoticeSettings) -> Self {
        let [general, legal] = [&settings.webhook, &settings.legal_webhook]
            .map(|url| Webhook::new(url.as_ref()?).ok());
        Self { general, legal, announced: Mutex::default(), sending: TaskTracker::new() }
    }

    pub(crate) fn block(&self, site: &SiteId, block: &Block) {
        tracing::warn!(target: "pricetrail::notice", notice = "blocked", %site, "{block}");
        if self.announced.lock().unwrap_or_else(PoisonError::into_inner).insert(block.host.clone())
        {
            let text = format!(
                "Pricetrail: {site} was {block}. No site on this host gets a request until `pricetrail site unblock {site} --reason 'the legal team agreed'`."
            );
            self.send(&self.legal, text.clone());
            self.send(&self.general, text);
        }
    }

    /// Blocks are announced when they are met, and a quarantine or a hold only by a run that read pages.
    pub(crate) fn site(&self, report: &SiteReport) {
        let notice = match report.status {
            _ if !report.findings.is_empty() => SiteStatus::Quarantined,
            SiteStatus::Held if report.read > 0 => SiteStatus::Held,
            status @ (SiteStatus::Capped
            | SiteStatus::Incomplete
            | SiteStatus::Lapsed
            | SiteStatus::Misconfigured
            | SiteStatus::Failed) => status,
            _ => return,
        };
        let notes = report.lines().iter().map(|line| line.trim()).collect::<Vec<_>>().join(". ");
        tracing::warn!(target: "pricetrail::notice", notice = notice.label(), site = %report.site, "{notes}");
        self.send(
            &self.general,
            format!("Pricetrail: {} {} ({}). {notes}", report.site, notice.label(), report.period),
        );
    }

    /// Sends the heads that the run wrote, and waits for every notice to have gone.
    pub(crate) async fn finish(&self, reports: &[SiteReport]) {
        let heads: Vec<String> = reports
            .iter()
            .filter_map(|report| report.head.as_ref())
            .map(ToString::to_string)
            .collect();
        for heads in heads.chunks(HEADS_PER_MESSAGE) {
            self.send(
                &self.general,
                format!(
                    "Pricetrail: the archive's new heads, for `pricetrail audit --head`:\n{}",
                    heads.join("\n")
                ),
            );
        }
        self.sending.close();
        self.sending.wait().await;
    }

    fn send(&self, webhook: &Option<Webhook>, text: String) {
        if let Some(webhook) = webhook.clone() {
            self.sending.spawn(async move {
                if let Err(error) = webhook.send(&text).await {
                    tracing::error!("cannot send a notice: {error:#}");
                }
            });
        }
    }
}
