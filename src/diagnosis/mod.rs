//! Why a pod, workload or Service is failing: decoded messages, and comparisons of objects.

pub(crate) mod absence;
pub(crate) mod backends;
pub(crate) mod common_factor;
pub(crate) mod comparison;
pub(crate) mod failed_create;
pub(crate) mod hosted_uids;
pub(crate) mod intended_backend;
pub(crate) mod nearest_volume;
pub(crate) mod neighbour_index;
pub(crate) mod neighbours;
pub(crate) mod new_claims;
pub(crate) mod next_pod;
pub(crate) mod node_fault;
pub(crate) mod outage;
pub(crate) mod owner_tolerations;
pub(crate) mod pod_fault;
pub(crate) mod pod_setup;
pub(crate) mod probes;
pub(crate) mod pull_error;
pub(crate) mod refusal;
pub(crate) mod scc_effects;
pub(crate) mod scc_review;
pub(crate) mod service_ports;
pub(crate) mod settings;
pub(crate) mod state;
pub(crate) mod typos;
pub(crate) mod unschedulable;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use self::common_factor::NodeFactors;
use self::failed_create::FailedCreate;
use self::hosted_uids::HostedUids;
use self::neighbour_index::NeighbourIndex;
use self::neighbours::Neighbours;
use self::owner_tolerations::DroppedTolerations;
use self::scc_review::SccReviewer;
use self::service_ports::PortFault;
pub(crate) use self::settings::Settings;
use crate::control_plane::admission::scc::shipped::{self, Edited};
use crate::control_plane::daemon_sets::TaintGroups;
use crate::control_plane::scheduling::Scheduler;
use crate::inventory::{Index, Inventory, Manifest};
use crate::model::{Kind, Ref, Resource, Scc, Time};

/// One cluster, with the analyses that several checks share. Each is made on first use.
pub(crate) struct Analysis<'a> {
    pub inventory: &'a Inventory,
    pub index: Index<'a>,
    pub settings: &'a Settings,
    /// An index of all manifests, which their layers share.
    pub manifest_index: Option<Arc<NeighbourIndex<'a>>>,
    narrowed: OnceLock<BTreeSet<Kind>>,
    neighbours: OnceLock<Neighbours<'a>>,
    node_factors: OnceLock<NodeFactors<'a>>,
    revisions: OnceLock<BTreeMap<Ref<'a>, comparison::Revisions<'a>>>,
    claim_users: OnceLock<pod_setup::ClaimUsers<'a>>,
    scheduler: OnceLock<Mutex<Scheduler<'a>>>,
    may_gain_nodes: OnceLock<bool>,
    hosted: OnceLock<HostedUids<'a>>,
    port_faults: OnceLock<BTreeMap<Ref<'a>, Vec<PortFault<'a>>>>,
    taint_groups: OnceLock<TaintGroups<'a>>,
    dropped_tolerations: OnceLock<BTreeMap<Ref<'a>, Vec<DroppedTolerations<'a>>>>,
    scc_reviewer: OnceLock<Option<SccReviewer<'a>>>,
    edited_sccs: OnceLock<BTreeMap<&'a str, Edited>>,
    failing_webhooks: OnceLock<BTreeMap<&'a str, Vec<Ref<'a>>>>,
    refused: OnceLock<BTreeMap<Ref<'a>, FailedCreate<'a>>>,
}

impl<'a> Analysis<'a> {
    pub(crate) fn new(inventory: &'a Inventory, settings: &'a Settings) -> Self {
        Self {
            inventory,
            index: Index::new(inventory),
            settings,
            manifest_index: None,
            narrowed: OnceLock::new(),
            neighbours: OnceLock::new(),
            node_factors: OnceLock::new(),
            revisions: OnceLock::new(),
            claim_users: OnceLock::new(),
            scheduler: OnceLock::new(),
            may_gain_nodes: OnceLock::new(),
            hosted: OnceLock::new(),
            port_faults: OnceLock::new(),
            taint_groups: OnceLock::new(),
            dropped_tolerations: OnceLock::new(),
            scc_reviewer: OnceLock::new(),
            edited_sccs: OnceLock::new(),
            failing_webhooks: OnceLock::new(),
            refused: OnceLock::new(),
        }
    }

    pub(crate) fn hosted(&self) -> &HostedUids<'a> {
        self.hosted.get_or_init(|| HostedUids::new(&self.index, &self.settings.hosted_namespaces))
    }

    pub(crate) fn neighbours(&self) -> &Neighbours<'a> {
        self.neighbours.get_or_init(|| Neighbours::new(self.inventory, self.manifest_index.clone()))
    }

    /// The objects that come from a manifest, or that one was applied to.
    pub(crate) fn manifests<T: Resource>(&self) -> impl Iterator<Item = (&'a T, &'a Manifest)> + use<'a, T> {
        let inventory = self.inventory;
        inventory.all::<T>().filter_map(|object| Some((object, inventory.manifest_of(object.reference())?)))
    }

    pub(crate) fn node_factors(&self) -> &NodeFactors<'a> {
        self.node_factors.get_or_init(|| NodeFactors::new(self))
    }

    /// The ports of each Service that its pods do not offer.
    pub(crate) fn port_faults(&self) -> &BTreeMap<Ref<'a>, Vec<PortFault<'a>>> {
        self.port_faults.get_or_init(|| service_ports::faults(&self.index))
    }

    pub(crate) fn taint_groups(&self) -> &TaintGroups<'a> {
        self.taint_groups.get_or_init(|| TaintGroups::new(self.inventory, &self.settings.ignored_taints))
    }

    pub(crate) fn dropped_tolerations(&self) -> &BTreeMap<Ref<'a>, Vec<DroppedTolerations<'a>>> {
        self.dropped_tolerations.get_or_init(|| owner_tolerations::dropped(&self.index))
    }

    /// `None` unless the input has the cluster's SCCs.
    pub(crate) fn scc_reviewer(&self) -> Option<&SccReviewer<'a>> {
        self.scc_reviewer.get_or_init(|| SccReviewer::new(&self.index)).as_ref()
    }

    /// `None` unless the SCC of this name is a default one that has been edited.
    pub(crate) fn edited_scc(&self, name: &str) -> Option<&Edited> {
        let all = || self.all::<Scc>().filter_map(|scc| Some((scc.name(), shipped::edited(scc)?))).collect();
        self.edited_sccs.get_or_init(all).get(name)
    }

    /// The configurations in which a webhook of this name has a backend that is down.
    pub(crate) fn failing_webhook(&self, name: &str) -> &[Ref<'a>] {
        self.failing_webhooks.get_or_init(|| backends::failing_webhooks(self)).get(name).map_or(&[], Vec::as_slice)
    }

    /// The subjects that lack pods now because admission refuses them.
    pub(crate) fn refused(&self) -> &BTreeMap<Ref<'a>, FailedCreate<'a>> {
        self.refused.get_or_init(|| failed_create::all(&self.index))
    }

    pub(crate) fn all<T: Resource>(&self) -> impl Iterator<Item = &'a T> + Clone + use<'a, T> {
        self.inventory.all()
    }

    /// Seconds from `since` to the capture time.
    pub(crate) fn age(&self, since: Time) -> i64 {
        self.inventory.origin.observed_at.seconds_since(since)
    }

    /// Whether a state has outlived its grace period, in seconds. One without a time counts as old, as does any if the
    /// input shows no time.
    pub(crate) fn has_lasted(&self, since: Time, grace: i64) -> bool {
        let grace = self.settings.max_grace.map_or(grace, |max| grace.min(max));
        !since.is_set() || !self.inventory.origin.observed_at.is_set() || self.age(since).max(0) >= grace
    }
}
