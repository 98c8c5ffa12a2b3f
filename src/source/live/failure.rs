//! Why a read failed, in words that end a sentence.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::time::Duration;
use std::{fmt, iter};

use http::StatusCode;
use itertools::Itertools;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// Nothing listens, the name is unknown or the certificate is wrong.
    #[error("no connection could be made ({0})")]
    NoConnection(String),
    #[error("the connection broke ({0})")]
    ConnectionLost(String),
    #[error("the server was silent for {0:?}")]
    IdleTimeout(Duration),
    #[error("the credentials could not be renewed ({0})")]
    Renewal(String),
    #[error("{0}")]
    Response(ErrorResponse),
    #[error("the server reports that API as unavailable")]
    Unavailable,
    #[error("the answer was a web page or a redirect, probably to log in, and not the Kubernetes API")]
    LoginPage,
    #[error("the answer is damaged or is not from the Kubernetes API ({0})")]
    Malformed(String),
    #[error("the answer does not end ({0})")]
    Endless(&'static str),
}

/// An HTTP response with an error code.
#[derive(Clone, Debug)]
pub(crate) struct ErrorResponse {
    pub code: StatusCode,
    /// Empty unless the body was a Kubernetes `Status`.
    pub message: String,
    /// Where an expired list can go on.
    pub continue_token: String,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub(crate) fn malformed(error: impl fmt::Display) -> Self {
        Self::Malformed(clause(&error.to_string()))
    }

    pub(crate) fn response(&self, code: StatusCode) -> Option<&ErrorResponse> {
        if let Self::Response(response) = self { Some(response).filter(|response| response.code == code) } else { None }
    }

    /// Whether the API server knows the user, who may not do this. Other 403s are about who the user is.
    pub(crate) fn is_missing_permission(&self) -> bool {
        self.response(StatusCode::FORBIDDEN).is_some_and(|ErrorResponse { message, .. }| {
            !message.is_empty() && !message.contains("cannot impersonate") && !message.contains(ANONYMOUS)
        })
    }

    pub(crate) fn is_retryable(&self) -> bool {
        match self {
            Self::NoConnection(_) | Self::ConnectionLost(_) | Self::IdleTimeout(_) | Self::Malformed(_) => true,
            Self::Response(ErrorResponse { code, .. }) => {
                *code == StatusCode::TOO_MANY_REQUESTS || code.is_server_error()
            }
            Self::Renewal(_) | Self::Unavailable | Self::LoginPage | Self::Endless(_) => false,
        }
    }
}

const ANONYMOUS: &str = "User \"system:anonymous\"";

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        let chain = iter::successors(Some(&error as &dyn Error), |each| (*each).source()).collect_vec();
        let cause = chain.last().map(|root| clause(&root.to_string())).unwrap_or_default();
        let is_connecting =
            chain.iter().any(|each| each.downcast_ref().is_some_and(hyper_util::client::legacy::Error::is_connect));
        if matches!(error, kube::Error::Auth(_)) {
            Self::NoConnection(format!("the auth provider failed: {cause}"))
        } else if is_connecting && !chain.iter().any(|each| each.downcast_ref().is_some_and(is_disconnect)) {
            Self::NoConnection(cause)
        } else {
            Self::ConnectionLost(cause)
        }
    }
}

/// A busy load balancer may drop a connection during the handshake.
fn is_disconnect(error: &io::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
        || error.get_ref().and_then(|inner| inner.downcast_ref()).is_some_and(is_disconnect)
}

impl fmt::Display for ErrorResponse {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, message, .. } = self;
        if *code == StatusCode::UNAUTHORIZED || message.contains(ANONYMOUS) {
            return write!(out, "the credentials are missing, wrong or expired ({code}); log in again");
        }
        write!(out, "the server answered {code}")?;
        if message.is_empty() { Ok(()) } else { write!(out, " ({})", clause(message)) }
    }
}

/// Someone else's text, made short and fit to stand inside a sentence.
pub(crate) fn clause(text: &str) -> String {
    let line = crate::model::without_credentials(text).split_whitespace().join(" ");
    let line = line.trim_end_matches('.');
    line.char_indices().nth(240).map_or_else(|| line.to_owned(), |(end, _)| format!("{}...", &line[..end]))
}
