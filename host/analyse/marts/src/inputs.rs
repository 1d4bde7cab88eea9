//! What a publication was built from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use futures::future::try_join_all;
use pricetrail_archive::Archive;
use pricetrail_model::SiteId;
use pricetrail_tables::{LEDGERS, Ledger, Table};
use serde::{Deserialize, Serialize};

use crate::rows_in;

/// How far the marts have read each of their inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    /// Each site's last manifest.
    pub sites: BTreeMap<SiteId, u64>,
    /// Each ledger's last batch.
    pub ledgers: BTreeMap<String, u64>,
    /// The sites that the registry had retired.
    pub retired: BTreeSet<SiteId>,
    /// The sites that were our own.
    pub own: BTreeSet<SiteId>,
    /// How many objects had been accepted as lost.
    pub losses: usize,
}

/// A row of [`Inputs::VIEW`].
#[derive(Deserialize)]
struct Reached {
    input: String,
    site: Option<SiteId>,
    head: u64,
}

impl Inputs {
    /// The view that says what the warehouse holds.
    pub(crate) const VIEW: &str = "dash_inputs";

    /// The last batch of a ledger that was read, or 0.
    pub fn ledger(&self, table: &Table) -> u64 {
        self.ledgers.get(table.name).copied().unwrap_or_default()
    }

    /// The ledgers' heads. Taken before a build, they never run ahead of what it reads.
    pub(crate) async fn heads(archive: &Archive) -> Result<BTreeMap<String, u64>> {
        let head = async |table: &'static Table| {
            anyhow::Ok((table.name.to_owned(), Ledger::new(archive.store(), table).head(0).await?))
        };
        Ok(try_join_all(LEDGERS.map(head)).await?.into_iter().collect())
    }

    /// Those of a build that began at `heads`. BigQuery has only what was loaded, so the files of
    /// [`VIEW`](Self::VIEW) have the last word.
    pub(crate) fn read(
        files: Vec<PathBuf>,
        heads: &BTreeMap<String, u64>,
        retired: BTreeSet<SiteId>,
    ) -> Result<Self> {
        let mut inputs = Self { retired, ..Self::default() };
        for row in rows_in(files)? {
            let Reached { input, site, head } = row?;
            let before = heads.get(&input).copied().unwrap_or_default();
            match site {
                Some(site) => inputs.sites.insert(site, head),
                None => inputs.ledgers.insert(input, head.min(before)),
            };
        }
        Ok(inputs)
    }

    /// The same after a partial build, which read only some `ledgers`, as far as `newer` says.
    pub(crate) fn renewed(mut self, ledgers: &[&Table], newer: &Self) -> Self {
        self.ledgers.extend(ledgers.iter().map(|it| (it.name.to_owned(), newer.ledger(it))));
        self
    }
}
