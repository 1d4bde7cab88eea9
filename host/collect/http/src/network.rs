//! Opening a client for an approved site.

use std::collections::BTreeSet;
use std::sync::Arc;

use pricetrail_registry::{ApprovedSite, Workspace, host_of};
use pricetrail_store::WorkStore;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::shared::Shared;
use crate::{FetchError, ServerTime, SiteClient};

/// All that the sites of one run share: connections, hosts, memory and the run's caps.
#[derive(Clone)]
pub struct Network(Arc<Shared>);

impl Network {
    /// Starts the run's time cap. Cancelling `stop` ends every wait and request at once.
    pub fn new(
        workspace: &Workspace,
        work: WorkStore,
        stop: CancellationToken,
    ) -> anyhow::Result<Self> {
        Ok(Self(Arc::new(Shared::new(workspace, work, stop)?)))
    }

    /// The time at each host that has told it in this run.
    pub fn server_times(&self) -> Vec<ServerTime> {
        self.0.server_times()
    }

    /// Leases the site's hosts, waiting while another process holds one, and resolves its secrets.
    /// It sends nothing. The `excluded` URLs are never requested, not even by a redirect.
    pub async fn open(
        &self,
        site: &ApprovedSite,
        excluded: Vec<Url>,
    ) -> Result<SiteClient, FetchError> {
        // Everyone leases in the same order, so two processes cannot wait for each other.
        let names: BTreeSet<String> = site.all_origins().iter().map(host_of).collect();
        let hosts: Vec<_> = names.into_iter().map(|name| self.0.host(name)).collect();
        let lease_all = async {
            let mut leases = Vec::new();
            for host in &hosts {
                leases.push(host.lease(&self.0.work).await?);
            }
            Ok(leases)
        };
        let leases = tokio::select! {
            biased;
            error = self.0.ended() => Err(error),
            leases = lease_all => leases,
        }?;
        SiteClient::new(self.0.clone(), site.clone(), hosts, leases, excluded)
            .map_err(|error| FetchError::Misconfigured(format!("{error:#}")))
    }
}
