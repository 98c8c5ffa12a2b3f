//! OLM installs only into a namespace with exactly one operator group.

use crate::checks::framework::prelude::*;

#[derive(Clone, Copy)]
pub(super) enum Groups {
    None,
    Several,
}

impl Groups {
    pub(super) fn named_in(message: &str) -> Option<Self> {
        pattern!(NONE = r"(?i)no operator group found|found 0 operatorGroups|in the namespace, found 0");
        pattern!(
            SEVERAL =
                r"(?i)more than one operator group|found [0-9]+ operatorGroups|OperatorGroup in the namespace, found"
        );
        if NONE.is_match(message) { Some(Self::None) } else { SEVERAL.is_match(message).then_some(Self::Several) }
    }

    pub(super) fn explain(self, cx: &Context<'_>, draft: Draft, namespace: &str) -> Draft {
        let groups = cx.inventory.in_namespace::<OperatorGroup>(namespace);
        let (cause, advice) = match self {
            Self::None => {
                ("the namespace has no OperatorGroup", "Create one, with target namespaces that the operator supports.")
            }
            Self::Several => (
                "the namespace has several OperatorGroups",
                "Keep the one whose target namespaces the operators there need, and delete the others.",
            ),
        };
        draft
            .because(cause, "OLM installs only into a namespace with exactly one OperatorGroup.")
            .evidence("OperatorGroups", list_some(groups.clone().map(|group| &group.metadata.name), 5))
            .related(groups.map(Resource::reference))
            .advise(advice)
            .command(list_groups(namespace))
    }
}

pub(super) fn list_groups(namespace: &str) -> Command {
    Command::fixed("kubectl get operatorgroups.operators.coreos.com").namespace(namespace)
}
