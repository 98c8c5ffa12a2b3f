use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_WILL_BE_LOST,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod], &[Kind::Node]]),
    manual: Manual {
        finds: "The change that you gave to `what-if` would evict a pod that nothing recreates. This applies to a \
                running pod without a controller that would be preempted, or whose node would be drained, deleted or \
                given a `NoExecute` taint. It also applies to the pod of a Job whose `backoffLimit` allows no further \
                failure.",
        why: "An evicted pod is deleted, not moved. Without a controller its process, its spec and its local data are gone.",
        expected: "Every pod that the change evicts has a controller that replaces it.",
        fix: "Wait until the pod has done its work, or save its manifest and data first and create it again elsewhere.",
        limits: "The check runs only in `what-if`, and not in `scan`. It assumes that a pod is recreated if its \
                 controller is a custom resource, or a Job with a `podFailurePolicy`. A script or a GitOps tool may \
                 recreate a pod that has no controller, but the pod does not show that, so it is still reported.",
    },
    run: |_| Vec::new(),
};

/// `how` ends the sentence "It would be evicted".
pub(crate) fn describe(pod: &Pod, node: &str, how: &Text) -> Draft {
    let subject = pod.reference();
    let data = pod.spec.has_empty_dir().then(|| Text::from(" The data in its emptyDir volumes goes with it."));
    let message = text!("It would be evicted {}. It has no controller, so nothing recreates it.{}", how, data);
    Draft::new(subject, "a pod without a controller would be evicted for good", message)
        .evidence("node", Text::node(node))
        .related([Ref::new(Kind::Node, "", node)])
        .advise(
            "If it is still needed, save its manifest and data first, and create it again on another node without its \
             nodeName. It is better to run it from a Deployment or a Job.",
        )
        .command(Command::get(subject).words("-o yaml"))
        .verify(Command::get(subject).columns("NODE:.spec.nodeName,OWNERS:.metadata.ownerReferences[*].kind"))
}

/// The same for a pod of a Job that allows no further failure.
pub(crate) fn describe_last_try(pod: &Pod, job: &Job, how: &Text) -> Draft {
    let message = text!(
        "It would be evicted {}. That counts as a failure, and one more failure makes {} fail permanently.",
        how,
        job.reference()
    );
    Draft::new(pod.reference(), "a Job would fail, as an eviction uses up the backoffLimit", message)
        .evidence("node", Text::node(&pod.spec.node_name))
        .evidence("backoffLimit", job.spec.backoff_limit.filter(|_| job.spec.backoff_limit_per_index.is_none()))
        .evidence("backoffLimitPerIndex", job.spec.backoff_limit_per_index)
        .evidence("failures so far", job.status.failed)
        .related([job.reference()])
        .advise("Wait until the Job has ended, or raise its backoffLimit first. A podFailurePolicy that ignores DisruptionTarget keeps evictions from counting.")
        .verify(Command::get(job.reference()).columns("LIMIT:.spec.backoffLimit,FAILED:.status.failed"))
}
