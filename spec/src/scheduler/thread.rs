//! Where one thread is in jobtree's protocol.

use super::Kind;
use super::event::Order;

/// A worker, or a call that is under way. A call that a task makes is a thread of its own.
///
/// Each field is one byte, and is reset once it no longer matters. So equal threads have equal bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Thread {
    pub next: Step,
    /// The step to take once the thread has finished recruiting or waking.
    pub afterwards: Step,
    /// The order that it is recruiting for, which also gives the kind of a task that it holds.
    pub order: Order,
    /// How many sleepers it has yet to give that order to.
    pub deliveries: u8,
    /// Names the sleeper that it has popped, as threads have no names.
    pub ticket: u8,
    /// How many workers there were when it found none idle.
    pub workers_seen: u8,
    /// The tasks that it has taken, and will drop.
    pub doomed: u8,
    pub permit: bool,

    pub place: Place,
    /// If `Stacked`, how many are below it. If `Popped`, the ticket of the thread that popped it.
    pub rank: u8,
    /// If `Ordered`, the order.
    pub given: Order,
    /// Whether its sleep ends after the keep-alive time.
    pub is_spare: bool,

    /// By kind, the tasks that were queued as its look began, less those taken since.
    pub stayed: [u8; 2],
    /// Whether a task that it looks for has been queued, or announced, at any time since then.
    pub could_see: bool,
}

/// Where a worker is on its way through the idle stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Place {
    #[default]
    Awake,
    Stacked,
    Popped,
    Ordered,
}

/// What a thread does next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    #[default]
    Done,

    TakeToMove,
    CountBlocking,
    Enqueue,
    SeeIfClosed,
    Announce,

    Recruit,
    SeeIfRoom,
    AddWorker,
    PopSleeper,
    GiveOrder,
    Start,
    UndoStart,
    LookAfterUndo,
    RecruitSleeper,

    Search,
    DropIfClosed,
    DropTask,
    RunCpu,
    GiveBackPermit,
    LookBeforeBlocking,
    RunBlocking,
    UncountBlocking,
    SeeIfPermitFree,
    LookAfterBlocking,
    TakePermit,

    JoinStack,
    CountIdle,
    LookForCpu,
    LookForBlocking,
    Sleep,
    SeeIfStillSpare,
    LeaveStack,

    Close,
    Discard,
    UncountDiscarded,
    DropOrResubmit,
    DropDoomed,
    Exit,
}

impl Thread {
    /// Takes the steps from `first` for `order` until they are done, and then goes on at `afterwards`.
    pub fn call(&mut self, first: Step, order: Order, afterwards: Step) -> Step {
        (self.order, self.afterwards) = (order, afterwards);
        first
    }

    pub fn go_on(&mut self) -> Step {
        self.order = Order::default();
        match std::mem::take(&mut self.afterwards) {
            Step::Done if self.doomed > 0 => Step::DropDoomed,
            step => step,
        }
    }

    /// Whether it may be inside the drop of a task that it has discarded. A call that the drop makes
    /// is a part of this thread, and leaves it to this thread to discard more.
    pub fn may_be_dropping(&self) -> bool {
        self.doomed > 0 && matches!(self.next, Step::Discard | Step::DropDoomed)
    }

    /// The kind of task that its next step looks for, without taking one.
    pub fn looks_for(&self) -> Option<Kind> {
        use Step::*;
        match self.next {
            LookAfterUndo | LookBeforeBlocking | LookAfterBlocking | LookForCpu => Some(Kind::Cpu),
            LookForBlocking => Some(Kind::Blocking),
            _ => None,
        }
    }

    /// Whether its next step is a look that no CPU task may slip past.
    pub fn heeds_announcements(&self) -> bool {
        matches!(self.next, Step::LookAfterUndo | Step::LookBeforeBlocking | Step::LookForCpu)
    }

    /// Whether its next step takes a task of this kind, if it finds one.
    pub fn may_take(&self, kind: Kind) -> bool {
        match self.next {
            Step::Search => self.permit || kind == Kind::Blocking,
            Step::TakeToMove => kind == Kind::Cpu,
            next => next == Step::Discard,
        }
    }

    /// Makes `next` its next step. If that goes through the queues, it begins to do so now.
    pub fn advance(&mut self, next: Step, queued: [u8; 2]) {
        self.next = next;
        let looks_for = self.looks_for();
        self.could_see = looks_for.is_some_and(|kind| queued[kind as usize] > 0);
        // A move tries one queue alone, and so may miss any task.
        let misses_none =
            |kind| looks_for == Some(kind) || self.may_take(kind) && next != Step::TakeToMove;
        self.stayed =
            Kind::ALL.map(|kind| if misses_none(kind) { queued[kind as usize] } else { 0 });
        if !matches!(next, Step::SeeIfRoom | Step::AddWorker) {
            self.workers_seen = 0;
        }
    }
}
