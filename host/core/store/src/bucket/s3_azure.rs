//! Amazon S3 and Azure Blob Storage, through `object_store`.

use std::str::FromStr;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use object_store::aws::{AmazonS3, AmazonS3Builder, Checksum};
use object_store::azure::{MicrosoftAzure, MicrosoftAzureBuilder};
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{
    Attribute, Attributes, ClientOptions, Error, ObjectStore, ObjectStoreExt, PutMode, PutOptions,
    RetryConfig, UpdateVersion,
};
use pricetrail_model::UsageError;

use super::service::{Condition, Listing, Page, Service, Version, content_type};
use crate::{Environment, Fault};

pub(super) struct Client<S>(S);

pub(super) fn s3(bucket: &str, environment: &Environment) -> Result<Client<AmazonS3>, UsageError> {
    let builder = AmazonS3Builder::new()
        .with_client_options(ClientOptions::new().with_timeout_disabled())
        .with_checksum_algorithm(Checksum::SHA256);
    settings(environment, &["AWS_"])
        .fold(builder, |builder, (key, value)| builder.with_config(key, value))
        .with_bucket_name(bucket)
        .with_retry(one_try())
        .build()
        .map(Client)
        .map_err(|error| {
            UsageError::new(format!("s3://{bucket}: {error}; check the AWS_ variables"))
        })
}

pub(super) fn azure(
    container: &str,
    environment: &Environment,
) -> Result<Client<MicrosoftAzure>, UsageError> {
    let builder = MicrosoftAzureBuilder::new()
        .with_client_options(ClientOptions::new().with_timeout_disabled());
    settings(environment, &["AZURE_", "IDENTITY_ENDPOINT"])
        .fold(builder, |builder, (key, value)| builder.with_config(key, value))
        .with_container_name(container)
        .with_retry(one_try())
        .build()
        .map(Client)
        .map_err(|error| {
            UsageError::new(format!("az://{container}: {error}; set AZURE_STORAGE_ACCOUNT_NAME"))
        })
}

/// The variables that are settings of one cloud's client.
fn settings<'a, K: FromStr>(
    environment: &'a Environment,
    prefixes: &'a [&str],
) -> impl Iterator<Item = (K, &'a String)> {
    environment
        .iter()
        .filter(|(name, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)))
        .filter_map(|(name, value)| Some((name.to_ascii_lowercase().parse().ok()?, value)))
}

/// The bucket does the retrying. This library would not repeat a create whose reply was lost.
fn one_try() -> RetryConfig {
    RetryConfig { max_retries: 0, retry_timeout: Duration::ZERO, ..RetryConfig::default() }
}

#[async_trait]
impl<S: ObjectStore + PaginatedListStore> Service for Client<S> {
    async fn read(&self, name: &str) -> Result<Option<(Bytes, Version)>, Fault> {
        let reply = match self.0.get(&path(name)?).await {
            Err(Error::NotFound { .. }) => return Ok(None),
            reply => reply.map_err(fault)?,
        };
        let version = reply.meta.e_tag.clone().unwrap_or_default();
        Ok(Some((reply.bytes().await.map_err(fault)?, version)))
    }

    async fn write(
        &self,
        name: &str,
        bytes: Bytes,
        condition: &Condition,
    ) -> Result<Option<Version>, Fault> {
        let mode = match condition.clone() {
            Condition::Always => PutMode::Overwrite,
            Condition::Absent => PutMode::Create,
            Condition::Still(tag) => {
                PutMode::Update(UpdateVersion { e_tag: Some(tag), version: None })
            }
        };
        let attributes = Attributes::from_iter([(Attribute::ContentType, content_type(name))]);
        let (path, options) = (path(name)?, PutOptions { mode, attributes, ..Default::default() });
        match self.0.put_opts(&path, bytes.into(), options).await {
            Err(Error::Precondition { .. }) => Ok(None),
            // S3 also says this of a rival's write that is still under way, and may yet fail.
            Err(conflict @ Error::AlreadyExists { .. }) => match self.0.head(&path).await {
                Ok(_) if !matches!(condition, Condition::Always) => Ok(None),
                _ => Err(Fault::Transient(conflict.into())),
            },
            written => Ok(Some(written.map_err(fault)?.e_tag.unwrap_or_default())),
        }
    }

    async fn delete(&self, name: &str) -> Result<(), Fault> {
        match self.0.delete(&path(name)?).await {
            Err(Error::NotFound { .. }) => Ok(()),
            deleted => deleted.map_err(fault),
        }
    }

    async fn page(&self, listing: Listing<'_>, token: Option<&str>) -> Result<Page, Fault> {
        let options = PaginatedListOptions {
            offset: listing.from.map(str::to_owned),
            delimiter: listing.folders.then(|| "/".into()),
            page_token: token.map(str::to_owned),
            max_keys: Some(1000),
            ..Default::default()
        };
        let page = self.0.list_paginated(Some(listing.prefix), options).await.map_err(fault)?;
        let objects = page.result.objects.into_iter().map(|object| object.location);
        let paths = if listing.folders { page.result.common_prefixes } else { objects.collect() };
        Ok(Page { names: paths.into_iter().map(String::from).collect(), next: page.page_token })
    }
}

fn path(name: &str) -> Result<Path, Fault> {
    Path::parse(name).map_err(|error| Fault::Lasting(error.into()))
}

fn fault(error: Error) -> Fault {
    // Its message holds all of its causes. Only that tells the status of a `Generic` error.
    let message = error.to_string();
    let status =
        message.split_once("status code: ").and_then(|(_, rest)| rest.get(..3)?.parse().ok());
    match error {
        // S3 answers 400 to an upload that stalls.
        Error::Generic { .. } if message.contains("<Code>RequestTimeout</Code>") => {
            Fault::Transient(anyhow::Error::msg(message))
        }
        Error::Generic { .. } => Fault::of_status(status, anyhow::Error::msg(message)),
        _ => Fault::Lasting(anyhow::Error::msg(message)),
    }
}
