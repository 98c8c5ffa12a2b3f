use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::APISERVICE_UNAVAILABLE,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::APIService]]).uses(Backends::KINDS).events(Outage::EVENTS),
    manual: Manual {
        finds: "An aggregated API has been unavailable for 2 minutes.",
        why: "Its resources cannot be used, and API discovery fails for every client, so namespaces do not finish \
              deleting. If it is the metrics API, HorizontalPodAutoscalers stop scaling.",
        expected: "Every APIService is available.",
        fix: "Restore its backend. If its software was uninstalled, delete the APIService that it left behind.",
        limits: "The check does not call the API. It relies on the `Available` condition that the API server sets on \
                 the APIService.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let backends = Backends::new(cx);
    cx.all::<APIService>()
        .filter_map(|api| {
            let available = api.status.conditions.of_type("Available").filter(|available| !available.is_true())?;
            Some(
                describe(cx, &backends, api, available)
                    .pending_unless(cx.has_lasted(available.last_transition_time, 2 * MINUTE)),
            )
        })
        .collect()
}

fn describe<'a>(cx: &Context<'a>, backends: &Backends<'_, 'a>, api: &'a APIService, available: &Condition) -> Draft {
    let subject = api.reference();
    let draft = |cause: Text| {
        Draft::new(
            subject,
            cause,
            text!("The API {} is unavailable, so requests for its resources fail.", subject.name),
        )
        .condition(available)
        .verify(Command::get(subject))
    };
    let Some(ServiceReference { namespace, name, .. }) = &api.spec.service else {
        return draft("the API server does not serve a built-in API".into()).advise("Read the API server's log.");
    };
    let service = Ref::new(Kind::Service, namespace, name);
    let advice = match available.reason.as_str() {
        "ServiceNotFound" => {
            "Its Service is gone. Install the software again, or delete the APIService if it was removed on purpose."
        }
        "FailedDiscoveryCheck" => {
            "The API server gets no valid response from the pods. Check their logs and certificate, and the firewall \
             in between."
        }
        _ => "Give its Service a ready pod on the port that the APIService names.",
    };
    let draft = draft(text!("the aggregated API's Service {} does not answer", service.path()))
        .related([service])
        .advise(advice)
        .command(Command::on("describe", service));
    backends.of(namespace, name).explain(cx, draft, service)
}

#[test]
fn reports_a_lasting_outage_under_its_service() {
    let api = |name, status, since| {
        let conditions = format!("conditions: [{{type: Available, status: '{status}', lastTransitionTime: {since}}}]");
        format!(
            "{{kind: APIService, metadata: {name}, spec: {{service: {{namespace: shop, name: metrics}}}}, status: {{{conditions}}}}}"
        )
    };
    let cluster = cluster_of(&[
        &api("down", "False", OLD),
        &api("blip", "False", NEW),
        &api("up", "True", OLD),
        &service("metrics"),
        &pod("metrics-0", CRASHING),
    ]);
    assert_eq!(
        summary(&cluster, &CHECK),
        ["down: the aggregated API's Service shop/metrics does not answer <- service-no-endpoints metrics"]
    );
}
