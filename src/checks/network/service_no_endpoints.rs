use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::SERVICE_NO_ENDPOINTS,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Service]]).uses(Backends::KINDS).events(Outage::EVENTS),
    manual: Manual {
        finds: "A Service with a selector has had no ready endpoint for 5 minutes. It is `high` if its pods are down or \
                lack its port. One that selects nothing is `medium` beside a workload of its name, and otherwise `low`.",
        why: "Every connection to it fails.",
        expected: "A Service that is in use has at least one ready pod behind it.",
        fix: "Make its pods ready, or correct its selector or target port.",
        limits: "Left out are Services without a selector, those whose workload is scaled to zero or is a Job, and those \
                 that select nothing but are headless, made by an operator or in a platform namespace. It does not test \
                 that a pod listens on the port.",
    },
    run,
};

const GRACE: i64 = 5 * MINUTE;

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let backends = Backends::new(cx);
    let selecting =
        cx.all::<Service>().filter(|service| !service.spec.selector.is_empty() && is_in_use(cx, &service.metadata));
    selecting
        .filter_map(|service| judge(cx, service, &backends.of(&service.metadata.namespace, &service.metadata.name)))
        .collect()
}

fn judge<'a>(cx: &Context<'a>, service: &'a Service, backend: &Backend<'a>) -> Option<Draft> {
    let (subject, Service { metadata, spec }) = (service.reference(), service);
    let message = text!("The Service {}.", backend.failure().map(Text::from));
    let draft = match backend {
        Backend::Down(outage) => outage
            .draft(cx, subject, text!("pods behind {} are not ready", subject.name), message)
            .advise("The Service works again as soon as one of its pods is ready."),
        Backend::PortUndeclared => {
            Draft::new(subject, text!("pods behind {} lack its target port", subject.name), message)
                .evidence("target ports", list_some(spec.ports.iter().map(|port| &port.target_port), 5))
                .advise("Give the container's port that name, or set targetPort to its number.")
        }
        Backend::SelectsNothing(_) => selects_nothing(cx, service, message)?,
        Backend::Unknown | Backend::Empty => return unjudged(cx, subject),
        _ => return None,
    };
    let slices = text!("{}={}", Text::from(EndpointSlice::SERVICE_LABEL), subject.name);
    let columns = "-o 'custom-columns=NAME:.metadata.name,READY:.endpoints[*].conditions.ready,PORTS:.ports[*].port'";
    let verify = Command::fixed("kubectl get endpointslices")
        .namespace(subject.namespace)
        .words("-l")
        .arg(slices)
        .words(columns);
    let draft =
        draft.by_absence(backend.absence()).pending_unless(backend.has_lasted(cx, metadata.creation_timestamp, GRACE));
    Some(draft.evidence("selector", &spec.selector).verify(verify))
}

fn unjudged(cx: &Context<'_>, subject: Ref<'_>) -> Option<Draft> {
    cx.pass_over(subject);
    cx.note("Some Services could not be judged, as their endpoints, pods or workloads were not collected.");
    None
}

/// Many Services select a role that no pod has at present. A workload of the same name suggests a slip instead.
fn selects_nothing(cx: &Context<'_>, service: &Service, message: Text) -> Option<Draft> {
    let (subject, Service { metadata, spec }) = (service.reference(), service);
    let named = |kind| cx.index.workload(Ref::new(kind, subject.namespace, subject.name));
    let same_name =
        [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::DeploymentConfig].into_iter().find_map(named);
    let draft = Draft::new(subject, text!("the selector of {} matches nothing", subject.name), message);
    match same_name {
        Some(workload) if workload.is_dormant() => None,
        Some(workload) => Some(
            draft
                .severity(Severity::Medium)
                .evidence(text!("pod labels of {} {}", workload.kind(), subject.name), &workload.template.metadata.labels)
                .related([workload.reference()])
                .advise("Make the selector match the labels of the workload's pods."),
        ),
        None if spec.cluster_ip == "None" || metadata.custom_owner().is_some() || is_platform_namespace(subject.namespace) => None,
        // Its workload may be scaled to zero.
        None if !cx.inventory.coverage.covers(Kind::Deployment, subject.namespace) => unjudged(cx, subject),
        None => Some(draft.severity(Severity::Low).advise("Correct the selector or restore the workload. If that was removed on purpose, remove the Service and what refers to it.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_down_pods_and_stray_selectors_but_not_what_is_idle_on_purpose() {
        let cluster = cluster_of(&[
            &service("crashing"),
            &pod("crashing-0", CRASHING),
            &service("left"),
            &service("typo").replace("app: typo", "app: tpyo"),
            &set("typo", 1, 1, 1),
            &service("half"),
            &pod("half-0", CRASHING),
            &pod("half-1", READY),
            &service("off"),
            &set("off", 0, 0, 0),
            &service("starting"),
            &pod("starting-0", STARTING),
            &service("peers").replace("spec: {", "spec: {publishNotReadyAddresses: true, "),
            &pod("peers-0", UNREADY),
            "{kind: Service, metadata: manual}",
            "{kind: Service, metadata: {name: manifest, creationTimestamp: null}, spec: {selector: {app: manifest}}}",
        ]);
        let expected = [
            "crashing: its pods crash <- pod-crashloop crashing",
            "left: the selector of left matches nothing",
            "typo: the selector of typo matches nothing",
        ];
        assert_eq!(summary(&cluster, &CHECK), expected);
    }

    #[test]
    fn a_pod_that_still_says_it_is_ready_is_timed_from_its_deletion() {
        let deleted = |name, at| pod(name, READY).replace("labels:", &format!("deletionTimestamp: {at}, labels:"));
        let cluster = cluster_of(&[&service("hung"), &deleted("hung-0", OLD), &service("db"), &deleted("db-0", NEW)]);
        assert_eq!(cluster.subjects(&CHECK), ["Service/hung"]);
        assert_eq!(pending(&cluster, &CHECK), ["db"]);
    }

    #[test]
    fn an_evicted_bare_pod_is_down_but_one_that_ran_to_its_end_is_idle() {
        let failed = |name, policy| {
            let fields = format!("spec: {{restartPolicy: {policy}}}, status: {{phase: Failed}}");
            format!("{}, {{kind: Pod, metadata: {{name: {name}, labels: {{app: {name}}}}}, {fields}}}", service(name))
        };
        assert_eq!(
            cluster_of(&[&failed("web", "Always"), &failed("driver", "Never")]).subjects(&CHECK),
            ["Service/web"]
        );
    }

    #[test]
    fn without_pods_it_goes_by_either_kind_of_endpoint_list_and_infers_nothing_from_absence() {
        let slice = |name, fields| {
            format!(
                "{{kind: EndpointSlice, metadata: {{name: {name}-x, labels: {{kubernetes.io/service-name: {name}}}}}, {fields}}}"
            )
        };
        let named =
            ["new", "old", "old-up", "unlisted"].map(|name| format!("{}, {}", service(name), set(name, 1, 1, 0)));
        let cluster = cluster_of(&[
            &named.join(", "),
            &slice("new", "endpoints: [{conditions: {ready: false}}]"),
            "{kind: Endpoints, metadata: old, subsets: [{notReadyAddresses: [{ip: 10.0.0.1}]}]}",
            "{kind: Endpoints, metadata: old-up, subsets: [{addresses: [{ip: 10.0.0.1}]}]}",
            &service("portless").replace("port: 80", "port: 80, targetPort: web"),
            &slice("portless", "endpoints: [{}], ports: null"),
        ]);
        let cluster = cluster.partial(Kind::Pod);
        assert_eq!(cluster.subjects(&CHECK), ["Service/new", "Service/old", "Service/portless"]);
        assert_eq!(passed_over(&cluster, &CHECK), ["unlisted"]);
    }
}
