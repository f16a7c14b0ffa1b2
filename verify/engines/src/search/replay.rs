//! One execution that follows given choices, and then runs to its end with no preemption.

use std::sync::mpsc::Sender;

use super::strategy::{NOT_DETERMINISTIC, Position, Strategy};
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
        let preempts = position.running.is_some_and(|running| running != choice.thread);
        let can_freeze = preempts || position.enabled.len() == 1;
        let fits = position.enabled.contains(choice.thread) && (can_freeze || !choice.freeze);
        if fits { Ok(choice) } else { Err(MISFIT) }
    }

    fn advance(&mut self, _: &[Step]) -> bool {
        false
    }
}

/// A [`Replay`] of each of some schedules, which reports those that are followed by more steps.
pub struct Replays {
    current: Replay,
    rest: std::vec::IntoIter<Vec<Choice>>,
    unfinished: Sender<Vec<Choice>>,
}

impl Replays {
    /// `None` if there are no schedules.
    pub fn new(schedules: Vec<Vec<Choice>>, unfinished: Sender<Vec<Choice>>) -> Option<Self> {
        let mut rest = schedules.into_iter();
        Some(Self { current: Replay(rest.next()?), rest, unfinished })
    }
}

impl Strategy for Replays {
    fn choose(&mut self, position: &Position<'_>) -> Result<Choice, &'static str> {
        self.current.choose(position).map_err(|_| NOT_DETERMINISTIC)
    }

    fn advance(&mut self, steps: &[Step]) -> bool {
        let schedule = std::mem::take(&mut self.current.0);
        assert!(steps.len() >= schedule.len(), "{NOT_DETERMINISTIC}");
        if steps.len() > schedule.len() {
            self.unfinished.send(schedule).expect("the caller waits for the search");
        }
        self.rest.next().map(|next| self.current = Replay(next)).is_some()
    }
}
