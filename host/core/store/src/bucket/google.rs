//! Google Cloud Storage.

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use bytes::{Bytes, BytesMut};
use google_cloud_auth::credentials::{self, CacheableResource, Credentials, anonymous};
use google_cloud_gax::retry_policy::NeverRetry;
use google_cloud_storage::client::Storage;
use google_cloud_storage::read_resume_policy::NeverResume;
use pricetrail_model::UsageError;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use url::Url;

use super::service::{Condition, Listing, Page, Service, Version, content_type};
use crate::{Environment, Fault};

/// What to tell a person when Google's libraries find no account.
pub const GOOGLE_SIGN_IN: &str =
    "no Google credentials; outside Google Cloud, run `gcloud auth application-default login`";

const GOOGLE: &str = "https://storage.googleapis.com";
const EMULATOR: &str = "STORAGE_EMULATOR_HOST";

/// Reads and writes go through Google's client, which checks CRC32C both ways. It lists and deletes
/// only over gRPC, which no emulator serves, so those two calls use the JSON API.
pub(super) struct CloudStorage {
    client: Storage,
    /// The bucket, as the client names it.
    bucket: String,
    http: reqwest::Client,
    credentials: Credentials,
    /// The JSON API's collection of the bucket's objects.
    objects: Url,
}

impl CloudStorage {
    pub(super) async fn open(bucket: &str, environment: &Environment) -> Result<Self> {
        let emulator = environment.get(EMULATOR).map(|host| host.trim_end_matches('/'));
        let (endpoint, credentials) = match emulator.filter(|host| !host.is_empty()) {
            Some(host) => {
                let scheme = if host.contains("://") { "" } else { "http://" };
                (format!("{scheme}{host}"), anonymous::Builder::new().build())
            }
            None => {
                (GOOGLE.into(), credentials::Builder::default().build().context(GOOGLE_SIGN_IN)?)
            }
        };
        let objects = Url::parse(&format!("{endpoint}/storage/v1/b/{bucket}/o"))
            .map_err(|_| UsageError::new(format!("{EMULATOR} is not a host and port")))?;
        let client = Storage::builder()
            .with_endpoint(endpoint)
            .with_credentials(credentials.clone())
            .with_retry_policy(NeverRetry)
            .with_read_resume_policy(NeverResume)
            // Every object is in memory and is sent in one request.
            .with_resumable_upload_threshold(usize::MAX)
            .build()
            .await?;
        let (bucket, http) = (format!("projects/_/buckets/{bucket}"), reqwest::Client::new());
        Ok(Self { client, bucket, http, credentials, objects })
    }

    async fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, Fault> {
        let request = self.http.request(method, url);
        match self.credentials.headers(Default::default()).await {
            Ok(CacheableResource::New { data, .. }) => Ok(request.headers(data)),
            Ok(CacheableResource::NotModified) => Ok(request),
            Err(error) if error.is_transient() => {
                Err(Fault::Transient(anyhow!(error).context(GOOGLE_SIGN_IN)))
            }
            Err(error) => Err(Fault::Lasting(anyhow!(error).context(GOOGLE_SIGN_IN))),
        }
    }
}

#[async_trait]
impl Service for CloudStorage {
    async fn read(&self, name: &str) -> Result<Option<(Bytes, Version)>, Fault> {
        let mut reply = match self.client.read_object(&self.bucket, name).send().await {
            Err(error) if error.http_status_code() == Some(404) => return Ok(None),
            reply => reply.map_err(fault)?,
        };
        let mut bytes = BytesMut::new();
        while let Some(chunk) = reply.next().await {
            bytes.extend_from_slice(&chunk.map_err(fault)?);
        }
        Ok(Some((bytes.freeze(), reply.object().generation.to_string())))
    }

    async fn write(
        &self,
        name: &str,
        bytes: Bytes,
        condition: &Condition,
    ) -> Result<Option<Version>, Fault> {
        let write = self
            .client
            .write_object(&self.bucket, name, bytes)
            .set_content_type(content_type(name));
        let write = match condition {
            Condition::Always => write,
            Condition::Absent => write.set_if_generation_match(0),
            Condition::Still(version) => write.set_if_generation_match(
                version.parse::<i64>().map_err(|error| Fault::Lasting(error.into()))?,
            ),
        };
        #[expect(deprecated, reason = "the emulator would store a trailing checksum as content")]
        let write = write.precompute_checksums().await.map_err(fault)?;
        match Box::pin(write.send_unbuffered()).await {
            Err(error) if error.http_status_code() == Some(412) => Ok(None),
            written => Ok(Some(written.map_err(fault)?.generation.to_string())),
        }
    }

    async fn delete(&self, name: &str) -> Result<(), Fault> {
        let mut url = self.objects.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.push(name);
        }
        let reply = self.request(Method::DELETE, url).await?.send().await.map_err(no_reply)?;
        if reply.status() != StatusCode::NOT_FOUND {
            successful(reply).await?;
        }
        Ok(())
    }

    async fn page(&self, listing: Listing<'_>, token: Option<&str>) -> Result<Page, Fault> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Reply {
            items: Vec<Item>,
            prefixes: Vec<String>,
            next_page_token: Option<String>,
        }
        #[derive(Deserialize)]
        struct Item {
            name: String,
        }

        let request = self.request(Method::GET, self.objects.clone()).await?.query(&[
            ("prefix", Some(listing.prefix)),
            ("startOffset", listing.from),
            ("delimiter", listing.folders.then_some("/")),
            ("pageToken", token),
            ("maxResults", Some("1000")),
            ("fields", Some("items(name),prefixes,nextPageToken")),
        ]);
        let reply = successful(request.send().await.map_err(no_reply)?).await?;
        let reply: Reply = reply.json().await.map_err(no_reply)?;
        let objects = reply.items.into_iter().map(|item| item.name);
        let names = if listing.folders { reply.prefixes } else { objects.collect() };
        Ok(Page { names, next: reply.next_page_token })
    }
}

async fn successful(reply: reqwest::Response) -> Result<reqwest::Response, Fault> {
    let status = reply.status();
    if status.is_success() {
        return Ok(reply);
    }
    Err(refusal(status.as_u16(), &reply.bytes().await.map_err(no_reply)?))
}

fn refusal(status: u16, body: &[u8]) -> Fault {
    let json: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();
    let text = String::from_utf8_lossy(body);
    let message = json["error"]["message"].as_str().unwrap_or(text.trim());
    let advice = match status {
        401 | 403 => "; check the account's roles on the bucket",
        404 => "; check that the bucket exists",
        _ => "",
    };
    Fault::of_status(Some(status), anyhow!("Cloud Storage answered {status}: {message}{advice}"))
}

fn no_reply(error: reqwest::Error) -> Fault {
    Fault::Transient(error.without_url().into())
}

fn fault(error: google_cloud_gax::error::Error) -> Fault {
    match (error.http_status_code(), error.http_payload()) {
        (Some(status), Some(body)) => refusal(status, body),
        _ if !error.is_authentication() => Fault::of_status(error.http_status_code(), error),
        _ if error.is_transient_and_before_rpc() => {
            Fault::Transient(anyhow!(error).context(GOOGLE_SIGN_IN))
        }
        _ => Fault::Lasting(anyhow!(error).context(GOOGLE_SIGN_IN)),
    }
}
