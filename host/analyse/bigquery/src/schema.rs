//! The archive's tables as BigQuery defines them.

use anyhow::{Context, Result, bail, ensure};

use gcp_bigquery_client::model::table::Table as Resource;
use gcp_bigquery_client::model::table_field_schema::TableFieldSchema;
use pricetrail_tables::{Kind, LEDGERS, Scope, TABLES, Table};
use serde_json::{Value, json};

use crate::dataset::Dataset;

/// A table that exists with all its columns.
pub(crate) struct Target {
    pub(crate) table: &'static Table,
    /// When it was made, in milliseconds.
    pub(crate) created: u64,
    /// When it was last changed, before this load.
    pub(crate) modified: u64,
}

/// Every table by name, as the `tables` resource of BigQuery's API describes it.
pub fn definitions() -> Value {
    TABLES.iter().chain(&LEDGERS).map(|table| (table.name, definition(table))).collect()
}

fn definition(table: &Table) -> Value {
    let (unit, time, clusters) = match table.scope {
        Scope::Site => ("DAY", "period_start", &["site", "manifest"][..]),
        Scope::Workspace => ("MONTH", "recorded_at", &["sequence"][..]),
    };
    json!({
        "description": table.description,
        "timePartitioning": { "type": unit, "field": time },
        "clustering": { "fields": clusters },
        "schema": { "fields": fields(table) },
    })
}

pub(crate) fn fields(table: &Table) -> Vec<Value> {
    let field = |column: &pricetrail_tables::Column| {
        // The names that the API answers with, so that Terraform sees no change.
        let kind = match column.kind {
            Kind::Text | Kind::Json => "STRING",
            Kind::Integer => "INTEGER",
            Kind::Boolean => "BOOLEAN",
            Kind::Amount => "NUMERIC",
            Kind::Date => "DATE",
            Kind::Timestamp => "TIMESTAMP",
        };
        let mode = if column.required { "REQUIRED" } else { "NULLABLE" };
        json!({ "name": column.name, "type": kind, "mode": mode, "description": column.description })
    };
    table.columns().map(field).collect()
}

/// Creates the table if it is missing, and adds the columns that it lacks.
pub(crate) async fn prepare(dataset: &Dataset, table: &'static Table) -> Result<Target> {
    let mut wanted = definition(table);
    wanted["tableReference"] = dataset.reference(table.name);
    let wanted: Resource = serde_json::from_value(wanted)?;
    let found = dataset.get_or_create(&wanted).await?;

    let mut columns = found.schema.fields.unwrap_or_default();
    let existing = columns.len();
    for column in wanted.schema.fields.iter().flatten() {
        let kind = |column: &TableFieldSchema| json!(column.r#type);
        let advice =
            "Name another dataset in pricetrail.toml, or drop the table to have it rebuilt";
        match columns.iter().find(|found| found.name == column.name) {
            Some(found) => ensure!(
                kind(found) == kind(column),
                "{}.{} is {}, not {}. {advice}",
                table.name,
                column.name,
                kind(found),
                kind(column)
            ),
            None if column.mode.as_deref() == Some("NULLABLE") => columns.push(column.clone()),
            None => bail!("the table {} has no column {}. {advice}", table.name, column.name),
        }
    }
    if columns.len() > existing {
        let mut patch = Resource { table_reference: wanted.table_reference, ..Resource::default() };
        patch.schema.fields = Some(columns);
        dataset.patch(&patch).await?;
    }

    let time = |time: Option<String>| time?.parse().ok();
    let (created, modified) = time(found.creation_time)
        .zip(time(found.last_modified_time))
        .with_context(|| format!("BigQuery does not say when the table {} was made", table.name))?;
    Ok(Target { table, created, modified })
}
