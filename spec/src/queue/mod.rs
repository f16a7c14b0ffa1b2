//! The task queues as sequential machines, and a judge of concurrent histories against them.

mod judge;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::hash::Hash;

pub use judge::{Call, allows};

/// Stands for a task.
pub type Item = u8;

/// A call, or what remains of one. The global queue has only `Push`, `Pop` and `IsEmpty`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Op {
    Push(Item),
    PushBack(Item),
    Pop,
    TakeOldest,
    TakeNewest,
    IsEmpty,
    /// Become the owner, if there is none.
    Claim,
    /// Stop being the owner.
    Release,
    /// The rest of a `PushBack` that found room.
    Append(Item),
    /// The rest of a `Pop` that is to try the slot.
    PopNewest,
    /// The rest of an `IsEmpty` that found the slot empty.
    RingIsEmpty,
}

/// What a call returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reply {
    /// No item came out.
    Nothing,
    /// This item was taken, or handed back.
    Item(Item),
    /// The answer to `IsEmpty` or `Claim`.
    Answer(bool),
}

/// Where a call stands after a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Progress {
    /// This remains to be done.
    Then(Op),
    /// It has ended.
    Return(Reply),
}

/// A queue whose calls are made of atomic steps.
pub trait Machine: Clone + Eq + Hash {
    /// Each way in which the next step of `op` can go.
    fn step(&self, op: Op) -> Vec<(Self, Progress)>;

    /// The items, in the order in which dropping the queue drops them.
    fn items(&self) -> Vec<Item>;
}

/// Law `QUEUE-1`. Each call is one step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Global(VecDeque<Item>);

impl Machine for Global {
    fn step(&self, op: Op) -> Vec<(Self, Progress)> {
        let mut items = self.0.clone();
        let reply = match op {
            Op::Push(item) => {
                items.push_back(item);
                Reply::Nothing
            }
            Op::Pop => items.pop_front().map_or(Reply::Nothing, Reply::Item),
            Op::IsEmpty => Reply::Answer(items.is_empty()),
            _ => return Vec::new(),
        };
        vec![(Self(items), Progress::Return(reply))]
    }

    fn items(&self) -> Vec<Item> {
        self.0.iter().copied().collect()
    }
}

/// Which of a local queue's steps may be out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stale {
    /// None: memory is sequentially consistent.
    Never,
    /// Under weak memory, the ring may seem fuller than it is.
    Fullness,
    /// If the slot and the ring are both in use, so may any step that changes nothing.
    AnyLook,
}

/// Law `QUEUE-2`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Local {
    capacity: usize,
    longest_streak: u8,
    stale: Stale,
    newest: Option<Item>,
    ring: VecDeque<Item>,
    owned: bool,
    /// How many of the owner's latest pops were from the slot, since it found the ring empty.
    streak: u8,
}

impl Local {
    /// An empty queue with no owner.
    pub fn new(capacity: usize, longest_streak: u8, stale: Stale) -> Self {
        let ring = VecDeque::new();
        Self { capacity, longest_streak, stale, newest: None, ring, owned: false, streak: 0 }
    }

    fn apply(&mut self, op: Op) -> Progress {
        use Progress::{Return, Then};
        let taken = |item| Return(Reply::Item(item));
        match op {
            Op::Push(item) => match self.newest.replace(item) {
                Some(older) => Then(Op::PushBack(older)),
                None => Return(Reply::Nothing),
            },
            Op::PushBack(item) if self.ring.len() == self.capacity => taken(item),
            Op::PushBack(item) => {
                if self.ring.is_empty() {
                    self.streak = 0;
                }
                Then(Op::Append(item))
            }
            Op::Append(item) => {
                self.ring.push_back(item);
                Return(Reply::Nothing)
            }
            Op::TakeOldest => self.ring.pop_front().map_or(Return(Reply::Nothing), taken),
            Op::TakeNewest => self.newest.take().map_or(Return(Reply::Nothing), taken),
            Op::Pop if self.streak >= self.longest_streak && !self.ring.is_empty() => {
                self.streak = 0;
                self.apply(Op::TakeOldest)
            }
            Op::Pop => Then(Op::PopNewest),
            Op::PopNewest => {
                self.streak = if self.newest.is_some() { self.streak.saturating_add(1) } else { 0 };
                self.newest.take().map_or(Then(Op::TakeOldest), taken)
            }
            Op::IsEmpty if self.newest.is_some() => Return(Reply::Answer(false)),
            Op::IsEmpty => Then(Op::RingIsEmpty),
            Op::RingIsEmpty => Return(Reply::Answer(self.ring.is_empty())),
            Op::Claim => Return(Reply::Answer(!std::mem::replace(&mut self.owned, true))),
            Op::Release => {
                (self.owned, self.streak) = (false, 0);
                Return(Reply::Nothing)
            }
        }
    }

    /// What a step may conclude from an old reading.
    fn out_of_date(&self, op: Op) -> Vec<Progress> {
        use Progress::{Return, Then};
        match (self.stale, op) {
            (Stale::Fullness | Stale::AnyLook, Op::PushBack(item)) => {
                let not_empty = self.ring.is_empty().then_some(Then(Op::Append(item)));
                not_empty.into_iter().chain([Return(Reply::Item(item))]).collect()
            }
            (Stale::AnyLook, Op::TakeOldest | Op::TakeNewest) => vec![Return(Reply::Nothing)],
            (Stale::AnyLook, Op::IsEmpty) => [true, false].map(Reply::Answer).map(Return).into(),
            _ => Vec::new(),
        }
    }
}

impl Machine for Local {
    fn step(&self, op: Op) -> Vec<(Self, Progress)> {
        let mut next = self.clone();
        let progress = next.apply(op);
        let stale = self.out_of_date(op).into_iter().map(|progress| (self.clone(), progress));
        std::iter::once((next, progress)).chain(stale).collect()
    }

    fn items(&self) -> Vec<Item> {
        self.ring.iter().copied().chain(self.newest).collect()
    }
}
