//! Guesses whether a thread's next step has a rival, from what steps at the same place had.
//!
//! A wrong guess costs time, and never loses a path.

use rustc_hash::FxHashMap;

use super::machine::Place;

#[derive(Default)]
pub struct Rivalries(FxHashMap<Place, Tally>);

#[derive(Clone, Copy, Default)]
struct Tally {
    steps: u64,
    contested: u64,
    has_had_a_choice: bool,
}

impl Rivalries {
    /// Notes a step, which was contested if it was not the only one worth trying. It could pick from
    /// `ages` writes.
    pub fn note(&mut self, place: Place, was_contested: bool, ages: u16) {
        let tally = self.0.entry(place).or_default();
        tally.steps += 1;
        tally.contested += u64::from(was_contested);
        tally.has_had_a_choice |= ages > 1;
    }

    pub fn has_had_a_choice(&self, place: Place) -> bool {
        self.0.get(&place).is_some_and(|tally| tally.has_had_a_choice)
    }

    pub fn was_ever_contested(&self, place: Place) -> bool {
        self.0.get(&place).is_some_and(|tally| tally.contested > 0)
    }

    /// How many in a hundred steps at this place were contested.
    pub fn percentage(&self, place: Place) -> u64 {
        self.0.get(&place).map_or(0, |tally| 100 * tally.contested / tally.steps)
    }
}
