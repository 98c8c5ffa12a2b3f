//! Sends GET requests to one API server: a few at a time, each bounded in time and size, and retried.

use std::cell::{Cell, OnceCell};
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, DATE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER, USER_AGENT};
use http::{Request, Uri};
use http_body_util::BodyExt;
use jiff::Timestamp;
use kube::client::Body;
use kube::config::AuthInfo;
use kube::{Client, Config};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::credentials::{self, Plugins};
use super::failure::{Failure, Refusal};
use super::page::Status;
use super::{Connection, proxy, transport};

pub const JSON: &str = "application/json";

/// Over HTTP/1.1, each is a connection. Most lists are tiny; this many take them in two or three rounds.
const REQUESTS_AT_ONCE: usize = 16;
const RETRIES: usize = 5;
const LONGEST_RETRY_AFTER: Duration = Duration::from_mins(1);
/// An API server itself ends a request after a minute, so only something else trickles for longer than this.
const LONGEST_ANSWER: Duration = Duration::from_mins(15);
/// A page of the largest objects that etcd stores is smaller.
const LARGEST_ANSWER: usize = 1 << 30;
/// Enough to hold the token for the next page.
const PEEKED_BYTES: usize = 2048;

type Peek<'a> = &'a dyn Fn(&[u8]);

pub struct Server {
    /// For messages.
    pub address: String,
    client: Client,
    token: Option<SecretString>,
    longest_silence: Duration,
    slots: Semaphore,
    /// Set by the first answer, from its `Date`: ages are best measured on the clock that wrote the objects' times.
    first_contact: OnceCell<Timestamp>,
    /// Why the server never answered. Once that is known, no other request needs to find it out.
    absence: OnceCell<Failure>,
}

impl Server {
    pub fn new(mut config: Config, connection: &Connection, plugins: &Plugins) -> anyhow::Result<Self> {
        let is_local = proxy::is_loopback(&config.cluster_url) && config.proxy_url.is_none();
        if config.cluster_url.scheme_str() == Some("http") && !is_local {
            // Like kubectl, send no credentials over a network in the clear.
            config.auth_info = AuthInfo::default();
        }
        credentials::resolve(&mut config.auth_info, plugins)?;
        config.auth_info.impersonate = connection.impersonate.clone().or(config.auth_info.impersonate);
        // On loopback, compression only costs the server time.
        config.disable_compression |= is_local;
        config
            .headers
            .push((USER_AGENT, HeaderValue::from_static(concat!("cluster-audit/", env!("CARGO_PKG_VERSION")))));

        let via = config.proxy_url.as_ref().map(|proxy| format!(" through the proxy {}", without_password(proxy)));
        let address = without_password(&config.cluster_url) + &via.unwrap_or_default();
        Ok(Self {
            address,
            client: transport::client(&config)?,
            token: config.auth_info.token,
            longest_silence: Some(connection.request_timeout).filter(|time| !time.is_zero()).unwrap_or(Duration::MAX),
            slots: Semaphore::new(REQUESTS_AT_ONCE),
            first_contact: OnceCell::new(),
            absence: OnceCell::new(),
        })
    }

    pub fn first_contact(&self) -> Option<Timestamp> {
        self.first_contact.get().copied()
    }

    pub async fn get_json<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        self.get(path, JSON, &|_| {}, |body| serde_json::from_slice(&body).map_err(Failure::garbled)).await
    }

    /// `parse` is part of each try, since a body that was cut short may show only there. `peek` sees the start of
    /// a long answer while the rest is on its way.
    pub async fn get<T>(
        &self,
        path: &str,
        accept: &str,
        peek: Peek<'_>,
        parse: impl Fn(Bytes) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(100)).with_jitter();
        let was_silent = Cell::new(false);
        (|| async { parse(self.try_once(path, accept, peek).await?) })
            .retry(pauses.with_max_times(RETRIES))
            .when(|failure| {
                // Each silence costs the whole timeout, so it gets only one more try.
                let is_silent_again = matches!(failure, Failure::Silent(_)) && was_silent.replace(true);
                failure.may_pass() && !is_silent_again && self.absence.get().is_none()
            })
            .adjust(|failure, pause| match failure {
                Failure::Refused(Refusal { retry_after: Some(asked), .. }) => {
                    pause.filter(|_| *asked <= LONGEST_RETRY_AFTER).map(|pause| pause.max(*asked))
                }
                _ => pause,
            })
            .await
    }

    async fn try_once(&self, path: &str, accept: &str, peek: Peek<'_>) -> Result<Bytes, Failure> {
        let _slot = self.slots.acquire().await;
        if let Some(failure) = self.absence.get() {
            return Err(failure.clone());
        }
        let answer = timeout(LONGEST_ANSWER.max(self.longest_silence), self.exchange(path, accept, peek)).await;
        answer.unwrap_or(Err(Failure::Endless("it took over 15 minutes"))).inspect_err(|failure| {
            if self.first_contact().is_none() && matches!(failure, Failure::NoConnection(_) | Failure::Silent(_)) {
                self.absence.get_or_init(|| failure.clone());
            }
        })
    }

    async fn exchange(&self, path: &str, accept: &str, peek: Peek<'_>) -> Result<Bytes, Failure> {
        let request = Request::get(path).header(ACCEPT, accept).body(Body::empty()).map_err(Failure::garbled)?;
        let (head, body) = self.unless_silent(self.client.send(request)).await??.into_parts();
        self.first_contact.get_or_init(|| {
            let date = jiff::fmt::rfc2822::parse(header(&head.headers, &DATE));
            date.map_or_else(|_| Timestamp::now(), |date| date.timestamp())
        });
        let is_page = header(&head.headers, &CONTENT_TYPE).contains("html");
        if head.status.is_redirection() || (head.status.is_success() && is_page) {
            return Err(Failure::LoginPage);
        }
        let body = self.download(body, peek).await?;
        if head.status.is_success() {
            return Ok(body);
        }
        let Status { mut message, metadata } = Status::parse(&body).unwrap_or_default();
        if let Some(token) = &self.token {
            message = message.replace(token.expose_secret(), "[token]");
        }
        let retry_after = header(&head.headers, &RETRY_AFTER).parse().ok().map(Duration::from_secs);
        Err(Failure::Refused(Refusal { code: head.status, message, resume: metadata.r#continue, retry_after }))
    }

    async fn download(&self, mut body: Body, peek: Peek<'_>) -> Result<Bytes, Failure> {
        let mut whole = Vec::new();
        while let Some(frame) = self.unless_silent(body.frame()).await? {
            let was_short = whole.len() < PEEKED_BYTES;
            whole.extend_from_slice(&frame?.into_data().unwrap_or_default());
            if was_short && whole.len() >= PEEKED_BYTES {
                peek(&whole);
            }
            if whole.len() > LARGEST_ANSWER {
                return Err(Failure::Endless("one page is over 1 GiB"));
            }
        }
        Ok(whole.into())
    }

    async fn unless_silent<T>(&self, step: impl Future<Output = T>) -> Result<T, Failure> {
        timeout(self.longest_silence, step).await.map_err(|_| Failure::Silent(self.longest_silence))
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &HeaderName) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn without_password(url: &Uri) -> String {
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    format!("{}://{}{port}", url.scheme_str().unwrap_or_default(), url.host().unwrap_or_default())
}
