//! A send, as a call that may have to wait.

use super::Overflow;
use super::shared::{Channel, Dropped, Obstacle};
use crate::exception::{Exception, Result};
use crate::job::Resumer;
use crate::wait::Suspension;
use crate::wait::queue::{Call, Element, Kind, Queued, Seat, Ticket, Verdict, Wakes};

/// Which of a sender's methods this is. They differ only under Kotlin's semantics (`CHAN-6`).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// It hands an unsent element back under both semantics.
    Owning,
    Plain,
    Clause,
}

/// As it is dropped, it puts an element that was not sent back where it came from.
pub(super) struct Sending<'a, T> {
    channel: &'a Channel<T>,
    form: Form,
    source: &'a mut Option<T>,
    element: Option<Element<T>>,
    ticket: Option<Ticket<T>>,
}

impl<'a, T: Send + 'static> Sending<'a, T> {
    #[inline]
    pub(super) fn new(channel: &'a Channel<T>, form: Form, source: &'a mut Option<T>) -> Self {
        let element = source.take().map(Element::new);
        Self { channel, form, source, element, ticket: None }
    }

    /// Whether an element that is not sent goes to the hook, as in Kotlin.
    fn forfeits_element(&self) -> bool {
        !self.channel.hook.keeps_elements
            && match self.form {
                Form::Owning => false,
                Form::Plain => true,
                Form::Clause => self.channel.overflow == Overflow::Wait,
            }
    }

    fn forfeit(&mut self) -> Option<T> {
        let forfeits = self.forfeits_element();
        self.element.take_if(|_| forfeits).map(Element::into_value)
    }

    #[inline]
    fn leave(&mut self, wait: &Suspension<Queued>) -> Option<Verdict> {
        let verdict;
        (verdict, self.element) = self.channel.queue.leave(self.ticket.take()?, wait);
        Some(verdict)
    }

    #[cold]
    fn refusal(&mut self) -> Exception {
        let failure = self.channel.send_failure();
        if self.form == Form::Clause {
            self.give_up();
        } else if let Some(thrown) = self.channel.hook.discard(self.forfeit()) {
            thrown.add_suppressed(failure);
            return thrown;
        }
        failure
    }
}

impl<T> Channel<T> {
    /// Disposes of what a drop policy has discarded. `Err` is what the hook threw, under Kotlin's semantics.
    #[cold]
    pub(super) fn discard(&self, dropped: Dropped<T>, can_wait: bool) -> Result<()> {
        let element = match dropped {
            Dropped::Own(_) if !can_wait && !self.hook.keeps_elements => None,
            Dropped::Own(element) | Dropped::Oldest(element) => Some(element),
            Dropped::Nothing => None,
        };
        self.hook.discard(element).map_or(Ok(()), Err)
    }
}

impl<T: Send + 'static> Call for Sending<'_, T> {
    type Output = Result<()>;

    #[inline(always)]
    fn attempt(&mut self) -> Option<Result<()>> {
        match self.channel.try_send(self.element.take()?) {
            Ok(Dropped::Nothing) => Some(Ok(())),
            // A hook's throw leaves the whole `select`, so its earlier clauses do not lose.
            Ok(dropped) if self.form == Form::Clause => {
                Some(self.channel.discard(dropped, false).map_err(|thrown| thrown.raise()))
            }
            Ok(dropped) => Some(self.channel.discard(dropped, true)),
            Err((obstacle, element)) => {
                self.element = Some(element);
                (obstacle == Obstacle::Closed).then(|| Err(self.refusal()))
            }
        }
    }

    fn register(&mut self, mut seat: Seat<'_>) -> bool {
        let mut wakes = Wakes::by(Resumer::Library);
        let wait = seat.wait();
        // With no element it is a clause that is switched off.
        while self.element.is_some() {
            let view = self.channel.settled(&mut wakes);
            // MUTANT: sender-waits-beside-room
            if !self.channel.is_full(&view) {
                return false;
            }
            match view.enqueue(seat, Kind::Sender, self.element.take()) {
                Err(same) => (seat, self.element) = same,
                Ok(ticket) => {
                    if self.forfeits_element() && self.channel.hook.is_set() {
                        let hook = self.channel.hook.clone();
                        let action = move |element, job: &_| hook.take_from(Some(job), element);
                        self.channel.queue.on_cancel((&ticket, wait), action);
                    }
                    self.ticket = Some(ticket);
                    break;
                }
            }
        }
        true
    }

    #[inline]
    fn finish(&mut self, wait: &Suspension<Queued>) -> Result<()> {
        if self.leave(wait) == Some(Verdict::Refused) { Err(self.refusal()) } else { Ok(()) }
    }

    fn withdraw(&mut self, wait: &Suspension<Queued>, _: Resumer) {
        self.leave(wait);
    }

    fn cancelled(
        &mut self,
        wait: &Suspension<Queued>,
        cancellation: Exception,
    ) -> Result<Result<()>> {
        match self.leave(wait) {
            Some(Verdict::Refused) => return Ok(Err(self.refusal())),
            Some(Verdict::Lost) => self.give_up(),
            _ if !self.forfeits_element() => return Ok(Ok(())),
            _ => {}
        }
        Err(cancellation)
    }

    fn give_up(&mut self) {
        self.forfeit().into_iter().for_each(|element| self.channel.hook.take(element));
    }

    fn queue(&self) -> Option<(usize, Kind)> {
        self.element.as_ref().map(|_| (self.channel.queue.address(), Kind::Sender))
    }
}

impl<T> Drop for Sending<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // MUTANT: unsent-element-is-dropped
        if let Some(element) = self.element.take() {
            *self.source = Some(element.into_value());
        }
    }
}
