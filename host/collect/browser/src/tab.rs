//! One page, in a profile of its own. Dropping it discards both.

use std::time::Duration;

use anyhow::{Context, Result};
use chromiumoxide_cdp::cdp::browser_protocol::{browser, emulation, fetch, network, page, target};
use chromiumoxide_types::Command;
use chromiumoxide_types::{CallId, Message};

use crate::Job;
use crate::pipe::{Channel, Pipe};

const OPEN_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct Tab {
    channel: Channel,
    profile: browser::BrowserContextId,
    session: Option<target::SessionId>,
    /// The id of the page's top frame.
    pub(crate) frame: String,
}

impl Tab {
    /// A blank page that will pause each of its requests.
    pub(crate) async fn open(pipe: &Pipe, job: &Job) -> Result<Self> {
        let open = async {
            let (mut channel, new) =
                (pipe.channel(), target::CreateBrowserContextParams::default());
            let profile = channel.call(None, new).await?.browser_context_id;
            let mut tab = Self { channel, profile, session: None, frame: String::new() };
            tab.attach().await?;
            tab.prepare(job).await?;
            Ok(tab)
        };
        tokio::time::timeout(OPEN_TIMEOUT, open).await.context("it did not open a page in time")?
    }

    async fn attach(&mut self) -> Result<()> {
        let mut downloads =
            browser::SetDownloadBehaviorParams::new(browser::SetDownloadBehaviorBehavior::Deny);
        downloads.browser_context_id = Some(self.profile.clone());
        self.call(downloads).await?;

        let mut blank = target::CreateTargetParams::new("about:blank");
        blank.browser_context_id = Some(self.profile.clone());
        let page = self.call(blank).await?.target_id;
        self.frame.clone_from(page.inner());

        let mut attach = target::AttachToTargetParams::new(page);
        attach.flatten = Some(true);
        let session = self.call(attach).await?.session_id;
        self.channel.listen(self.session.insert(session))
    }

    async fn prepare(&mut self, job: &Job) -> Result<()> {
        let mut identity = emulation::SetUserAgentOverrideParams::new(&job.user_agent);
        identity.accept_language = Some(job.locale.clone());
        self.call(identity).await?;
        for (name, value) in &job.cookies {
            let mut cookie = network::SetCookieParams::new(name, value);
            (cookie.url, cookie.path) = (Some(job.url.to_string()), Some("/".to_owned()));
            self.send(cookie)?;
        }
        self.call(page::EnableParams::default()).await?;
        self.call(fetch::EnableParams::default()).await?;
        Ok(())
    }

    /// Sends a command. Its reply comes through [`next`](Self::next).
    pub(crate) fn send(&self, command: impl Command) -> Result<CallId> {
        self.channel.send(self.session.as_ref(), command)
    }

    /// The next reply or event. Dropping the future loses none.
    pub(crate) async fn next(&mut self) -> Result<Message> {
        self.channel.next().await
    }

    async fn call<C: Command>(&mut self, command: C) -> Result<C::Response> {
        self.channel.call(self.session.as_ref(), command).await
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        // This fails only if Chromium is gone, and the profile with it.
        self.channel
            .send(None, target::DisposeBrowserContextParams::new(self.profile.clone()))
            .ok();
    }
}
