//! Guesses whether a thread's next step has a rival, from what steps at the same place had.
//!
//! A wrong guess costs time, and never loses a path.

use rustc_hash::FxHashMap;

use super::machine::{Place, Situation};

#[derive(Default)]
pub struct Rivalries {
    by_place: FxHashMap<Place, Tally>,
    /// Whether a step has been contested there.
    by_situation: FxHashMap<Situation, bool>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    steps: u64,
    contested: u64,
    has_had_a_choice: bool,
}

impl Rivalries {
    /// Notes a step, which was contested if it was not the only one worth trying. It could pick from
    /// `ages` writes.
    pub fn note(&mut self, situation @ (place, _): Situation, was_contested: bool, ages: u16) {
        let tally = self.by_place.entry(place).or_default();
        tally.steps += 1;
        tally.contested += u64::from(was_contested);
        tally.has_had_a_choice |= ages > 1;
        *self.by_situation.entry(situation).or_default() |= was_contested;
    }

    pub fn has_had_a_choice(&self, place: Place) -> bool {
        self.by_place.get(&place).is_some_and(|tally| tally.has_had_a_choice)
    }

    /// False if no step at this place has been, or if some were taken in this situation and none was.
    pub fn may_be_contested(
        &self,
        place: Place,
        situation: impl FnOnce() -> Option<Situation>,
    ) -> bool {
        self.by_place.get(&place).is_some_and(|tally| tally.contested > 0)
            && situation().and_then(|it| self.by_situation.get(&it)) != Some(&false)
    }

    /// How many in a hundred steps at this place were contested.
    pub fn percentage(&self, place: Place) -> u64 {
        self.by_place.get(&place).map_or(0, |tally| 100 * tally.contested / tally.steps)
    }
}
