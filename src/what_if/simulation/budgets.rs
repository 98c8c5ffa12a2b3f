//! What each budget allows while pods go and come back.

use std::collections::HashMap;

use crate::checks::pdb_blocks_drain::{MAX_BUDGETS, is_inert, sync_failure};
use crate::control_plane::eviction::{self, Budgets, set_healthy};
use crate::inventory::Inventory;
use crate::model::{Pod, PodDisruptionBudget};

type Budget<'a> = &'a PodDisruptionBudget;

pub(super) struct Allowances<'a> {
    budgets: Budgets<'a>,
    /// Copies with the present status, by the address of the stored one.
    present: HashMap<*const PodDisruptionBudget, PodDisruptionBudget>,
    /// Those that have gained a healthy pod since this was last emptied.
    pub recovered: Vec<Budget<'a>>,
}

impl<'a> Allowances<'a> {
    pub(super) fn new(inventory: &'a Inventory) -> Self {
        Self { budgets: Budgets::new(inventory), present: HashMap::new(), recovered: Vec::new() }
    }

    pub(super) fn covering(&self, pod: &'a Pod) -> Vec<Budget<'a>> {
        self.budgets.covering(pod).filter(|budget| !is_inert(budget)).take(MAX_BUDGETS).collect()
    }

    pub(super) fn allows(&self, pod: &Pod, budget: Budget<'a>) -> bool {
        eviction::refusal(pod, &[self.present.get(&std::ptr::from_ref(budget)).unwrap_or(budget)]).is_none()
    }

    /// Counts a healthy pod more or less.
    pub(super) fn count(&mut self, pod: &'a Pod, step: i32) {
        for budget in self.covering(pod).into_iter().filter(|budget| sync_failure(budget).is_none()) {
            let status = &mut self.present.entry(std::ptr::from_ref(budget)).or_insert_with(|| budget.clone()).status;
            set_healthy(status, status.current_healthy.saturating_add(step));
            self.recovered.extend((step > 0).then_some(budget));
        }
    }
}
