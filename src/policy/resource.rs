//! A kind as admission rules name it.

use crate::model::{Kind, api_group, is_built_in};

/// How the plurals of kinds end that may hold what their names say.
const SECRET_ENDINGS: &[&str] =
    &["configmaps", "credentials", "kubeconfigs", "passwords", "secrets", "secretversions", "tokens"];
/// These only say where a secret is, or hold it encrypted.
const SECRET_REFERENCES: &[&str] = &["externalsecrets", "pushsecrets", "sealedsecrets"];

/// The built-in kinds without a model that are in no namespace.
#[rustfmt::skip]
const CLUSTER_SCOPED: &[&str] = &[
    "CSIDriver", "CSINode", "ClusterTrustBundle", "CustomResourceDefinition", "DeviceClass", "FlowSchema", "IPAddress",
    "IngressClass", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "PriorityLevelConfiguration",
    "ResourceSlice", "ServiceCIDR", "VolumeAttachment", "VolumeAttributesClass",
];

#[derive(Clone, Debug)]
pub(crate) struct Resource {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    /// Files do not say it of a custom kind.
    pub is_namespaced: Option<bool>,
}

impl From<Kind> for Resource {
    fn from(kind: Kind) -> Self {
        Self::guess(kind.api_version(), kind.name())
    }
}

impl Resource {
    /// Without a server to ask. The plural is formed as Kubebuilder forms it.
    pub(crate) fn guess(api_version: &str, kind: &str) -> Self {
        let (model, lower) = (Kind::find(api_version, kind), kind.to_lowercase());
        let plural = match (model, lower.strip_suffix('y')) {
            (Some(model), _) => model.plural().to_owned(),
            (_, Some(stem)) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
            _ if ["s", "x", "ch", "sh"].iter().any(|end| lower.ends_with(end)) => format!("{lower}es"),
            _ => format!("{lower}s"),
        };
        let built_in = is_built_in(api_group(api_version)).then(|| !CLUSTER_SCOPED.contains(&kind));
        Self {
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            plural,
            is_namespaced: model.map(Kind::is_namespaced).or(built_in),
        }
    }

    pub(super) fn group(&self) -> &str {
        api_group(&self.api_version)
    }

    pub(super) fn version(&self) -> &str {
        self.api_version.rsplit('/').next().unwrap_or_default()
    }

    pub(super) fn is(&self, kind: Kind) -> bool {
        self.kind == kind.name() && self.group() == kind.group()
    }

    /// A guess can miss, so the other usual plurals count too.
    pub(super) fn is_called(&self, name: &str) -> bool {
        let (start, end) = name.split_at_checked(self.kind.len()).unwrap_or_default();
        let may_be_plural = end == "s" || (end.is_empty() && name.ends_with('s'));
        name == self.plural || (self.is_namespaced.is_none() && may_be_plural && start.eq_ignore_ascii_case(&self.kind))
    }

    /// No policy can stand in the way of changing policies.
    pub(super) fn is_exempt(&self) -> bool {
        self.group() == "admissionregistration.k8s.io" && self.kind.contains("AdmissionPolicy")
    }
}

pub(crate) fn may_hold_secrets(plural: &str) -> bool {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| plural.ends_with(ending));
    ends_in(SECRET_ENDINGS) && !ends_in(SECRET_REFERENCES)
}
