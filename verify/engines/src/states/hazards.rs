//! Finds every data race, although the clocks that detect them are not in the key of a state.
//!
//! Whether a later access races with a mark depends only on which views have reached that mark, and
//! not on any other mark. The fewer have, the more can race. So a state is searched again only if it
//! is reached with a mark whose set of views includes none of the sets that it had there before.

use rustc_hash::FxHashMap;

use crate::fingerprint::{Hazard, ViewSet};

/// Numbers the sets of views, as few of them occur.
#[derive(Default)]
pub struct ViewSets {
    sets: Vec<ViewSet>,
    numbers: FxHashMap<ViewSet, u32>,
}

/// The hazards with which one state has been searched, each as its mark and the number of its set.
#[derive(Default)]
pub struct Searched(Vec<(u32, u32)>);

impl Searched {
    /// Returns whether some hazard is new, and adds those that are.
    pub fn add(&mut self, hazards: &[Hazard], sets: &mut ViewSets) -> bool {
        let known = self.0.len();
        self.0.reserve_exact(if known == 0 { hazards.len() } else { 0 });
        for Hazard { mark, reached_by } in hazards {
            let is_within =
                |set: &ViewSet| set.iter().zip(reached_by).all(|(old, new)| old & !new == 0);
            if !self.0[..known]
                .iter()
                .any(|&(it, set)| it == *mark && is_within(&sets.sets[set as usize]))
            {
                self.0.push((*mark, sets.number(reached_by)));
            }
        }
        self.0.len() > known
    }
}

impl ViewSets {
    fn number(&mut self, set: &ViewSet) -> u32 {
        *self.numbers.entry(*set).or_insert_with(|| {
            self.sets.push(*set);
            self.sets.len() as u32 - 1
        })
    }
}
