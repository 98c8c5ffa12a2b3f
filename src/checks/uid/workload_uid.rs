//! What the four checks of a workload's UID share.

use itertools::Itertools;

use crate::checks::framework::prelude::*;
use crate::diagnosis::hosted_uids::{Component, HostedControlPlane, UidVerdict};

/// Jobs are read only to tell which CronJob a pod belongs to.
pub(crate) const READS: Reads =
    Reads::needs(&[&[Kind::Pod]]).uses(&[Kind::Namespace, Kind::Job]).flags(&[Flag::HostedNamespaces]);

const COLUMNS: &str = "custom-columns=POD:.metadata.name,POD_UID:.spec.securityContext.runAsUser,\
                       CONTAINER_UIDS:.spec.containers[*].securityContext.runAsUser,\
                       INIT_UIDS:.spec.initContainers[*].securityContext.runAsUser";

/// A workload with containers that got one verdict for one UID.
pub(crate) struct OddUid<'a> {
    pub plane: &'a HostedControlPlane<'a>,
    pub subject: Ref<'a>,
    /// Zero if none is set.
    pub uid: i64,
    pod: &'a Pod,
    containers: Vec<&'a str>,
}

pub(crate) fn report<'a>(cx: &Context<'a>, verdict: UidVerdict, describe: impl Fn(&OddUid<'a>) -> Draft) -> Vec<Draft> {
    let hosted = cx.analysis().hosted();
    if hosted.planes.is_empty() {
        return cx.skip("No hosted control plane was found.");
    }
    if verdict == UidVerdict::Duplicate && hosted.planes.len() == 1 && !cx.inventory.coverage.of(Kind::Pod).whole {
        return cx.skip("Only one hosted control plane was collected, so there is none to compare it with.");
    }
    let ownerless = hosted.planes.iter().filter(|plane| plane.own.is_none() && !plane.components.is_empty());
    if matches!(verdict, UidVerdict::Duplicate | UidVerdict::Mismatch) && ownerless.clone().next().is_some() {
        cx.note(text!(
            "The input does not show which UID belongs to {}.",
            list_some(ownerless.map(|plane| Text::namespace(plane.namespace)), 3)
        ));
    }
    let components = hosted.planes.iter().flat_map(|plane| plane.components.iter().map(move |each| (plane, each)));
    let odd_uids = components.filter_map(|(plane, component)| {
        let uids = component.uids.iter().filter(|uid| hosted.verdict(plane, **uid) == verdict);
        let odd = OddUid::new(plane, component, *uids.clone().next()?)?;
        Some(describe(&odd).with_faults(uids.map(|uid| uid.map_or("no UID".into(), |uid| text!("UID {}", uid)))))
    });
    odd_uids.collect()
}

impl<'a> OddUid<'a> {
    fn new(plane: &'a HostedControlPlane<'a>, component: &Component<'a>, uid: Option<i64>) -> Option<Self> {
        component.pods.iter().find_map(|pod| {
            let offending = pod.spec.all_containers().filter(|container| pod.spec.uid_of(container) == uid);
            let containers = offending.map(|container| container.name.as_str()).collect_vec();
            let uid = uid.unwrap_or_default();
            (!containers.is_empty()).then_some(Self { plane, subject: component.subject, uid, pod, containers })
        })
    }

    /// A finding whose cause is the workload's name followed by `fault`.
    pub(crate) fn draft(&self, fault: impl Into<Text>, message: impl Into<Text>) -> Draft {
        let own = self.plane.own;
        let target = own.map_or("a UID that no other hosted cluster uses".into(), |own| {
            text!("its hosted cluster's own UID, here {}", own.first)
        });
        let sets_its_own = |name: &&&str| {
            let container = self.pod.spec.containers.iter().find(|each| each.name == **name);
            container.is_some_and(|each| each.security_context.run_as_user.is_some())
        };
        let holder =
            self.containers.iter().find(sets_its_own).map_or_else(String::new, |name| format!("containers/{name}/"));
        Draft::new(self.subject, text!("{} {} {}", self.subject.kind_text(), self.subject.name, fault.into()), message)
            .at_pod_field(&format!("{holder}securityContext/runAsUser"))
            .evidence("pod", &self.pod.metadata.name)
            .evidence("containers", self.containers.join(", "))
            .evidence("SCC", self.pod.scc())
            .evidence(
                "the hosted cluster's own UID",
                own.map_or("unknown".into(), crate::diagnosis::hosted_uids::UidRange::explained),
            )
            .advise(text!("Set securityContext.runAsUser in every container of {} to {}.", self.subject.name, target))
            .advise(
                "Change the operator that deploys it, which would revert a direct edit. This command names its owner \
                 and its field managers.",
            )
            .command(
                Command::get(self.subject)
                    .jsonpath("{.metadata.ownerReferences[*].kind} {.metadata.managedFields[*].manager}"),
            )
            .verify(Command::pods_like(self.pod).words("-o").arg(COLUMNS))
    }
}

/// Pods in hosted control planes, one for each `(namespace, name, spec)`.
#[cfg(test)]
pub(crate) fn cluster(pods: &[(&str, &str, &str)], more_objects: &str) -> TestCluster {
    let pod = |(namespace, name, spec): &(&str, &str, &str)| {
        let spec = match spec.parse::<i64>() {
            Ok(uid) => format!("{{securityContext: {{runAsUser: {uid}}}, containers: [{{name: main}}]}}"),
            Err(_) => (*spec).to_owned(),
        };
        let labels = format!("{{hypershift.openshift.io/hosted-control-plane: {namespace}}}");
        format!("- {{kind: Pod, metadata: {{namespace: {namespace}, name: {name}, labels: {labels}}}, spec: {spec}}}\n")
    };
    TestCluster::new(&(pods.iter().map(pod).join("") + more_objects))
}
