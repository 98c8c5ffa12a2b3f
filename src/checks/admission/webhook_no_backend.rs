use std::collections::HashSet;

use itertools::Itertools;

use crate::checks::framework::prelude::*;
use crate::diagnosis::refusal::RefusedBy;

pub(crate) const CHECK: Check = Check {
    id: CheckId::WEBHOOK_NO_BACKEND,
    severity: Severity::High,
    reads: Reads::needs(&[
        &[Kind::ValidatingWebhookConfiguration, Kind::MutatingWebhookConfiguration],
        &[Kind::Service],
    ])
    .uses(Backends::KINDS)
    .events(Outage::EVENTS),
    manual: Manual {
        finds: "An admission webhook's Service does not exist, lacks the port, or has no ready pod. It is reported \
                after 2 minutes, or as soon as it has prevented the creation of a pod. With `failurePolicy: Fail`, the \
                finding is `critical` if the webhook matches pods, and otherwise `high`. With `failurePolicy: Ignore`, \
                it is `low`. In manifests, the check reports a port that the Service lacks, and a Service name that \
                looks like a typo.",
        why: "The API server refuses every request that the webhook matches, which can include the creation of the \
              webhook's own pods. With `failurePolicy: Ignore`, the requests pass unchecked instead.",
        expected: "Every webhook's Service has a ready pod.",
        fix: "Restore the backend. If its software was uninstalled, delete the configuration that it left behind.",
        limits: "The check never calls a webhook, so it does not find a bad certificate or a blocked network. It skips \
                 webhooks that are configured with a `url`.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let backends = Backends::new(cx);
    let refusals = cx.refused().values().map(|refused| &refused.refusal);
    let failing: HashSet<_> =
        refusals.filter(|refusal| refusal.by == RefusedBy::WebhookUnreachable).map(|refusal| refusal.name).collect();
    let mut drafts = Vec::new();
    for (subject, metadata, webhooks) in webhook_configurations(cx).filter(|(_, metadata, _)| is_in_use(cx, metadata)) {
        // A webhook without rules is never called.
        for webhook in webhooks.iter().filter(|webhook| !webhook.rules.is_empty()) {
            let Some(at @ ServiceReference { namespace, name, .. }) = &webhook.client_config.service else { continue };
            let (service, backend) = (Ref::new(Kind::Service, namespace, name), backends.of(namespace, name));
            let Some(failure) = backends.call_failure(at) else {
                if let Backend::Unknown = *backend {
                    cx.note(
                        "Some webhooks were not checked, because their Services or endpoints are not in the input.",
                    );
                    cx.pass_over(subject);
                }
                continue;
            };
            // A refusal that names the webhook settles both that it fails and that waiting will not do.
            let is_seen = failing.contains(&*webhook.name);
            let has_lasted = is_seen
                || backend.failure().is_none()
                || backend.has_lasted(cx, metadata.creation_timestamp, 2 * MINUTE);
            let draft = describe(subject, webhook, service, &failure).with_faults([text!("webhook {}", webhook.name)]);
            let draft = draft.by_absence(if is_seen { Absence::Proven } else { backend.absence() });
            drafts.push(backend.explain(cx, draft.pending_unless(has_lasted), service));
        }
    }
    drafts.extend(in_manifests(cx));
    drafts
}

fn in_manifests(cx: &Context<'_>) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for (subject, _, webhooks) in webhook_configurations(cx) {
        let Some(manifest) = cx.inventory.manifest_of(subject) else { continue };
        for (position, webhook) in webhooks.iter().enumerate().filter(|(_, webhook)| !webhook.rules.is_empty()) {
            let Some(ServiceReference { namespace, name, port }) = &webhook.client_config.service else { continue };
            let reference = BackendReference {
                manifest,
                subject,
                service: Ref::new(Kind::Service, namespace, name),
                service_pointer: format!("/webhooks/{position}/clientConfig/service/name"),
                port: IntOrString { number: port.unwrap_or(443), text: String::new() },
                port_pointer: format!("/webhooks/{position}/clientConfig/service/port"),
            };
            let severity = if webhook.failure_policy == "Ignore" { Severity::Low } else { Severity::High };
            drafts.extend(reference.judge(cx).map(|draft| draft.severity(severity)));
        }
    }
    drafts
}

fn describe(subject: Ref<'_>, webhook: &Webhook, service: Ref<'_>, failure: &Text) -> Draft {
    let resources = || webhook.rules.iter().flat_map(|rule| &rule.resources).unique();
    let (severity, effect) = match webhook.failure_policy.as_str() {
        "Ignore" => (Severity::Low, "pass unchecked"),
        _ if webhook.rules.iter().any(|rule| rule.covers("pods")) => (Severity::Critical, "are refused"),
        _ => (Severity::High, "are refused"),
    };
    let message =
        text!("Webhook {} cannot be called, so the requests that it matches {}.", webhook.name, Text::from(effect));
    Draft::new(subject, text!("webhook Service {} {}", service.path(), failure), message)
        .severity(severity)
        .evidence("webhook", &webhook.name)
        .evidence("failurePolicy", &webhook.failure_policy)
        .evidence("resources", list_some(resources(), 5))
        .related([service])
        .advise("Restore the Service and its pods. If the webhook refuses its own pods, exempt their namespace with a namespaceSelector.")
        .advise("If its software was uninstalled, save the configuration and then delete it, which switches off \
             everything that the webhook enforces.")
        .command(Command::get(subject).words("-o yaml"))
        .verify(Command::backend_of(subject, service))
}

#[test]
fn ranks_a_dead_webhook_by_what_it_stops_and_waits_only_while_it_stops_nothing() {
    let configuration = |name, created, service, policy, resource| {
        let client = format!("clientConfig: {{service: {{namespace: shop, name: {service}, port: 80}}}}");
        let webhook = format!(
            "{{name: {name}.example.com, failurePolicy: {policy}, {client}, rules: [{{resources: [{resource}]}}]}}"
        );
        format!(
            "{{kind: ValidatingWebhookConfiguration, metadata: {{name: {name}, creationTimestamp: {created}}}, webhooks: [{webhook}]}}"
        )
    };
    let cluster = cluster_of(&[
        &configuration("blocking", NEW, "gone", "Fail", "pods"),
        r#"{kind: Deployment, metadata: web, status: {conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate,
            message: 'Internal error occurred: failed calling webhook "blocking.example.com": service "gone" not found'}]}}"#,
        &configuration("certs", OLD, "gone", "Fail", "'*/*'], apiGroups: [cert-manager.io"),
        &configuration("core", OLD, "gone", "Fail", "'*/*'], apiGroups: [''"),
        &configuration("ignored", OLD, "gone", "Ignore", "pods"),
        &configuration("scaled", OLD, "off", "Fail", "widgets"),
        &service("off"),
        &set("off", 0, 0, 0),
        &configuration("installing", NEW, "gone", "Fail", "pods"),
        &configuration("working", OLD, "up", "Fail", "pods"),
        &service("up"),
        &pod("up-0", READY),
    ]);
    let found: Vec<_> = cluster
        .drafts(&CHECK)
        .into_iter()
        .map(|draft| format!("{} {}", draft.subject.name, draft.severity.unwrap()))
        .collect();
    assert_eq!(found, ["blocking critical", "certs high", "core critical", "ignored low", "scaled high"]);
}
