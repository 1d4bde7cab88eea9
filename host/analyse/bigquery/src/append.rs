//! Appending to one table, exactly once.
//!
//! A job is a numbered plan of files. Its id holds the number of rows that the table had when the
//! plan was made, and BigQuery refuses a second job with an id. So of all plans made from one state
//! of a table, only one runs; the maker of any other waits for it and looks again. Whether a batch
//! is loaded is asked of the table's rows, since BigQuery forgets old jobs.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use pricetrail_tables::{Scope, Table};
use serde_json::json;

use crate::backlog::{Batch, Listed};
use crate::dataset::{Dataset, Failure, Submitted};
use crate::schema::{Target, fields};

/// How many of its own jobs in a row a load sees fail before it gives up.
const TRIES: u32 = 2;
/// The same, where the cause may pass.
const PATIENT_TRIES: u32 = 6;
/// A table takes five changes in this time. A job past that is accepted, and then fails.
const RATE_WINDOW: Duration = Duration::from_secs(10);

/// What a table lacked, and now has.
#[derive(Default)]
pub(crate) struct Added {
    pub(crate) batches: u64,
    pub(crate) rows: u64,
}

/// Makes the table hold those of `batches` that are its own.
pub(crate) async fn append(dataset: &Dataset, target: &Target, batches: &[Batch]) -> Result<Added> {
    let table = target.table.name;
    let wanted: Vec<_> = batches.iter().filter(|batch| batch.table == table).collect();
    if wanted.is_empty() {
        return Ok(Added::default());
    }
    // Counted first: a plan is then never older than the state that its id names.
    let mut rows = count(dataset, table).await?;
    let mut plan = missing(dataset, target.table, wanted).await?;
    let (lacked, had) = (plan.len() as u64, rows);
    let (mut attempt, mut failures) = (0, 0);
    while !plan.is_empty() {
        let id =
            format!("pricetrail_{}_{table}_{}_{rows}_{attempt}", dataset.name(), target.created);
        tracing::info!(table, batches = plan.len(), job = id, "loading");
        let submitted = dataset.submit(&id, configuration(dataset, target, &plan)).await?;
        attempt += 1;
        if let Some(Failure { message, may_pass }) = dataset.failure(&id).await? {
            // A failed job changes nothing, so the plan stands.
            failures += u32::from(submitted == Submitted::New);
            ensure!(
                failures < if may_pass { PATIENT_TRIES } else { TRIES },
                "job {id} failed: {message}. It loaded nothing, so it is safe to load again. If a \
                 batch is missing or damaged, `pricetrail audit` names it"
            );
            if may_pass && submitted == Submitted::New {
                tokio::time::sleep(RATE_WINDOW).await;
            }
            continue;
        }
        let before = std::mem::replace(&mut rows, count(dataset, table).await?);
        // The count can stand still only if someone deleted rows, and the job was an old one.
        if rows != before {
            attempt = 0;
        }
        plan = missing(dataset, target.table, plan).await?;
        if let (Submitted::New, Some(batch)) = (submitted, plan.first()) {
            bail!(
                "job {id} loaded {}, whose rows belong to another batch; run `pricetrail audit`",
                batch.uri
            );
        }
    }
    Ok(Added { batches: lacked, rows: rows.saturating_sub(had) })
}

async fn count(dataset: &Dataset, table: &str) -> Result<u64> {
    dataset.number(&format!("SELECT COUNT(*) FROM {}", dataset.quoted(table))).await
}

/// Those of `wanted` that the table lacks. The query reads only their partitions and clusters.
async fn missing<'a>(
    dataset: &Dataset,
    table: &Table,
    wanted: Vec<&'a Batch>,
) -> Result<Vec<&'a Batch>> {
    // Site names, dates and numbers hold nothing that needs escaping.
    let list = |literal: fn(&Batch) -> Option<String>| {
        let literals: BTreeSet<_> = wanted.iter().filter_map(|batch| literal(batch)).collect();
        Vec::from_iter(literals).join(", ")
    };
    let (from, sequences) =
        (dataset.quoted(table.name), list(|batch| Some(batch.sequence.to_string())));
    let sql = match table.scope {
        Scope::Site => format!(
            "SELECT site, manifest, COUNT(*) FROM {from} WHERE period_start IN ({}) \
             AND site IN ({}) AND manifest IN ({sequences}) GROUP BY site, manifest",
            list(|batch| Some(format!("DATE '{}'", batch.listed.as_ref()?.period.first_day()))),
            list(|batch| Some(format!("'{}'", batch.listed.as_ref()?.site))),
        ),
        Scope::Workspace => format!(
            "SELECT '', sequence, COUNT(*) FROM {from} WHERE sequence IN ({sequences}) GROUP BY sequence"
        ),
    };
    let found = dataset.query(&sql).await?;
    let found = found
        .iter()
        .map(|[site, sequence, rows]| Ok(((site.as_str(), sequence.parse()?), rows.parse()?)))
        .collect::<Result<HashMap<(&str, u64), u64>>>()?;

    let mut missing = Vec::new();
    for batch @ Batch { table, sequence, listed, .. } in wanted {
        let site = listed.as_ref().map_or("", |listed| listed.site.as_str());
        match (found.get(&(site, *sequence)), listed) {
            (None, _) => missing.push(batch),
            (Some(held), Some(Listed { rows, .. })) if held != rows => bail!(
                "the table {table} has {held} rows of {site}'s manifest {sequence}, which lists \
                 {rows}. If `pricetrail audit` passes, delete those rows and run `pricetrail load --all`"
            ),
            (Some(_), _) => {}
        }
    }
    Ok(missing)
}

fn configuration(dataset: &Dataset, target: &Target, plan: &[&Batch]) -> serde_json::Value {
    json!({
        "load": {
            "sourceUris": plan.iter().map(|batch| &batch.uri).collect::<Vec<_>>(),
            "sourceFormat": "PARQUET",
            "decimalTargetTypes": ["NUMERIC"],
            // Without it, one of the files would decide, and an old one lacks the newer columns.
            "schema": { "fields": fields(target.table) },
            "destinationTable": dataset.reference(target.table.name),
            "createDisposition": "CREATE_NEVER",
            "writeDisposition": "WRITE_APPEND",
        },
        "labels": { "app": "pricetrail" },
    })
}
