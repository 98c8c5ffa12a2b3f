use crate::checks::framework::prelude::*;

pub(crate) const CHECK: Check = Check {
    id: CheckId::POD_WILL_BE_LOST,
    severity: Severity::High,
    reads: Reads::needs(&[&[Kind::Pod], &[Kind::Node]]),
    manual: Manual {
        finds: "Under `what-if`, the change would evict a pod that nothing recreates. That is a running pod without a \
                controller, on a node that is drained, deleted or given a `NoExecute` taint, or one that is preempted.",
        why: "An evicted pod is deleted, not moved. Without a controller its process, its spec and its local data are gone.",
        expected: "Every pod that the change evicts has a controller that replaces it.",
        fix: "Wait until the pod has done its work, or save its manifest and data first and create it again elsewhere.",
        limits: "It does not run in `scan`. A pod whose controller is a custom resource is taken to be recreated. A \
                 script or a GitOps tool may create a pod without a controller again, which its object does not show.",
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
        .advise("If it is still needed, save its manifest and data first, and create it again on another node without its nodeName. Better, run it from a Deployment or a Job.")
        .command(Command::get(subject).words("-o yaml"))
        .verify(Command::get(subject).columns("NODE:.spec.nodeName,OWNERS:.metadata.ownerReferences[*].kind"))
}
