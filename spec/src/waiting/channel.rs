//! A channel with no concurrency: each method is one atomic step.

use std::collections::VecDeque;

use crate::job::Semantics;

/// What a send does when the buffer is full (`CHAN-1`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Overflow {
    /// It waits for room.
    Wait,
    /// It succeeds, and discards the oldest element.
    DropOldest,
    /// It succeeds, and discards its own.
    DropLatest,
}

/// What a waiter waits as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role<E> {
    /// It brings this element.
    Sender(E),
    /// It wants an element.
    Receiver,
    /// A stream: it wants news of an element, and then tries to receive (`RUST-15`).
    Watcher,
}

/// How a channel ends a wait. The waiter has then left the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Served<E> {
    /// A sender's element has gone into the buffer, or to a receiver.
    Sent,
    /// The channel is cancelled, and this element of a sender was not sent (`CHAN-4`).
    Refused(E),
    /// Under Kotlin's semantics, a receiver has this element.
    Element(E),
    /// Under Rust's, it has a reservation, to [use](Channel::use_reservation) or
    /// [give back](Channel::give_back_reservation).
    Reservation,
    /// A watcher is to try again.
    News,
    /// A receiver or a watcher is told that no element will come (`CHAN-3`).
    Drained,
}

/// How a send that does not wait ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sent<W, E> {
    /// The element is in the buffer.
    Buffered,
    /// It has served this waiter.
    To(W, Served<E>),
    /// It has succeeded, and the drop policy has discarded this element.
    Discarding(E),
    /// It would have to wait. This is its element.
    Full(E),
    /// It is refused. This is its element.
    Closed(E),
}

/// How a receive that does not wait ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Received<W, E> {
    /// It has the oldest element of the buffer.
    Buffered(E),
    /// It has the element of this waiting sender, which is [`Served::Sent`].
    From(W, E),
    /// This sender is [`Served::Sent`], but older elements are kept for other receivers. So the caller
    /// has a reservation, to use next. Only Rust's semantics have this.
    ReservedFrom(W),
    /// It would have to wait.
    Empty,
    /// No element will come.
    Drained,
}

/// A buffer of elements `E`, a queue of waiters `W`, and the cause `C` that it may be closed with.
///
/// A step may leave waiters that need not wait any longer, such as a sender beside the room that a
/// receive has made. So after each step, call [`serve_next`](Self::serve_next) until it gives `None`.
/// The channel is then *settled*, which a send and a receive rely on.
///
/// Hooks, jobs and slots are the caller's. It [withdraws](Self::withdraw) a waiter whose slot something
/// else has won.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Channel<W, E, C> {
    semantics: Semantics,
    capacity: usize,
    overflow: Overflow,
    /// Oldest first.
    buffer: VecDeque<E>,
    reservations: usize,
    /// Oldest first. They all send, or none does.
    waiters: VecDeque<(W, Role<E>)>,
    cause: Option<C>,
    is_cancelled: bool,
}

impl<W: PartialEq, E, C> Channel<W, E, C> {
    /// An open and empty channel. `usize::MAX` is unlimited. With a drop policy it holds at least one.
    pub fn new(semantics: Semantics, capacity: usize, overflow: Overflow) -> Self {
        Self {
            semantics,
            capacity: if overflow == Overflow::Wait { capacity } else { capacity.max(1) },
            overflow,
            buffer: VecDeque::new(),
            reservations: 0,
            waiters: VecDeque::new(),
            cause: None,
            is_cancelled: false,
        }
    }

    /// What a send does when the buffer is full.
    pub fn overflow(&self) -> Overflow {
        self.overflow
    }

    /// The elements, oldest first, with those that are kept for reservations.
    pub fn buffer(&self) -> impl Iterator<Item = &E> {
        self.buffer.iter()
    }

    /// Oldest first.
    pub fn waiters(&self) -> impl Iterator<Item = &(W, Role<E>)> {
        self.waiters.iter()
    }

    /// How many receivers have a reservation that they have not used.
    pub fn reservations(&self) -> usize {
        self.reservations
    }

    /// How many elements of the buffer any receiver may take.
    pub fn available(&self) -> usize {
        if self.is_cancelled { 0 } else { self.buffer.len() - self.reservations }
    }

    /// What the first close or cancel gave. `None` while the channel is open.
    pub fn cause(&self) -> Option<&C> {
        self.cause.as_ref()
    }

    /// Whether it has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled
    }

    /// Whether it is closed, and no element will come out any more (`CHAN-3`, `RUST-15`).
    pub fn is_drained(&self) -> bool {
        self.is_cancelled || self.cause.is_some() && self.buffer.is_empty() && !self.has_sender()
    }

    /// Whether a send would have to wait (`CHAN-1`).
    pub fn send_would_wait(&self) -> bool {
        let has_taker = self.has_receiver() || self.available() < self.capacity;
        self.cause.is_none() && self.overflow == Overflow::Wait && !has_taker
    }

    /// Whether a receive would have to wait.
    pub fn receive_would_wait(&self) -> bool {
        self.available() == 0 && !self.has_sender() && !self.is_drained()
    }

    /// Whether every waiter has to go on waiting.
    pub fn is_settled(&self) -> bool {
        match self.waiters.front() {
            None => true,
            Some((_, Role::Sender(_))) => !self.is_cancelled && self.available() >= self.capacity,
            Some(_) => self.receive_would_wait(),
        }
    }

    fn has_sender(&self) -> bool {
        matches!(self.waiters.front(), Some((_, Role::Sender(_))))
    }

    fn has_receiver(&self) -> bool {
        !self.waiters.is_empty() && !self.has_sender()
    }

    /// Sends, if that needs no wait (`CHAN-1`, `CHAN-2`).
    pub fn try_send(&mut self, element: E) -> Sent<W, E> {
        assert!(self.is_settled(), "a send would overtake a waiter");
        if self.cause.is_some() {
            return Sent::Closed(element);
        }
        if self.has_receiver() || self.available() < self.capacity {
            self.buffer.push_back(element);
            return self.serve_next().map_or(Sent::Buffered, |(to, how)| Sent::To(to, how));
        }
        match self.overflow {
            Overflow::Wait => Sent::Full(element),
            Overflow::DropLatest => Sent::Discarding(element),
            Overflow::DropOldest => {
                self.buffer.push_back(element);
                Sent::Discarding(self.take_oldest())
            }
        }
    }

    /// Receives, if that needs no wait (`CHAN-2`).
    pub fn try_receive(&mut self) -> Received<W, E> {
        assert!(self.is_settled(), "a receive would overtake a waiter");
        if self.is_drained() {
            return Received::Drained;
        }
        if self.available() > 0 {
            return Received::Buffered(self.take_oldest());
        }
        match self.waiters.pop_front_if(|(_, role)| matches!(role, Role::Sender(_))) {
            Some((sender, Role::Sender(element))) if self.buffer.is_empty() => {
                Received::From(sender, element)
            }
            Some((sender, Role::Sender(element))) => {
                self.buffer.push_back(element);
                self.reservations += 1;
                Received::ReservedFrom(sender)
            }
            _ => Received::Empty,
        }
    }

    /// Adds a waiter whose send or receive would have to wait.
    pub fn wait(&mut self, waiter: W, role: Role<E>) {
        let must_wait = match role {
            Role::Sender(_) => self.send_would_wait(),
            Role::Receiver | Role::Watcher => self.receive_would_wait(),
        };
        assert!(must_wait, "nobody waits beside what it waits for");
        self.waiters.push_back((waiter, role));
    }

    /// Removes a waiter that has not been served (`CHAN-5`). `None` if it is not in the queue.
    pub fn withdraw(&mut self, waiter: &W) -> Option<Role<E>> {
        let position = self.waiters.iter().position(|(it, _)| it == waiter)?;
        self.waiters.remove(position).map(|(_, role)| role)
    }

    /// Serves the oldest waiter, unless the channel is settled (`CHAN-2` to `CHAN-4`).
    pub fn serve_next(&mut self) -> Option<(W, Served<E>)> {
        if self.is_settled() {
            return None;
        }
        let (waiter, role) = self.waiters.pop_front()?;
        let served = match role {
            Role::Sender(element) if self.is_cancelled => Served::Refused(element),
            Role::Sender(element) => {
                self.buffer.push_back(element);
                Served::Sent
            }
            _ if self.is_drained() => Served::Drained,
            Role::Watcher => Served::News,
            Role::Receiver if self.semantics == Semantics::Kotlin => {
                Served::Element(self.take_oldest())
            }
            Role::Receiver => {
                self.reservations += 1;
                Served::Reservation
            }
        };
        Some((waiter, served))
    }

    /// Takes the oldest element for a receiver that has a reservation. `None` if a cancel has ended that.
    pub fn use_reservation(&mut self) -> Option<E> {
        self.give_back_reservation();
        (!self.is_cancelled).then(|| self.take_oldest())
    }

    /// Frees the element that was kept for a receiver that has been dropped (`RUST-15`).
    pub fn give_back_reservation(&mut self) {
        self.reservations -= usize::from(!self.is_cancelled);
    }

    /// Refuses new sends. True if this is the first close or cancel, whose cause counts (`CHAN-3`).
    pub fn close(&mut self, cause: C) -> bool {
        let is_first = self.cause.is_none();
        self.cause.get_or_insert(cause);
        is_first
    }

    /// Closes the channel, and lets nobody receive what it holds (`CHAN-4`). The caller is then to
    /// [discard](Self::discard_next) the buffer, and to serve the waiters.
    pub fn cancel(&mut self, cause: C) {
        self.close(cause);
        (self.is_cancelled, self.reservations) = (true, 0);
    }

    /// Takes the oldest element out of a channel that is cancelled.
    pub fn discard_next(&mut self) -> Option<E> {
        self.buffer.pop_front_if(|_| self.is_cancelled)
    }

    fn take_oldest(&mut self) -> E {
        self.buffer.pop_front().expect("the buffer has an element")
    }
}
