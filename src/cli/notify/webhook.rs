//! Posts to an incoming webhook. Its URL is a password, so no error here holds any part of it, or of an answer.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use backon::{ExponentialBuilder, Retryable};
use http::header::{CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::{Request, Uri};
use kube::Client;
use kube::client::Body;
use serde_json::json;

use crate::source::live::{self, ErrorResponse, Failure};

const RETRIES: usize = 2;
const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(10);

pub(super) struct Webhook {
    server: Uri,
    path: String,
}

impl Webhook {
    pub(super) fn new(url: &str) -> Result<Self> {
        let is_usable = |url: &Uri| {
            matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some_and(|host| !host.is_empty())
        };
        let mut parts = url.parse().ok().filter(is_usable).context("it is not an http or https URL")?.into_parts();
        ensure!(
            parts.authority.as_ref().is_none_or(|authority| !authority.as_str().contains('@')),
            "a user and password in the URL are not supported"
        );
        let path = parts.path_and_query.replace("/".parse()?).map(|path| path.to_string()).unwrap_or_default();
        Ok(Self { server: Uri::from_parts(parts)?, path })
    }

    pub(super) fn post(&self, text: &str) -> Result<()> {
        // Mattermost ignores the keys after the first.
        let body = json!({"text": text, "parse": "none", "unfurl_links": false, "unfurl_media": false}).to_string();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let outcome = runtime.block_on(async {
            let client = live::anonymous_client(&self.server)?;
            let attempts = (|| self.try_once(&client, &body))
                .retry(ExponentialBuilder::new().with_max_times(RETRIES))
                .when(Failure::is_retryable)
                .adjust(|failure, pause| match failure {
                    Failure::Response(ErrorResponse { retry_after: Some(asked), .. }) => {
                        pause.map(|pause| pause.max(*asked).min(MAX_RETRY_AFTER))
                    }
                    _ => pause,
                });
            anyhow::Ok(attempts.await?)
        });
        // A name lookup that hangs cannot be cancelled.
        runtime.shutdown_background();
        // An error about a certificate quotes the host.
        let host = format!("{:?}", self.server.host().unwrap_or_default());
        outcome.map_err(|error| match error.downcast_ref() {
            // The usual words for 401 are about logging in to a cluster.
            Some(Failure::Response(ErrorResponse { code, .. })) => anyhow!("the webhook answered {code}"),
            _ => anyhow!(format!("{error:#}").replace(&host, "of the webhook")),
        })
    }

    async fn try_once(&self, client: &Client, body: &str) -> Result<(), Failure> {
        let request = Request::post(&self.path)
            .header(CONTENT_TYPE, "application/json")
            .header(USER_AGENT, concat!("cluster-audit/", env!("CARGO_PKG_VERSION")))
            .body(Body::from(body.as_bytes().to_vec()))
            .map_err(|error| Failure::NoConnection(error.to_string()))?;
        let response = tokio::time::timeout(TIMEOUT, client.send(request)).await;
        let response = response.map_err(|_| Failure::IdleTimeout(TIMEOUT))??;
        if response.status().is_success() {
            return Ok(());
        }
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        Err(Failure::Response(ErrorResponse {
            code: response.status(),
            message: String::new(),
            continue_token: String::new(),
            retry_after: seconds.map(Duration::from_secs),
        }))
    }
}
