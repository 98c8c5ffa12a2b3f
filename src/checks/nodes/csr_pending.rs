use itertools::Itertools;

use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::CSR_PENDING,
    severity: Severity::Medium,
    reads: Reads::needs(&[&[Kind::CertificateSigningRequest]]),
    manual: Manual {
        finds: "A CertificateSigningRequest has waited 10 minutes to be approved, or to be signed by one of \
                Kubernetes' built-in signers. The finding is `high` for a kubelet's client certificate, `medium` for a \
                kubelet's serving certificate, and otherwise `low`.",
        why: "Without a client certificate, a node cannot join the cluster, or drops out when its old certificate \
              expires. Without a serving certificate, `kubectl logs`, `kubectl exec` and metrics fail for that node.",
        expected: "Requests are approved and signed, or denied, within minutes.",
        fix: "Check who made the request, then approve or deny the request, and repair the approver that should have \
              handled it.",
        limits: "The encoded certificate request is not read, so the check cannot say whether it should be approved. A \
                 request is not reported if a later one from the same node has been granted.",
    },
    run,
};

fn run(cx: &Context<'_>) -> Vec<Draft> {
    let requests = cx.all::<CertificateSigningRequest>().filter(|request| is_in_use(cx, &request.metadata));
    // Only a node's own name tells requesters apart: all new nodes share one bootstrap account.
    let granted = requests
        .clone()
        .filter(|each| !each.status.certificate.is_empty() && each.spec.username.starts_with("system:node:"));
    let last_granted = granted.map(|each| (&each.spec, each.metadata.creation_timestamp)).into_grouping_map().max();
    requests
        .filter(|request| {
            last_granted.get(&request.spec).is_none_or(|granted| *granted < request.metadata.creation_timestamp)
        })
        .filter_map(|request| judge(cx, request))
        .collect()
}

fn judge(cx: &Context<'_>, request: &CertificateSigningRequest) -> Option<Draft> {
    let (subject, CertificateSigningRequest { metadata, spec, status }) = (request.reference(), request);
    // In `v1beta1` a condition has no status.
    let decision = |name| status.conditions.of_type(name).filter(|decision| !decision.is_false());
    let approval = decision("Approved");
    let is_closed = decision("Denied").or(decision("Failed")).is_some() || !status.certificate.is_empty();
    let since =
        approval.map(|approval| approval.last_transition_time).unwrap_or_default().or(metadata.creation_timestamp);
    if is_closed || (approval.is_some() && !spec.signer_name.starts_with("kubernetes.io/")) {
        return None;
    }
    let (severity, what) = match spec.signer_name.as_str() {
        "kubernetes.io/kube-apiserver-client-kubelet" => (Severity::High, "kubelet client certificates".into()),
        "kubernetes.io/kubelet-serving" => (Severity::Medium, "kubelet serving certificates".into()),
        "" => (Severity::Low, "certificates".into()),
        signer => (Severity::Low, text!("certificates of {}", signer)),
    };
    let step = Text::from(if approval.is_some() { "signed" } else { "approved" });
    let requester = Text::named(Class::User, &spec.username);
    let draft = Draft::new(
        subject,
        text!("{} are not {}", what, step),
        text!("The CertificateSigningRequest from {} has been waiting to be {} since {}.", requester, step, since),
    )
    .severity(severity)
    .pending_unless(cx.has_lasted(since, 10 * MINUTE))
    .evidence("waiting since", since)
    .evidence("requester", &requester)
    .evidence("signer", &spec.signer_name)
    .verify(Command::get(subject));
    Some(if approval.is_some() {
        draft.advise("Check that kube-controller-manager runs, and that it has a key for this signer.")
    } else {
        draft
            .advise("Approval grants the identity that the request names, so first check that you know it and its requester.")
            .command(Command::on("describe", subject))
            .advise("Then approve it with `kubectl certificate approve`, or deny it, and repair the approver that should \
                 have handled it.")
    })
}

#[test]
fn reports_requests_that_wait_but_not_decided_young_or_replaced_ones() {
    let request = |name, created, node, status| {
        let spec = format!("signerName: kubernetes.io/kubelet-serving, username: 'system:node:{node}'");
        format!(
            "{{kind: CertificateSigningRequest, metadata: {{name: {name}, creationTimestamp: {created}}}, spec: {{{spec}}}, status: {{{status}}}}}"
        )
    };
    let cluster = cluster_of(&[
        &request("unsigned", OLD, "a", "conditions: [{type: Approved, status: 'True'}]"),
        &request("waiting", OLD, "b", ""),
        &request("young", NEW, "c", ""),
        &request("denied", OLD, "d", "conditions: [{type: Denied}]"),
        &request("replaced", OLD, "e", ""),
        &request("granted", NEW, "e", "conditions: [{type: Approved, status: 'True'}], certificate: LS0t"),
    ]);
    let expected = [
        "unsigned: kubelet serving certificates are not signed",
        "waiting: kubelet serving certificates are not approved",
    ];
    assert_eq!(summary(&cluster, &CHECK), expected);
}
