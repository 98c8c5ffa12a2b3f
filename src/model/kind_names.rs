//! The names by which kubectl knows the kinds.

use super::Kind;

impl Kind {
    /// Takes `Deployment`, `deployments`, `deploy`, `deployments.apps` or `deployments.v1.apps`.
    pub(crate) fn from_kubectl(word: &str) -> Option<Self> {
        let word = word.to_lowercase();
        let (name, qualifier) = word.split_once('.').unwrap_or((&word, ""));
        Self::ALL.iter().copied().filter(|kind| kind.has_api()).find(|kind| {
            let is_named =
                kind.name().eq_ignore_ascii_case(name) || kind.plural() == name || kind.short_names().contains(&name);
            let version = kind.api_version().rsplit('/').next().unwrap_or_default();
            let group = qualifier.strip_prefix(version).map_or(qualifier, |rest| rest.trim_start_matches('.'));
            is_named && kind.group().starts_with(group)
        })
    }

    fn short_names(self) -> &'static [&'static str] {
        match self {
            Self::CatalogSource => &["catsrc"],
            Self::CertificateSigningRequest => &["csr"],
            Self::ClusterOperator => &["co"],
            Self::ClusterServiceVersion => &["csv", "csvs"],
            Self::CronJob => &["cj"],
            Self::DaemonSet => &["ds"],
            Self::Deployment => &["deploy"],
            Self::DeploymentConfig => &["dc"],
            Self::Endpoints => &["ep"],
            Self::Event => &["ev"],
            Self::HorizontalPodAutoscaler => &["hpa"],
            Self::HostedCluster => &["hc", "hcs"],
            Self::Ingress => &["ing"],
            Self::InstallPlan => &["ip"],
            Self::LimitRange => &["limits"],
            Self::MachineConfigPool => &["mcp"],
            Self::Namespace => &["ns", "project", "projects"],
            Self::Node => &["no"],
            Self::NodePool => &["np", "nps"],
            Self::OperatorGroup => &["og"],
            Self::PersistentVolume => &["pv"],
            Self::PersistentVolumeClaim => &["pvc"],
            Self::Pod => &["po"],
            Self::PodDisruptionBudget => &["pdb"],
            Self::PriorityClass => &["pc"],
            Self::ReplicaSet => &["rs"],
            Self::ReplicationController => &["rc"],
            Self::ResourceQuota => &["quota"],
            Self::SecurityContextConstraints => &["scc"],
            Self::Service => &["svc"],
            Self::ServiceAccount => &["sa"],
            Self::StatefulSet => &["sts"],
            Self::StorageClass => &["sc"],
            Self::Subscription => &["sub", "subs"],
            _ => &[],
        }
    }
}

#[test]
fn a_kind_is_found_by_each_of_kubectls_spellings() {
    for word in ["Deployment", "deployments", "deploy", "deployment.apps", "deployments.v1.apps"] {
        assert_eq!(Kind::from_kubectl(word), Some(Kind::Deployment), "{word}");
    }
    assert_eq!(Kind::from_kubectl("scc.security"), Some(Kind::SecurityContextConstraints));
    assert_eq!(["nodes.longhorn.io", "configmap", "etcdmembers"].map(Kind::from_kubectl), [None; 3]);
}
