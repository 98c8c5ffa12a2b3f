//! Plays out evictions, rollouts and replacements, in which each pod takes room from those after it.

mod budgets;
mod curable;
mod daemon_sets;
mod evictions;
mod placement;
mod rollouts;
mod summary;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;

use self::budgets::Allowances;
pub(crate) use self::curable::Curable;
use self::placement::{Template, Waiting};
use super::{Change, Edited};
use crate::checks::{
    self, Context, Draft, Outcome, pdb_blocks_drain, pod_will_be_lost, rollout_stalled, workload_unavailable,
};
use crate::control_plane::admission::quota::Usage;
use crate::control_plane::scheduling::Scheduler;
use crate::diagnosis::Analysis;
use crate::model::{Kind, Node, Pod, Ref};
use crate::report::{CheckId, PodCounts, Severity, Subject};
use crate::text::Text;

/// What follows from a change.
#[derive(Default)]
pub(crate) struct Effects<'a> {
    /// The rest of the answer, after the change itself.
    pub answer: Text,
    pub pods: PodCounts,
    /// Of the checks whose findings depend on where the pods have gone.
    pub outcomes: BTreeMap<CheckId, Outcome>,
    /// The subjects of which it evicts or creates pods.
    pub restarted: HashSet<Ref<'a>>,
    /// Those of them of which a pod stays pending.
    pub short: HashSet<Ref<'a>>,
    /// Those of them that admission refuses a pod.
    pub refused: HashSet<Ref<'a>>,
    /// The DaemonSets that it takes off nodes.
    pub displaced: HashSet<Ref<'a>>,
    /// The present faults that it ends.
    pub cured: Vec<(CheckId, Subject)>,
    pub hanging_nodes: Vec<String>,
    pub consequences: Vec<Text>,
    pub(super) caveats: Vec<Text>,
    /// Whether any pod would find no node, now or later.
    pub(super) lacks_nodes: bool,
}

impl Effects<'_> {
    fn lacks_pods(&self, subject: Ref<'_>) -> bool {
        self.short.contains(&subject) || self.refused.contains(&subject)
    }
}

/// What becomes of a pod, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Placed,
    Removed,
    Blocked,
    Pending,
    Refused,
    Lost,
}

/// A pod that the change strikes or asks for. An evicted pod stands for its replacement from then on.
struct Record {
    is_new: bool,
    /// Of a pod that is evicted more than once, the worst.
    fate: Fate,
}

/// What is worth a sentence although it is no finding. The sentences come in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Remark {
    Down,
    EmptyDir,
    HostPath,
    JobRestarts,
    DaemonLeaves,
    Returns,
    Delayed,
    Preempted,
    OperatorRecreates,
    OperatorMoves,
    OtherScheduler,
}

struct Simulation<'c, 'a> {
    cx: &'c Context<'a>,
    scheduler: Scheduler<'a>,
    allowances: Option<Allowances<'a>>,
    /// The subjects whose new pods admission refuses.
    refused: HashSet<Ref<'c>>,
    /// By subject and, where its revisions differ, by controller.
    templates: HashMap<(Ref<'a>, &'a str), Rc<Template<'a>>>,
    /// The pods that have not been tried yet, and those that have found no node.
    waiting: Vec<Waiting<'a>>,
    stuck: Vec<Waiting<'a>>,
    /// OpenShift's guard pods, which come back with their node.
    guards: Vec<Waiting<'a>>,
    records: Vec<Record>,
    /// Positions in `records`, by the pod's address.
    positions: HashMap<usize, usize>,
    /// How many pods each subject has ready at the moment.
    ready: HashMap<Ref<'a>, usize>,
    /// The subjects that get new pods, and whether those replace the present ones.
    rolled_out: HashMap<Ref<'a>, bool>,
    lowest_priority: i32,
    /// How many nodes that would take a pod are compared.
    sample: usize,
    unplaced: BTreeMap<Ref<'a>, (Draft, Vec<&'a str>)>,
    /// The other findings, by check.
    drafts: BTreeMap<CheckId, Vec<Draft>>,
    /// How many pods each Job has lost.
    job_failures: HashMap<Ref<'a>, i32>,
    /// The quotas as the change finds them.
    usage: Usage<'a>,
    remarks: BTreeMap<Remark, BTreeSet<Ref<'a>>>,
    effects: Effects<'a>,
}

/// `analysis` is of the inventory that `change` has been made to.
pub(crate) fn play_out<'a>(
    analysis: &'a Analysis<'a>,
    change: &Change,
    edited: &Edited,
    curable: &Curable,
) -> Effects<'a> {
    let admission = checks::admission_will_refuse::CHECK.apply(analysis);
    let cx = Context::new(analysis);
    let predicted = admission.drafts.iter().filter(|draft| draft.severity > Some(Severity::Low));
    let cured = curable.refusals_that_end(analysis);
    let refused = analysis.refused().keys().copied().filter(|subject| !cured.contains(subject));
    let mut simulation = Simulation {
        cx: &cx,
        scheduler: Scheduler::new(analysis.inventory),
        allowances: None,
        refused: predicted.map(|draft| draft.subject.as_ref()).chain(refused).collect(),
        templates: HashMap::new(),
        waiting: Vec::new(),
        stuck: Vec::new(),
        guards: Vec::new(),
        records: Vec::new(),
        positions: HashMap::new(),
        ready: HashMap::new(),
        rolled_out: HashMap::new(),
        lowest_priority: analysis.all::<Pod>().map(|pod| pod.spec.priority).min().unwrap_or(0),
        // The real scheduler compares at least 100, which for many thousands of pods would take too long here.
        sample: (100_000 / analysis.inventory.of_kind(Kind::Pod).len().max(1)).clamp(3, 100),
        unplaced: BTreeMap::new(),
        drafts: BTreeMap::new(),
        job_failures: HashMap::new(),
        usage: Usage::new(analysis.inventory),
        remarks: BTreeMap::new(),
        effects: Effects::default(),
    };
    simulation.effects.cured.extend(cured.iter().map(|subject| (CheckId::ADMISSION_REFUSED, Subject::from(*subject))));
    simulation.run(change, edited, curable, &cured);
    let mut effects = simulation.conclude(change);
    effects.outcomes.insert(CheckId::ADMISSION_WILL_REFUSE, admission);
    effects
}

impl<'a> Simulation<'_, 'a> {
    /// `admitted` are the subjects that admission has refused until now.
    fn run(&mut self, change: &Change, edited: &Edited, curable: &Curable, admitted: &BTreeSet<Ref<'a>>) {
        let nodes: Vec<&'a Node> = edited.nodes.keys().filter_map(|name| self.cx.inventory.get("", name)).collect_vec();
        match change {
            Change::Drain(drain) => self.drain(drain, &nodes),
            Change::Cordon(_) => self.scheduler.set_drained(&nodes),
            _ => {
                self.evict_deleted(edited);
                self.evict_by_taints(edited, &nodes);
                let rollouts = self.rollouts(edited, &nodes, admitted);
                let started = self.start_pending(curable);
                self.roll_out(rollouts);
                self.place_all(|_| {});
                self.report_stuck(None);
                self.find_cured(curable, &started);
            }
        }
    }

    fn conclude(mut self, change: &Change) -> Effects<'a> {
        self.summarise(change);
        let Self { cx, scheduler, refused, rolled_out, unplaced, mut drafts, mut effects, .. } = self;
        let scheduling = checks::scheduling_will_fail::CHECK.apply_with(cx.analysis(), |cx| {
            // One node at a time leaves the cluster as it was, with its pods on other nodes.
            let is_over = matches!(change, Change::Drain(drain) if drain.one_at_a_time);
            let is_settled = |subject| {
                // A pod that is refused never reaches the scheduler.
                let is_refused = refused.get(&subject).inspect(|subject| cx.pass_over(**subject)).is_some();
                is_over || is_refused || rolled_out.contains_key(&subject) || unplaced.contains_key(&subject)
            };
            let later = checks::scheduling_will_fail::judge_all(cx, &scheduler, is_settled);
            unplaced.into_values().map(placement::name_nodes).chain(later).collect()
        });
        effects.lacks_nodes = !scheduling.drafts.is_empty();
        effects.outcomes.insert(CheckId::SCHEDULING_WILL_FAIL, scheduling);
        let others = [&pod_will_be_lost::CHECK, &rollout_stalled::CHECK, &workload_unavailable::CHECK];
        for check in others.into_iter().chain(change.cordons().then_some(&pdb_blocks_drain::CHECK)) {
            let own = drafts.remove(&check.id).unwrap_or_default();
            effects.outcomes.insert(check.id.clone(), check.apply_with(cx.analysis(), |_| own));
        }
        effects
    }

    fn record(&mut self, pod: &'a Pod, subject: Ref<'a>, fate: Fate) {
        let position = *self.positions.entry(pod.address()).or_insert(self.records.len());
        match self.records.get_mut(position) {
            Some(record) => record.fate = record.fate.max(fate),
            None => self.records.push(Record { is_new: pod.is_manifest(), fate }),
        }
        if fate != Fate::Blocked {
            self.effects.restarted.insert(subject);
        }
        self.effects.short.extend((fate == Fate::Pending).then_some(subject));
        self.effects.refused.extend((fate == Fate::Refused).then_some(subject));
    }

    fn find(&mut self, check: CheckId, draft: Draft) {
        self.drafts.entry(check).or_default().push(draft);
    }

    fn remark(&mut self, remark: Remark, subject: Ref<'a>) {
        self.remarks.entry(remark).or_default().insert(subject);
    }
}
