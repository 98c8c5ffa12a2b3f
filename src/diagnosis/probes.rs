//! Compares a failing probe with what its container offers: ports, protocols and time to start.

use super::Analysis;
use super::comparison::{template_of, twin_of};
use crate::inventory::{Answer, ProbeKind, ProbeMessage};
use crate::model::{Conditions, Container, ContainerStatus, Event, IntOrString, Kind, Pod, Probe};

pub(crate) const UNHEALTHY: &str = "Unhealthy";

const ISTIO_AGENT_PORT: i32 = 15020;
/// The default of `terminationGracePeriodSeconds`, for which a container may outlive its probe's verdict.
const TERMINATION_GRACE: i64 = 30;
/// Seconds by which the kubelet's steps and their timestamps can lag.
const SLACK: i64 = 5;
/// A program that does not listen after this many seconds is more likely stuck than slow.
const AMPLE_START: i64 = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Http,
    Https,
    Grpc,
    /// Any other protocol over TCP.
    Tcp,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ProbeFault<'a> {
    /// No port of the container has that name.
    UnknownPortName,
    /// Nothing answers on a port that the pod does not declare, with a probe that succeeds on another if there is one.
    WrongPort(Option<&'a Probe>),
    /// What the port speaks, with a probe that succeeds there if there is one.
    WrongProtocol(Protocol, Option<&'a Probe>),
    /// The container is stopped before it has ever listened.
    TooLittleTime,
    /// The probe seems right, so its answer is the program's own.
    Unhealthy,
}

/// A probe that stops its container or keeps it from being ready.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ProbeFailure<'a> {
    pub pod: &'a Pod,
    pub status: &'a ContainerStatus,
    pub container: &'a Container,
    pub probe: &'a Probe,
    pub message: ProbeMessage,
    event: &'a Event,
    /// Whether a mesh's proxy takes the probe and passes it on.
    is_relayed: bool,
}

impl<'a> ProbeFailure<'a> {
    /// The probe for which the kubelet ended the container's last run. Its `Killing` event is not a Warning, and so is
    /// not read: the length of the run and the way that it ended have to fit.
    pub(crate) fn that_killed(analysis: &Analysis<'a>, pod: &'a Pod, status: &'a ContainerStatus) -> Option<Self> {
        let exit = status.last_exit()?;
        let run = exit.finished_at.seconds_since(exit.started_at);
        let failures = [ProbeKind::Liveness, ProbeKind::Startup].map(|kind| Self::of(analysis, pod, status, kind));
        let fitting = failures.into_iter().flatten().filter(|failure| {
            let Self { probe, event, message, .. } = failure;
            let ended_then = exit.finished_at.seconds_since(event.time()).abs() <= SLACK;
            // The kubelet discards the result of a probe that it could not run.
            message.answer != Answer::UnknownPortName
                && (event.count == 0 || i64::from(event.count) >= probe.threshold())
                && run >= probe.earliest_verdict()
                && (matches!(exit.exit_code, 137 | 143) || run <= probe.latest_verdict() + SLACK || ended_then)
        });
        fitting.max_by_key(|failure| failure.event.time())
    }

    /// The probe that keeps a running container of the pod from being ready.
    pub(crate) fn that_holds_back(analysis: &Analysis<'a>, pod: &'a Pod) -> Option<Self> {
        let mut running = pod.statuses().filter(|status| !status.ready && status.state.running.started_at.is_set());
        running.find_map(|status| {
            // Readiness is probed only once the startup probe has succeeded.
            let failures = [ProbeKind::Startup, ProbeKind::Readiness].map(|kind| Self::of(analysis, pod, status, kind));
            failures.into_iter().flatten().max_by_key(|failure| failure.event.time())
        })
    }

    fn of(analysis: &Analysis<'a>, pod: &'a Pod, status: &'a ContainerStatus, kind: ProbeKind) -> Option<Self> {
        let stored = pod.spec.container(&status.name)?;
        // Istio points every probe at its agent, so only the template says what is asked of the program.
        let is_relayed = port_of(stored, probe_of(stored, kind)?) == Some(ISTIO_AGENT_PORT);
        let written = is_relayed.then(|| template_of(analysis, pod)?.container(&status.name)).flatten();
        let (container, is_relayed) = (written.unwrap_or(stored), written.is_some());
        let events = analysis.index.events_about(Kind::Pod, &pod.metadata);
        let (event, message) = events
            .filter(|event| event.reason == UNHEALTHY && event.container().is_none_or(|name| name == status.name))
            .filter_map(|event| Some((event, ProbeMessage::parse(event.text())?)))
            .find(|(_, message)| message.kind == kind)?;
        Some(Self { pod, status, container, probe: probe_of(container, kind)?, message, event, is_relayed })
    }

    /// The number of the port that it calls.
    pub(crate) fn port(&self) -> Option<i32> {
        port_of(self.container, self.probe)
    }

    /// Whether the program itself answered, and so was up. A mesh's proxy answers for one that is not.
    pub(crate) fn was_answered(&self) -> bool {
        match self.message.answer {
            Answer::Status(500) => !self.is_relayed && self.port() != Some(ISTIO_AGENT_PORT),
            Answer::Status(status) => !matches!(status, 502 | 504),
            answer => matches!(answer, Answer::NoHealthService | Answer::NotServing),
        }
    }

    pub(crate) fn fault(&self, analysis: &Analysis<'a>) -> ProbeFault<'a> {
        let working: Vec<_> = ProbeKind::ALL.into_iter().filter_map(|kind| self.working(analysis, kind)).collect();
        let on_this_port = working.iter().copied().find(|other| port_of(self.container, other) == self.port());
        let speaks = |protocol| {
            ProbeFault::WrongProtocol(protocol, on_this_port.filter(|other| protocol_of(other) == Some(protocol)))
        };
        let (own, proven) = (protocol_of(self.probe), on_this_port.and_then(protocol_of));
        // The output of a command can have any words.
        let Some(own) = own else { return ProbeFault::Unhealthy };
        let is_unanswered = self.message.answer == Answer::NoConnection;
        match (self.message.answer, proven) {
            _ if self.port().is_none() => ProbeFault::UnknownPortName,
            (Answer::Http2, _) => speaks(Protocol::Grpc),
            (Answer::Tls, _) => speaks(Protocol::Https),
            (Answer::PlainHttp, _) => speaks(Protocol::Http),
            (Answer::NotHttp, _) => speaks(Protocol::Tcp),
            _ if self.has_succeeded() || self.container.called_hosts().next().is_some() => ProbeFault::Unhealthy,
            (Answer::Status(400), Some(Protocol::Https)) if own == Protocol::Http => speaks(Protocol::Https),
            (Answer::NoConnection | Answer::Other, Some(other))
                if other != own && ![other, own].contains(&Protocol::Tcp) =>
            {
                speaks(other)
            }
            // The agent answers 500 for a port that refuses it.
            (answer, None)
                if (is_unanswered || (self.is_relayed && answer == Answer::Status(500)))
                    && self.is_stray(analysis, &working) =>
            {
                ProbeFault::WrongPort(working.first().copied())
            }
            _ if is_unanswered && self.is_hasty() => ProbeFault::TooLittleTime,
            _ => ProbeFault::Unhealthy,
        }
    }

    /// Whether no container declares its port, although this one declares or answers on others.
    fn is_stray(&self, analysis: &Analysis<'a>, working: &[&Probe]) -> bool {
        // Many programs serve their health on a port that nobody declares: an injected proxy, or one that works elsewhere.
        let is_injected =
            template_of(analysis, self.pod).is_some_and(|spec| spec.container(&self.container.name).is_none());
        let passes = |twin: &Pod| {
            let has_outlived =
                analysis.age(twin.metadata.creation_timestamp) > self.probe.latest_verdict() + AMPLE_START;
            self.message.kind != ProbeKind::Liveness || (has_outlived && twin.statuses().next().is_none())
        };
        if is_injected || self.port() == Some(ISTIO_AGENT_PORT) || twin_of(analysis, self.pod).is_some_and(passes) {
            return false;
        }
        let mut declared = self.pod.spec.lasting_containers().flat_map(tcp_ports);
        let offers_others = !self.container.ports.is_empty() || !working.is_empty();
        offers_others && !declared.any(|port| Some(port) == self.port())
    }

    fn is_hasty(&self) -> bool {
        // A liveness probe waits for the startup probe.
        let gates_start = self.message.kind == ProbeKind::Startup
            || (self.message.kind == ProbeKind::Liveness && self.container.startup_probe.is_none());
        gates_start && self.status.last_exit().is_some() && self.probe.latest_verdict() < AMPLE_START
    }

    /// Whether this very probe has passed in the container's present or last run, so that it is not written wrong.
    fn has_succeeded(&self) -> bool {
        let started = self.status.state.running.started_at;
        match self.message.kind {
            ProbeKind::Readiness => (self.pod.status.conditions.of_type("Ready"))
                .is_some_and(|ready| ready.last_transition_time.seconds_since(started) > SLACK),
            ProbeKind::Liveness => {
                let start = self.container.startup_probe.as_deref().map_or(0, Probe::latest_verdict);
                self.last_run() > start + self.probe.latest_verdict() + TERMINATION_GRACE + SLACK
            }
            ProbeKind::Startup => false,
        }
    }

    /// Another probe of the container, if it calls a port and succeeds.
    fn working(&self, analysis: &Analysis<'a>, kind: ProbeKind) -> Option<&'a Probe> {
        let other = probe_of(self.container, kind).filter(|other| port_of(self.container, other).is_some())?;
        let present_run = self.status.state.running.started_at.if_set().map_or(0, |start| analysis.age(start));
        let has_failed = || {
            let failure = Self::of(analysis, self.pod, self.status, kind);
            failure
                .is_some_and(|failure| failure.event.count == 0 || i64::from(failure.event.count) >= other.threshold())
        };
        let works = match kind {
            _ if kind == self.message.kind || self.message.kind == ProbeKind::Startup => false,
            ProbeKind::Startup => true,
            ProbeKind::Readiness if self.status.ready => true,
            ProbeKind::Liveness if present_run > other.latest_verdict() + TERMINATION_GRACE + SLACK => true,
            _ => {
                present_run.max(self.last_run()) > other.latest_verdict().min(other.delay() + other.period())
                    && !has_failed()
            }
        };
        works.then_some(other)
    }

    fn last_run(&self) -> i64 {
        self.status.last_exit().map_or(0, |exit| exit.finished_at.seconds_since(exit.started_at))
    }
}

impl ProbeFault<'_> {
    /// Whether it is proven that the probe can never succeed.
    pub(crate) fn is_final(self) -> bool {
        matches!(self, Self::UnknownPortName | Self::WrongProtocol(..))
    }
}

pub(crate) fn probe_of(container: &Container, kind: ProbeKind) -> Option<&Probe> {
    match kind {
        ProbeKind::Startup => container.startup_probe.as_deref(),
        ProbeKind::Liveness => container.liveness_probe.as_deref(),
        ProbeKind::Readiness => container.readiness_probe.as_deref(),
    }
}

/// `None` for a command.
pub(crate) fn protocol_of(probe: &Probe) -> Option<Protocol> {
    let http =
        probe.http_get.as_ref().map(|http| if http.scheme == "HTTPS" { Protocol::Https } else { Protocol::Http });
    http.or(probe.grpc.as_ref().map(|_| Protocol::Grpc)).or(probe.tcp_socket.as_ref().map(|_| Protocol::Tcp))
}

/// As `probe.ResolveContainerPort` does, it looks a name up in the probed container alone.
pub(crate) fn port_of(container: &Container, probe: &Probe) -> Option<i32> {
    let IntOrString { number, text } = probe.port()?;
    let named = container.ports.iter().find(|port| port.name == text).map(|port| port.container_port);
    if text.is_empty() { Some(number) } else { named.or(text.parse().ok()) }
}

pub(crate) fn tcp_ports(container: &Container) -> impl Iterator<Item = i32> {
    container.ports.iter().filter(|port| port.protocol() == "TCP").map(|port| port.container_port)
}
