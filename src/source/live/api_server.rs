//! Sends GET requests to one API server: a few at a time, each bounded in time and size, and retried.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use bytes::{Bytes, BytesMut};
use http::header::{ACCEPT, CONTENT_TYPE, DATE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER, USER_AGENT};
use http::{Request, Uri};
use http_body_util::BodyExt;
use jiff::Timestamp;
use kube::client::Body;
use kube::config::AuthInfo;
use kube::{Client, Config};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use tokio::sync::{Mutex, Semaphore};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::api_resource::JSON;
use super::buffers::Buffers;
use super::exec_plugin::ExecPlugins;
use super::failure::{ErrorResponse, Failure};
use super::list_page::ErrorBody;
use super::{Connection, client, credentials, proxy};

/// Over HTTP/1.1, each is a connection. Most lists are tiny; this many take them in two or three rounds.
const MAX_CONCURRENT_REQUESTS: usize = 16;
/// An API server itself ends a request after a minute, so only something else trickles for longer than this.
const MAX_RESPONSE_TIME: Duration = Duration::from_mins(15);
/// A page of the largest objects that etcd stores is smaller.
const MAX_RESPONSE_BYTES: usize = 1 << 30;
/// Enough to hold the token for the next page.
const PEEKED_BYTES: usize = 2048;

/// How hard a request is tried.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Patience {
    Full,
    /// For what a scan can do without.
    Brief,
}

impl Patience {
    fn retries(self) -> usize {
        if self == Self::Full { 5 } else { 2 }
    }

    fn max_retry_after(self) -> Duration {
        Duration::from_secs(if self == Self::Full { 60 } else { 5 })
    }
}

type Peek<'a> = &'a dyn Fn(&[u8]);

pub(crate) struct ApiServer {
    /// For messages.
    pub address: String,
    config: Config,
    plugins: Arc<ExecPlugins>,
    /// A failed renewal is kept, so that the plugin does not run again for every list.
    session: Mutex<Result<Session, Failure>>,
    idle_timeout: Duration,
    permits: Semaphore,
    buffers: Buffers,
    /// Set by the first answer, from its `Date`: ages are best measured on the clock that wrote the objects' times.
    server_time: OnceCell<Timestamp>,
    /// Why the server never answered. Once that is known, no other request needs to find it out.
    connect_failure: OnceCell<Failure>,
}

/// A client, for as long as its credentials last.
#[derive(Clone)]
struct Session {
    client: Client,
    token: Option<SecretString>,
    renew_at: Option<Timestamp>,
}

impl Session {
    fn new(mut config: Config, plugins: &ExecPlugins) -> anyhow::Result<Self> {
        let renew_at = credentials::resolve(&mut config.auth_info, plugins)?;
        Ok(Self { client: client::build(&config)?, token: config.auth_info.token, renew_at })
    }
}

impl ApiServer {
    pub(crate) fn new(mut config: Config, connection: &Connection, plugins: Arc<ExecPlugins>) -> anyhow::Result<Self> {
        let is_local = proxy::is_loopback(&config.cluster_url) && config.proxy_url.is_none();
        if config.cluster_url.scheme_str() == Some("http") && !is_local {
            // Like kubectl, send no credentials over a network in the clear.
            config.auth_info = AuthInfo::default();
        }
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
            session: Mutex::new(Ok(Session::new(config.clone(), &plugins)?)),
            config,
            plugins,
            idle_timeout: Some(connection.request_timeout).filter(|time| !time.is_zero()).unwrap_or(Duration::MAX),
            buffers: Buffers::default(),
            permits: Semaphore::new(MAX_CONCURRENT_REQUESTS),
            server_time: OnceCell::new(),
            connect_failure: OnceCell::new(),
        })
    }

    pub(crate) fn server_time(&self) -> Option<Timestamp> {
        self.server_time.get().copied()
    }

    pub(crate) async fn get_json<T: DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        self.get(path, JSON, &|_| {}, |body| parse_json(&body)).await
    }

    pub(crate) async fn get_json_as<T: DeserializeOwned>(
        &self,
        path: &str,
        accept: &str,
        patience: Patience,
    ) -> Result<T, Failure> {
        self.get_with(path, accept, patience, &|_| {}, |body| parse_json(&body)).await
    }

    pub(crate) async fn get<T>(
        &self,
        path: &str,
        accept: &str,
        peek: Peek<'_>,
        parse: impl Fn(Bytes) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.get_with(path, accept, Patience::Full, peek, parse).await
    }

    /// `parse` is part of each try, since a body that was cut short may show only there. `peek` sees the start of
    /// a long answer while the rest is on its way.
    pub(crate) async fn get_with<T>(
        &self,
        path: &str,
        accept: &str,
        patience: Patience,
        peek: Peek<'_>,
        parse: impl Fn(Bytes) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(100)).with_jitter();
        let was_silent = Cell::new(patience == Patience::Brief);
        (|| async { parse(self.try_once(path, accept, peek).await?) })
            .retry(backoff.with_max_times(patience.retries()))
            .when(|failure| {
                // Each silence costs the whole timeout, so it gets one more try at most.
                let is_silent_again = matches!(failure, Failure::IdleTimeout(_)) && was_silent.replace(true);
                failure.is_retryable() && !is_silent_again && self.connect_failure.get().is_none()
            })
            .adjust(|failure, pause| match failure {
                Failure::Response(ErrorResponse { retry_after: Some(asked), .. }) => {
                    pause.filter(|_| *asked <= patience.max_retry_after()).map(|pause| pause.max(*asked))
                }
                _ => pause,
            })
            .await
    }

    async fn try_once(&self, path: &str, accept: &str, peek: Peek<'_>) -> Result<Bytes, Failure> {
        let _permit = self.permits.acquire().await;
        if let Some(failure) = self.connect_failure.get() {
            return Err(failure.clone());
        }
        let answer = timeout(MAX_RESPONSE_TIME.max(self.idle_timeout), self.exchange(path, accept, peek)).await;
        answer.unwrap_or(Err(Failure::Endless("it took over 15 minutes"))).inspect_err(|failure| {
            if self.server_time().is_none() && matches!(failure, Failure::NoConnection(_) | Failure::IdleTimeout(_)) {
                self.connect_failure.get_or_init(|| failure.clone());
            }
        })
    }

    async fn session(&self) -> Result<Session, Failure> {
        let mut session = self.session.lock().await;
        if session.as_ref().is_ok_and(|session| session.renew_at.is_some_and(|time| time <= Timestamp::now())) {
            let (config, plugins) = (self.config.clone(), Arc::clone(&self.plugins));
            let renewed = spawn_blocking(move || Session::new(config, &plugins)).await;
            *session = renewed
                .unwrap_or_else(|error| Err(error.into()))
                .map_err(|error| Failure::Renewal(format!("{error:#}")));
        }
        session.clone()
    }

    async fn exchange(&self, path: &str, accept: &str, peek: Peek<'_>) -> Result<Bytes, Failure> {
        let Session { client, token, .. } = self.session().await?;
        let request = Request::get(path).header(ACCEPT, accept).body(Body::empty()).map_err(Failure::malformed)?;
        let (head, body) = self.with_idle_timeout(client.send(request)).await??.into_parts();
        self.server_time.get_or_init(|| {
            let date = jiff::fmt::rfc2822::parse(header(&head.headers, &DATE));
            date.map_or_else(|_| Timestamp::now(), |date| date.timestamp())
        });
        let is_html = header(&head.headers, &CONTENT_TYPE).contains("html");
        if head.status.is_redirection() || (head.status.is_success() && is_html) {
            return Err(Failure::LoginPage);
        }
        let body = self.download(body, peek).await?;
        if head.status.is_success() {
            return Ok(body);
        }
        let ErrorBody { mut message, metadata } = ErrorBody::parse(&body).unwrap_or_default();
        if let Some(token) = token {
            message = message.replace(token.expose_secret(), "[token]");
        }
        let retry_after = header(&head.headers, &RETRY_AFTER).parse().ok().map(Duration::from_secs);
        Err(Failure::Response(ErrorResponse {
            code: head.status,
            message,
            continue_token: metadata.r#continue,
            retry_after,
        }))
    }

    async fn download(&self, mut body: Body, peek: Peek<'_>) -> Result<Bytes, Failure> {
        let mut whole = BytesMut::new();
        while let Some(frame) = self.with_idle_timeout(body.frame()).await? {
            let was_short = whole.len() < PEEKED_BYTES;
            self.buffers.append(&mut whole, &frame?.into_data().unwrap_or_default());
            if was_short && whole.len() >= PEEKED_BYTES {
                peek(&whole);
            }
            if whole.len() > MAX_RESPONSE_BYTES {
                return Err(Failure::Endless("one page is over 1 GiB"));
            }
        }
        Ok(self.buffers.lend(whole))
    }

    async fn with_idle_timeout<T>(&self, step: impl Future<Output = T>) -> Result<T, Failure> {
        timeout(self.idle_timeout, step).await.map_err(|_| Failure::IdleTimeout(self.idle_timeout))
    }
}

fn parse_json<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(body).map_err(Failure::malformed)
}

fn header<'a>(headers: &'a HeaderMap, name: &HeaderName) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn without_password(url: &Uri) -> String {
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    format!("{}://{}{port}", url.scheme_str().unwrap_or_default(), url.host().unwrap_or_default())
}
