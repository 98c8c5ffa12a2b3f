use std::cell::LazyCell;
use std::collections::HashSet;

use itertools::Itertools;

use super::{service_manifests, wrong_port};
use crate::checks::framework::prelude::*;
use crate::diagnosis::intended_backend::IntendedBackend;

pub(crate) const CHECK: Check = Check {
    id: CheckId::SERVICE_NO_ENDPOINTS,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Service]]).uses(&KINDS).events(Outage::EVENTS),
    manual: Manual {
        finds: "A Service with a selector has had no ready endpoint for 5 minutes, or one of its ports matches no port \
                of its pods. The finding is `high` if its pods are down, if its selector nearly matches a workload \
                with ready pods, or if none of its ports works. It is `low` if the Service selects no pods for an \
                unknown reason, or if its workload is scaled to zero while other workloads in the namespace are \
                running. In manifests, the check reports a named `targetPort` that no selected pod template declares, \
                and a selector that looks like a typo for the labels of a pod template.",
        why: "Every connection to it, or to that port, fails.",
        expected: "A Service that is in use has at least one ready pod behind each port.",
        fix: "Make its pods ready, or correct its selector, target port or protocol.",
        limits: "The check skips Services without a selector, and Services whose workload is a Job or was scaled to \
                 zero by an autoscaler or an operator. It also skips a Service that selects no pods if it is headless, \
                 belongs to an operator or is in a platform namespace. It does not test whether a pod really listens \
                 on a port. Containers do not have to declare their ports, so an undeclared `targetPort` number is \
                 reported only if every container other than a metrics exporter declares a port, and one of those \
                 ports looks like the intended one. If another Service already uses that port, it must also have the \
                 same number or name as this Service's port. Such a finding is `medium` at most, and its fix is to \
                 test the port. A selector that nearly matches may be meant for different pods, such as `worker-us` \
                 beside `worker-eu`, or `replica` beside `master`. The finding is then `low`, and suggests no new \
                 selector.",
    },
    run,
};

const GRACE: i64 = 5 * MINUTE;
const KINDS: [Kind; Backends::KINDS.len() + 1] = joined(Backends::KINDS, &[Kind::HorizontalPodAutoscaler]);

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let backends = Backends::new(cx);
    let autoscaled = LazyCell::new(|| {
        let scalers = cx.all::<HorizontalPodAutoscaler>();
        scalers.map(|each| (&each.metadata.namespace, &each.spec.scale_target_ref.name)).collect::<HashSet<_>>()
    });
    let running = LazyCell::new(|| {
        let running = cx.index.all_workloads().filter(|workload| workload.replicas().ready > 0);
        running.map(|workload| &workload.metadata().namespace).collect::<HashSet<_>>()
    });
    // Where a whole namespace is at zero, it has been parked.
    let is_parked = |workload: Workload<'_>| {
        let ObjectMeta { namespace, name, .. } = workload.metadata();
        is_scaled_by_a_tool(workload.metadata())
            || !running.contains(namespace)
            || autoscaled.contains(&(namespace, name))
    };
    let selecting =
        cx.all::<Service>().filter(|service| !service.spec.selector.is_empty() && is_in_use(cx, &service.metadata));
    let drafts = selecting.filter_map(|service| judge(cx, &backends, service, is_parked));
    preferring(drafts.chain(service_manifests::judge(cx)).collect(), service_manifests::judge_stored(cx))
}

fn judge<'a>(
    cx: &Context<'a>,
    backends: &Backends<'_, 'a>,
    service: &'a Service,
    is_parked: impl Fn(Workload<'a>) -> bool,
) -> Option<Draft> {
    let (subject, Service { metadata, spec }) = (service.reference(), service);
    let backend = &*backends.of(subject.namespace, subject.name);
    if matches!(backend, Backend::Serving | Backend::PortUndeclared)
        && let Some(draft) = wrong_port::describe(cx, service)
    {
        return Some(draft);
    }
    let message = match backend {
        Backend::Down(_) => "The Service has no ready pod, so connections to it fail.",
        _ => "The Service has no endpoints, so connections to it fail.",
    };
    let draft = match backend {
        Backend::Down(outage) => outage
            .draft(cx, subject, text!("the pods of Service {} are not ready", subject.name), message)
            .advise("The Service works again as soon as one of its pods is ready."),
        Backend::PortUndeclared => {
            Draft::new(subject, text!("the pods of Service {} do not declare the target port", subject.name), message)
                .evidence("target ports", list_some(spec.ports.iter().map(|port| &port.target_port), 5))
                .advise("Give the container's port that name, or set targetPort to its number.")
        }
        Backend::SelectsNothing(_) => selects_nothing(cx, backends, service, message)?,
        Backend::Idle => scaled_to_zero(service, &backends.workloads(subject.namespace, &spec.selector), is_parked)?,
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
    // No pod that is still to come would mend a selector that misses ready ones.
    let has_lasted =
        draft.severity == Some(Severity::High) || backend.has_lasted(cx, metadata.creation_timestamp, GRACE);
    let draft = draft.by_absence(backend.absence()).pending_unless(has_lasted);
    Some(draft.evidence("selector", &spec.selector).verify(verify))
}

fn unjudged(cx: &Context<'_>, subject: Ref<'_>) -> Option<Draft> {
    cx.pass_over(subject);
    cx.note("Some Services were not checked, because their endpoints, pods or workloads are not in the input.");
    None
}

fn is_scaled_by_a_tool(metadata: &ObjectMeta) -> bool {
    let marks = ["downscaler/original-replicas", "idling.alpha.openshift.io/idled-at"];
    is_managed(metadata) || marks.iter().any(|mark| metadata.annotations.has(mark))
}

fn is_managed(metadata: &ObjectMeta) -> bool {
    metadata.custom_owner().is_some() || is_platform_namespace(&metadata.namespace)
}

/// Nothing records whether that was meant, so it is only `low`.
fn scaled_to_zero<'a>(
    service: &Service,
    workloads: &[Workload<'a>],
    is_parked: impl Fn(Workload<'a>) -> bool,
) -> Option<Draft> {
    let workload = *workloads.iter().filter(|each| each.subject() == each.reference()).exactly_one().ok()?;
    let is_scalable = matches!(workload.kind(), Kind::Deployment | Kind::StatefulSet | Kind::DeploymentConfig);
    if !is_scalable
        || workload.is_finished_or_deleted()
        || is_scaled_by_a_tool(&service.metadata)
        || is_parked(workload)
    {
        return None;
    }
    let target = workload.reference();
    let message = "The Service has no endpoints, because its workload has 0 replicas.";
    let scale = Command::on("scale", target).words("--replicas=1");
    let draft =
        Draft::new(service.reference(), text!("{} {} is scaled to zero", workload.kind(), target.name), message);
    Some(draft.severity(Severity::Low).related([target]).change(
        workload,
        "If the workload should be serving traffic, scale it up.",
        Some(scale),
    ))
}

/// Many Services select a role that no pod has at present. A workload that nearly matches suggests a slip instead.
fn selects_nothing<'a>(
    cx: &Context<'a>,
    backends: &Backends<'_, 'a>,
    service: &'a Service,
    message: &'static str,
) -> Option<Draft> {
    let (subject, Service { metadata, spec }) = (service.reference(), service);
    let draft = Draft::new(subject, text!("the selector of Service {} matches no pods", subject.name), message)
        .at("/spec/selector");
    let is_spare = spec.cluster_ip == "None" || is_managed(metadata);
    match IntendedBackend::of(cx, service).filter(|intended| !is_spare || intended.subject.name == subject.name) {
        Some(intended) if cx.index.workload(intended.subject).is_some_and(Workload::is_dormant) => None,
        Some(intended) => Some(misses(cx, backends, service, &intended, draft)),
        None if is_spare => None,
        // Its workload may be scaled to zero.
        None if !cx.inventory.coverage.covers(Kind::Deployment, subject.namespace) => unjudged(cx, subject),
        None => Some(draft.severity(Severity::Low).advise("Correct the selector or restore the workload. If that was removed on purpose, remove the Service and what refers to it.")),
    }
}

fn misses<'a>(
    cx: &Context<'a>,
    backends: &Backends<'_, 'a>,
    service: &'a Service,
    intended: &IntendedBackend<'a>,
    draft: Draft,
) -> Draft {
    let (subject, target, pods) = (service.reference(), intended.subject, cx.index.pods_of(intended.subject));
    let named = text!("{} {}", target.kind_text(), target.name);
    let draft =
        draft.severity(Severity::Medium).evidence(text!("pod labels of {}", named), intended.labels).related([target]);
    let may_be_sibling = intended.may_be_sibling(cx);
    if let Some(label) = intended.runtime_label().filter(|_| !may_be_sibling) {
        return draft
            .remark(text!("No pod of {} has the label {}.", named, label))
            .advise("Pods usually get such a label from their controller while they run. Find out why none has it before you change the selector.")
            .command(Command::fixed("kubectl get pods --show-labels").namespace(subject.namespace));
    }
    let differences = intended.differences.iter().map(|(wanted, own)| {
        let has = own.map_or_else(|| text!("no label {}", wanted.key), Text::of);
        text!("Its selector asks for {}, but the pods of {} have {}.", wanted, named, has)
    });
    let is_up = pods.iter().any(|pod| pod.is_active() && pod.is_ready());
    let draft = differences.take(3).fold(draft, Draft::remark);
    if may_be_sibling {
        return draft.severity(Severity::Low).advise(
            "The Service may be meant for other pods than those. Restore the pods that it selects, or remove it if they are gone on purpose.",
        );
    }
    let draft = if is_up && intended.differences.len() == 1 { draft.severity(Severity::High) } else { draft };
    let corrected = intended.corrected(&service.spec.selector);
    let advice = "Make the selector match the labels of those pods.";
    // A selector that has lost a label could send requests to another workload.
    if corrected.is_empty()
        || backends.workloads(subject.namespace, &corrected).iter().any(|other| other.subject() != target)
    {
        return draft.advise(advice);
    }
    draft.change_object(
        subject,
        &service.metadata,
        advice,
        Command::on("set selector", subject).words("--").arg(Text::of(&corrected)),
    )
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
            &service("autoscaled"),
            &set("autoscaled", 0, 0, 0),
            "{kind: HorizontalPodAutoscaler, metadata: scaler, spec: {scaleTargetRef: {name: autoscaled}}}",
            &service("starting"),
            &pod("starting-0", STARTING),
            &service("peers").replace("spec: {", "spec: {publishNotReadyAddresses: true, "),
            &pod("peers-0", UNREADY),
            "{kind: Service, metadata: manual}",
            "{kind: Service, metadata: {name: manifest, creationTimestamp: null}, spec: {selector: {app: manifest}}}",
        ]);
        let expected = [
            "crashing: pods crash <- pod-crashloop crashing",
            "left: the selector of Service left matches no pods",
            "off: StatefulSet off is scaled to zero",
            "typo: the selector of Service typo matches no pods",
        ];
        assert_eq!(summary(&cluster, &CHECK), expected);
    }

    fn said(objects: &[&str]) -> String {
        let line = |draft: &Draft| format!("{}: {} {}", draft.severity.unwrap(), draft.message, draft.fix);
        cluster_of(objects).drafts(&CHECK).iter().map(line).collect()
    }

    #[test]
    fn names_the_label_by_which_a_selector_misses() {
        let (workload, ready) = (set("ledger", 1, 1, 1), pod("ledger-0", READY));
        for (name, selector, severity, expected) in [
            ("ledger", "app: books", "high", "asks for app=books, but the pods of StatefulSet ledger have app=ledger."),
            ("ledger", "name: ledger", "high", "set selector service/ledger -n shop -- app=ledger"),
            ("ledger", "app: ledger, env: prod", "high", "have no label env."),
            ("ledger", "app: ledger, role: primary", "medium", "Find out why none has it"),
            ("books", "app: legder", "high", "set selector service/books -n shop -- app=ledger"),
            ("books", "app: ledger2", "low", "restore the workload"),
            ("books", "app: ledger, track: canary", "low", "restore the workload"),
        ] {
            let said = said(&[&workload, &ready, &service(name).replace(&format!("app: {name}"), selector)]);
            assert!(said.starts_with(severity) && said.contains(expected), "{said}");
        }
        assert_eq!(said(&[&service("parked"), &set("parked", 0, 0, 0)]), "");
    }

    #[test]
    fn compares_each_port_but_takes_an_undeclared_number_for_a_slip_only_on_evidence() {
        const PLAIN: &str = "{ports: [{containerPort: 8080}]}";
        const PROBED: &str = "{ports: [{name: web, containerPort: 8080}], readinessProbe: {httpGet: {port: web}}}";
        for (ports, containers, severity) in [
            ("{port: 80, targetPort: 8080}, {port: 81, targetPort: web}", PROBED, ""),
            ("{port: 80, targetPort: http}", PROBED, "high"),
            ("{port: 80, targetPort: web}, {port: 9090, targetPort: metrics}", PROBED, "low"),
            ("{port: 8080, targetPort: 8081}", PROBED, "medium"),
            ("{port: 80}", PROBED, "low"),
            ("{name: web, port: 80}", PROBED, "medium"),
            ("{name: exporter, port: 9216}", PROBED, ""),
            ("{port: 80}", &PROBED.replace("web", "actuator"), ""),
            (
                "{port: 8080, targetPort: 4180}",
                &format!("{PROBED}, {{ports: [{{name: metrics, containerPort: 44180}}]}}"),
                "",
            ),
            ("{port: 8080, targetPort: 8081}", &format!("{PROBED}, {{name: istio-proxy}}"), "medium"),
            (
                "{port: 8080, targetPort: 8081}",
                &format!("{PROBED}, {{name: exporter, ports: [{{name: metrics, containerPort: 9113}}]}}"),
                "medium",
            ),
            ("{port: 9113}", &format!("{PROBED}, {{name: exporter}}"), ""),
            ("{port: 80}", PLAIN, "low"),
            ("{port: 80}", "{}", ""),
            ("{port: 80}", "{ports: [{name: metrics, containerPort: 9090}]}", ""),
            ("{name: metrics, port: 9090}", PROBED, ""),
            ("{name: metrics, port: 9090}", "{ports: [{name: metrics, containerPort: 60000}]}", ""),
            ("{port: 8080, targetPort: 4180}", &format!("{PROBED}, {{name: proxy}}"), ""),
            ("{port: 8080}, {port: 8443}", PROBED, ""),
            ("{port: 8080, protocol: UDP}", PROBED, "high"),
            ("{port: 8080, protocol: UDP}", PLAIN, ""),
            ("{port: 8080, protocol: UDP}, {port: 8080}", PROBED, ""),
            ("{port: 53}", "{ports: [{containerPort: 53, protocol: UDP}]}", "high"),
        ] {
            let pod = pod("web-0", &format!("spec: {{containers: [{containers}]}}, {READY}"));
            let said = said(&[&pod, &service("web").replace("{name: http, port: 80}", ports)]);
            assert_eq!(said.split(':').next(), Some(severity), "{ports} {containers}: {said}");
        }
        let sidecar = "initContainers: [{restartPolicy: Always, ports: [{name: tls, containerPort: 8443}]}]";
        let service = service("web").replace("port: 80", "port: 80, targetPort: tls");
        assert_eq!(said(&[&pod("web-0", &format!("spec: {{{sidecar}}}, {READY}")), &service]), "");
    }

    #[test]
    fn an_undeclared_number_is_tested_and_not_patched() {
        let pod = pod("web-0", &format!("spec: {{containers: [{{ports: [{{containerPort: 80}}]}}]}}, {READY}"));
        let other = service("web").replace("port: 80", "port: 80, targetPort: 9090");
        let alone = said(&[&pod, &other]);
        assert!(alone.contains("/namespaces/shop/pods/web-0:9090/proxy/") && !alone.contains("patch"), "{alone}");
        assert_eq!(said(&[&pod, &other, &service("main").replace("app: main", "app: web")]), "");
        assert_eq!(said(&[&pod, &other, &headless("web")]), alone);
        assert_eq!(said(&[&pod, &service("web").replace("port: 80", "port: 9090"), &headless("web")]), "");
    }

    fn headless(app: &str) -> String {
        service(app).replace(", spec: {", "-peers, spec: {clusterIP: None, ")
    }

    #[test]
    fn neither_a_companion_service_nor_a_new_version_makes_a_sibling() {
        let workload = format!("{}, {}", set("web", 1, 1, 1), pod("web-0", READY));
        let stray = service("web").replace("app: web", "app: website");
        let metrics = service("web").replace("metadata: web", "metadata: web-metrics");
        let versioned = |objects: &str, version| objects.replace("app: web", &format!("app: web, version: {version}"));
        for objects in [
            format!("{workload}, {stray}, {}", headless("web")),
            format!("{workload}, {stray}, {metrics}"),
            format!("{}, {}", versioned(&workload, "v2"), versioned(&service("web"), "v1")),
        ] {
            let said = said(&[&objects]);
            assert!(said.starts_with("high") && said.contains("set selector service/web -n shop -- app=web"), "{said}");
        }
    }

    #[test]
    fn a_sibling_is_not_taken_for_a_slip() {
        let selecting = |name, app| service(name).replace(&format!("app: {name}"), &format!("app: {app}"));
        for (name, wanted, own, has_service, is_slip) in [
            ("old", "worker-us", "worker-eu", false, false),
            ("web", "worker-us", "worker-eu", false, false),
            ("old", "shop-api", "shop-app", false, false),
            ("web", "replica", "master", false, false),
            ("old", "legder", "ledger", true, false),
            ("web", "books", "ledger", true, false),
            ("web", "legder", "ledger", true, true),
            ("old", "wroker-eu", "worker-eu", false, true),
        ] {
            let workload = format!("{}, {}", set("web", 1, 1, 1), pod("web-0", READY));
            let workload = workload.replace("app: web", &format!("app: {own}"));
            let objects = [&*workload, &selecting(name, wanted), &selecting("main", own)];
            let said = said(&objects[..2 + usize::from(has_service)]);
            assert_eq!((said.starts_with("low"), said.contains("set selector")), (!is_slip, is_slip), "{said}");
        }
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
