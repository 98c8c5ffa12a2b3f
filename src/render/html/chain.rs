//! The way from a cause to its impact, as a tree of the `caused_by` links among its findings.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use askama::Template;
use itertools::Itertools;

use crate::render::title;
use crate::report::{Finding, Report};
use crate::text::count;

/// How many rows of the tree are drawn. The stages above it count everything.
pub(super) const MAX_ROWS: usize = 6;

#[derive(Default)]
pub(super) struct Chain<'a> {
    /// Each comes right before what follows from it, and the branches that reach furthest come first.
    pub steps: Vec<Step<'a>>,
    /// From the cause outwards.
    pub stages: Vec<Stage<'a>>,
}

pub(super) struct Step<'a> {
    pub finding: &'a Finding,
    /// Its position among the findings of the cause, followed by the symptoms.
    pub member: usize,
    /// The position of the step that it follows from.
    pub parent: Option<usize>,
    /// The position of the stage that counts it. A symptom on the cause's own object has none.
    pub stage: Option<usize>,
    depth: usize,
}

/// The objects of one sort, such as all workloads.
pub(super) struct Stage<'a> {
    pub noun: &'a str,
    pub is_cause: bool,
    pub objects: usize,
}

#[derive(Template)]
#[template(path = "step.jinja")]
pub(super) struct StepBox<'a> {
    pub report: &'a Report,
    pub finding: &'a Finding,
    /// Whether the page has the finding's details.
    pub is_link: bool,
}

impl<'a> Chain<'a> {
    pub(super) fn new(causes: &[&'a Finding], symptoms: &[&'a Finding]) -> Self {
        if symptoms.is_empty() {
            return Self::default();
        }
        let mut steps = steps(&[causes, symptoms].concat(), causes.len());
        let stages = stages(&mut steps);
        Self { steps, stages }
    }

    /// One that never leaves the cause's own objects is not worth drawing.
    pub(super) fn reaches_others(&self) -> bool {
        self.stages.iter().any(|stage| !stage.is_cause)
    }

    /// The steps that fit, each with the number of branches that end after it.
    pub(super) fn drawn(&self) -> Vec<(&Step<'a>, usize)> {
        let mut rows = 0;
        let fitting = self.steps.iter().enumerate().take_while(|(position, step)| {
            rows += usize::from(step.parent.is_none_or(|parent| parent + 1 != *position));
            rows <= MAX_ROWS
        });
        let fitting = fitting.map(|(_, step)| step).collect_vec();
        let next_depths = fitting.iter().skip(1).map(|step| step.depth).chain([0]);
        fitting.iter().zip(next_depths).map(|(step, next)| (*step, step.depth + 1 - next)).collect()
    }
}

impl Stage<'_> {
    pub(super) fn label(&self) -> String {
        self.noun_for(self.objects)
    }

    /// The noun as it follows that number.
    pub(super) fn noun_for(&self, number: usize) -> String {
        count(number, self.noun).split_once(' ').map(|(_, noun)| noun.to_owned()).unwrap_or_default()
    }
}

/// The first `causes` members are the roots. One from which nothing follows is left out.
fn steps<'a>(members: &[&'a Finding], causes: usize) -> Vec<Step<'a>> {
    let by_id: HashMap<_, _> = members.iter().enumerate().map(|(member, each)| (each.id.as_str(), member)).collect();
    let mut effects = vec![Vec::new(); members.len()];
    for (member, symptom) in members.iter().enumerate().skip(causes) {
        if let Some(cause) = nearest_cause(symptom, members, &by_id) {
            effects[cause].push(member);
        }
    }
    let roots = (0..causes).filter(|root| !effects[*root].is_empty()).collect_vec();
    let levels = std::iter::successors(Some(roots.clone()), |level| {
        (!level.is_empty()).then(|| level.iter().flat_map(|member| &effects[*member]).copied().collect())
    });
    let mut reach = vec![0; members.len()];
    for member in levels.flatten().collect_vec().into_iter().rev() {
        reach[member] = effects[member].iter().map(|effect| reach[*effect] + 1).max().unwrap_or(0_usize);
    }
    let stacked = |siblings: &[usize], parent| {
        siblings.iter().copied().sorted_by_key(|member| Reverse(reach[*member])).rev().map(move |each| (each, parent))
    };
    let (mut steps, mut stack) = (Vec::<Step<'a>>::new(), stacked(&roots, None::<usize>).collect_vec());
    while let Some((member, parent)) = stack.pop() {
        stack.extend(stacked(&effects[member], Some(steps.len())));
        let depth = parent.map_or(0, |parent| steps[parent].depth + 1);
        steps.push(Step { finding: members[member], member, parent, stage: None, depth });
    }
    steps
}

/// Also tells each step its stage.
fn stages<'a>(steps: &mut [Step<'a>]) -> Vec<Stage<'a>> {
    let object = |step: &Step<'a>| (&step.finding.cluster, &step.finding.subject);
    let roots: HashSet<_> = steps.iter().filter(|step| step.depth == 0).map(object).collect();
    let counted = steps.iter_mut().filter(|step| step.depth == 0 || !roots.contains(&object(step)));
    let sorts = counted.into_group_map_by(|step| (step.depth == 0, title::noun(&step.finding.subject.kind)));
    let sorts = sorts.into_iter().sorted_by_cached_key(|((is_cause, noun), steps)| {
        // Where the links skip a stage, the way of a request still orders them.
        let towards_users = [title::WORKLOAD, "Service", "Ingress", "Route"].iter().position(|each| each == noun);
        (!is_cause, steps.iter().map(|step| step.depth).min(), towards_users, *noun)
    });
    let mut stages = Vec::new();
    for ((is_cause, noun), mut steps) in sorts {
        for step in &mut steps {
            step.stage = Some(stages.len());
        }
        stages.push(Stage { noun, is_cause, objects: steps.iter().map(|step| object(step)).unique().count() });
    }
    stages
}

/// A Service is linked straight to the dead node, and names its workload's finding only among its other causes.
fn nearest_cause(symptom: &Finding, members: &[&Finding], by_id: &HashMap<&str, usize>) -> Option<usize> {
    let is_workload = |finding: &Finding| title::noun(&finding.subject.kind) == title::WORKLOAD;
    let mut others = symptom.other_causes.iter().filter_map(|id| by_id.get(id.as_str()));
    let between = others.find(|other| is_workload(members[**other]) && members[**other].caused_by == symptom.caused_by);
    between.filter(|_| !is_workload(symptom)).or_else(|| by_id.get(symptom.caused_by.as_deref()?)).copied()
}

#[test]
fn whatever_the_links_each_step_follows_its_cause_and_every_branch_ends() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let mut id = || random.u8(..20).to_string();
        let findings = (0..30).map(|_| Finding { id: id(), caused_by: Some(id()), ..Finding::default() }).collect_vec();
        let findings = findings.iter().collect_vec();
        let chain = Chain::new(&findings[..5], &findings[5..]);
        assert!(chain.steps.iter().map(|step| step.member).all_unique());
        for step in &chain.steps {
            let cause = step.parent.map(|parent| &chain.steps[parent].finding.id);
            assert_eq!(cause, step.finding.caused_by.as_ref().filter(|_| step.member >= 5));
        }
        let drawn = chain.drawn();
        assert_eq!(drawn.iter().map(|(_, ends)| ends).sum::<usize>(), drawn.len());
        assert!(drawn.iter().filter(|(_, ends)| *ends > 0).count() <= MAX_ROWS);
    }
}
