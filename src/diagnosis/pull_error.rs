//! What lies behind a failed pull.

use super::Analysis;
use super::pod_fault::PodFault;
use crate::model::{Event, Kind};
use crate::text::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PullError {
    InvalidName,
    NeverPull,
    DiskFull,
    Unpack,
    Proxy,
    Download,
    Throttled,
    RateLimit,
    Certificate,
    Dns,
    Unreachable,
    Signature,
    Refused,
    Platform,
    NotFound,
    ServerError,
}

/// Words of the kubelet, runtimes and registries, in lower case. The first that matches counts.
const ERRORS: &[(PullError, &[&str])] = &[
    (PullError::InvalidName, &["invalidimagename"]),
    (PullError::NeverPull, &["errimageneverpull"]),
    (PullError::DiskFull, &["no space left on device"]),
    (PullError::Unpack, &["failed to extract layer", "failed to register layer", "failed to prepare extraction"]),
    (PullError::Proxy, &["proxyconnect"]),
    (PullError::Throttled, &["pull qps exceeded"]),
    (PullError::RateLimit, &["toomanyrequests", "too many requests", "rate limit"]),
    (PullError::Certificate, &["x509:", "http response to https"]),
    (PullError::Dns, &["no such host", "dial tcp: lookup ", "in name resolution"]),
    (
        PullError::Unreachable,
        &[
            "timeout",
            "deadline exceeded",
            "connection refused",
            "connection reset",
            "no route to host",
            "network is unreachable",
        ],
    ),
    (PullError::Signature, &["signaturevalidationfailed", "source image rejected"]),
    (
        PullError::Refused,
        &["unauthorized", "denied", "forbidden", "authentication required", "no basic auth", "failed to authorize"],
    ),
    (PullError::Platform, &["no match for platform", "no matching manifest", "no image found in "]),
    (PullError::NotFound, &["not found", "manifest unknown", "name unknown"]),
    (PullError::ServerError, &["internal server error", "bad gateway", "service unavailable", "registryunavailable"]),
];

impl PullError {
    /// Whether the node has not got as far as asking for the image.
    pub(crate) fn is_of_connection(self) -> bool {
        matches!(self, Self::Certificate | Self::Dns | Self::Unreachable)
    }
}

pub(crate) struct PullFailure<'a> {
    pub image: &'a str,
    pub message: &'a str,
    pub error: Option<PullError>,
}

impl<'a> PullFailure<'a> {
    pub(crate) fn of(analysis: &Analysis<'a>, fault: &PodFault<'a>) -> Self {
        let image = fault.container_spec().map_or("", |container| &container.image);
        let about_image = format!("Failed to pull image \"{image}\"");
        let events = analysis.index.events_about(Kind::Pod, &fault.pod.metadata).map(Event::text);
        let from_events = events.filter(|text| text.starts_with(&about_image));
        // During a back-off, older kubelets have the registry's answer only in an event.
        let mut messages = [fault.message].into_iter().chain(from_events);
        let (reason, mut last) = (fault.waiting_reason(), fault.message);
        let error = messages.find_map(|message| {
            last = message;
            decode(&format!("{reason} {}", message.replace(image, "")))
        });
        Self { image, message: last, error }
    }
}

/// The kubelet's `PullImage` tries each credential that it has, and joins the errors. A try that got past the login
/// has the real answer.
fn decode(message: &str) -> Option<PullError> {
    // Neither a mirror's answer, nor a name in a path, may be taken for the registry's answer.
    pattern!(ASIDE = r"\(mirrors also failed: .*?\]\)|[^ ]*/[^ ]*");
    pattern!(NEXT_TRY = r", (rpc error|failed to pull|error response|initializing source|reading manifest)");
    let message = message.to_ascii_lowercase();
    let message = ASIDE.replace_all(&message, "");
    let errors = NEXT_TRY.split(&message).filter_map(|attempt| {
        let (error, _) = ERRORS.iter().find(|(_, words)| words.iter().any(|words| attempt.contains(words)))?;
        // The registry has answered by then, and layers often come from another host.
        let is_of_layers = ["failed to copy", "error pulling image configuration", "reading blob"]
            .iter()
            .any(|words| attempt.contains(words));
        Some(if is_of_layers && matches!(error, PullError::Dns | PullError::Unreachable) {
            PullError::Download
        } else {
            *error
        })
    });
    errors.min_by_key(|error| *error == PullError::Refused)
}

/// As container runtimes read a name: its first part is a host only if it looks like one. `None` for Docker Hub.
pub(crate) fn registry_of(image: &str) -> Option<&str> {
    let host = image.split_once('/').map(|(first, _)| first);
    host.filter(|host| (host.contains(['.', ':']) || *host == "localhost") && *host != "docker.io")
}

#[test]
fn finds_the_real_answer_among_several_tries() {
    let refused = "failed to pull and unpack image: failed to authorize: 401 Unauthorized";
    let cases = [
        (format!("[rpc error: code = NotFound desc = a.io/b:1: not found, {refused}]"), PullError::NotFound),
        (format!("[{refused}, rpc error: no match for platform in manifest: not found]"), PullError::Platform),
        (format!("[{refused}, {refused}]"), PullError::Refused),
        ("(Mirrors also failed: [m.io/b:1: manifest unknown]): a.io/b:1: unauthorized".into(), PullError::Refused),
        ("Head https://a.io/v2/denied/1: dial tcp: lookup a.io on 10.0.0.2:53: i/o timeout".into(), PullError::Dns),
        ("failed to extract layer sha256:1: open /var/x: permission denied".into(), PullError::Unpack),
        ("proxyconnect tcp: dial tcp: lookup proxy on 10.0.0.2:53: no such host".into(), PullError::Proxy),
        ("failed to copy: context deadline exceeded".into(), PullError::Download),
        ("Head https://a.io/v2/b/1: dial tcp 10.0.0.3:443: i/o timeout".into(), PullError::Unreachable),
    ];
    for (message, error) in cases {
        assert_eq!(decode(&message), Some(error), "{message}");
    }
}
