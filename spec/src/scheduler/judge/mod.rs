//! Follows a real pool, event by event, and says whether it is still a run of the protocol.

use super::check::require;
use super::event::Event;
use super::protocol::{Pool, THREADS};
use super::thread::{Place, Step};
use super::{Bounds, Kind};
use crate::Law;
use crate::search::Broken;

/// Judges one execution of a pool as it goes. Threads are numbered from 0 to 6.
///
/// Each event must be told in the atomic step in which it happens, with two exceptions, as a queue's
/// call takes effect before it returns. [`Event::Queued`] is not told at all, and [`Event::Took`] may
/// be late. The judge takes those steps when an event needs them, and keeps each state of the model
/// that this can lead to.
///
/// It keeps no history, and owns one block of memory, whose bytes depend only on that set of states.
/// So it can live inside an execution whose states are being searched.
pub struct Judge {
    allows_stale_reads: bool,
    /// The first `count` explain what has been seen, and are sorted. The rest are as at the start.
    explanations: Box<[Explanation]>,
    count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Explanation {
    pool: Pool,
    /// The threads that have taken a task, and have yet to say so.
    untold: [bool; THREADS],
}

/// A real thread is up to two of the model's: a worker, and a call that it or its task is making.
fn as_worker(thread: usize) -> usize {
    2 * thread
}

fn as_caller(thread: usize) -> usize {
    2 * thread + 1
}

impl Judge {
    /// A judge of a new pool of these sizes.
    ///
    /// If it `allows_stale_reads`, it takes on trust what each read and each look gave. It still
    /// judges what the thread does next, each value written, and the laws of each state.
    pub fn new(core: u8, max: u8, allows_stale_reads: bool) -> Self {
        let start =
            Explanation::start(Bounds { core, max, tasks: 0, shutdown: false, refusals: 0 });
        let room = 2 << usize::from(max).min(THREADS / 2);
        Self { allows_stale_reads, explanations: vec![start; room].into(), count: 1 }
    }

    /// Follows an event of a thread, and calls `applied` with the law of its step.
    ///
    /// # Errors
    /// If the protocol does not allow the event, or it leads to a state that breaks a law.
    pub fn follow(
        &mut self,
        thread: usize,
        event: Event,
        applied: impl Fn(Law),
    ) -> Result<(), Broken> {
        let event = match event {
            Event::Started(other) => Event::Started(as_worker(other)),
            Event::Popped(other) => Event::Popped(as_worker(other)),
            event => event,
        };
        let (first, mut next) = (&self.explanations[0], Vec::new());
        let who = first.acting(thread, event);
        for explanation in &self.explanations[..self.count] {
            self.explain(explanation, who, event, &mut next);
        }
        let law = first.pool.law(who, event);
        if next.is_empty() {
            return Err(Broken::new(law, first.complaint(thread, who, event)));
        }
        applied(law);
        next.sort_unstable();
        next.dedup();
        let bounds = first.pool.bounds;
        next.iter().try_for_each(|it| it.pool.summarise().check(bounds, false))?;
        assert!(next.len() <= self.explanations.len(), "the judge has no room for more states");
        self.explanations[..next.len()].copy_from_slice(&next);
        if next.len() < self.count {
            self.explanations[next.len()..self.count].fill(Explanation::start(bounds));
        }
        self.count = next.len();
        Ok(())
    }

    /// Notes that a thread's innermost call has returned.
    ///
    /// # Errors
    /// If the call has steps left.
    pub fn follow_return(&self, thread: usize) -> Result<(), Broken> {
        let (pool, who) = (&self.explanations[0].pool, as_caller(thread));
        let call = pool.threads[who];
        if call.next == Step::Done || call.may_be_dropping() {
            return Ok(());
        }
        let message = format!("a call of thread {thread} returns before its step {:?}", call.next);
        Err(Broken::new(pool.law(who, Event::Ended), message))
    }

    /// Notes that no thread of the pool can go on. `has_timed_out` says that this will not change
    /// when the keep-alive time has passed.
    ///
    /// # Errors
    /// If one could go on in the model, or the state breaks a law.
    pub fn follow_rest(&self, has_timed_out: bool) -> Result<(), Broken> {
        let pool = &self.explanations[0].pool;
        for (who, thread) in pool.threads.iter().enumerate() {
            let is_asleep = thread.next == Step::Sleep && thread.place == Place::Stacked;
            if !is_asleep && !matches!(thread.next, Step::Done | Step::RunCpu | Step::RunBlocking) {
                let message = format!("thread {} stops before its step {:?}", who / 2, thread.next);
                return Err(Broken::new(pool.law(who, Event::Ended), message));
            }
            let lingers = is_asleep && thread.is_spare && has_timed_out;
            require(!lingers, Law::Sched9, "a spare worker sleeps with no time limit")?;
        }
        pool.summarise().check(pool.bounds, has_timed_out)
    }

    /// Adds the states that an event leads to, after as few steps that were not told as it needs.
    fn explain(&self, from: &Explanation, who: usize, event: Event, found: &mut Vec<Explanation>) {
        let follow = |it: &Explanation| it.follow(who, event, self.allows_stale_reads);
        if let Some(next) = follow(from) {
            return found.push(next);
        }
        let (before, mut level) = (found.len(), vec![*from]);
        while found.len() == before && !level.is_empty() {
            level = level.iter().flat_map(Explanation::after_untold_step).collect();
            found.extend(level.iter().filter_map(follow));
        }
    }
}

impl Explanation {
    fn start(bounds: Bounds) -> Self {
        Self { pool: Pool::empty(bounds), untold: [false; THREADS] }
    }

    /// The thread of the model that an event of a real thread belongs to.
    fn acting(&self, thread: usize, event: Event) -> usize {
        let is_calling = self.pool.threads[as_caller(thread)].next != Step::Done;
        let calls = matches!(event, Event::Submits(_) | Event::Moves | Event::ShutsDown);
        if is_calling || calls { as_caller(thread) } else { as_worker(thread) }
    }

    fn follow(mut self, who: usize, event: Event, allows_stale_reads: bool) -> Option<Self> {
        let pool = &mut self.pool;
        let fits = match event {
            // The entry of a worker that has retired stays on the real stack until someone meets it.
            Event::Popped(sleeper) if pool.threads[sleeper].next == Step::Done => true,
            _ if std::mem::take(&mut self.untold[who]) => {
                event == Event::Took(Some(pool.threads[who].order.kind()))
            }
            _ => (allows_stale_reads || pool.is_up_to_date(who, event)) && pool.step(who, event),
        };
        let wrote_the_same = match event {
            Event::Wrote(census) => census == pool.census,
            Event::WroteUnfinished(count) => count == pool.unfinished_blocking,
            _ => true,
        };
        if allows_stale_reads {
            // Nothing uses these, and they would keep equal states apart.
            pool.threads.iter_mut().for_each(|it| (it.stayed, it.could_see) = ([0, 0], false));
        }
        (fits && wrote_the_same).then_some(self)
    }

    fn after_untold_step(&self) -> Vec<Self> {
        let mut found = Vec::new();
        for (who, thread) in self.pool.threads.iter().enumerate() {
            let takes = Kind::ALL.into_iter().filter(|&kind| thread.may_take(kind));
            let queues = (thread.next == Step::Enqueue).then_some(Event::Queued);
            for event in takes.map(|kind| Event::Took(Some(kind))).chain(queues) {
                let mut next = *self;
                next.untold[who] = event != Event::Queued;
                found.extend(next.pool.step(who, event).then_some(next));
            }
        }
        found
    }

    fn complaint(&self, thread: usize, who: usize, event: Event) -> String {
        let Pool { census, unfinished_blocking, threads, .. } = self.pool;
        let event = match event {
            Event::Started(other) => Event::Started(other / 2),
            Event::Popped(other) => Event::Popped(other / 2),
            event => event,
        };
        format!(
            "the protocol's model does not allow {event:?} of thread {thread}, whose next step is \
             {:?}. The model has {census:?}, {:?} CPU and blocking tasks queued, and \
             {unfinished_blocking} blocking tasks unfinished",
            threads[who].next,
            self.pool.summarise().queued,
        )
    }
}

#[cfg(test)]
mod tests;
