//! One execution that follows given choices, and then runs to its end with no preemption.

use super::strategy::{Position, Strategy};
use crate::schedule::{Choice, MISFIT};
use crate::step::Step;

pub struct Replay(pub Vec<Choice>);

impl Strategy for Replay {
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str> {
        let mut taken = position.steps.iter().zip(&self.0);
        if taken.next_back().is_some_and(|(step, choice)| step.age != choice.age) {
            return Err(MISFIT);
        }
        let Some(&choice) = self.0.get(position.steps.len()) else {
            return Ok(position.without_preemption());
        };
        let can_freeze = position.running.is_some_and(|running| running != choice.thread);
        let fits = position.enabled.contains(choice.thread) && (can_freeze || !choice.freeze);
        if fits { Ok(choice) } else { Err(MISFIT) }
    }

    fn advance(&mut self, _: &[Step]) -> bool {
        false
    }
}
