//! One edge of the search: a chosen step, and all that follows without a choice that matters.

use super::reduction::{self, Reduction};
use crate::coroutine::{Choice, Log, Model, World};
use jobtree_eval::Fault;

/// The most private steps in a row. The state after them is stored and has all its choices tried, so
/// a thread that spins in private cannot keep the others out for ever.
const MAX_PRIVATE_RUN: u32 = 400;
/// Every so many steps, a walk checks whether it has come back to an earlier state.
const CIRCLE_CHECK: u32 = 64;

/// Takes steps, and keeps the reduction informed.
pub(super) struct Walker<'a, 'p> {
    pub model: &'a mut Model<'p>,
    /// Without a reduction, every step is interleaved unless it is local to its thread.
    pub reduction: Option<&'a mut Reduction>,
    pub log: &'a mut Log,
    /// What may happen in the world that the last walk ended in.
    pub choices: Vec<Choice>,
}

impl Walker<'_, '_> {
    /// Follows the choice with this index out of `start`. `after` sees each step, and may end the walk.
    ///
    /// Many walks out of races lead into one long stretch with no choice. So such a walk stops where
    /// the stretch begins, and the stretch is walked once, from there.
    pub fn walk(
        &mut self,
        start: &World,
        index: usize,
        mut after: impl FnMut(Choice, &mut Log) -> bool,
    ) -> Result<World, Fault> {
        self.model.choices(start, &mut self.choices);
        let (mut choice, is_stretch) = (self.choices[index], self.choices.len() == 1);
        let (mut world, mut landmark) = (start.clone(), None);
        let mut private_run = 0;
        for steps in 1_u32.. {
            if let (Some(reduction), Choice::Thread(id, _)) = (&mut self.reduction, choice) {
                reduction.notice(self.model, world.thread(id));
            }
            self.model.step(&mut world, choice, self.log)?;
            self.model.choices(&world, &mut self.choices);
            if !after(choice, self.log) {
                break;
            }
            if steps % CIRCLE_CHECK == 0 {
                if world == *start || landmark.as_ref() == Some(&world) {
                    break;
                }
                if steps.is_power_of_two() {
                    landmark = Some(world.clone());
                }
            }
            (choice, private_run) = match self.choices[..] {
                [only] if is_stretch => (only, 0),
                _ if private_run == MAX_PRIVATE_RUN => break,
                _ => match self.private_choice(&world, choice) {
                    Some(private) => (private, private_run + 1),
                    None => break,
                },
            };
        }
        Ok(world)
    }

    /// A private step, of the thread that took the last one if possible.
    fn private_choice(&mut self, world: &World, last: Choice) -> Option<Choice> {
        // A spinning thread always has another private step, so the clock would never move.
        if world.spin.is_some() {
            return None;
        }
        let same = self.choices.iter().filter(|&&choice| choice == last);
        let others = self.choices.iter().filter(|&&choice| choice != last);
        same.chain(others).copied().find(|&choice| {
            let Choice::Thread(id, _) = choice else { return false };
            match &mut self.reduction {
                Some(reduction) => reduction.is_private(self.model, world, world.thread(id)),
                None => reduction::is_local(world.thread(id)),
            }
        })
    }
}
