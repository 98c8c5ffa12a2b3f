//! Says what is wrong with a failing probe, and how to correct it.

use serde_json::{Value, json};

use super::prelude::*;
use crate::diagnosis::probes::{ProbeFailure, ProbeFault, Protocol, port_of, protocol_of, tcp_ports};
use crate::inventory::{Answer, ProbeKind};

/// For how long a suggested startup probe waits. It ends as soon as the application is up.
const START_TIME: i64 = 5 * MINUTE;

impl<'a> ProbeFailure<'a> {
    /// Gives the finding its cause and its fix.
    pub(crate) fn explain(&self, cx: &Context<'a>, draft: Draft) -> Draft {
        let Self { pod, container, probe, message, .. } = *self;
        let (kind, port) = (message.kind, Text::of(self.port().map(Text::of).or(probe.port().map(Text::of))));
        let its_probe = text!("the {} probe of {}", kind, cx.index.subject_of(pod).name);
        let draft = draft.evidence(text!("{} probe", kind), probe).evidence("probe result", message);
        let change = |draft: Draft, advice: Text, patch: Option<Value>| {
            let patch = patch.map(|patch| json!({format!("{}Probe", kind.name()): patch}));
            draft.change_container(cx, pod, &container.name, advice, patch)
        };
        let declared = match list_some(tcp_ports(container), 5) {
            ports if ports.is_empty() => "declares none".into(),
            ports => text!("declares {}", ports),
        };
        match self.fault(cx) {
            ProbeFault::UnknownPortName => {
                let detail = text!(
                    "Its {} probe names the port {}, and container {} has no port of that name. It {}.",
                    kind,
                    port,
                    container.name,
                    declared
                );
                let draft = draft.because(text!("{} names a port that does not exist", its_probe), detail);
                change(
                    draft,
                    "Use the port's number in the probe, or give the container's port that name.".into(),
                    None,
                )
            }
            ProbeFault::WrongPort(Some(working)) => {
                let right = port_of(container, working);
                let detail = text!(
                    "Its {} probe gets no answer on port {}, which the pod does not declare, while another probe succeeds on port {}.",
                    kind,
                    port,
                    right
                );
                let draft = draft.because(text!("{} calls the wrong port", its_probe), detail);
                let draft = draft
                    .advise(
                        "Check the container's log for the ports that the application listens on once it has started.",
                    )
                    .command(self.log());
                change(
                    draft,
                    text!("If {} is not among them, point the probe at port {}.", port, right),
                    same_call(probe, working),
                )
            }
            ProbeFault::WrongPort(None) => {
                let detail = text!(
                    "Its {} probe gets no answer on port {}, but container {} {}.",
                    kind,
                    port,
                    container.name,
                    declared
                );
                let draft = draft.because(text!("{} calls a port that is not declared", its_probe), detail);
                let draft = draft
                    .advise("Check the container's log for the ports that the application listens on.")
                    .command(self.log());
                change(draft, text!("If {} is not among them, point the probe at one that is.", port), None)
            }
            ProbeFault::WrongProtocol(spoken, working) => {
                let (speaks, advice, patch) = self.for_protocol(spoken);
                let detail = text!(
                    "Its {} probe sends {} to port {}, which {}.",
                    kind,
                    protocol_of(probe),
                    port,
                    Text::from(speaks)
                );
                let draft = draft.because(text!("{} uses the wrong protocol", its_probe), detail);
                change(draft, advice.into(), working.and_then(|working| same_call(probe, working)).or(patch))
            }
            ProbeFault::TooLittleTime => self.explain_haste(cx, draft, &its_probe),
            ProbeFault::Unhealthy => {
                let (what, advice) = self.for_answer(&port);
                let draft = draft.because(
                    text!("{} {}", its_probe, what),
                    text!("The kubelet reports that the {} probe of container {} keeps failing.", kind, container.name),
                );
                draft.advise(advice).command(self.log())
            }
        }
    }

    fn explain_haste(&self, cx: &Context<'a>, draft: Draft, its_probe: &Text) -> Draft {
        let Self { pod, container, probe, message, .. } = *self;
        let detail = text!(
            "Its {} probe kills the container before it listens on port {}, at most {} after its start \
             (initialDelaySeconds {}, periodSeconds {}, failureThreshold {}).",
            message.kind,
            self.port(),
            count(probe.latest_verdict(), "second"),
            probe.delay(),
            probe.period(),
            probe.threshold()
        );
        let patch = match message.kind {
            ProbeKind::Startup => json!({"failureThreshold": (START_TIME / probe.period()).max(probe.threshold() + 1)}),
            _ => json!({"tcpSocket": {"port": probe.port()}, "periodSeconds": 5, "failureThreshold": START_TIME / 5}),
        };
        let advice = if message.kind == ProbeKind::Startup {
            "If it was still starting, let the startup probe wait longer."
        } else {
            "If it was still starting, add a startup probe, which holds the liveness probe back until it is up."
        };
        draft
            .because(text!("{} leaves too little time to start", its_probe), detail)
            .advise("Its log shows whether it was still starting, or was stuck.")
            .command(self.log())
            .change_container(cx, pod, &container.name, advice, Some(json!({"startupProbe": patch})))
    }

    /// What the port does, the advice, and a patch that needs nothing but the probe itself.
    fn for_protocol(&self, spoken: Protocol) -> (&'static str, &'static str, Option<Value>) {
        let scheme = |scheme| self.probe.http_get.as_ref().map(|_| json!({"httpGet": {"scheme": scheme}}));
        let connect = || Some(json!({"httpGet": null, "tcpSocket": {"port": self.probe.port()}}));
        match spoken {
            Protocol::Grpc => (
                "speaks gRPC or plain HTTP/2",
                "Use a grpc probe if the application serves the gRPC health service, and otherwise tcpSocket.",
                connect(),
            ),
            Protocol::Https => ("speaks TLS", "Use httpGet with the scheme HTTPS.", scheme("HTTPS")),
            Protocol::Http => ("speaks plain HTTP", "Use httpGet with the scheme HTTP.", scheme("HTTP")),
            Protocol::Tcp => {
                ("does not speak that protocol", "Use tcpSocket, or the application's own client in exec.", connect())
            }
        }
    }

    /// What happens to a probe that is not shown to be wrong, and where to look.
    fn for_answer(&self, port: &Text) -> (Text, &'static str) {
        const UNKNOWN: &str = "The pod's status does not show why the probe fails. Read the container's log.";
        match self.message.answer {
            Answer::Status(404) => (
                "asks for a path that is not found (status 404)".into(),
                "Point the probe at a path that the application serves. If this one should exist, read its log.",
            ),
            Answer::Status(code @ (401 | 403)) => (
                text!("is refused with status {}", code),
                "Point the probe at a path that needs no authentication. The log shows what refuses it.",
            ),
            Answer::Status(code) => {
                (text!("gets HTTP status {}", code), "The application reports that it is unhealthy. Read its log.")
            }
            Answer::NotServing => (
                "gets the gRPC status NOT_SERVING".into(),
                "The application reports that it is unhealthy. Read its log.",
            ),
            Answer::NoHealthService => (
                text!("finds no gRPC health service on port {}", port),
                "Serve grpc.health.v1.Health there, or use tcpSocket. The log shows what the application serves.",
            ),
            Answer::TooManyConnections => (
                "fails because the server has too many connections".into(),
                "Find the clients that hold the connections, before you raise the server's limit. Begin with its log.",
            ),
            Answer::LoginRefused => (
                "cannot log in to the server".into(),
                "Compare the credentials that the probe uses with the server's. Its log names the user.",
            ),
            Answer::CommandNotFound => (
                "runs a command that is not in the image".into(),
                "Use a command that the image has, or probe a port instead. The log shows which port the application \
                 listens on.",
            ),
            Answer::NoConnection if !port.is_empty() => (text!("finds that port {} is not open", port), UNKNOWN),
            Answer::Timeout => (
                text!("times out after {}", count(self.probe.timeout(), "second")),
                "Its log shows whether the application hangs. If it is only slow, raise timeoutSeconds or its CPU \
                 limit.",
            ),
            _ => ("fails".into(), UNKNOWN),
        }
    }

    fn log(&self) -> Command {
        Command::log(self.pod, self.status, self.message.kind != ProbeKind::Readiness)
    }
}

/// A patch that makes `probe` call the port of `model`, in its protocol. A path is not read, and so cannot be copied.
fn same_call(probe: &Probe, model: &Probe) -> Option<Value> {
    let handler = |probe: &Probe| {
        protocol_of(probe).map(|protocol| match protocol {
            Protocol::Http | Protocol::Https => "httpGet",
            Protocol::Grpc => "grpc",
            Protocol::Tcp => "tcpSocket",
        })
    };
    let (old, new) = (handler(probe)?, handler(model)?);
    let mut patch = json!({old: null});
    patch[new] = json!({"port": model.port()});
    if let Some(protocol @ (Protocol::Http | Protocol::Https)) = protocol_of(model) {
        (old == new).then_some(())?;
        patch[new]["scheme"] = Text::of(protocol).to_string().into();
    }
    Some(patch)
}
