//! A store under a prefix of a bucket.
//!
//! A [`Service`] makes single calls to one cloud. [`Bucket`] adds all that the clouds share:
//! prefixes, paging, retries and leases.

mod google;
mod lease;
mod s3_azure;
mod service;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use pricetrail_model::UsageError;

pub use self::google::GOOGLE_SIGN_IN;
use self::service::{Condition, Listing, Service, Version};
use crate::backend::Backend;
use crate::{Created, Environment, Fault, Lease, install_tls, retry};

pub(crate) struct Bucket {
    service: Box<dyn Service>,
    /// Such as `gs://bucket/`.
    url: String,
    /// Empty, or ending in `/`.
    prefix: String,
}

impl Bucket {
    /// Opens `scheme://path`. It makes no request yet.
    pub(crate) async fn open(scheme: &str, path: &str, environment: &Environment) -> Result<Self> {
        let mistake = |what: &str| UsageError::new(format!("{scheme}://{path}: {what}"));
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        let plain = |part: &str| {
            part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.=".contains(c))
                && part.chars().any(|c| c != '.')
        };
        if !plain(name) || !prefix.split_terminator('/').all(plain) {
            let form = "write a bucket and an optional prefix, in letters, digits and -_.=";
            return Err(mistake(&format!("{form}: {scheme}://bucket/prefix")).into());
        }
        install_tls();
        let scheme = scheme.to_ascii_lowercase();
        let service: Box<dyn Service> = match scheme.as_str() {
            "gs" => Box::new(google::CloudStorage::open(name, environment).await?),
            "s3" => Box::new(s3_azure::s3(name, environment)?),
            "az" => Box::new(s3_azure::azure(name, environment)?),
            _ => return Err(mistake("a store is a folder, gs://, s3:// or az://").into()),
        };
        let prefix = prefix.split_terminator('/').map(|part| format!("{part}/")).collect();
        Ok(Self { service, url: format!("{scheme}://{name}/"), prefix })
    }

    fn name(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }

    async fn read(&self, key: &str) -> Result<Option<(Bytes, Version)>> {
        let name = self.name(key);
        retry(|| self.service.read(&name)).await
    }

    async fn write(&self, key: &str, bytes: Bytes, when: Condition) -> Result<Option<Version>> {
        let name = self.name(key);
        retry(|| self.service.write(&name, bytes.clone(), &when)).await
    }

    /// All pages of a listing, in byte order, with `strip` taken off the front of each name.
    async fn names(&self, listing: Listing<'_>, strip: &str) -> Result<Vec<String>> {
        let (mut names, mut token) = (Vec::new(), None);
        loop {
            let page = retry(|| self.service.page(listing, token.as_deref())).await?;
            let relative = page.names.iter().filter_map(|name| name.strip_prefix(strip));
            names.extend(relative.map(str::to_owned));
            token = page.next.filter(|token| !token.is_empty());
            if token.is_none() {
                return Ok(names);
            }
        }
    }
}

#[async_trait]
impl Backend for Bucket {
    fn locate(&self, key: &str) -> String {
        format!("{}{}", self.url, self.name(key))
    }

    async fn get(&self, key: &str) -> Result<Option<Bytes>> {
        Ok(self.read(key).await?.map(|(bytes, _)| bytes))
    }

    async fn list(&self, prefix: &str, after: &str) -> Result<Vec<String>> {
        let from = (!after.is_empty()).then(|| self.name(after));
        let listing = Listing { prefix: &self.name(prefix), from: from.as_deref(), folders: false };
        let mut keys = self.names(listing, &self.prefix).await?;
        // A cloud console makes a folder as an empty object whose name ends in a slash.
        keys.retain(|key| key.as_str() > after && !key.ends_with('/'));
        keys.sort_unstable();
        Ok(keys)
    }

    async fn folders(&self, prefix: &str) -> Result<Vec<String>> {
        let prefix = &self.name(prefix);
        let names = self.names(Listing { prefix, from: None, folders: true }, prefix).await?;
        let mut names: Vec<_> =
            names.iter().map(|name| name.trim_end_matches('/').into()).collect();
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    async fn create(&self, key: &str, bytes: Bytes) -> Result<Created> {
        let name = self.name(key);
        let written = retry(|| async {
            match self.service.write(&name, bytes.clone(), &Condition::Absent).await {
                // A service may refuse for a lock, or for want of the right to overwrite, before it
                // looks at the condition.
                Err(Fault::Lasting(_)) if matches!(self.service.read(&name).await, Ok(Some(_))) => {
                    Ok(None)
                }
                other => other,
            }
        })
        .await?;
        Ok(if written.is_some() { Created::New } else { Created::Exists })
    }

    async fn put(&self, key: &str, bytes: Bytes) -> Result<()> {
        self.write(key, bytes, Condition::Always).await.map(drop)
    }

    async fn delete(&self, key: &str) -> Result<()> {
        let name = self.name(key);
        retry(|| self.service.delete(&name)).await
    }

    async fn try_lease(self: Arc<Self>, key: &str, term: Duration) -> Result<Option<Lease>> {
        lease::try_take(self, key, term).await
    }
}
