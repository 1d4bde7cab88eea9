use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use pricetrail_browser::Browser;
use pricetrail_registry::{ApprovedSite, Workspace, host_of};
use pricetrail_store::WorkStore;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::budget::Budget;
use crate::caps::Meter;
use crate::host::Host;
use crate::render::Scripts;
use crate::route::Routes;
use crate::{FetchError, SiteClient, install_tls, lock};

/// An idle HTTP/1 connection keeps a read buffer of up to 400 KB, so only this many hosts get one.
const KEPT_ALIVE_HOSTS: usize = 256;

/// All that the sites of one run share: connections, hosts, memory and the run's caps.
#[derive(Clone)]
pub struct Network(Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) routes: Routes,
    pub(crate) budget: Budget,
    pub(crate) meter: Meter,
    pub(crate) browser: Browser,
    pub(crate) scripts: Mutex<Scripts>,
    work: WorkStore,
    stop: CancellationToken,
    hosts: Mutex<HashMap<String, Arc<Host>>>,
    contacted_hosts: AtomicUsize,
}

impl Network {
    /// Starts the run's time cap. Cancelling `stop` ends every wait and request at once.
    pub fn new(
        workspace: &Workspace,
        work: WorkStore,
        stop: CancellationToken,
    ) -> anyhow::Result<Self> {
        install_tls();
        // A bare name is looked for on PATH.
        let chromium =
            workspace.settings().browser.path.clone().map(|path| match path.iter().count() {
                1 => path,
                _ => workspace.root().join(path),
            });
        Ok(Self(Arc::new(Shared {
            routes: Routes::new(workspace.root().to_owned())?,
            budget: Budget::new(),
            meter: Meter::new("run", workspace.settings().run_caps.clone()),
            browser: Browser::new(chromium),
            scripts: Mutex::default(),
            work,
            stop,
            hosts: Mutex::default(),
            contacted_hosts: AtomicUsize::new(0),
        })))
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
            .map_err(|error| FetchError::Unavailable(format!("{error:#}")))
    }
}

impl Shared {
    /// Ends when the run is stopped or out of time.
    pub(crate) async fn ended(&self) -> FetchError {
        tokio::select! {
            biased;
            () = self.stop.cancelled() => FetchError::Stopped,
            error = self.meter.expired() => error,
        }
    }

    pub(crate) fn keeps_alive(&self, host: &Host) -> bool {
        *host
            .keep_alive
            .get_or_init(|| self.contacted_hosts.fetch_add(1, Ordering::Relaxed) < KEPT_ALIVE_HOSTS)
    }

    fn host(&self, name: String) -> Arc<Host> {
        let mut hosts = lock(&self.hosts);
        hosts.entry(name).or_insert_with_key(|name| Arc::new(Host::new(name.clone()))).clone()
    }
}
