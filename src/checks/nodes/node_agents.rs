//! The DaemonSets that use a node's own network, among which is its network plugin.

use std::collections::HashMap;

use itertools::Itertools;

use crate::checks::framework::prelude::*;

/// Their pods that are not ready, by node.
pub(super) struct DownAgents<'a>(HashMap<&'a str, Vec<&'a Pod>>);

impl<'a> DownAgents<'a> {
    pub(super) fn new(cx: &Context<'a>) -> Self {
        let down = cx.all::<Pod>().filter(|pod| pod.spec.host_network && pod.is_active() && !pod.is_ready());
        let agents = down.filter(|pod| cx.index.subject_of(pod).is(Kind::DaemonSet));
        Self(agents.into_group_map_by(|pod| pod.spec.node_name.as_str()))
    }

    /// Ends a fix with the way to the network plugin's pod on the node.
    pub(super) fn point_to_plugin(&self, draft: Draft, node: &str) -> Draft {
        let agents = self.0.get(node).into_iter().flatten().map(|pod| pod.reference());
        let pods = Command::fixed("kubectl get pods --all-namespaces --field-selector");
        draft
            .evidence("DaemonSet pods not ready", list_some(agents.clone(), 3))
            .related(agents)
            .command(pods.arg(text!("spec.nodeName={}", Text::node(node))))
    }
}
