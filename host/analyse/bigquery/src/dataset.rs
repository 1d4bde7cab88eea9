//! The calls to BigQuery's API, each retried, and none harmed by being repeated.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use gcp_bigquery_client::Client;
use gcp_bigquery_client::auth::Authenticator;
use gcp_bigquery_client::client_builder::ClientBuilder;
use gcp_bigquery_client::error::BQError;
use gcp_bigquery_client::model::dataset::Dataset as DatasetResource;
use gcp_bigquery_client::model::error_proto::ErrorProto;
use gcp_bigquery_client::model::get_query_results_parameters::GetQueryResultsParameters;
use gcp_bigquery_client::model::job::Job;
use gcp_bigquery_client::model::query_request::QueryRequest;
use gcp_bigquery_client::model::table::Table;
use gcp_bigquery_client::model::table_row::TableRow;
use google_cloud_auth::credentials::{self, AccessTokenCredentials};
use pricetrail_registry::BigQuerySettings;
use pricetrail_store::{Fault, GOOGLE_SIGN_IN, install_tls, retry};
use serde_json::{Value, json};

const NOT_FOUND: u16 = 404;
const EXISTS: u16 = 409;
/// The reasons of failures that pass, though their status may be 403 or 400.
const PASSING: [&str; 6] = [
    "backendError",
    "internalError",
    "jobBackendError",
    "jobInternalError",
    "jobRateLimitExceeded",
    "rateLimitExceeded",
];

pub(crate) struct Dataset {
    client: Client,
    settings: BigQuerySettings,
}

/// Whether a job's id was free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Submitted {
    New,
    /// By another loader, an earlier one, or a try of this call whose reply was lost.
    Earlier,
}

/// Why a job failed.
pub(crate) struct Failure {
    pub(crate) message: String,
    /// Whether the same job may succeed after a pause.
    pub(crate) may_pass: bool,
}

impl From<ErrorProto> for Failure {
    fn from(error: ErrorProto) -> Self {
        Self {
            may_pass: error.reason.is_some_and(|reason| PASSING.contains(&reason.as_str())),
            message: error.message.unwrap_or_default(),
        }
    }
}

impl Dataset {
    pub(crate) async fn connect(settings: &BigQuerySettings) -> Result<Self> {
        install_tls();
        let mut builder = ClientBuilder::new();
        let token = match &settings.endpoint {
            Some(url) => {
                builder.with_v2_base_url(format!(
                    "{}/bigquery/v2",
                    url.as_str().trim_end_matches('/')
                ));
                Token(None)
            }
            None => Token(Some(
                credentials::Builder::default()
                    .build_access_token_credentials()
                    .context(GOOGLE_SIGN_IN)?,
            )),
        };
        let client = builder.build_from_authenticator(Arc::new(token)).await?;
        Ok(Self { client, settings: settings.clone() })
    }

    pub(crate) fn name(&self) -> &str {
        &self.settings.dataset
    }

    /// A table, as SQL names it.
    pub(crate) fn quoted(&self, table: &str) -> String {
        format!("`{}.{}.{table}`", self.settings.project, self.name())
    }

    /// A table, as the API names it.
    pub(crate) fn reference(&self, table: &str) -> Value {
        json!({ "projectId": self.settings.project, "datasetId": self.name(), "tableId": table })
    }

    /// The table with this one's name. It is made, and the dataset too, only if it is missing.
    pub(crate) async fn get_or_create(&self, table: &Table) -> Result<Table> {
        let (project, api) = (&self.settings.project, self.client.table());
        let get = || api.get(project, self.name(), table.table_id(), None);
        if let Some(found) = call_unless(NOT_FOUND, get).await? {
            return Ok(found);
        }
        let datasets = self.client.dataset();
        if call_unless(NOT_FOUND, || datasets.get(project, self.name())).await?.is_none() {
            let new = DatasetResource::new(project, self.name()).location(&self.settings.location);
            call_unless(EXISTS, || datasets.create(new.clone())).await?;
        }
        call_unless(EXISTS, || api.create(table.clone())).await?;
        call(get).await
    }

    pub(crate) async fn patch(&self, table: &Table) -> Result<()> {
        let (project, api) = (&self.settings.project, self.client.table());
        call(|| api.patch(project, self.name(), table.table_id(), table.clone())).await.map(drop)
    }

    /// All rows of a query with `N` columns and no nulls.
    pub(crate) async fn query<const N: usize>(&self, sql: &str) -> Result<Vec<[String; N]>> {
        let (project, api) = (&self.settings.project, self.client.job());
        let location = Some(self.settings.location.to_string());
        let request = QueryRequest {
            location: location.clone(),
            maximum_bytes_billed: Some(self.settings.max_bytes_billed.as_u64().to_string()),
            use_query_cache: Some(false),
            ..QueryRequest::new(sql)
        };
        let first = call(|| api.query(project, request.clone())).await?;
        let job = first.job_reference.and_then(|job| job.job_id);
        let mut rows = first.rows.unwrap_or_default();
        let (mut complete, mut page_token) = (first.job_complete, first.page_token);
        // Each call waits up to ten seconds for the job.
        while complete != Some(true) || page_token.is_some() {
            let job = job.as_deref().context("BigQuery did not name an unfinished query")?;
            let page = GetQueryResultsParameters {
                location: location.clone(),
                page_token,
                ..Default::default()
            };
            let next = call(|| api.get_query_results(project, job, page.clone())).await?;
            rows.extend(next.rows.into_iter().flatten());
            (complete, page_token) = (next.job_complete, next.page_token);
        }
        let cells = |row: TableRow| {
            let texts = row.columns?.into_iter().map(|cell| Some(cell.value?.as_str()?.to_owned()));
            texts.collect::<Option<Vec<_>>>()?.try_into().ok()
        };
        rows.into_iter()
            .map(cells)
            .collect::<Option<_>>()
            .context("a query gave rows of another shape")
    }

    /// The result of a query that gives one whole number.
    pub(crate) async fn number(&self, sql: &str) -> Result<u64> {
        let rows = self.query(sql).await?;
        let [number] = rows.first().context("a query gave no row")?;
        Ok(number.parse()?)
    }

    /// Starts a job, unless there is one with this id.
    pub(crate) async fn submit(&self, id: &str, configuration: Value) -> Result<Submitted> {
        let BigQuerySettings { project, location, .. } = &self.settings;
        let job: Job = serde_json::from_value(json!({
            "jobReference": { "projectId": project, "location": location, "jobId": id },
            "configuration": configuration,
        }))?;
        let started =
            call_unless(EXISTS, || self.client.job().insert(project, job.clone())).await?;
        Ok(if started.is_some() { Submitted::New } else { Submitted::Earlier })
    }

    /// Waits for a job to end, and gives the reason if it failed.
    pub(crate) async fn failure(&self, id: &str) -> Result<Option<Failure>> {
        let BigQuerySettings { project, location, .. } = &self.settings;
        let mut pause = Duration::from_millis(200);
        loop {
            let job = call(|| self.client.job().get_job(project, id, Some(location))).await?;
            if let Some(status) =
                job.status.filter(|status| status.state.as_deref() == Some("DONE"))
            {
                return Ok(status.error_result.map(Failure::from));
            }
            tokio::time::sleep(pause).await;
            pause = Duration::from_secs(5).min(pause * 2);
        }
    }
}

impl fmt::Display for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the dataset {}.{}", self.settings.project, self.name())
    }
}

async fn call<T, F>(request: impl Fn() -> F) -> Result<T>
where
    F: Future<Output = Result<T, BQError>>,
{
    retry(|| async { request().await.map_err(fault) }).await
}

/// Like [`call`], but one status is an answer, `None`, and no failure.
async fn call_unless<T, F>(status: u16, request: impl Fn() -> F) -> Result<Option<T>>
where
    F: Future<Output = Result<T, BQError>>,
{
    call(|| async {
        match request().await {
            Err(BQError::ResponseError { error }) if error.error.code == i64::from(status) => {
                Ok(None)
            }
            other => other.map(Some),
        }
    })
    .await
}

fn fault(error: BQError) -> Fault {
    match error {
        BQError::ResponseError { error: reply } => {
            let (code, reasons) = (reply.error.code, reply.error.errors);
            let error = anyhow!("BigQuery answered {code}: {}", reply.error.message);

            let mut reasons = reasons.iter().filter_map(|detail| detail.get("reason"));
            if reasons.any(|reason| PASSING.contains(&reason.as_str())) {
                return Fault::Transient(error);
            }
            Fault::of_status(u16::try_from(code).ok(), error)
        }
        BQError::RequestError(error) => Fault::Transient(error.into()),
        BQError::InvalidApplicationDefaultCredentialsAuthenticator(error) => match error.kind() {
            io::ErrorKind::Interrupted => Fault::Transient(anyhow!(error).context(GOOGLE_SIGN_IN)),
            _ => Fault::Lasting(anyhow!(error).context(GOOGLE_SIGN_IN)),
        },
        other => Fault::Lasting(other.into()),
    }
}

/// The credentials that Cloud Storage uses too. An emulator gets none.
#[derive(Clone)]
struct Token(Option<AccessTokenCredentials>);

#[async_trait]
impl Authenticator for Token {
    async fn access_token(&self) -> Result<String, BQError> {
        let Some(credentials) = &self.0 else { return Ok("anonymous".into()) };
        credentials.access_token().await.map(|access| access.token).map_err(|error| {
            let kind = if error.is_transient() {
                io::ErrorKind::Interrupted
            } else {
                io::ErrorKind::Other
            };
            BQError::InvalidApplicationDefaultCredentialsAuthenticator(io::Error::new(kind, error))
        })
    }
}
