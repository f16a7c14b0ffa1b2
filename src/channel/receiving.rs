//! A receive, as a call that may have to wait.

use super::shared::{Channel, Obstacle};
use crate::exception::{Exception, ExceptionKind, Result};
use crate::job::Resumer;
use crate::wait::Suspension;
use crate::wait::queue::{Call, Kind, Queued, Seat, Ticket, Verdict, Wakes};

pub(super) struct Receiving<'a, T> {
    channel: &'a Channel<T>,
    ticket: Option<Ticket<T>>,
}

impl<T> Channel<T> {
    /// What a receive gives once no element will come.
    #[cold]
    pub(super) fn end_of_elements(&self) -> Result<Option<T>> {
        // Senders that were cancelled along with the caller have not sent all that they had.
        // MUTANT: cancelled-pipeline-ends-cleanly
        let is_cut_short = || self.ending.is_by_last_sender() && self.is_caller_cancelled();
        match self.ending.deliver() {
            None if is_cut_short() => Err(self.closed(ExceptionKind::Cancellation)),
            cause => cause.map_or(Ok(None), Err),
        }
    }

    /// Adds a receiver or a watcher to the queue. `None` if it need not wait.
    pub(super) fn wait_for_element(&self, mut seat: Seat<'_>, kind: Kind) -> Option<Ticket<T>> {
        let mut wakes = Wakes::by(Resumer::Library);
        loop {
            // MUTANT: receiver-waits-beside-element
            let view = Some(self.settled(&mut wakes)).filter(|view| self.is_empty(view))?;
            match view.enqueue(seat, kind, None) {
                Ok(ticket) => return Some(ticket),
                Err((same, _)) => seat = same,
            }
        }
    }
}

impl<'a, T> Receiving<'a, T> {
    #[inline]
    pub(super) fn new(channel: &'a Channel<T>) -> Self {
        Self { channel, ticket: None }
    }

    /// Leaves the queue, and gives back whatever the receiver was given.
    #[cold]
    fn give_back(&mut self, wait: &Suspension<Queued>, by: Resumer) -> Option<Verdict> {
        let (verdict, passed) = self.channel.queue.leave(self.ticket.take()?, wait);
        // MUTANT: dropped-receiver-keeps-reservation
        if let Verdict::Granted | Verdict::Reserved = verdict {
            self.channel.give_back_reservation(&mut Wakes::by(by));
        }
        passed.into_iter().for_each(|element| self.channel.hook.take(element.into_value()));
        Some(verdict)
    }
}

impl<T> Call for Receiving<'_, T> {
    type Output = Result<Option<T>>;

    #[inline(always)]
    fn attempt(&mut self) -> Option<Self::Output> {
        match self.channel.try_receive() {
            Ok(element) => Some(Ok(Some(element))),
            Err(Obstacle::Closed) => Some(self.channel.end_of_elements()),
            Err(Obstacle::MustWait) => None,
        }
    }

    fn register(&mut self, seat: Seat<'_>) -> bool {
        self.ticket = self.channel.wait_for_element(seat, Kind::Receiver);
        self.ticket.is_some()
    }

    fn finish(&mut self, wait: &Suspension<Queued>) -> Self::Output {
        let element =
            match self.channel.queue.leave(self.ticket.take().expect("it has registered"), wait) {
                (_, Some(passed)) => Some(passed.into_value()),
                (Verdict::Refused, _) => None,
                _ => self.channel.take_reserved(&mut Wakes::by(Resumer::Library)),
            };
        element.map_or_else(|| self.channel.end_of_elements(), |element| Ok(Some(element)))
    }

    fn withdraw(&mut self, wait: &Suspension<Queued>, by: Resumer) {
        self.give_back(wait, by);
    }

    fn cancelled(
        &mut self,
        wait: &Suspension<Queued>,
        cancellation: Exception,
    ) -> Result<Self::Output> {
        match self.give_back(wait, Resumer::Library) {
            // In Kotlin that is an exception in the slot (`CAN-5`).
            Some(Verdict::Refused) => Ok(self.channel.end_of_elements()),
            _ => Err(cancellation),
        }
    }

    fn queue(&self) -> Option<(usize, Kind)> {
        Some((self.channel.queue.address(), Kind::Receiver))
    }
}
