//! jobtree's protocol. Threads have no names, so states that differ only by swapping threads are equal.

use self::Order::{Block, Compute, Stop};
use super::check::{Protocol, require};
use super::{Bounds, Kind, Summary};
use crate::Law;
use crate::search::Broken;

/// The scheduler of laws `SCHED-1` and `SCHED-6` to `SCHED-11`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pool {
    /// Here `tasks`, `shutdown` and `refusals` count only what is still to come.
    bounds: Bounds,
    permits: u8,
    /// The sleepers that nobody has reserved.
    idle: u8,
    workers: u8,
    closed: bool,
    refused: bool,
    unfinished_blocking: u8,
    queued: [u8; 2],
    /// Sorted.
    threads: Vec<Thread>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Thread {
    next: Step,
    /// The step to take once the thread has finished recruiting, waking or discarding.
    afterwards: Step,
    permit: bool,
    place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Place {
    Awake,
    /// On the idle stack, with this many below it.
    Stacked(u8),
    Ordered(Order),
}

/// What a worker is woken or started for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Order {
    Compute,
    Block,
    Stop,
}

/// One atomic step of one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    CountBlocking,
    Enqueue(Order),
    SeeIfClosed(Order),

    Recruit(Order),
    /// Gives the order to this many sleepers, from the top of the idle stack, one in each step.
    Deliver(Order, u8),
    Start(Order),
    UndoStart(Order),
    LookAfterUndo,
    RecruitSleeper,

    Search,
    DropIfClosed(Order),
    RunCpu,
    GiveBackPermit,
    LookBeforeBlocking,
    RunBlocking,
    LookAfterBlocking,
    TakePermit,

    JoinStack,
    CountIdle,
    LookForCpu,
    LookForBlocking,
    Sleep,
    LeaveStack,

    Close,
    Discard,
    DropOrResubmit(Order),
    Exit,
    Done,
}

impl Step {
    fn law(self) -> Law {
        use Step::*;
        match self {
            Search | RunCpu => Law::Sched1,
            CountBlocking | GiveBackPermit | RunBlocking | LookAfterBlocking | TakePermit => {
                Law::Sched6
            }
            Recruit(_) | Deliver(..) | Start(_) => Law::Sched7,
            Enqueue(_) | LookBeforeBlocking | JoinStack | CountIdle | LookForCpu
            | LookForBlocking | Sleep => Law::Sched8,
            LeaveStack => Law::Sched9,
            SeeIfClosed(_) | DropIfClosed(_) | Close | Discard | Exit | Done => Law::Sched10,
            UndoStart(_) | LookAfterUndo | RecruitSleeper | DropOrResubmit(_) => Law::Sched11,
        }
    }
}

impl Order {
    fn queue(self) -> usize {
        (if self == Compute { Kind::Cpu } else { Kind::Blocking }) as usize
    }

    fn permits(self) -> u8 {
        (self == Compute).into()
    }
}

impl Thread {
    fn new(next: Step) -> Self {
        Self { next, afterwards: Step::Done, permit: false, place: Place::Awake }
    }

    /// Takes the steps from `first` until they are done, and then goes on at `afterwards`.
    fn call(&mut self, first: Step, afterwards: Step) -> Step {
        self.afterwards = afterwards;
        first
    }

    fn go_on(&mut self) -> Step {
        std::mem::replace(&mut self.afterwards, Step::Done)
    }
}

impl Pool {
    /// Takes `me`'s next step and returns the one after, or `None` if it cannot go that way now.
    ///
    /// Three steps can go two ways, and `other` picks the second: the system refuses a thread, a worker
    /// with a permit takes a blocking task, or a sleeper times out.
    fn step(&mut self, me: &mut Thread, other: bool) -> Result<Option<Step>, Broken> {
        use Step::*;
        let [cpu_queued, blocking_queued] = self.queued.map(|count| count > 0);
        let next = match me.next {
            Start(order) if other && self.bounds.refusals > 0 => {
                (self.bounds.refusals, self.refused) = (self.bounds.refusals - 1, true);
                UndoStart(order)
            }
            Search if blocking_queued && (other || !me.permit) => self.take(Block),
            // The keep-alive time may pass at any moment, even as an order arrives.
            Sleep if other && self.idle > 0 && self.workers > self.bounds.core && !self.closed => {
                self.idle -= 1;
                self.workers -= 1;
                LeaveStack
            }
            _ if other => return Ok(None),

            CountBlocking => {
                self.unfinished_blocking += 1;
                Enqueue(Block)
            }
            Enqueue(order) => {
                self.queued[order.queue()] += 1;
                SeeIfClosed(order)
            }
            SeeIfClosed(_) if self.closed => Discard,
            SeeIfClosed(order) => Recruit(order),

            Recruit(order) => self.reserve(order, self.has_room()).unwrap_or_else(|| me.go_on()),
            Deliver(_, 0) => me.go_on(),
            Deliver(order, times) => {
                let places = self.threads.iter_mut().map(|thread| &mut thread.place);
                let top = places.chain([&mut me.place]).filter(|p| p.is_stacked()).max();
                let found = top.map(|place| *place = Place::Ordered(order)).is_some();
                require(found, Law::Sched7, "an order finds no sleeper")?;
                if times == 1 { me.go_on() } else { Deliver(order, times - 1) }
            }
            Start(order) => {
                self.threads.push(Thread { permit: order == Compute, ..Thread::new(Search) });
                me.go_on()
            }
            UndoStart(order) => {
                self.workers -= 1;
                self.permits += order.permits();
                if self.workers == 0 { Discard } else { LookAfterUndo }
            }
            LookAfterUndo if cpu_queued => RecruitSleeper,
            LookAfterUndo => me.go_on(),
            RecruitSleeper => self.reserve(Compute, false).unwrap_or_else(|| me.go_on()),

            Search if me.permit && cpu_queued => self.take(Compute),
            Search if blocking_queued => return Ok(None),
            Search => JoinStack,
            DropIfClosed(_) if self.closed => Search,
            DropIfClosed(Compute) => RunCpu,
            DropIfClosed(_) if me.permit => GiveBackPermit,
            DropIfClosed(_) => RunBlocking,
            RunCpu => Search,
            GiveBackPermit => {
                self.permits += u8::from(std::mem::take(&mut me.permit));
                LookBeforeBlocking
            }
            LookBeforeBlocking if cpu_queued => me.call(Recruit(Compute), RunBlocking),
            LookBeforeBlocking => RunBlocking,
            RunBlocking => {
                self.unfinished_blocking -= 1;
                LookAfterBlocking
            }
            LookAfterBlocking if cpu_queued => TakePermit,
            LookAfterBlocking => Search,
            TakePermit => {
                me.permit = self.permits > 0;
                self.permits -= u8::from(me.permit);
                Search
            }

            JoinStack => {
                let below = self.threads.iter().filter(|thread| thread.place.is_stacked()).count();
                me.place = Place::Stacked(below as u8);
                CountIdle
            }
            CountIdle => {
                self.idle += 1;
                self.permits += u8::from(std::mem::take(&mut me.permit));
                match (self.closed, self.permits) {
                    (true, _) => me.call(Close, Sleep),
                    (_, 0) => LookForBlocking,
                    _ => LookForCpu,
                }
            }
            // MUTANT: spec-sleeper-does-not-look
            LookForCpu if cpu_queued => me.call(Recruit(Compute), LookForBlocking),
            LookForCpu => LookForBlocking,
            LookForBlocking if blocking_queued => me.call(Recruit(Block), Sleep),
            LookForBlocking => Sleep,
            Sleep => match std::mem::replace(&mut me.place, Place::Awake) {
                Place::Ordered(Stop) => Exit,
                Place::Ordered(order) => {
                    me.permit = order == Compute;
                    Search
                }
                _ => return Ok(None),
            },
            LeaveStack => match me.place {
                Place::Ordered(order) => Deliver(order, 1),
                place => {
                    self.close_gap(place);
                    Done
                }
            },

            Close => {
                self.closed = true;
                Deliver(Stop, std::mem::take(&mut self.idle))
            }
            Discard if cpu_queued || blocking_queued => {
                self.queued[usize::from(!cpu_queued)] -= 1;
                self.unfinished_blocking -= u8::from(!cpu_queued);
                DropOrResubmit(if cpu_queued { Compute } else { Block })
            }
            DropOrResubmit(_) if self.closed || self.workers == 0 => Discard,
            DropOrResubmit(Compute) => Enqueue(Compute),
            DropOrResubmit(_) => CountBlocking,
            Discard => me.go_on(),
            Exit => {
                self.workers -= 1;
                Done
            }
            Done => return Ok(None),
        };
        Ok(Some(next))
    }

    fn take(&mut self, order: Order) -> Step {
        self.queued[order.queue()] -= 1;
        Step::DropIfClosed(order)
    }

    fn has_room(&self) -> bool {
        self.workers < self.bounds.max.min(self.bounds.core + self.unfinished_blocking)
    }

    /// Reserves a sleeper for `order`, or else room for a new worker. Gives the step that follows.
    fn reserve(&mut self, order: Order, may_start: bool) -> Option<Step> {
        if self.closed || self.permits < order.permits() || (self.idle == 0 && !may_start) {
            return None;
        }
        self.permits -= order.permits();
        if self.idle > 0 {
            self.idle -= 1;
            return Some(Step::Deliver(order, 1));
        }
        self.workers += 1;
        Some(Step::Start(order))
    }

    /// Moves down the sleepers that were above a place on the idle stack which has been `left`.
    fn close_gap(&mut self, left: Place) {
        for thread in self.threads.iter_mut().filter(|thread| thread.place > left) {
            if let Place::Stacked(below) = &mut thread.place {
                *below -= 1;
            }
        }
    }

    fn with(mut self, thread: Thread) -> Self {
        self.threads.extend((thread.next != Step::Done).then_some(thread));
        self.threads.sort_unstable();
        self
    }

    /// Each thread that could take a step, new calls included, and the pool without it.
    fn candidates(&self) -> Vec<(Thread, Self)> {
        let without = |index| {
            let mut pool = self.clone();
            (pool.threads.remove(index), pool)
        };
        let mut candidates: Vec<_> = (0..self.threads.len()).map(without).collect();
        let mut begin = |thread, bounds| candidates.push((thread, Self { bounds, ..self.clone() }));
        if let Some(tasks) = self.bounds.tasks.checked_sub(1) {
            begin(Thread::new(Step::Enqueue(Compute)), Bounds { tasks, ..self.bounds });
            begin(Thread::new(Step::CountBlocking), Bounds { tasks, ..self.bounds });
        }
        if self.bounds.shutdown {
            let closer = Thread { afterwards: Step::Discard, ..Thread::new(Step::Close) };
            begin(closer, Bounds { shutdown: false, ..self.bounds });
        }
        candidates
    }
}

impl Place {
    fn is_stacked(self) -> bool {
        matches!(self, Place::Stacked(_))
    }
}

impl Protocol for Pool {
    type Step = Step;

    fn new(bounds: Bounds) -> Self {
        Self {
            bounds,
            permits: bounds.core,
            idle: 0,
            workers: 0,
            closed: false,
            refused: false,
            unfinished_blocking: 0,
            queued: [0, 0],
            threads: Vec::new(),
        }
    }

    fn successors(&self) -> Result<Vec<(Step, Law, Self)>, Broken> {
        let mut successors = Vec::new();
        for (thread, rest) in self.candidates() {
            let twofold = matches!(thread.next, Step::Start(_) | Step::Search | Step::Sleep);
            for (mut pool, other) in
                twofold.then(|| (rest.clone(), true)).into_iter().chain([(rest, false)])
            {
                let mut me = thread;
                if let Some(next) = pool.step(&mut me, other)? {
                    successors.push((me.next, me.next.law(), pool.with(Thread { next, ..me })));
                }
            }
        }
        Ok(successors)
    }

    fn summary(&self) -> Summary {
        let Self { queued, closed, refused, .. } = *self;
        let mut summary = Summary { queued, closed, refused, ..Summary::default() };
        for thread in &self.threads {
            match thread.next {
                Step::RunCpu => summary.running[Compute.queue()] += 1,
                Step::RunBlocking => summary.running[Block.queue()] += 1,
                Step::Sleep if thread.place.is_stacked() => summary.asleep += 1,
                _ => summary.active += 1,
            }
        }
        summary
    }
}
