//! Compares a manifest that sends requests to a Service with that Service.

use itertools::Itertools;
use serde_json::Value;

use super::prelude::*;
use crate::diagnosis::neighbours::{Neighbour, Referrer};
use crate::diagnosis::typos::likely_meant;

/// One place in a manifest that names a Service and its port, each with its JSON pointer.
pub(crate) struct BackendReference<'a> {
    pub manifest: &'a Manifest,
    pub subject: Ref<'a>,
    pub service: Ref<'a>,
    pub service_pointer: String,
    pub port: IntOrString,
    pub port_pointer: String,
}

impl BackendReference<'_> {
    pub(crate) fn judge(&self, cx: &Context<'_>) -> Option<Draft> {
        let Self { manifest, subject, service, .. } = *self;
        (!self.port.text.contains("${")).then_some(())?;
        let from = Referrer { manifest, namespace: service.namespace };
        let drafts = cx.neighbours().named(from, Kind::Service, service.name).into_iter().filter_map(|copy| {
            let mut draft = self.lacking_port(copy)?;
            if cx.neighbours().rivals(from, copy).into_iter().any(|rival| self.lacking_port(rival).is_none()) {
                // The edit would break it for the one that fits.
                draft.fix.0.retain(|step| matches!(step, crate::report::FixStep::Advice(_)));
                draft = draft.doubting_the_pair();
            }
            Some(draft)
        });
        drafts
            .min_by_key(|draft| draft.max_severity.is_some())
            .or_else(|| misspelt_name(cx, manifest, subject, service, &self.service_pointer))
    }

    fn lacking_port(&self, copy: Neighbour<'_>) -> Option<Draft> {
        let (service, port, name) = (Service::from_object(copy.object)?, &self.port, self.service.name);
        let ports = &service.spec.ports;
        let number = port.text.parse().ok().or(Some(port.number).filter(|number| *number > 0));
        let (cause, offered) = match number.filter(|_| self.subject.is(Kind::Route)) {
            // A Route's number is a port of the pods, which a named target or a missing selector leaves open.
            Some(number) => {
                let targets = ports.iter().map(|each| each.target().number).collect_vec();
                let is_known = !service.spec.selector.is_empty() && !targets.is_empty() && !targets.contains(&0);
                (is_known && !targets.contains(&number)).then_some(())?;
                (
                    text!("Service {} has no endpoint at port {}", name, number),
                    text!("endpoints at {}", list_some(targets, 5)),
                )
            }
            None => (text!("Service {} has no port {}", name, port), other_ports(service, port)?),
        };
        let message = text!("It sends requests to port {} of Service {}, which has only {}.", port, name, offered);
        let draft = Draft::new(self.subject, cause, message)
            .at(&self.port_pointer)
            .evidence("backend", text!("{}:{}", name, port))
            .against(self.manifest, copy, &["ports", "port"])
            .advise("Use a port that the Service has, or add this port to the Service.")
            .verify_manifest();
        let meant = self.meant(ports, number).map(|meant| replace_field(self.subject, &self.port_pointer, meant));
        Some(meant.into_iter().fold(draft, Draft::command))
    }

    /// The port whose other number it gives, else the one of nearly that name, else the only one.
    fn meant(&self, ports: &[ServicePort], number: Option<i32>) -> Option<Value> {
        let usable = || ports.iter().filter(|port| port.protocol() == "TCP");
        let near = likely_meant(&self.port.text, usable().map(|port| &*port.name));
        let meant = usable()
            .find(|port| {
                number.is_some_and(|number| [port.port, port.target().number].contains(&number))
                    || near == Some(&port.name)
            })
            .or_else(|| usable().exactly_one().ok())?;
        match number {
            Some(_) if self.subject.is(Kind::Route) => Some(meant.target().number.into()),
            Some(_) if self.port.text.is_empty() => Some(meant.port.into()),
            _ => Some(meant.name.as_str()).filter(|name| !name.is_empty()).map(Value::from),
        }
    }
}
