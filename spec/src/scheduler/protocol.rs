//! jobtree's protocol: which events a thread may have next, and what each does to the pool.

use std::hash::{Hash, Hasher};
use std::mem::take;

use super::event::Order::{Block, Compute, Stop};
use super::event::{Census, Event, Order};
use super::thread::{Place, Step, Thread};
use super::{Bounds, Kind, Summary};
use crate::Law;

/// The most workers and calls at one time.
pub(super) const THREADS: usize = 14;

/// The scheduler of laws `SCHED-1` and `SCHED-6` to `SCHED-11`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pool {
    /// In a model check, `tasks`, `shutdown` and `refusals` count only what is still to come.
    pub(super) bounds: Bounds,
    pub(super) census: Census,
    pub(super) unfinished_blocking: u8,
    pub(super) refused: bool,
    queued: [u8; 2],
    pub(super) threads: [Thread; THREADS],
}

/// Most places for a thread are vacant, and hashing those would take much of a model check's time.
impl Hash for Pool {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.bounds, self.census, self.unfinished_blocking, self.refused, self.queued).hash(state);
        self.threads.iter().filter(|it| it.next != Step::Done).for_each(|it| it.hash(state));
    }
}

impl Pool {
    /// A pool with no worker and no task.
    pub fn empty(bounds: Bounds) -> Self {
        Self {
            bounds,
            census: Census { permits: bounds.core, ..Census::default() },
            unfinished_blocking: 0,
            refused: false,
            queued: [0, 0],
            threads: [Thread::default(); THREADS],
        }
    }

    /// A pool in which each permit is held by a worker that has just taken a blocking task, and a
    /// CPU task is queued. `bounds` counts none of these, so a search from here gets further.
    pub fn about_to_block(bounds: Bounds) -> Self {
        let mut pool = Self::empty(bounds);
        pool.census = Census { workers: bounds.core, ..Census::default() };
        (pool.unfinished_blocking, pool.queued) = (bounds.core, [1, 0]);
        let blocker = Thread { next: Step::GiveBackPermit, permit: true, ..Thread::default() };
        pool.threads[..bounds.core.into()].fill(blocker);
        pool
    }

    /// Whether what a thread saw is what sequential consistency lets it see.
    ///
    /// There are several queues, so a look is not atomic. It may see any task that was queued while
    /// it went on, and may miss all of them unless one stayed throughout.
    pub(super) fn is_up_to_date(&self, who: usize, event: Event) -> bool {
        match event {
            Event::Read(census) => census == self.census,
            Event::ReadUnfinished(count) => count == self.unfinished_blocking,
            Event::Looked(_, true) => self.threads[who].could_see,
            Event::Looked(_, false) | Event::Took(None) => self.threads[who].stayed == [0, 0],
            _ => true,
        }
    }

    /// Lets a thread have an event. If the protocol does not, it changes nothing and returns false.
    ///
    /// The thread acts on what the event says that it read. What it writes is worked out here. A
    /// read that only prepares an exchange leaves it at the same step.
    pub(super) fn step(&mut self, who: usize, event: Event) -> bool {
        use Event::*;
        use Step::*;
        let Bounds { core, max, .. } = self.bounds;
        let may_move = event == Moves && self.has_worker_with_new_cpu_task();
        let (now, me) = (self.census, &mut self.threads[who]);
        let may_call = me.next == Done || me.may_be_dropping();
        let order = me.order;
        let may_recruit = |census: Census| !census.closed && census.permits >= order.permits();
        let may_retire =
            |census: Census| !census.closed && census.idle > 0 && census.workers > core;
        let has_to_close = |census: Census| !census.closed || census.idle > 0;
        let next = match (me.next, event) {
            (_, Submits(Kind::Cpu)) if may_call => me.call(Enqueue, Compute, Done),
            (_, Submits(Kind::Blocking)) if may_call => me.call(CountBlocking, Block, Done),
            (Done, Moves) if may_move => me.call(TakeToMove, Compute, Done),
            (TakeToMove, Took(None)) => me.go_on(),
            (CountBlocking, WroteUnfinished(_)) => {
                self.unfinished_blocking += 1;
                Enqueue
            }
            (Enqueue, Queued) => {
                self.enqueue(order.kind());
                SeeIfClosed
            }
            (SeeIfClosed, Read(seen)) if seen.closed => me.call(Discard, Compute, Done),
            (SeeIfClosed | Recruit | AddWorker, Read(seen)) if !may_recruit(seen) => me.go_on(),
            (SeeIfClosed, Read(_)) if order == Compute && core > 1 => Announce,
            (SeeIfClosed, Read(_)) => Recruit,
            (Announce, Announced) => {
                // MUTANT: spec-look-ignores-announcement
                self.announce();
                Recruit
            }

            (Recruit | AddWorker, Read(seen)) if seen.idle > 0 || seen.workers < core => Recruit,
            (AddWorker, Read(seen)) if seen.workers == me.workers_seen => AddWorker,
            (Recruit | AddWorker, Read(seen)) => {
                me.workers_seen = seen.workers;
                SeeIfRoom
            }
            (SeeIfRoom | AddWorker, ReadUnfinished(blocking)) => {
                if me.workers_seen < max.min(core + blocking) { AddWorker } else { me.go_on() }
            }
            (Recruit | RecruitSleeper, Wrote(_)) if may_recruit(now) && now.idle > 0 => {
                self.census.permits -= order.permits();
                self.census.idle -= 1;
                me.deliveries = 1;
                PopSleeper
            }
            (Recruit, Wrote(_)) if may_recruit(now) && now.workers < core => self.add_worker(order),
            (AddWorker, Wrote(_))
                if may_recruit(now) && now.idle == 0 && now.workers == me.workers_seen =>
            {
                self.add_worker(order)
            }
            (PopSleeper, Popped(sleeper)) => {
                if self.latest_sleeper() != Some(sleeper) {
                    return false;
                }
                self.pop(who, sleeper)
            }
            (GiveOrder, Ordered(given)) if given == order => self.give_order(who),
            (Start, Started(worker)) => {
                if self.threads[worker].next != Done {
                    return false;
                }
                let place = Place::Ordered;
                self.threads[worker] =
                    Thread { next: Sleep, place, given: order, ..Thread::default() };
                self.threads[who].go_on()
            }
            (Start, Refused) => {
                self.refused = true;
                UndoStart
            }
            (UndoStart, Wrote(_)) => {
                self.census.workers -= 1;
                self.census.permits += take(&mut me.order).permits();
                if self.census.workers == 0 { Discard } else { LookAfterUndo }
            }
            (LookAfterUndo, Looked(Kind::Cpu, true)) => RecruitSleeper,
            (LookAfterUndo, Looked(Kind::Cpu, false)) => me.go_on(),
            (RecruitSleeper, Read(seen)) if !may_recruit(seen) || seen.idle == 0 => me.go_on(),

            (step, Took(Some(kind))) if me.may_take(kind) && self.queued[kind as usize] > 0 => {
                me.order = kind.into();
                self.dequeue(kind);
                match (step, kind) {
                    (Search, _) => DropIfClosed,
                    (TakeToMove, _) => Enqueue,
                    (_, Kind::Cpu) => DropOrResubmit,
                    (_, Kind::Blocking) => UncountDiscarded,
                }
            }
            (Search, Took(None)) => JoinStack,
            (DropIfClosed, Read(seen)) => match take(&mut me.order) {
                _ if seen.closed => DropTask,
                Compute => RunCpu,
                _ if me.permit => GiveBackPermit,
                _ => RunBlocking,
            },
            (DropTask, Dropped) | (RunCpu, Ended) => Search,
            (GiveBackPermit, Wrote(_)) => {
                self.census.permits += u8::from(take(&mut me.permit));
                LookBeforeBlocking
            }
            (LookBeforeBlocking, Looked(Kind::Cpu, true)) => me.call(Recruit, Compute, RunBlocking),
            (LookBeforeBlocking, Looked(Kind::Cpu, false)) => RunBlocking,
            (RunBlocking, Ended) => UncountBlocking,
            (step @ (UncountBlocking | UncountDiscarded), WroteUnfinished(_)) => {
                self.unfinished_blocking -= 1;
                if step == UncountBlocking { SeeIfPermitFree } else { DropOrResubmit }
            }
            (SeeIfPermitFree | TakePermit, Read(seen)) if seen.permits == 0 => Search,
            (SeeIfPermitFree, Read(_)) => LookAfterBlocking,
            (LookAfterBlocking, Looked(Kind::Cpu, true)) => TakePermit,
            (LookAfterBlocking, Looked(Kind::Cpu, false)) => Search,
            (TakePermit, Wrote(_)) if now.permits > 0 => {
                self.census.permits -= 1;
                me.permit = true;
                Search
            }

            (JoinStack, Stacked) => {
                let below = self.threads.iter().filter(|it| it.place == Place::Stacked).count();
                (self.threads[who].place, self.threads[who].rank) = (Place::Stacked, below as u8);
                CountIdle
            }
            (CountIdle, Wrote(_)) => {
                self.census.idle += 1;
                self.census.permits += u8::from(take(&mut me.permit));
                me.is_spare = !now.closed && now.workers > core;
                match self.census.permits {
                    _ if now.closed => me.call(Close, Stop, Sleep),
                    0 => LookForBlocking,
                    _ => LookForCpu,
                }
            }
            // MUTANT: spec-sleeper-does-not-look
            (LookForCpu, Looked(Kind::Cpu, sees)) if sees => {
                me.call(Recruit, Compute, LookForBlocking)
            }
            (LookForCpu, Looked(Kind::Cpu, _)) => LookForBlocking,
            (LookForBlocking, Looked(Kind::Blocking, true)) => me.call(Recruit, Block, Sleep),
            (LookForBlocking, Looked(Kind::Blocking, false)) => Sleep,
            (Sleep, Woke(given)) if me.place == Place::Ordered && given == me.given => {
                *me = Thread { permit: given == Compute, ..Thread::default() };
                if given == Stop { Exit } else { Search }
            }
            // The keep-alive time may pass at any moment, even as an order arrives.
            (Sleep, Read(seen)) if me.is_spare => {
                if may_retire(seen) {
                    Sleep
                } else {
                    SeeIfStillSpare
                }
            }
            (SeeIfStillSpare, Read(seen)) => {
                me.is_spare = seen.workers > core;
                Sleep
            }
            (Sleep, Wrote(_)) if me.is_spare && may_retire(now) => {
                self.census.idle -= 1;
                self.census.workers -= 1;
                LeaveStack
            }
            (LeaveStack, Left) => self.leave_stack(who),

            (_, ShutsDown) if may_call => me.call(Close, Stop, Discard),
            (Close, Read(seen)) if !has_to_close(seen) => me.go_on(),
            (Close, Wrote(_)) if has_to_close(now) => {
                self.census.closed = true;
                me.deliveries = take(&mut self.census.idle);
                if me.deliveries == 0 { me.go_on() } else { PopSleeper }
            }
            (DropOrResubmit, Read(seen)) if seen.closed || seen.workers == 0 => {
                me.doomed += 1;
                me.call(Discard, Compute, Done)
            }
            (DropOrResubmit, Read(_)) if order == Compute => Enqueue,
            (DropOrResubmit, Read(_)) => CountBlocking,
            (_, Dropped) if me.may_be_dropping() => {
                me.doomed -= 1;
                Discard
            }
            (Discard, Took(None)) => me.go_on(),
            (Exit, Wrote(_)) => {
                self.census.workers -= 1;
                Done
            }

            (RunCpu, Began(Kind::Cpu))
            | (RunBlocking, Began(Kind::Blocking))
            | (
                UndoStart | RecruitSleeper | GiveBackPermit | TakePermit | CountIdle | Close
                | DropDoomed | Exit,
                Read(_),
            ) => return true,
            _ => return false,
        };
        self.threads[who].advance(next, self.queued);
        true
    }

    /// The law that a thread's next step applies, if this is its event.
    pub(super) fn law(&self, who: usize, event: Event) -> Law {
        use Step::*;
        match (self.threads[who].next, event) {
            (_, Event::ShutsDown) => Law::Sched10,
            (_, Event::Read(Census { closed: true, .. })) | (Close | DropTask | Exit, _) => {
                Law::Sched10
            }
            (_, Event::Refused) | (UndoStart | LookAfterUndo | RecruitSleeper, _) => Law::Sched11,
            (Discard | UncountDiscarded | DropOrResubmit | DropDoomed, _) => {
                if self.census.closed {
                    Law::Sched10
                } else {
                    Law::Sched11
                }
            }
            (Sleep, Event::Read(_) | Event::Wrote(_)) | (SeeIfStillSpare | LeaveStack, _) => {
                Law::Sched9
            }
            (Done | Search | DropIfClosed | RunCpu, _) => Law::Sched1,
            (CountBlocking | GiveBackPermit | RunBlocking | UncountBlocking, _)
            | (SeeIfPermitFree | LookAfterBlocking | TakePermit, _) => Law::Sched6,
            (Recruit | SeeIfRoom | AddWorker | PopSleeper | GiveOrder | Start, _) => Law::Sched7,
            (TakeToMove | Enqueue | SeeIfClosed | Announce | LookBeforeBlocking | JoinStack, _)
            | (CountIdle | LookForCpu | LookForBlocking | Sleep, _) => Law::Sched8,
        }
    }

    /// Only such a worker moves more tasks to its own queue (`SCHED-5`).
    fn has_worker_with_new_cpu_task(&self) -> bool {
        self.threads.iter().any(|it| (it.next, it.order) == (Step::DropIfClosed, Compute))
    }

    fn enqueue(&mut self, kind: Kind) {
        self.queued[kind as usize] += 1;
        self.threads.iter_mut().for_each(|it| it.could_see |= it.looks_for() == Some(kind));
    }

    /// A look that hears of this says that it saw a task. One that does not began later.
    fn announce(&mut self) {
        let cpu = Kind::Cpu as usize;
        for thread in self.threads.iter_mut().filter(|it| it.heeds_announcements()) {
            (thread.could_see, thread.stayed[cpu]) = (true, self.queued[cpu]);
        }
    }

    fn dequeue(&mut self, kind: Kind) {
        self.queued[kind as usize] -= 1;
        for stayed in self.threads.iter_mut().map(|it| &mut it.stayed[kind as usize]) {
            *stayed = stayed.saturating_sub(1);
        }
    }

    fn add_worker(&mut self, order: Order) -> Step {
        self.census.permits -= order.permits();
        self.census.workers += 1;
        Step::Start
    }

    /// The thread on top of the idle stack.
    pub(super) fn latest_sleeper(&self) -> Option<usize> {
        let stacked = (0..THREADS).filter(|&it| self.threads[it].place == Place::Stacked);
        stacked.max_by_key(|&it| self.threads[it].rank)
    }

    fn pop(&mut self, who: usize, sleeper: usize) -> Step {
        let is_free = |&ticket: &u8| self.threads.iter().all(|it| it.ticket != ticket);
        let ticket = (1..).find(is_free).expect("there are fewer threads than tickets");
        (self.threads[sleeper].place, self.threads[sleeper].rank) = (Place::Popped, ticket);
        self.threads[who].ticket = ticket;
        Step::GiveOrder
    }

    fn give_order(&mut self, who: usize) -> Step {
        let (ticket, order) = (take(&mut self.threads[who].ticket), self.threads[who].order);
        let is_its_sleeper = |it: &&mut Thread| (it.place, it.rank) == (Place::Popped, ticket);
        let sleeper = self.threads.iter_mut().find(is_its_sleeper).expect("a ticket has a sleeper");
        (sleeper.place, sleeper.rank, sleeper.given) = (Place::Ordered, 0, order);
        let me = &mut self.threads[who];
        me.deliveries -= 1;
        if me.deliveries == 0 { me.go_on() } else { Step::PopSleeper }
    }

    /// Takes a worker that has retired off the idle stack. An order that was meant for it goes to another.
    fn leave_stack(&mut self, who: usize) -> Step {
        let Thread { place, rank, given, .. } = take(&mut self.threads[who]);
        for other in &mut self.threads {
            if place == Place::Stacked && other.place == Place::Stacked && other.rank > rank {
                other.rank -= 1;
            } else if place == Place::Popped && other.ticket == rank {
                (other.next, other.ticket) = (Step::PopSleeper, 0);
            }
        }
        if place != Place::Ordered {
            return Step::Done;
        }
        self.threads[who].deliveries = 1;
        self.threads[who].call(Step::PopSleeper, given, Step::Done)
    }

    pub(super) fn summarise(&self) -> Summary {
        let Self { queued, census: Census { closed, .. }, refused, .. } = *self;
        let mut summary = Summary { queued, closed, refused, ..Summary::default() };
        for thread in &self.threads {
            match thread.next {
                Step::Done => {}
                Step::RunCpu => summary.running[Kind::Cpu as usize] += 1,
                Step::RunBlocking => summary.running[Kind::Blocking as usize] += 1,
                Step::Sleep if thread.place == Place::Stacked => summary.asleep += 1,
                _ => summary.active += 1,
            }
        }
        summary
    }
}
