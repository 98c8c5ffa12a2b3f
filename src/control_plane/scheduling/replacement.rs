//! Plays out the replacement of all of a workload's pods.

use super::filters::Attempt;
use super::obstacle::Obstacle;
use crate::model::{PersistentVolume, Pod};

/// A pod to place: the one that it replaces, if any, and the volumes that it inherits.
type Replacement<'s> = (Option<&'s Pod>, Vec<&'s PersistentVolume>);

/// The pods that would stay pending.
pub(crate) struct Shortfall<'s> {
    pub pods: usize,
    /// What stops the first of them.
    pub obstacle: Obstacle<'s>,
    /// What the node of the pod that it would replace now objects to.
    pub at_home: Option<Obstacle<'s>>,
}

impl<'s> Attempt<'s, '_> {
    /// `None` if there is a way to place them all. Each tries the node of the pod that it replaces first, so a healthy
    /// workload costs no pass over the nodes.
    pub(crate) fn replace(mut self, mut waiting: Vec<Replacement<'s>>) -> Option<Shortfall<'s>> {
        // Spreading admits a pod only after others have been placed, so this goes on while any is.
        let mut before = usize::MAX;
        while (1..before).contains(&waiting.len()) {
            before = waiting.len();
            waiting.retain(|(old, volumes)| {
                self.volumes.clone_from(volumes);
                let home = old.and_then(|old| self.scheduler.position_of(old));
                home.filter(|home| self.fits(*home)).inspect(|home| self.place(*home)).is_none()
            });
        }
        let (mut stuck, mut start): (Vec<Replacement<'s>>, _) = (Vec::new(), 0);
        for (old, volumes) in waiting {
            let is_like_the_last = stuck.last().is_some_and(|(_, last)| *last == volumes);
            self.volumes.clone_from(&volumes);
            let candidates = self.candidates();
            let all = if candidates.is_any_open && !is_like_the_last { &candidates.positions[..] } else { &[] };
            // The search goes on where the last one ended, as the nodes before that are full.
            match (start..start + all.len()).find(|turn| self.fits(all[turn % all.len()])) {
                Some(turn) => {
                    self.place(all[turn % all.len()]);
                    start = turn;
                }
                None => stuck.push((old, volumes)),
            }
        }
        let (old, volumes) = stuck.first()?;
        self.volumes.clone_from(volumes);
        self.shortfall(stuck.len(), old.and_then(|old| self.scheduler.node_of(old)))
    }

    /// The same for a DaemonSet, whose pods stay on their nodes. Where a selector or taint objects, it makes no pod.
    pub(crate) fn replace_in_place(self, pods: &[&'s Pod]) -> Option<Shortfall<'s>> {
        let homes = pods.iter().filter_map(|pod| self.scheduler.position_of(pod));
        let stuck: Vec<_> =
            homes.filter(|home| self.misfits(*home).next().is_some_and(|first| !first.is_static())).collect();
        self.shortfall_on(stuck.len(), self.node(*stuck.first()?))
    }
}
