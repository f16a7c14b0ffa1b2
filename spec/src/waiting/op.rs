//! What a thread can ask of a semaphore, some channels and their waiters, and what it is told.

use std::fmt::{self, Display, Formatter};

/// Stands for an element. Each is sent at most once.
pub type Item = u16;
/// The number of a channel.
pub type ChannelId = u8;
/// The number of a waiter: a job whose body has at most one future at a time.
pub type WaiterId = u8;
/// Stands for the exception that a channel was closed with, if there is one.
pub type Cause = Option<u8>;

/// A call that may have to wait. All but `Acquire` can be clauses of a `select`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Clause {
    Acquire,
    Send(ChannelId, Item),
    Receive(ChannelId),
    /// Waits for the one job that is there to be joined.
    Join,
    Timeout,
}

/// A future.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Wait {
    /// An acquire, a receive, or a send that borrows its element.
    One(Clause),
    /// A send that owns its element, and so gives it to the hook if it is dropped (`RUST-15`).
    OwningSend(ChannelId, Item),
    /// The next item of a stream.
    Stream(ChannelId),
    /// A biased `select`.
    Select(Vec<Clause>),
}

impl Wait {
    /// The calls that it may make, in order.
    pub fn clauses(&self) -> Vec<Clause> {
        match *self {
            Wait::One(clause) => vec![clause],
            Wait::OwningSend(channel, item) => vec![Clause::Send(channel, item)],
            Wait::Stream(channel) => vec![Clause::Receive(channel)],
            Wait::Select(ref clauses) => clauses.clone(),
        }
    }

    /// The elements that it brings.
    pub fn items(&self) -> Vec<Item> {
        let item = |clause| if let Clause::Send(_, item) = clause { Some(item) } else { None };
        self.clauses().into_iter().filter_map(item).collect()
    }
}

/// Something that a thread can do without blocking.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Op {
    /// Makes a future in the waiter's body, and polls it.
    Start(WaiterId, Wait),
    /// Polls that future again, with a new waker.
    Poll(WaiterId),
    /// As `Poll`, by a thread that has seen the latest waker woken.
    Resume(WaiterId),
    /// Drops that future.
    Drop(WaiterId),
    /// Cancels the waiter's job.
    Cancel(WaiterId),
    /// Whether the waker of the future's latest poll has been woken. It is asked with no call under way.
    IsWoken(WaiterId),
    /// Lets the time of every timeout pass.
    Ring,
    /// Ends the job that [`Clause::Join`] waits for.
    EndJob,
    TryAcquire,
    Release,
    FreePermits,
    TrySend(ChannelId, Item),
    TryReceive(ChannelId),
    Close(ChannelId, Cause),
    CancelChannel(ChannelId, u8),
    /// Drops the sender with this number. A channel begins with [`HANDLES`] of them.
    DropSender(ChannelId, u8),
    /// Likewise.
    DropReceiver(ChannelId, u8),
    IsClosed(ChannelId),
    IsDrained(ChannelId),
    SendWouldWait(ChannelId),
    ReceiveWouldWait(ChannelId),
    /// How many elements the buffer has for the taking.
    Len(ChannelId),
}

/// How many senders a new channel has, and how many receivers.
pub const HANDLES: u8 = 2;

impl Op {
    /// The waiter whose future it uses, which no other thread can use meanwhile.
    pub fn future(&self) -> Option<WaiterId> {
        match *self {
            Op::Start(waiter, _) | Op::Poll(waiter) | Op::Resume(waiter) | Op::Drop(waiter) => {
                Some(waiter)
            }
            _ => None,
        }
    }

    /// Whether it needs the first sender of this channel, or else the first receiver.
    pub fn borrows(&self, channel: ChannelId, sender: bool) -> bool {
        match *self {
            Op::Start(_, ref wait) => wait.clauses().iter().any(|clause| match *clause {
                Clause::Send(id, _) => sender && id == channel,
                Clause::Receive(id) => !sender && id == channel,
                _ => false,
            }),
            Op::TrySend(id, _) | Op::Close(id, _) | Op::IsClosed(id) => sender && id == channel,
            Op::TryReceive(id) | Op::CancelChannel(id, _) => !sender && id == channel,
            Op::IsDrained(id) | Op::ReceiveWouldWait(id) | Op::Len(id) => !sender && id == channel,
            Op::SendWouldWait(id) => sender && id == channel,
            _ => false,
        }
    }

    /// The elements that it brings.
    pub fn items(&self) -> Vec<Item> {
        match self {
            Op::Start(_, wait) => wait.items(),
            Op::TrySend(_, item) => vec![*item],
            _ => Vec::new(),
        }
    }
}

/// How a call ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// It has done what it is for.
    Done,
    /// The future is not ready.
    Pending,
    /// The answer to a question, or whether a release, a close or a cancel of a channel counted.
    Answer(bool),
    /// A number of permits or elements.
    Count(usize),
    /// A try has failed, as its call would have to wait.
    MustWait,
    /// It has received this.
    Element(Item),
    /// A send is refused, or no element will come.
    Closed(Cause),
    /// As `Closed` with no cause, but it gives a cancellation as its caller has one (`CHAN-3`, `CHAN-4`).
    ClosedWhileCancelled,
    /// It throws the waiter's cancellation.
    Cancelled,
    /// A `select` both sends to and receives from one channel (`SEL-1`).
    Misuse,
}

/// What a call returns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reply {
    /// How it ends.
    pub outcome: Outcome,
    /// The index of the clause that a `select` has made.
    pub winner: Option<u8>,
    /// The elements that the caller has again, in the order of their clauses.
    pub handed_back: Vec<Item>,
}

impl From<Outcome> for Reply {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, winner: None, handed_back: Vec::new() }
    }
}

/// A channel's hook is given this element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Undelivered(pub Item);

impl Display for Clause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Clause::Acquire => write!(f, "acquire"),
            Clause::Send(channel, item) => write!(f, "c{channel}.send_from(e{item})"),
            Clause::Receive(channel) => write!(f, "c{channel}.recv"),
            Clause::Join => write!(f, "join"),
            Clause::Timeout => write!(f, "timeout"),
        }
    }
}

impl Display for Wait {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Wait::One(clause) => clause.fmt(f),
            Wait::OwningSend(channel, item) => write!(f, "c{channel}.send(e{item})"),
            Wait::Stream(channel) => write!(f, "c{channel}.next"),
            Wait::Select(clauses) => {
                let clauses = Vec::from_iter(clauses.iter().map(Clause::to_string));
                write!(f, "select({})", clauses.join(" | "))
            }
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Op::Start(waiter, wait) => write!(f, "w{waiter} = {wait}"),
            Op::Poll(waiter) => write!(f, "poll(w{waiter})"),
            Op::Resume(waiter) => write!(f, "resume(w{waiter})"),
            Op::Drop(waiter) => write!(f, "drop(w{waiter})"),
            Op::Cancel(waiter) => write!(f, "cancel(w{waiter})"),
            Op::IsWoken(waiter) => write!(f, "is_woken(w{waiter})"),
            Op::Ring => write!(f, "ring"),
            Op::EndJob => write!(f, "end_job"),
            Op::TryAcquire => write!(f, "try_acquire"),
            Op::Release => write!(f, "release"),
            Op::FreePermits => write!(f, "available_permits"),
            Op::TrySend(channel, item) => write!(f, "c{channel}.try_send(e{item})"),
            Op::TryReceive(channel) => write!(f, "c{channel}.try_recv"),
            Op::Close(channel, None) => write!(f, "c{channel}.close"),
            Op::Close(channel, Some(cause)) => write!(f, "c{channel}.close_with(x{cause})"),
            Op::CancelChannel(channel, cause) => write!(f, "c{channel}.cancel_with(x{cause})"),
            Op::DropSender(channel, handle) => write!(f, "drop(c{channel}.sender{handle})"),
            Op::DropReceiver(channel, handle) => write!(f, "drop(c{channel}.receiver{handle})"),
            Op::IsClosed(channel) => write!(f, "c{channel}.is_closed"),
            Op::IsDrained(channel) => write!(f, "c{channel}.is_drained"),
            Op::SendWouldWait(channel) => write!(f, "c{channel}.sender.would_wait"),
            Op::ReceiveWouldWait(channel) => write!(f, "c{channel}.receiver.would_wait"),
            Op::Len(channel) => write!(f, "c{channel}.len"),
        }
    }
}

impl Display for Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "returns {:?}", self.outcome)?;
        self.winner.iter().try_for_each(|winner| write!(f, " from clause {winner}"))?;
        self.handed_back.iter().try_for_each(|item| write!(f, " and hands back e{item}"))
    }
}

impl Display for Undelivered {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "gives e{} to the hook", self.0)
    }
}
