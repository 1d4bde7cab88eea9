//! One run of the project.

mod receipt;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};
use pricetrail_archive::{Archive, CONCURRENT_READS, Damaged};
use pricetrail_history::{Services, ensure_not_ahead};
use pricetrail_model::{Digest, SiteId};
use pricetrail_registry::BigQuerySettings;
use pricetrail_store::{Lease, Store, WorkStore};
use pricetrail_tables::Table;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::mirror::Mirror;
use crate::{Dbt, Engine, Inputs, Progress, Publication, View, project};

const LEASE: &str = "leases/transform";
/// The variable that tells the models of advice what day it is.
const DAY: &str = "PRICETRAIL_ADVICE_DAY";
const FOLDER: &str = "transform";
const DATABASE: &str = "pricetrail.duckdb";
/// Says which version of the project built the tables, and from what.
const STAMP: &str = "built";
/// The file that the script leaves once every model is built.
const BUILT: &str = "built";
/// The file that it leaves once no table of before a full refresh remains, if that takes windows.
const BEGUN: &str = "begun";
/// Ends the stamp from then on, so that a run that is cut short is continued and not repeated.
const UNFINISHED: &str = "unfinished\n";
/// How the names of the published models begin.
const PUBLISHED: &str = "dash_";
/// The folder of the batches that DuckDB reads.
const MIRROR: &str = "archive";

/// Builds a workspace's marts and publishes them.
pub struct Transform<'a> {
    /// The workspace. Its settings choose BigQuery if they have that table.
    pub services: &'a Services,
    /// A private folder, for dbt's files when the work store is a bucket.
    pub cache: &'a Path,
    /// Whether to build all history again. A new version of the project does so by itself.
    pub full_refresh: bool,
    /// Whether to run the data tests, and publish only if they pass. They read all history.
    pub test: bool,
}

impl Transform<'_> {
    /// What will run the SQL.
    pub fn engine(&self) -> Engine {
        self.services
            .workspace
            .settings()
            .bigquery
            .as_ref()
            .map_or(Engine::DuckDb, |_| Engine::BigQuery)
    }

    /// Runs dbt and publishes, unless nothing is new. After a failure, the last publication stands.
    pub async fn run(&self, dbt: &Dbt, progress: Progress<'_>) -> Result<Publication> {
        self.open(dbt, progress).await?.publish_unless_current().await
    }

    /// Takes the marts for several builds in a row.
    pub async fn open<'a>(&self, dbt: &'a Dbt, progress: Progress<'a>) -> Result<Session<'a>> {
        let Services { workspace, archive, work, clock, .. } = self.services.clone();
        let (settings, sites) = (workspace.settings(), archive.sites().await?);
        self.check_clock(&sites).await?;
        let mut lease = work.try_lease(LEASE).await?;
        if lease.is_none() && folder_of(&work).is_none() {
            // In a bucket, the lease of a task that was killed outlives it by up to a term.
            progress("waiting for another transform");
            tokio::time::sleep(Lease::TERM).await;
            lease = work.try_lease(LEASE).await?;
        }
        let lease = lease
            .context("another `pricetrail transform` or `advise` is running; let it finish")?;
        let folder = folder_of(&work).map_or_else(
            || self.cache.join(format!("{FOLDER}-{}", Digest::of(work.locate("")).short())),
            |work| work.join(FOLDER),
        );
        let folder = std::path::absolute(folder)?;
        project::unpack(&folder.join("project"))?;

        // The stamp lies with the tables that it describes: in this folder, or where all see it.
        let (mut variables, mirror, store, key) = match &settings.bigquery {
            Some(at) => (on_bigquery(at), None, work.clone(), format!("{FOLDER}/bigquery")),
            None => {
                let local = WorkStore::open(MIRROR, &folder).await?;
                let mirror = Some(Mirror { services: self.services.clone(), local });
                (on_duckdb(&folder), mirror, WorkStore::open(".", &folder).await?, STAMP.to_owned())
            }
        };
        variables.push((DAY, clock.now().strftime("%F").to_string().into()));
        let own = self.services.own_among(sites.clone()).await?;
        let retired = workspace.retired_among(sites);
        for (name, sites) in
            [("PRICETRAIL_RETIRED_SITES", &retired), ("PRICETRAIL_OWN_SITES", &own)]
        {
            variables
                .push((name, Vec::from_iter(sites.iter().map(SiteId::as_str)).join(" ").into()));
        }
        // The tables may still have rows whose loss has been accepted since.
        let losses = self.services.archive.store().given_up_count();
        let text = format!("{}\n{}\n{losses}\n", project::logic(), self.inputs());
        let stamp = Stamp { store, key, text };
        let built = stamp.store.get(&stamp.key).await?.unwrap_or_default();
        let is_unfinished = built != stamp.text;
        let mut is_stale = is_unfinished && built != stamp.text.clone() + UNFINISHED;
        if let Some(mirror) = mirror.as_ref().filter(|_| !is_stale) {
            is_stale = !mirror.is_current().await?;
        }
        if is_stale {
            stamp.store.delete(&stamp.key).await?;
        }
        Ok(Session {
            dbt,
            progress,
            engine: self.engine(),
            work,
            lease,
            folder,
            variables,
            mirror,
            stamp,
            full_refresh: self.full_refresh || is_stale,
            is_unfinished: self.full_refresh || is_stale || is_unfinished,
            may_keep: !(self.full_refresh || is_stale),
            test: self.test,
            archive,
            retired,
            own,
            heads: None,
            renewed: Some(Vec::new()),
        })
    }

    fn inputs(&self) -> String {
        let settings = self.services.workspace.settings();
        settings.bigquery.as_ref().map_or_else(
            || settings.storage.archive.clone(),
            |at| format!("{0}.{1} into {0}.{2}", at.project, at.dataset, at.marts_dataset),
        )
    }

    /// The marts take the latest commit for today, so one in the future would silence every alert.
    async fn check_clock(&self, sites: &[SiteId]) -> Result<()> {
        let Services { archive, clock, .. } = self.services;
        let check = |site| async move {
            let head = Damaged::tolerate(archive.head(&site).await)?.unwrap_or_default();
            head.map_or(Ok(()), |head| ensure_not_ahead(&head, clock))
        };
        stream::iter(sites.to_vec()).map(check).buffered(CONCURRENT_READS).try_collect().await
    }
}

struct Stamp {
    store: WorkStore,
    key: String,
    text: String,
}

impl Stamp {
    async fn put(&self, ending: &str) -> Result<()> {
        self.store.put(&self.key, (self.text.clone() + ending).into()).await?;
        Ok(())
    }
}

/// Some of the project's models.
#[derive(Clone, Copy)]
pub struct Models {
    /// A dbt selector.
    pub select: &'static str,
    /// The ledgers that building them takes in. Other inputs stay as they were last published.
    pub renew: &'static [&'static Table],
}

/// The marts, held so that nothing else builds them until they are published.
///
/// `select` is `None` for every model. Tables that another version built are
/// all built again, whatever it says.
pub struct Session<'a> {
    dbt: &'a Dbt,
    progress: Progress<'a>,
    engine: Engine,
    work: WorkStore,
    lease: Lease,
    folder: PathBuf,
    variables: Variables,
    mirror: Option<Mirror>,
    stamp: Stamp,
    full_refresh: bool,
    /// Whether every model must be built before any is read.
    is_unfinished: bool,
    /// Whether the parts that have not changed are taken from the last publication.
    may_keep: bool,
    test: bool,
    archive: Archive,
    retired: BTreeSet<SiteId>,
    own: BTreeSet<SiteId>,
    /// The ledgers' heads before its first build.
    heads: Option<BTreeMap<String, u64>>,
    /// The ledgers that its builds have read anew, unless one of them read every input.
    renewed: Option<Vec<&'static Table>>,
}

impl Session<'_> {
    /// Builds, and gives the sorted Parquet files of each model whose name begins with `prefix`.
    /// They last until the next build.
    pub async fn fetch(
        &mut self,
        select: Option<Models>,
        prefix: &str,
    ) -> Result<BTreeMap<String, Vec<PathBuf>>> {
        files_in(&self.build(select, prefix).await?).await
    }

    /// Builds, and publishes every `dash_*` view.
    pub async fn publish(mut self, select: Option<Models>) -> Result<Publication> {
        let exported = self.build(select, PUBLISHED).await?;
        (self.progress)("publishing");
        let files = files_in(&exported).await?.remove(Inputs::VIEW).unwrap_or_default();
        let mut inputs = Inputs::read(files, &self.heads.unwrap_or_default(), self.retired)?;
        inputs.own = self.own;
        inputs.losses = self.archive.store().given_up_count();
        if let Some(ledgers) = &self.renewed {
            let previous = Publication::current(&self.work).await.ok().flatten();
            inputs =
                previous.and_then(|it| it.inputs).unwrap_or_default().renewed(ledgers, &inputs);
        }
        let publication = Publication::publish(&self.work, self.engine, inputs, &exported).await?;
        tokio::fs::remove_dir_all(&exported).await?;
        self.lease.release().await;
        Ok(publication)
    }

    async fn build(&mut self, select: Option<Models>, prefix: &str) -> Result<PathBuf> {
        if self.heads.is_none() {
            self.heads = Some(Inputs::heads(&self.archive).await?);
        }
        let select = select.filter(|_| !self.is_unfinished);
        match (select, &mut self.renewed) {
            (Some(models), Some(renewed)) => renewed.extend(models.renew),
            (_, renewed) => *renewed = None,
        }
        if let Some(mirror) = &self.mirror {
            (self.progress)("copying new batches");
            mirror.update(self.full_refresh).await?;
        }
        let exported = self.folder.join("exported");
        if exported.exists() {
            tokio::fs::remove_dir_all(&exported).await?;
        }
        tokio::fs::create_dir(&exported).await?;
        if prefix == PUBLISHED
            && self.may_keep
            && let Ok(Some(last)) = Publication::current(&self.work).await
        {
            last.hand_on(&self.work, &exported).await?;
        }
        let mut python = self.dbt.python();
        for (name, _) in std::env::vars_os().filter(|(name, _)| steers_dbt(&name.to_string_lossy()))
        {
            python.env_remove(name);
        }
        python.current_dir(&self.folder).envs(self.variables.iter().cloned());
        python.arg(self.folder.join("project").join(project::SCRIPT)).arg(&exported);
        python.args(["--tied", "--write", prefix]).args(self.test.then_some("--test"));
        python.args(["--logic", &Digest::of(&self.stamp.text).to_string()]);
        python.args(self.full_refresh.then_some("--full-refresh"));
        python.args(select.iter().flat_map(|models| ["--select", models.select]));
        let ended = follow(python, self.progress, &self.stamp, &exported.join(BEGUN)).await;
        // The models may be built though a test or the export then failed.
        if exported.join(BUILT).exists() && std::mem::take(&mut self.is_unfinished) {
            self.full_refresh = false;
            self.stamp.put("").await?;
        }
        ended.with_context(|| {
            let log = self.folder.join("project/logs/dbt.log");
            format!("dbt failed, so nothing was published; its log is {}", log.display())
        })?;
        ensure!(
            !self.lease.is_lost(),
            "another `pricetrail transform` took over; nothing was published"
        );
        Ok(exported)
    }
}

/// The files that the script wrote of each model.
async fn files_in(exported: &Path) -> Result<BTreeMap<String, Vec<PathBuf>>> {
    let paths = |view: View| view.files.iter().map(|file| exported.join(&file.path)).collect();
    let views = View::all_in(exported).await?;
    Ok(views.into_iter().map(|(name, view)| (name, paths(view))).collect())
}

/// What `profiles.yml` reads.
type Variables = Vec<(&'static str, OsString)>;

fn on_duckdb(folder: &Path) -> Variables {
    vec![
        ("PRICETRAIL_DBT_TARGET", "duckdb".into()),
        ("PRICETRAIL_DUCKDB", folder.join(DATABASE).into()),
        ("PRICETRAIL_ARCHIVE", folder.join(MIRROR).into()),
    ]
}

fn on_bigquery(settings: &BigQuerySettings) -> Variables {
    let endpoint = settings.endpoint.as_ref().map(ToString::to_string);
    let target = if endpoint.is_some() { "emulator" } else { "bigquery" };
    let variables = [
        ("PRICETRAIL_DBT_TARGET", target.to_owned()),
        ("PRICETRAIL_BIGQUERY_PROJECT", settings.project.to_string()),
        ("PRICETRAIL_BIGQUERY_LOCATION", settings.location.to_string()),
        ("PRICETRAIL_BIGQUERY_DATASET", settings.dataset.to_string()),
        ("PRICETRAIL_BIGQUERY_MARTS", settings.marts_dataset.to_string()),
        // dbt takes zero for no cap at all.
        ("PRICETRAIL_BIGQUERY_MAX_BYTES", settings.max_bytes_billed.as_u64().max(1).to_string()),
    ];
    let endpoint =
        endpoint.map(|url| ("PRICETRAIL_BIGQUERY_ENDPOINT", url.trim_end_matches('/').to_owned()));
    variables.into_iter().chain(endpoint).map(|(name, value)| (name, value.into())).collect()
}

/// Settings meant for the user's own dbt projects must not reach this one.
fn steers_dbt(variable: &str) -> bool {
    variable.starts_with("DBT_") || variable.starts_with("PRICETRAIL_BIGQUERY_")
}

/// A store's folder, unless it is a bucket.
fn folder_of(store: &Store) -> Option<PathBuf> {
    Some(PathBuf::from(store.locate(""))).filter(|path| path.is_absolute())
}

/// Runs the script, which reports steps on stdout and errors on stderr.
/// It stamps the tables as soon as the file `begun` is there, since this process may be killed.
async fn follow(
    mut python: Command,
    progress: Progress<'_>,
    stamp: &Stamp,
    begun: &Path,
) -> Result<()> {
    let mut child =
        python.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    // The script ends when this closes, which it does however this process ends.
    let _tie = child.stdin.take();
    let mut steps = BufReader::new(child.stdout.take().context("no stdout")?).lines();
    let report = async {
        while let Some(step) = steps.next_line().await? {
            progress(&step);
            if tokio::fs::remove_file(begun).await.is_ok() {
                stamp.put(UNFINISHED).await?;
            }
        }
        anyhow::Ok(())
    };
    let (output, ()) = tokio::try_join!(child.wait_with_output().err_into(), report)?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{} ({})", said.trim(), output.status);
    Ok(())
}
