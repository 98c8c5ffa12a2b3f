use super::released_volume::{self, retain_volume};
use crate::checks::framework::prelude::*;
use crate::diagnosis::refusal::{Refusal, RefusedBy};

pub(crate) const CHECK: Check = Check {
    id: CheckId::PV_RECYCLE_FAILED,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::PersistentVolume]]).events(&[FAILED_RECYCLE]),
    manual: Manual {
        finds: "A PersistentVolume with the reclaim policy `Recycle` is in the phase Failed. The finding says which of \
                these happened: an admission policy refused the recycler pod, that pod's ServiceAccount is missing, \
                the volume type has no recycler, or wiping the volume timed out or failed. If you then set the policy \
                to `Retain`, the volume is still reported until it is Available again.",
        why: "The volume cannot be claimed again, and it still holds its last user's data.",
        expected: "A released volume is scrubbed and becomes Available, or is retained on purpose.",
        fix: "If the data matters, set the reclaim policy to `Retain` first, because current Kubernetes releases wipe \
              the volume within seconds once the cause is fixed. Then fix the cause. Old releases never retry, so on \
              those you must wipe the volume and recreate the PersistentVolume by hand.",
        limits: "The volume's status keeps the message of the first failure. A later failure is visible only until its \
                 event expires.",
    },
    run,
};

const FAILED_RECYCLE: &str = "VolumeFailedRecycle";

fn run<'a>(cx: &Context<'a>) -> Vec<Draft> {
    let failed = cx.all::<PersistentVolume>().filter(|volume| volume.status.phase == "Failed");
    let draft = |volume| {
        let message = released_volume::latest_failure(cx, volume, FAILED_RECYCLE).unwrap_or(&volume.status.message);
        let failure = Failure::decode(message);

        let draft = released_volume::draft(
            volume,
            failure.cause(),
            "The PersistentVolume could not be recycled, so it is Failed and cannot be claimed again.",
        )
        .evidence("error", message)
        .advise(
            "The volume still holds its last user's data. If that matters, first set the reclaim policy to Retain, \
             here and on every other Failed volume: current Kubernetes wipes them within seconds once the recycler can \
             run.",
        )
        .command(retain_volume(volume.reference()));
        failure.remedy(draft, cx).advise("Old releases never retry: there, scrub the storage by hand, then delete the PersistentVolume and create it again.")
    };
    let judge = |volume: &'a PersistentVolume| match &*volume.spec.reclaim_policy {
        "Recycle" => Some(draft(volume)),
        "Retain" if released_volume::failed_to_recycle(volume) => {
            Some(released_volume::retained(volume, "a retained PersistentVolume is still Failed"))
        }
        _ => None,
    };
    failed.filter_map(judge).collect()
}

enum Failure<'a> {
    Refused(Refusal<'a>),
    NoRecycler,
    Timeout,
    Leftover,
    Scrub,
    Unknown,
}

impl<'a> Failure<'a> {
    fn decode(message: &'a str) -> Self {
        let (refusal, lower) = (Refusal::decode(message), message.to_lowercase());
        let says = |parts: &[&str]| parts.iter().any(|part| lower.contains(part));
        match refusal.by {
            RefusedBy::Unknown if says(&["no recycler plugin", "no recyclable volume plugin"]) => Self::NoRecycler,
            RefusedBy::Unknown if says(&["old recycler pod", "failed to delete recycler pod"]) => Self::Leftover,
            RefusedBy::Unknown if !says(&["error creating recycler pod", "is forbidden"]) => match () {
                () if says(&["deadline", "timeout", "timed out"]) => Self::Timeout,
                () if says(&["failed to recycle volume", "pod failed", "recycler pod was deleted"]) => Self::Scrub,
                () => Self::Unknown,
            },
            _ => Self::Refused(refusal),
        }
    }

    fn cause(&self) -> Text {
        match self {
            Self::Refused(refusal) if refusal.by == RefusedBy::Scc => "an SCC refuses the recycler pod".into(),
            Self::Refused(refusal) => text!("the recycler pod is refused: {}", refusal.cause()),
            Self::NoRecycler => "the volume type has no recycler".into(),
            Self::Timeout => "the recycler pod timed out".into(),
            Self::Leftover => "an earlier recycler pod is in the way".into(),
            Self::Scrub => "the recycler pod could not scrub the volume".into(),
            Self::Unknown => "recycling failed for a reason that is not recognised".into(),
        }
    }

    fn remedy(&self, draft: Draft, cx: &Context<'_>) -> Draft {
        let recyclers = || Command::fixed("kubectl get events --all-namespaces --field-selector reason=RecyclerPod");
        match self {
            Self::Refused(refusal) => Self::lift(refusal, draft, cx),
            Self::NoRecycler => draft.advise("Only NFS and hostPath volumes can be recycled. Keep Retain, scrub the storage by hand, and remove spec.claimRef to offer the volume again."),
            Self::Timeout => draft
                .advise("The pod could not mount or empty the volume in time. Check that nodes can mount it; for a large \
                     one, raise kube-controller-manager's --pv-recycler-minimum-timeout-nfs or -hostpath. The pod's \
                     events tell which.")
                .command(recyclers()),
            Self::Leftover => draft.advise("Find the pod named recycler-for-<volume> and what stops its deletion, such as a finalizer or a dead node."),
            Self::Scrub | Self::Unknown => draft
                .advise("Read the recycler pod's events. A common cause is an export with root_squash, on which the pod \
                     may not delete files.")
                .command(recyclers()),
        }
    }

    fn lift(refusal: &Refusal<'_>, draft: Draft, cx: &Context<'_>) -> Draft {
        let namespace = if cx.inventory.is_openshift { "openshift-infra" } else { "default" };
        match refusal.by {
            RefusedBy::Scc => draft
                .advise("The recycler runs as root. Create its ServiceAccount if it is absent, and let it use the SCC \
                     hostmount-anyuid.")
                .command(Command::fixed("oc create serviceaccount pv-recycler-controller -n openshift-infra"))
                .command(Command::fixed("oc adm policy add-scc-to-user hostmount-anyuid -z pv-recycler-controller -n openshift-infra")),
            RefusedBy::MissingAccount => {
                let namespace = refusal.detail.split('/').next().unwrap_or(namespace);
                draft.advise("Create the recycler's ServiceAccount.").command(Command::create_account(namespace, refusal.name))
            }
            RefusedBy::PodSecurity => draft.advise(text!("The recycler runs as root and mounts the volume directly, so its namespace must have the label \
                 pod-security.kubernetes.io/enforce=privileged. It runs in the namespace named {}, unless its pod template names another.", Text::from(namespace))),
            _ => draft.advise(text!("Exempt the recycler pod from what refuses it. It runs as root in the namespace named {}, unless its template names another.", Text::from(namespace))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn volume(policy: &str, phase: &str, message: &str) -> String {
        format!(
            "- {{kind: PersistentVolume, metadata: {{name: share}}, spec: {{persistentVolumeReclaimPolicy: {policy}}},
                 status: {{phase: {phase}, message: '{message}'}}}}\n"
        )
    }

    #[test]
    fn each_message_gets_its_own_cause_and_fix() {
        for (message, cause, fix) in [
            (
                "Recycling error: unable to validate against any security context constraint: []",
                "an SCC",
                "hostmount-anyuid",
            ),
            (
                "service account openshift-infra/pv-recycler-controller was not found",
                "was not found",
                "create serviceaccount",
            ),
            ("No recycler plugin found for the volume!", "no recycler", "Only NFS"),
            (
                "failed to recycle volume: Pod was active on the node longer than the specified deadline",
                "timed out",
                "timeout",
            ),
            ("failed to recycle volume: pod failed, pod.Status.Message unknown.", "scrub", "root_squash"),
            ("", "not recognised", "events"),
        ] {
            let draft = &TestCluster::new(&volume("Recycle", "Failed", message)).drafts(&CHECK)[0];
            assert!(draft.cause.contains(cause) && draft.fix.to_string().contains(fix), "{draft:#?}");
            assert!(draft.fix.to_string().lines().find(|line| line.starts_with("  ")).unwrap().contains("Retain"));
        }
    }

    #[test]
    fn a_later_event_replaces_the_first_failure() {
        let event =
            "- {kind: Event, metadata: {name: e}, type: Warning, reason: VolumeFailedRecycle, message: timed out,
                        involvedObject: {kind: PersistentVolume, name: share}, lastTimestamp: '2026-12-01T11:59:00Z'}";
        let cluster = TestCluster::new(&(volume("Recycle", "Failed", "service account a/b was not found") + event));
        assert_eq!(cluster.drafts(&CHECK)[0].cause, "the recycler pod timed out");
    }

    #[test]
    fn a_failed_volume_stays_reported_under_retain() {
        let fix = TestCluster::new(&volume("Retain", "Failed", "Recycle failed")).drafts(&CHECK)[0].fix.to_string();
        assert!(fix.contains("\"claimRef\":null") && !fix.contains("Retain"), "{fix}");
    }

    #[test]
    fn a_volume_that_waits_or_has_another_policy_is_not_reported() {
        for (policy, phase) in [("Recycle", "Released"), ("Delete", "Failed"), ("Retain", "Released")] {
            assert!(TestCluster::new(&volume(policy, phase, "Recycle failed")).subjects(&CHECK).is_empty());
        }
    }
}
