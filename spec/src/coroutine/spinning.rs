//! The clock, while threads wait in busy loops.
//!
//! Computation takes no time, so a loop such as `while (isActive) { }` would stop the clock for good.
//! A thread *spins* if its own steps bring the whole world back to where it is, and print nothing.
//! Those steps are one *lap*. Only time can end a spin, so time may pass while each thread spins or
//! is blocked.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::state::{Spin, Work};
use super::{Choice, Log, Model, ThreadId, World, transition};
use jobtree_eval::Access;

/// The most steps in one lap of a spinning thread. A search says that it gave up on a longer one.
const LONGEST_LAP: usize = 1_000;
/// About how many worlds the cache of threads that do not spin may hold.
const REMEMBERED: usize = 4 * LONGEST_LAP;

impl Model<'_> {
    /// Whether a busy thread keeps the clock still, while a timer or the program may be waiting for it.
    pub(crate) fn holds_up_clock(&self, world: &World) -> bool {
        let has_timer = !self.freedom.any_timing && !world.dispatchers.timers.is_empty();
        (has_timer || self.keeps_time)
            && world.spin.is_none()
            && world.threads.iter().any(|(id, _)| self.can_step(world, *id))
    }

    /// What the busy threads wait for, if all of them spin and that matters to the clock.
    pub(super) fn spin_of(&mut self, world: &World, effort: &mut u64) -> Option<Spin> {
        if !self.holds_up_clock(world) {
            return None;
        }
        let ids = world.threads.iter().map(|(id, _)| *id);
        let busy: Vec<_> = ids.filter(|&id| self.can_step(world, id)).collect();
        let mut log = Log::brief();
        let spin = (busy.into_iter())
            .try_fold(Spin::OnOthers, |spin, id| Some(spin.max(self.lap(world, id, &mut log)?)));
        *effort += log.effort;
        spin
    }

    /// Runs one thread alone, on a copy of the world, to see whether it comes back to `start`.
    fn lap(&mut self, start: &World, id: ThreadId, log: &mut Log) -> Option<Spin> {
        if self.not_spinning.contains(&(id, start.clone())) {
            return None;
        }
        let (mut world, mut spin) = (start.clone(), Spin::OnOthers);
        let mut path = IndexSet::<World, FxBuildHasher>::default();
        let before_lap = loop {
            match path.insert_full(world.clone()) {
                (0, false) if path.len() <= LONGEST_LAP => return Some(spin),
                (0, false) => break path.len(),
                (lap_begins, false) => break lap_begins,
                _ if path.len() > 2 * LONGEST_LAP => break LONGEST_LAP,
                _ if !self.can_step(&world, id) || draws(&world, id) => break path.len(),
                _ => {}
            }
            if matches!(world.thread(id).next(), Work::Access(request) if **request == Access::Now)
            {
                spin = Spin::OnClock;
            }
            let step = transition::take(self, &mut world, Choice::Thread(id, 0), log);
            if step.is_err() || !log.printed.is_empty() {
                break path.len();
            }
        };
        // The search is likely to visit these worlds next, and need not run the thread ahead from each.
        if self.not_spinning.len() > REMEMBERED {
            self.not_spinning.clear();
        }
        self.not_spinning.extend(path.into_iter().take(before_lap).map(|world| (id, world)));
        None
    }

    fn can_step(&self, world: &World, id: ThreadId) -> bool {
        world.exit.is_none()
            && world.thread_index(id).is_some()
            && self.ways_to_do(world, world.thread(id).next()) > 0
    }
}

/// Whether the thread is about to draw a random number. Another number may end its loop.
fn draws(world: &World, id: ThreadId) -> bool {
    matches!(world.thread(id).next(), Work::Access(request) if matches!(**request, Access::Choose(_)))
}
