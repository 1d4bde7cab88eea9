//! The ways out: one HTTP client for direct requests, and one for each proxy.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use pricetrail_registry::{Proxy, Value};
use reqwest::{Certificate, Client, ClientBuilder};
use url::Url;

use crate::address::PublicResolver;
use crate::lock;
use crate::secrets::Secrets;

pub(crate) struct Routes {
    workspace: PathBuf,
    direct: Client,
    proxied: Mutex<Vec<(Proxy, Client)>>,
}

impl Routes {
    pub(crate) fn new(workspace: PathBuf) -> Result<Self> {
        let direct = builder(None).build().context("cannot set up TLS")?;
        Ok(Self { workspace, direct, proxied: Mutex::default() })
    }

    /// The client for a site with this proxy, whose credentials are added to `secrets`.
    pub(crate) fn client(&self, proxy: Option<&Proxy>, secrets: &mut Secrets) -> Result<Client> {
        let Some(proxy) = proxy else { return Ok(self.direct.clone()) };
        let url = address_of(proxy)?;
        let decoded = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let resolve = |value: &Option<Value>| value.as_ref().map(Value::resolve).transpose();
        let username = resolve(&proxy.username)?.unwrap_or_else(|| decoded(url.username()));
        let password =
            resolve(&proxy.password)?.unwrap_or_else(|| decoded(url.password().unwrap_or("")));
        let mut through = reqwest::Proxy::all(url.clone()).map_err(reqwest::Error::without_url)?;
        if !(username.is_empty() && password.is_empty()) {
            through = through.basic_auth(&username, &password);
            secrets.add(&BASE64_STANDARD.encode(format!("{username}:{password}")));
            secrets.add(if password.is_empty() { &username } else { &password });
        }

        let mut proxied = lock(&self.proxied);
        if let Some((_, client)) = proxied.iter().find(|(known, _)| known == proxy) {
            return Ok(client.clone());
        }
        let client = builder(url.host_str())
            .proxy(through)
            .tls_certs_merge(self.certificates(proxy)?)
            .build()
            .context("cannot set up TLS for the proxy")?;
        proxied.push((proxy.clone(), client.clone()));
        Ok(client)
    }

    fn certificates(&self, proxy: &Proxy) -> Result<Vec<Certificate>> {
        let Some(file) = &proxy.ca else { return Ok(Vec::new()) };
        let read = || {
            let found = Certificate::from_pem_bundle(&std::fs::read(self.workspace.join(file))?)?;
            ensure!(!found.is_empty(), "it holds no PEM certificate");
            Ok(found)
        };
        read().with_context(|| format!("cannot read the proxy's CA {}", file.display()))
    }
}

fn address_of(proxy: &Proxy) -> Result<Url> {
    // The message leaves the URL out, since it can hold a password.
    Url::parse(&proxy.url.resolve()?)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h"))
        .filter(Url::has_host)
        .context("the proxy's `url` must start with http://, https:// or socks5h://")
}

/// A client that sends exactly what it is told to: each redirect and retry must pass the rules,
/// and the address that sites see is a matter of settings, not of the environment.
fn builder(proxy: Option<&str>) -> ClientBuilder {
    Client::builder()
        .no_proxy()
        .no_decompression()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .dns_resolver(PublicResolver { proxy: proxy.map(str::to_owned) })
        .http1_title_case_headers()
        .http1_allow_obsolete_multiline_headers_in_responses(true)
        .http1_ignore_invalid_headers_in_responses(true)
        // The defaults, 100 headers and 16 KiB, are less than some shops send.
        .http1_max_headers(1000)
        .http2_max_header_list_size(256 << 10)
        .http2_initial_stream_window_size(256 << 10)
        .pool_idle_timeout(Duration::from_secs(30))
}
