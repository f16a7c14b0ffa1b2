//! The state that threads share: a semaphore, some channels, and the slot of each waiter.

use std::fmt::{self, Display, Formatter};

use super::op::{Cause, ChannelId, Clause, HANDLES, Item, Wait, WaiterId};
use super::{Channel, Overflow, Semaphore, Served};
use crate::job::Semantics;

/// What a [`World`] is made with. Each channel has a hook.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Objects {
    /// Those of every job and channel.
    pub semantics: Semantics,
    /// The semaphore's free permits.
    pub permits: usize,
    /// The most that it may have free.
    pub limit: usize,
    /// The capacity and the policy of each channel.
    pub channels: Vec<(usize, Overflow)>,
}

impl Objects {
    /// A semaphore alone.
    pub fn semaphore(semantics: Semantics, permits: usize, limit: usize) -> Self {
        Self { semantics, permits, limit, channels: Vec::new() }
    }

    /// Channels alone.
    pub fn channels(semantics: Semantics, channels: &[(usize, Overflow)]) -> Self {
        Self { semantics, permits: 0, limit: 0, channels: channels.to_vec() }
    }
}

impl Display for Objects {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}'s semantics", self.semantics)?;
        if self.limit > 0 {
            write!(f, ", {} of {} permits", self.permits, self.limit)?;
        }
        self.channels.iter().enumerate().try_for_each(|(id, kind)| match kind {
            (usize::MAX, _) => write!(f, ", c{id} is unlimited"),
            (capacity, Overflow::Wait) => write!(f, ", c{id} holds {capacity}"),
            (capacity, policy) => write!(f, ", c{id} holds {capacity} with {policy:?}"),
        })
    }
}

/// A waiter, and the index of one of its clauses. That is what stands in a queue.
pub(super) type Place = (WaiterId, u8);

/// What has won a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Winner {
    Cancellation,
    /// This clause, which is an acquire, a join or a timeout.
    Clause(u8),
    /// This clause, which a channel has served.
    Served(u8, Served<Item>),
}

/// Whichever source comes first wins it (`CAN-5`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Slot {
    /// The future is still trying its clauses.
    Unopened,
    Open,
    /// It is won, but a poll does not see that yet.
    Claimed(Winner),
    Filled(Winner),
}

/// A future that has been polled, and has not ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Future {
    pub wait: Wait,
    pub slot: Slot,
    /// Its elements that have neither been sent nor been taken for the hook.
    pub unsent: Vec<Item>,
    /// The clauses that have yet to join their queues.
    pub to_join: Vec<u8>,
    /// Whether it has left its queues to try its clauses again (`SEL-1`).
    pub has_restarted: bool,
    /// Whether a poll has ended with `Pending`.
    pub is_suspended: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Waiter {
    pub is_cancelled: bool,
    pub future: Option<Future>,
}

/// A channel, and how many senders and receivers it has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Handled {
    pub channel: Channel<Place, Item, Cause>,
    pub senders: u8,
    pub receivers: u8,
    /// Whether the drop of its last sender is what closed it (`CHAN-3`).
    pub is_abandoned: bool,
}

/// The [`Machine`](crate::machine::Machine) of everything that waits in a queue.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct World {
    pub(super) semantics: Semantics,
    pub(super) semaphore: Semaphore<Place>,
    pub(super) channels: Vec<Handled>,
    pub(super) waiters: Vec<Waiter>,
    pub(super) has_job_ended: bool,
    /// The clauses that wait for that job, oldest first.
    pub(super) joiners: Vec<Place>,
    /// The clauses that wait for their time, likewise.
    pub(super) timers: Vec<Place>,
}

impl World {
    /// New objects, and so many waiters that have no future yet.
    pub fn new(objects: &Objects, waiters: usize) -> Self {
        let &Objects { semantics, permits, limit, ref channels } = objects;
        let handled = |&(capacity, overflow): &_| Handled {
            channel: Channel::new(semantics, capacity, overflow),
            senders: HANDLES,
            receivers: HANDLES,
            is_abandoned: false,
        };
        Self {
            semantics,
            semaphore: Semaphore::new(permits, limit),
            channels: channels.iter().map(handled).collect(),
            waiters: vec![Waiter::default(); waiters],
            has_job_ended: false,
            joiners: Vec::new(),
            timers: Vec::new(),
        }
    }

    pub(super) fn is_kotlin(&self) -> bool {
        self.semantics == Semantics::Kotlin
    }

    pub(super) fn channel(&self, id: ChannelId) -> &Channel<Place, Item, Cause> {
        &self.channels[usize::from(id)].channel
    }

    pub(super) fn channel_mut(&mut self, id: ChannelId) -> &mut Channel<Place, Item, Cause> {
        &mut self.channels[usize::from(id)].channel
    }

    pub(super) fn waiter(&self, id: WaiterId) -> &Waiter {
        &self.waiters[usize::from(id)]
    }

    pub(super) fn waiter_mut(&mut self, id: WaiterId) -> &mut Waiter {
        &mut self.waiters[usize::from(id)]
    }

    pub(super) fn future(&self, waiter: WaiterId) -> &Future {
        self.waiter(waiter).future.as_ref().expect("the waiter has a future")
    }

    pub(super) fn future_mut(&mut self, waiter: WaiterId) -> &mut Future {
        self.waiter_mut(waiter).future.as_mut().expect("the waiter has a future")
    }

    /// `None` if the waiter has no future.
    pub(super) fn slot(&self, waiter: WaiterId) -> Option<Slot> {
        self.waiter(waiter).future.as_ref().map(|future| future.slot)
    }

    pub(super) fn clause(&self, (waiter, index): Place) -> Clause {
        self.future(waiter).wait.clauses()[usize::from(index)]
    }

    /// Closes a slot to every other source. So its waiter stands in no queue any more (`SEL-1`).
    pub(super) fn close_slot(&mut self, waiter: WaiterId, slot: Slot) {
        self.future_mut(waiter).slot = slot;
        for (index, clause) in (0..).zip(self.future(waiter).wait.clauses()) {
            let place = (waiter, index);
            match clause {
                Clause::Acquire => self.semaphore.withdraw(&place),
                Clause::Send(id, _) | Clause::Receive(id) => {
                    self.channel_mut(id).withdraw(&place);
                }
                Clause::Join => self.joiners.retain(|it| *it != place),
                Clause::Timeout => self.timers.retain(|it| *it != place),
            }
        }
    }

    /// Fills the slot of a waiter that a channel has served.
    pub(super) fn serve(&mut self, place: Place, served: Served<Item>) {
        let (waiter, index) = place;
        if let (Clause::Send(_, item), Served::Sent) = (self.clause(place), served) {
            self.future_mut(waiter).unsent.retain(|it| *it != item);
        }
        self.close_slot(waiter, Slot::Filled(Winner::Served(index, served)));
    }
}
