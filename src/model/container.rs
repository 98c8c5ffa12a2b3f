//! Containers, their ports and their probes. Environment values, commands and arguments are never modelled.

use std::collections::BTreeMap;

use prost::encoding::{int32, message, skip_field};

use super::wire::{decode_only, json_model, proto_model};
use super::{IntOrString, Interned, Present, Quantity, SecurityContext};

/// Amounts by the name of their resource.
pub(crate) type ResourceList = BTreeMap<String, Quantity>;

proto_model! {
    pub struct Container {
        #[prost(string, tag = 1)] pub name: String,
        #[prost(string, tag = 2)] pub image: String,
        #[prost(message, repeated, tag = 6)] pub ports: Vec<ContainerPort>,
        #[prost(message, required, tag = 8)] pub resources: Interned<Resources>,
        #[prost(message, optional, boxed, tag = 10)] pub liveness_probe: Option<Box<Probe>>,
        #[prost(message, optional, boxed, tag = 11)] pub readiness_probe: Option<Box<Probe>>,
        #[prost(message, optional, boxed, tag = 22)] pub startup_probe: Option<Box<Probe>>,
        #[prost(message, optional, boxed, tag = 12)] pub lifecycle: Option<Box<Lifecycle>>,
        #[prost(message, required, tag = 15)] pub security_context: SecurityContext,
        #[prost(string, tag = 24)] pub restart_policy: String,
    }

    pub struct ContainerPort {
        #[prost(string, tag = 1)] pub name: String,
        #[prost(int32, tag = 2)] pub host_port: i32,
        #[prost(int32, tag = 3)] pub container_port: i32,
        /// A manifest may leave it out: ask [`ContainerPort::protocol`].
        #[prost(string, tag = 4)] pub protocol: String,
        #[prost(string, tag = 5)] #[serde(rename = "hostIP")] pub host_ip: String,
    }

    pub struct Resources {
        #[prost(btree_map = "string, message", tag = 1)] pub limits: ResourceList,
        #[prost(btree_map = "string, message", tag = 2)] pub requests: ResourceList,
    }

    pub struct Lifecycle {
        #[prost(message, required, tag = 1)] pub post_start: Hook,
        #[prost(message, required, tag = 2)] pub pre_stop: Hook,
    }

    pub struct Hook {
        #[prost(message, optional, tag = 2)] pub http_get: Option<HttpGet>,
        #[prost(message, optional, tag = 3)] pub tcp_socket: Option<TcpSocket>,
    }

    /// Its path and headers are left out, as either can hold a token.
    pub struct HttpGet {
        #[prost(message, required, tag = 2)] pub port: IntOrString,
        #[prost(string, tag = 3)] pub host: String,
        #[prost(string, tag = 4)] pub scheme: String,
    }

    pub struct TcpSocket {
        #[prost(message, required, tag = 1)] pub port: IntOrString,
        #[prost(string, tag = 2)] pub host: String,
    }

    pub struct Grpc {
        #[prost(int32, tag = 1)] pub port: i32,
    }

    /// The part of a [`Probe`] that protobuf nests and JSON inlines.
    pub struct ProbeHandler {
        #[prost(message, optional, tag = 1)] pub exec: Option<Present>,
        #[prost(message, optional, tag = 2)] pub http_get: Option<HttpGet>,
        #[prost(message, optional, tag = 3)] pub tcp_socket: Option<TcpSocket>,
        #[prost(message, optional, tag = 4)] pub grpc: Option<Grpc>,
    }
}

json_model! {
    /// In a manifest, a number that was left to its default is 0.
    pub struct Probe {
        pub exec: Option<Present>,
        pub http_get: Option<HttpGet>,
        pub tcp_socket: Option<TcpSocket>,
        pub grpc: Option<Grpc>,
        pub initial_delay_seconds: i32,
        pub timeout_seconds: i32,
        pub period_seconds: i32,
        pub failure_threshold: i32,
    }
}

decode_only!(impl for Probe, |probe, tag, wire, buffer, context| match tag {
    1 => {
        let mut handler = ProbeHandler::default();
        message::merge(wire, &mut handler, buffer, context)?;
        ProbeHandler { exec: probe.exec, http_get: probe.http_get, tcp_socket: probe.tcp_socket, grpc: probe.grpc } = handler;
        Ok(())
    }
    2 => int32::merge(wire, &mut probe.initial_delay_seconds, buffer, context),
    3 => int32::merge(wire, &mut probe.timeout_seconds, buffer, context),
    4 => int32::merge(wire, &mut probe.period_seconds, buffer, context),
    6 => int32::merge(wire, &mut probe.failure_threshold, buffer, context),
    _ => skip_field(wire, tag, buffer, context),
});

impl Container {
    /// Whether, as an init container, it goes on running beside the others.
    pub(crate) fn is_sidecar(&self) -> bool {
        self.restart_policy == "Always"
    }

    /// The hosts, other than its own pod, that its probes and hooks call.
    pub(crate) fn called_hosts(&self) -> impl Iterator<Item = &String> {
        let probes = [&self.liveness_probe, &self.readiness_probe, &self.startup_probe].into_iter().flatten();
        let hooks = self.lifecycle.iter().flat_map(|lifecycle| [&lifecycle.post_start, &lifecycle.pre_stop]);
        let actions = probes.map(|probe| (&probe.http_get, &probe.tcp_socket));
        let actions = actions.chain(hooks.map(|hook| (&hook.http_get, &hook.tcp_socket)));
        let hosts =
            actions.flat_map(|(http, tcp)| http.iter().map(|http| &http.host).chain(tcp.iter().map(|tcp| &tcp.host)));
        hosts.filter(|host| !host.is_empty())
    }
}

impl ContainerPort {
    pub(crate) fn protocol(&self) -> &str {
        if self.protocol.is_empty() { "TCP" } else { &self.protocol }
    }
}

impl Probe {
    pub(crate) fn port(&self) -> Option<IntOrString> {
        let named = self.http_get.as_ref().map(|http| &http.port).or(self.tcp_socket.as_ref().map(|tcp| &tcp.port));
        named.cloned().or(self.grpc.as_ref().map(|grpc| IntOrString { number: grpc.port, text: String::new() }))
    }

    pub(crate) fn delay(&self) -> i64 {
        self.initial_delay_seconds.into()
    }

    pub(crate) fn period(&self) -> i64 {
        or_default(self.period_seconds, 10)
    }

    pub(crate) fn timeout(&self) -> i64 {
        or_default(self.timeout_seconds, 1)
    }

    pub(crate) fn threshold(&self) -> i64 {
        or_default(self.failure_threshold, 3)
    }

    /// The seconds after a container's start at which a probe that never succeeds can have failed for good.
    pub(crate) fn earliest_verdict(&self) -> i64 {
        self.delay() + (self.threshold() - 1) * self.period()
    }

    /// The same at the latest: the first try can come up to a period after the delay.
    pub(crate) fn latest_verdict(&self) -> i64 {
        self.delay() + self.threshold() * self.period().max(self.timeout())
    }
}

fn or_default(number: i32, default: i64) -> i64 {
    if number > 0 { number.into() } else { default }
}
