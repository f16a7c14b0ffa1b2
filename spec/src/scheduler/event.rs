//! What a thread of a pool can be seen to do. Each step of the protocol is one such event.

use super::Kind;

/// The counts that a pool keeps in one atomic word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Census {
    /// The permits that nobody holds.
    pub permits: u8,
    /// The sleepers that nobody has reserved.
    pub idle: u8,
    /// The workers, with those that are being started.
    pub workers: u8,
    /// Whether the pool has been shut down.
    pub closed: bool,
}

/// What a worker is woken or started for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Order {
    /// To look for a CPU task, with a permit.
    #[default]
    Compute,
    /// To look for a blocking task.
    Block,
    /// To end.
    Stop,
}

/// One thing that a thread does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// It begins a call that submits a task.
    Submits(Kind),
    /// It begins a call that takes a CPU task from one queue, and submits it to another.
    Moves,
    /// It begins a call that shuts the pool down.
    ShutsDown,
    /// It read the census.
    Read(Census),
    /// It changed the census to this, in one exchange.
    Wrote(Census),
    /// It read the number of unfinished blocking tasks.
    ReadUnfinished(u8),
    /// It changed that number to this.
    WroteUnfinished(u8),

    /// It put its task in a queue.
    Queued,
    /// It counted its CPU task as one that it is about to recruit for.
    Announced,
    /// It went through the queues, and took a task or found none.
    Took(Option<Kind>),
    /// It looked at the queues of one kind, and saw a task or none.
    Looked(Kind, bool),
    /// It began to run a task.
    Began(Kind),
    /// That task returned.
    Ended,
    /// It finished dropping a task that never ran.
    Dropped,

    /// It started the thread with this number.
    Started(usize),
    /// The system refused to start a thread.
    Refused,
    /// It put itself on the idle stack.
    Stacked,
    /// It took the entry of the thread with this number off the idle stack.
    Popped(usize),
    /// It gave an order to that thread.
    Ordered(Order),
    /// It began to carry out an order.
    Woke(Order),
    /// It closed its own entry to orders, or found that one had come.
    Left,
}

impl Order {
    pub(super) fn kind(self) -> Kind {
        if self == Order::Compute { Kind::Cpu } else { Kind::Blocking }
    }

    pub(super) fn permits(self) -> u8 {
        (self == Order::Compute).into()
    }
}

impl From<Kind> for Order {
    fn from(kind: Kind) -> Self {
        if kind == Kind::Cpu { Order::Compute } else { Order::Block }
    }
}
