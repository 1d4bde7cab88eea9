//! For tests: the emulated cloud services, and a proxy that makes them fail.
//!
//! `cargo xtask test` starts each [`Emulator`] and names it in the environment; `cargo xtask
//! emulators` does so for tests run by hand. A test makes its own [`Bucket`] or
//! [`BigQueryProject`], and reaches it directly or through a [`Proxy`] that decides each [`Call`]'s [`Fate`].

#![allow(clippy::print_stderr, clippy::unwrap_used, reason = "test support")]

mod proxy;

use std::collections::BTreeMap;

pub use proxy::{Call, Fate, Proxy, unreliable};
use serde_json::{Value, json};

/// Azurite's one account has this key, which Microsoft publishes.
const AZURITE_KEY: &str =
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

/// An emulated service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emulator {
    /// Google Cloud Storage, by fake-gcs-server.
    CloudStorage,
    /// Amazon S3, by moto.
    S3,
    /// Azure Blob Storage, by Azurite.
    Azure,
    /// BigQuery, by local-bigquery. It loads from the Cloud Storage emulator.
    BigQuery,
}

impl Emulator {
    /// Its address. If it does not run, the test is skipped, or fails under `PRICETRAIL_NO_SKIP`.
    pub fn address(self) -> Option<String> {
        // Not the clients' own variables, which on a developer's machine may name real services.
        let variable = match self {
            Self::CloudStorage => "PRICETRAIL_TEST_GCS",
            Self::S3 => "PRICETRAIL_TEST_S3",
            Self::Azure => "PRICETRAIL_TEST_AZURE",
            Self::BigQuery => "PRICETRAIL_TEST_BIGQUERY",
        };
        let address = std::env::var(variable).ok();
        if address.is_none() {
            let why = format!("{variable} is not set; `cargo xtask emulators` starts the emulator");
            assert!(std::env::var_os("PRICETRAIL_NO_SKIP").is_none(), "{why}");
            eprintln!("SKIPPED: {why}");
        }
        address
    }
}

/// A name that no other test has, fit for a prefix or a project.
fn unique_name() -> String {
    format!("test{:016x}", fastrand::u64(..))
}

/// An empty place in an emulated store, for one test.
#[derive(Clone, Debug)]
pub struct Bucket {
    emulator: Emulator,
    /// The emulator's address.
    pub address: String,
    /// The place, as `pricetrail.toml` names it.
    pub location: String,
}

impl Bucket {
    /// A new prefix in the bucket that each store emulator starts with.
    pub fn new(emulator: Emulator) -> Option<Self> {
        let scheme = match emulator {
            Emulator::CloudStorage | Emulator::BigQuery => "gs",
            Emulator::S3 => "s3",
            Emulator::Azure => "az",
        };
        let location = format!("{scheme}://tests/{}", unique_name());
        Some(Self { emulator, address: emulator.address()?, location })
    }

    /// The environment in which a client finds the emulator at `address`: its own, or a proxy's.
    pub fn environment(&self, address: &str) -> BTreeMap<String, String> {
        let account = format!("{address}/devstoreaccount1");
        let variables: &[(&str, &str)] = match self.emulator {
            Emulator::CloudStorage | Emulator::BigQuery => &[("STORAGE_EMULATOR_HOST", address)],
            Emulator::S3 => &[
                ("AWS_ENDPOINT_URL", address),
                ("AWS_ALLOW_HTTP", "true"),
                ("AWS_ACCESS_KEY_ID", "test"),
                ("AWS_SECRET_ACCESS_KEY", "test"),
            ],
            Emulator::Azure => &[
                ("AZURE_STORAGE_ENDPOINT", &account),
                ("AZURE_ALLOW_HTTP", "true"),
                ("AZURE_STORAGE_ACCOUNT_NAME", "devstoreaccount1"),
                ("AZURE_STORAGE_ACCOUNT_KEY", AZURITE_KEY),
            ],
        };
        variables.iter().map(|&(name, value)| (name.into(), value.into())).collect()
    }
}

/// An empty project in the BigQuery emulator, for one test.
pub struct BigQueryProject {
    /// The emulator's address.
    pub address: String,
    /// The project's name.
    pub project: String,
}

impl BigQueryProject {
    /// A new project.
    pub fn new() -> Option<Self> {
        Some(Self { address: Emulator::BigQuery.address()?, project: unique_name() })
    }

    /// The `[bigquery]` settings that reach it at `address`: the emulator's, or a proxy's.
    pub fn settings(&self, address: &str) -> String {
        format!("project = '{}'\nlocation = 'US'\nendpoint = '{address}'\n", self.project)
    }

    /// Runs SQL, and gives each row as its cells with spaces between.
    pub fn sql(&self, sql: &str) -> Vec<String> {
        let reply = self.query(sql).unwrap();
        assert_eq!(reply["jobComplete"], true, "{sql}: {reply}");
        let line = |row: &Value| {
            let cells = row["f"].as_array().into_iter().flatten();
            cells.map(|cell| cell["v"].as_str().unwrap_or("NULL")).collect::<Vec<_>>().join(" ")
        };
        reply["rows"].as_array().into_iter().flatten().map(line).collect()
    }

    /// On a thread of its own, so that it serves tests that block as well as those that await.
    fn query(&self, sql: &str) -> reqwest::Result<Value> {
        let request = client()
            .post(format!("{}/bigquery/v2/projects/{}/queries", self.address, self.project))
            .json(&json!({ "query": sql, "useLegacySql": false, "timeoutMs": 120_000 }));
        let reply = async { request.send().await?.json().await };
        let runtime =
            || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        std::thread::spawn(move || runtime().block_on(reply)).join().unwrap()
    }
}

impl Drop for BigQueryProject {
    /// Each table that is left slows down every later call to the emulator.
    fn drop(&mut self) {
        for dataset in ["pricetrail", "pricetrail_marts"] {
            drop(self.query(&format!("DROP SCHEMA IF EXISTS {dataset} CASCADE")));
        }
    }
}

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}
