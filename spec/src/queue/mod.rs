//! The task queues as a machine.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::convert::Infallible;
use std::fmt::{self, Display, Formatter};

use crate::Law;
use crate::machine::{Machine, Mismatch};

/// Stands for a task.
pub type Item = u8;

/// A call, or what remains of one. The global queue has only `Push`, `Pop`, `IsEmpty` and `Drop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Op {
    Push(Item),
    PushBack(Item),
    Pop,
    TakeOldest,
    TakeBottom,
    IsEmpty,
    /// Become the owner, if there is none.
    Claim,
    /// Stop being the owner.
    Release,
    /// Drop the queue, and with it the items that are left.
    Drop,
    /// The rest of a `Push` that found room.
    Stack(Item),
    /// The rest of a `PushBack` that found room.
    Append(Item),
    /// The rest of a `Pop` that is to try the stack.
    PopNewest,
    /// The rest of an `IsEmpty` that found the stack empty.
    RingIsEmpty,
}

/// What a call returns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reply {
    /// No item came out.
    Nothing,
    /// This item was taken, or handed back.
    Item(Item),
    /// The answer to `IsEmpty` or `Claim`.
    Answer(bool),
    /// These items were dropped with the queue, in this order.
    Dropped(Vec<Item>),
}

/// Where a call stands after a step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Progress {
    /// This remains to be done.
    Then(Op),
    /// It has ended.
    Return(Reply),
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl Display for Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "returns {self:?}")
    }
}

/// The state of a queue.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Queue {
    /// The queue that all workers share, oldest item first (`QUEUE-1`). Each call is one step.
    Global(VecDeque<Item>),
    /// One worker's queue.
    Local(Local),
}

impl Queue {
    /// An empty global queue.
    pub fn global() -> Self {
        Queue::Global(VecDeque::new())
    }

    /// An empty local queue with no owner.
    pub fn local(capacity: Capacity, streak: usize, stale: Stale) -> Self {
        let (stack, ring) = Default::default();
        let (owned, left_on_stack, lead) = (false, 0, streak);
        Queue::Local(Local { capacity, streak, stale, stack, ring, owned, left_on_stack, lead })
    }

    /// Makes a whole call, with no other thread's step in between and no stale reading.
    pub fn call(&mut self, mut op: Op) -> Reply {
        loop {
            match self.apply(op) {
                Progress::Then(rest) => op = rest,
                Progress::Return(reply) => return reply,
            }
        }
    }

    /// Takes one step, on the present state.
    #[inline]
    fn apply(&mut self, op: Op) -> Progress {
        match self {
            Queue::Local(local) => local.apply(op),
            Queue::Global(items) => Progress::Return(match op {
                Op::Push(item) => {
                    items.push_back(item);
                    Reply::Nothing
                }
                Op::Pop => items.pop_front().map_or(Reply::Nothing, Reply::Item),
                Op::IsEmpty => Reply::Answer(items.is_empty()),
                Op::Drop => Reply::Dropped(items.drain(..).collect()),
                _ => unreachable!("{op} cannot begin"),
            }),
        }
    }

    /// The law that this kind of queue keeps.
    pub fn law(&self) -> Law {
        if matches!(self, Queue::Global(_)) { Law::Queue1 } else { Law::Queue2 }
    }
}

impl Machine for Queue {
    type Op = Op;
    type Reply = Reply;
    type Callback = Infallible;
    type Thrown = Infallible;
    type Call = Progress;

    fn begin(&self, &op: &Op) -> Option<Progress> {
        let is_common = matches!(op, Op::Push(_) | Op::Pop | Op::IsEmpty | Op::Drop);
        (is_common || matches!(self, Queue::Local(_))).then_some(Progress::Then(op))
    }

    fn choices(&self, call: &Progress) -> usize {
        match (self, call) {
            (Queue::Local(local), &Progress::Then(op)) => local.out_of_date(op).len() + 1,
            _ => 1,
        }
    }

    /// The last choice reads the present state. The judge tries that one first.
    fn step(&mut self, call: &mut Progress, choice: usize) -> (Law, Option<Infallible>) {
        let Progress::Then(op) = *call else { unreachable!("the call has ended") };
        let stale = match self {
            Queue::Local(local) => local.out_of_date(op).into_iter().nth(choice),
            Queue::Global(_) => None,
        };
        *call = stale.unwrap_or_else(|| self.apply(op));
        (self.law(), None)
    }

    fn reply(&self, call: &Progress) -> Option<Reply> {
        if let Progress::Return(reply) = call { Some(reply.clone()) } else { None }
    }

    fn blame(&self, _: &Mismatch<Self>) -> Law {
        self.law()
    }
}

/// Which of a local queue's steps may be out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stale {
    /// None: memory is sequentially consistent.
    Never,
    /// Under weak memory, the stack and the ring may seem fuller than they are.
    Fullness,
    /// If the stack and the ring are both in use, any step that changes nothing may be stale too.
    AnyLook,
}

/// How many items each part of a local queue can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Capacity {
    /// Of the stack.
    pub stack: usize,
    /// Of the ring.
    pub ring: usize,
}

/// A worker's queue: a stack for what is to run soon, and a ring for what has yielded (`QUEUE-2`).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Local {
    capacity: Capacity,
    streak: usize,
    stale: Stale,
    /// Both have their oldest item first.
    stack: VecDeque<Item>,
    ring: VecDeque<Item>,
    owned: bool,
    /// The owner's pushes less its pops, since it last found the stack empty. It stops at the ring's capacity.
    left_on_stack: usize,
    /// How many more pops try the stack first.
    lead: usize,
}

impl Local {
    fn apply(&mut self, op: Op) -> Progress {
        use Progress::{Return, Then};
        let taken = |item| Return(Reply::Item(item));
        match op {
            Op::Push(item) if self.stack.len() == self.capacity.stack => taken(item),
            Op::Push(item) => Then(Op::Stack(item)),
            Op::Stack(item) => {
                self.stack.push_back(item);
                self.left_on_stack = self.capacity.ring.min(self.left_on_stack + 1);
                Return(Reply::Nothing)
            }
            Op::PushBack(item) if self.ring.len() == self.capacity.ring => taken(item),
            Op::PushBack(item) => {
                if self.ring.is_empty() {
                    self.lead = self.streak.max(self.left_on_stack);
                }
                Then(Op::Append(item))
            }
            Op::Append(item) => {
                self.ring.push_back(item);
                Return(Reply::Nothing)
            }
            Op::TakeOldest => self.ring.pop_front().map_or(Return(Reply::Nothing), taken),
            Op::TakeBottom => self.stack.pop_front().map_or(Return(Reply::Nothing), taken),
            Op::Pop if self.lead == 0 => {
                self.lead = self.streak;
                self.ring.pop_front().map_or(Then(Op::PopNewest), taken)
            }
            Op::Pop => Then(Op::PopNewest),
            Op::PopNewest => {
                let newest = self.stack.pop_back();
                (self.left_on_stack, self.lead) = match newest {
                    Some(_) => (self.left_on_stack.saturating_sub(1), self.lead - 1),
                    None => (0, self.streak),
                };
                newest.map_or(Then(Op::TakeOldest), taken)
            }
            Op::IsEmpty if !self.stack.is_empty() => Return(Reply::Answer(false)),
            Op::IsEmpty => Then(Op::RingIsEmpty),
            Op::RingIsEmpty => Return(Reply::Answer(self.ring.is_empty())),
            Op::Claim => Return(Reply::Answer(!std::mem::replace(&mut self.owned, true))),
            Op::Drop => {
                Return(Reply::Dropped(self.ring.drain(..).chain(self.stack.drain(..)).collect()))
            }
            Op::Release => {
                (self.owned, self.left_on_stack, self.lead) = (false, 0, self.streak);
                Return(Reply::Nothing)
            }
        }
    }

    /// The other ways in which a step can go, on a stale reading. None of them changes the queue.
    fn out_of_date(&self, op: Op) -> Vec<Progress> {
        use Progress::{Return, Then};
        match (self.stale, op) {
            (Stale::Fullness | Stale::AnyLook, Op::Push(item)) => vec![Return(Reply::Item(item))],
            (Stale::Fullness | Stale::AnyLook, Op::PushBack(item)) => {
                let not_empty = self.ring.is_empty().then_some(Then(Op::Append(item)));
                not_empty.into_iter().chain([Return(Reply::Item(item))]).collect()
            }
            (Stale::AnyLook, Op::TakeOldest | Op::TakeBottom) => vec![Return(Reply::Nothing)],
            (Stale::AnyLook, Op::IsEmpty) => [true, false].map(Reply::Answer).map(Return).into(),
            _ => Vec::new(),
        }
    }
}
