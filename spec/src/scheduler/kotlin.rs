//! The order of steps in kotlinx.coroutines 1.11, for tasks that come from outside the pool.
//!
//! It differs from law `SCHED-8` in two ways: a woken worker finds a permit for itself, and an idle
//! one gives its permit back after its last search. Retirement and shutdown are left out.

use super::check::Protocol;
use super::{Bounds, Kind, Summary};
use crate::Law;
use crate::search::Broken;

/// Kotlin's pool. Thread 0 submits every task, and the others are the workers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KotlinPool {
    /// Here `tasks` counts the tasks that are still to be submitted.
    bounds: Bounds,
    permits: u8,
    workers: u8,
    unfinished_blocking: u8,
    queued: [u8; 2],
    stack: Vec<usize>,
    threads: Vec<Thread>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Thread {
    next: Step,
    /// The step to take once the thread has signalled that there is work.
    afterwards: Step,
    /// Whether that signal may still start a worker.
    may_create: bool,
    permit: bool,
    /// The worker has marked itself as parked, and no signal has claimed it since.
    marked: bool,
}

/// One atomic step of one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    SubmitCpu,
    CountBlocking,
    SubmitBlocking,
    PopSleeper,
    Claim(usize),
    Create,
    CreateSecond,

    TakePermit,
    Search,
    RunCpu,
    GiveBackToBlock,
    RunBlocking,
    JoinStackOrMark,
    SeeIfStillParked,
    GiveBackToPark,
    Park,
    Done,
}

impl Thread {
    fn new(next: Step) -> Self {
        Self { next, afterwards: Step::Done, may_create: true, permit: false, marked: false }
    }
}

impl KotlinPool {
    /// A pool with no worker and no task.
    pub fn empty(bounds: Bounds) -> Self {
        let (stack, threads, permits) = (Vec::new(), vec![Thread::new(Step::Done)], bounds.core);
        Self { bounds, permits, workers: 0, unfinished_blocking: 0, queued: [0, 0], stack, threads }
    }

    /// Takes a thread's next step, unless it has none. A search prefers the queue of `kind`.
    fn step(mut self, id: usize, kind: Kind) -> Option<Self> {
        use Step::*;
        let mut me = self.threads[id];
        let stacked = self.stack.contains(&id);
        me.next = match me.next {
            SubmitCpu | SubmitBlocking => {
                self.queued[usize::from(me.next == SubmitBlocking)] += 1;
                PopSleeper
            }
            CountBlocking => {
                self.unfinished_blocking += 1;
                me.may_create = self.has_room();
                SubmitBlocking
            }
            PopSleeper => match self.stack.pop() {
                Some(sleeper) => Claim(sleeper),
                None if std::mem::take(&mut me.may_create) => Create,
                None => me.afterwards,
            },
            Claim(sleeper) => {
                let marked =
                    if sleeper == id { &mut me.marked } else { &mut self.threads[sleeper].marked };
                if std::mem::take(marked) { me.afterwards } else { PopSleeper }
            }
            Create | CreateSecond if self.has_room() => {
                let is_first = me.next == Create && self.workers <= self.unfinished_blocking;
                self.workers += 1;
                self.threads.push(Thread::new(TakePermit));
                if is_first && self.bounds.core > 1 { CreateSecond } else { me.afterwards }
            }
            Create => PopSleeper,
            CreateSecond => me.afterwards,

            TakePermit => {
                if !me.permit && self.permits > 0 {
                    (me.permit, self.permits) = (true, self.permits - 1);
                }
                Search
            }
            Search => self.search(me.permit, kind),
            RunCpu => TakePermit,
            GiveBackToBlock => {
                self.permits += u8::from(std::mem::take(&mut me.permit));
                (me.may_create, me.afterwards) = (true, RunBlocking);
                PopSleeper
            }
            RunBlocking => {
                self.unfinished_blocking -= 1;
                TakePermit
            }
            JoinStackOrMark if stacked => {
                me.marked = true;
                SeeIfStillParked
            }
            JoinStackOrMark => {
                self.stack.push(id);
                TakePermit
            }
            SeeIfStillParked if stacked && me.marked => GiveBackToPark,
            SeeIfStillParked => TakePermit,
            GiveBackToPark => {
                self.permits += u8::from(std::mem::take(&mut me.permit));
                Park
            }
            Park if !me.marked => TakePermit,
            Park | Done => return None,
        };
        self.threads[id] = me;
        Some(self)
    }

    fn search(&mut self, permit: bool, preferred: Kind) -> Step {
        let may_take =
            |&kind: &Kind| self.queued[kind as usize] > 0 && (permit || kind != Kind::Cpu);
        let Some(kind) = [preferred, Kind::Cpu, Kind::Blocking].into_iter().find(may_take) else {
            return Step::JoinStackOrMark;
        };
        self.queued[kind as usize] -= 1;
        match kind {
            Kind::Cpu => Step::RunCpu,
            Kind::Blocking if permit => Step::GiveBackToBlock,
            Kind::Blocking => Step::RunBlocking,
        }
    }

    fn has_room(&self) -> bool {
        self.workers.saturating_sub(self.unfinished_blocking) < self.bounds.core
            && self.workers < self.bounds.max
    }
}

impl Protocol for KotlinPool {
    type Step = (usize, Step);
    const RETIRES: bool = false;

    fn bounds(&self) -> Bounds {
        self.bounds
    }

    fn successors(&self) -> Result<Vec<(Self::Step, Law, Self)>, Broken> {
        let mut candidates: Vec<_> = (0..self.threads.len()).map(|id| (id, self.clone())).collect();
        if self.bounds.tasks > 0 && self.threads[0].next == Step::Done {
            for first in [Step::SubmitCpu, Step::CountBlocking] {
                let mut pool = self.clone();
                pool.bounds.tasks -= 1;
                pool.threads[0] = Thread::new(first);
                candidates.push((0, pool));
            }
        }
        let steps = candidates.into_iter().flat_map(|(id, pool)| {
            let step = (id, pool.threads[id].next);
            let taken = [Kind::Cpu, Kind::Blocking].map(|kind| pool.clone().step(id, kind));
            taken.into_iter().flatten().map(move |next| (step, Law::Sched8, next))
        });
        Ok(steps.collect())
    }

    fn summary(&self) -> Summary {
        let count =
            |wanted: fn(&Thread) -> bool| self.threads.iter().filter(|t| wanted(t)).count() as u8;
        let running = [count(|t| t.next == Step::RunCpu), count(|t| t.next == Step::RunBlocking)];
        let asleep = count(|thread| thread.next == Step::Park && thread.marked);
        let active = count(|thread| thread.next != Step::Done) - running[0] - running[1] - asleep;
        Summary { queued: self.queued, running, asleep, active, ..Summary::default() }
    }
}
