//! The kubelet's `Unhealthy` events. They can quote a probe's output or a response, so only their meaning is kept.

use std::fmt;

use crate::text::{fragment, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProbeKind {
    Startup,
    Liveness,
    Readiness,
}

/// What came of a probe, as Kubernetes' `pkg/probe` and Go's HTTP client put it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Status(u32),
    Http2,
    Tls,
    PlainHttp,
    NotHttp,
    NoHealthService,
    NotServing,
    UnknownPortName,
    TooManyConnections,
    LoginRefused,
    CommandNotFound,
    NoConnection,
    Timeout,
    Other,
}

/// Each answer, the words that are kept for it, and other words for it in lower case. The first that matches counts.
const ANSWERS: &[(Answer, &str, &[&str])] = &[
    // A server of HTTP/2 begins with a short SETTINGS frame, and one of TLS answers plain text with an alert.
    (Answer::Http2, "the answer is an http2 frame", &[r#"response "\x00\x00"#, r#"code "\x00\x00"#]),
    (Answer::Tls, "the answer is a tls alert", &[r#"response "\x15\x03"#, "http request to an https server"]),
    (Answer::PlainHttp, "server gave http response to https client", &[]),
    (Answer::NotHttp, "malformed http response", &["malformed http", "does not look like a tls handshake"]),
    (Answer::NoHealthService, "server does not implement the grpc health protocol", &[]),
    (Answer::NotServing, "service unhealthy", &[]),
    (Answer::UnknownPortName, "the port has an unknown name", &["strconv.atoi"]),
    (
        Answer::TooManyConnections,
        "too many connections",
        &["too many clients", "max number of clients", "remaining connection slots"],
    ),
    (Answer::LoginRefused, "access denied", &["authentication failed", "noauth ", "wrongpass "]),
    (Answer::CommandNotFound, "command not found", &["executable file not found"]),
    (Answer::NoConnection, "failed to connect", &["connection refused", "no route to host"]),
    (Answer::Timeout, "timed out", &["timeout", "deadline exceeded"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ProbeMessage {
    pub kind: ProbeKind,
    pub answer: Answer,
}

impl ProbeKind {
    pub(crate) const ALL: [Self; 3] = [Self::Startup, Self::Liveness, Self::Readiness];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Startup => "startup",
            Self::Liveness => "liveness",
            Self::Readiness => "readiness",
        }
    }
}

impl ProbeMessage {
    /// Reads the kubelet's message, or what was kept of it.
    pub(crate) fn parse(message: &str) -> Option<Self> {
        pattern!(STATUS = r"^ *http probe failed with statuscode: ([0-9]{3})");
        let message = message.to_ascii_lowercase();
        let (kind, rest) = message.split_once(" probe ")?;
        let kind = ProbeKind::ALL.into_iter().find(|each| each.name() == kind)?;
        let output = rest.split_once(':').map_or("", |(_, output)| output);
        let status = STATUS.captures(output).and_then(|parts| parts[1].parse().ok()).map(Answer::Status);
        let known = || {
            let mut answers = ANSWERS.iter();
            answers.find(|(_, kept, others)| others.iter().chain([kept]).any(|words| output.contains(words)))
        };
        Some(Self { kind, answer: status.or_else(|| Some(known()?.0)).unwrap_or(Answer::Other) })
    }
}

impl fmt::Display for ProbeMessage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} probe failed", self.kind.name())?;
        match (self.answer, ANSWERS.iter().find(|(answer, ..)| *answer == self.answer)) {
            (Answer::Status(code), _) => write!(out, ": http probe failed with statuscode: {code}"),
            (_, Some((_, kept, _))) => write!(out, ": {kept}"),
            _ => Ok(()),
        }
    }
}

fragment!(ProbeMessage);
fragment!(ProbeKind, |kind| crate::text::Text::from(kind.name()));

#[test]
fn what_is_kept_means_the_same_and_has_none_of_the_output() {
    let broken = r#"Get "http://10.0.0.1:80/": net/http: HTTP/1.x transport connection broken: malformed HTTP"#;
    let cases = [
        (format!(r#"{broken} response "\x00\x00\x06\x04hunter2""#), Answer::Http2),
        (format!(r#"{broken} response "\x15\x03\x01\x00\x02\x02""#), Answer::Tls),
        (format!(r#"{broken} status code "hunter2""#), Answer::NotHttp),
        ("HTTP probe failed with statuscode: 503 body: hunter2 timed out".into(), Answer::Status(503)),
        (r#"timeout: failed to connect service "10.0.0.1:80" within 1s"#.into(), Answer::NoConnection),
        ("timeout: health rpc did not complete within 1s".into(), Answer::Timeout),
        ("connect to server at 'hunter2' failed: 'Too many connections'".into(), Answer::TooManyConnections),
        ("hunter2".into(), Answer::Other),
    ];
    for (output, answer) in cases {
        let message = ProbeMessage::parse(&format!("Liveness probe failed: {output}")).unwrap();
        assert!(message.answer == answer && !message.to_string().contains("hunter2"), "{output}");
    }
    for (answer, ..) in ANSWERS {
        let message = ProbeMessage { kind: ProbeKind::Startup, answer: *answer };
        assert_eq!(ProbeMessage::parse(&message.to_string()), Some(message));
    }
}
