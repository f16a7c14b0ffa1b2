//! What the senders and receivers of a channel share, and the rules by which its queue changes.
//!
//! A waiting receiver is not handed an element. It is given a *reservation*: the right to take the oldest
//! element when it runs. So a receiver that is dropped has only a count to give back, and the elements
//! keep their order. Under Kotlin's semantics the element passes to the receiver at once.

use super::ending::Ending;
use super::hook::Hook;
use super::{Closed, Overflow};
use crate::exception::{Exception, ExceptionKind};
use crate::job::Resumer;
use crate::sys::AtomicUsize;
use crate::turn::current;
use crate::wait::queue::{self, Element, Header, Kind, Oldest, Verdict, WaitQueue, Wakes};

/// It is as wide as its neighbours, since a state is copied word by word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(usize)]
pub(super) enum Stage {
    Open,
    /// It takes no new send.
    Closed,
    /// It gives out no element either.
    Cancelled,
}

#[derive(Clone, Copy)]
pub(super) struct Status {
    pub(super) stage: Stage,
    /// How many elements of the buffer are kept for receivers that have yet to run.
    reserved: usize,
}

impl Header for Status {
    #[inline]
    fn pack(self) -> usize {
        self.stage as usize
    }

    #[inline]
    fn unpack(packed: usize) -> Self {
        let stage = match packed {
            0 => Stage::Open,
            1 => Stage::Closed,
            _ => Stage::Cancelled,
        };
        Self { stage, reserved: 0 }
    }
}

pub(super) type View<'c, T> = queue::View<'c, Status, T>;

/// How many elements any receiver may take.
#[inline]
pub(super) fn unreserved<T>(view: &View<'_, T>) -> usize {
    match view.header() {
        Status { stage: Stage::Cancelled, .. } => 0,
        Status { reserved, .. } => view.len() - reserved,
    }
}

/// Why a call did not happen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Obstacle {
    MustWait,
    Closed,
}

/// What a send that has succeeded leaves undelivered.
pub(super) enum Dropped<T> {
    Nothing,
    Oldest(T),
    Own(T),
}

type Sent<T> = Result<Dropped<T>, (Obstacle, Element<T>)>;

pub(super) struct Channel<T> {
    pub(super) queue: WaitQueue<Status, T>,
    pub(super) capacity: usize,
    pub(super) overflow: Overflow,
    pub(super) hook: Hook<T>,
    pub(super) ending: Ending,
    pub(super) senders: AtomicUsize,
    pub(super) receivers: AtomicUsize,
}

impl<T> Channel<T> {
    pub(super) fn new(capacity: usize, overflow: Overflow, hook: Hook<T>) -> Self {
        Self {
            queue: WaitQueue::new(Stage::Open as usize),
            capacity,
            overflow,
            hook,
            ending: Ending::new(),
            senders: AtomicUsize::new(1),
            receivers: AtomicUsize::new(1),
        }
    }

    /// A view in which the oldest waiter, if there is one, has to go on waiting.
    ///
    /// Each call starts from such a view, and so first finishes the work of any call that is stalled.
    pub(super) fn settled(&self, wakes: &mut Wakes) -> View<'_, T> {
        self.settled_from(self.queue.view(), wakes)
    }

    #[inline(always)]
    fn settled_from<'c>(&'c self, mut view: View<'c, T>, wakes: &mut Wakes) -> View<'c, T> {
        while view.oldest().is_some_and(|oldest| self.serve(&view, &oldest, wakes)) {
            self.dismiss(view);
            view = self.queue.view();
        }
        view
    }

    /// Ends the oldest waiter's wait, if it need not go on. True if it has ended, now or before.
    #[inline(always)]
    fn serve(&self, view: &View<'_, T>, oldest: &Oldest<'_, T>, wakes: &mut Wakes) -> bool {
        let verdict = match (view.header().stage, oldest.kind()) {
            (Stage::Cancelled, _) => Verdict::Refused,
            // MUTANT: buffer-overfills
            (_, Kind::Sender) if unreserved(view) < self.capacity => Verdict::Stored,
            (_, Kind::Sender) => return oldest.verdict().is_some(),
            // A sender with an older view may be about to offer, and its send must not outlast a close.
            // MUTANT: offer-outlives-close
            (stage, kind)
                if (stage == Stage::Open || !oldest.refuse_offers()) && oldest.has_element() =>
            {
                self.acceptance(kind)
            }
            _ if unreserved(view) > 0 => Verdict::Granted,
            // A reservation may yet be given back, so the others wait until it has been used.
            // MUTANT: closed-before-reservation-is-used
            (Stage::Closed, _) if view.len() == 0 => Verdict::Refused,
            _ => return oldest.verdict().is_some(),
        };
        let _ = oldest.decide(verdict, wakes);
        true
    }

    /// The verdict of a receiver that is offered an element.
    #[inline]
    fn acceptance(&self, kind: Kind) -> Verdict {
        match kind {
            Kind::Watcher => Verdict::Stored,
            _ if self.hook.keeps_elements => Verdict::Reserved,
            _ => Verdict::Passed,
        }
    }

    fn dismiss(&self, view: View<'_, T>) -> bool {
        let oldest = view.oldest().expect("there is a waiter");
        let reserves = matches!(
            (oldest.verdict(), oldest.kind()),
            (Some(Verdict::Reserved), _) | (Some(Verdict::Granted), Kind::Receiver)
        );
        view.dismiss_oldest(|status| status.reserved += usize::from(reserves))
    }

    /// Removes the waiter that the caller has served.
    #[inline]
    fn dismiss_served(&self, view: View<'_, T>, wakes: &mut Wakes) {
        if !self.dismiss(view) {
            self.settled(wakes);
        }
    }

    /// Whether a send that starts from this settled view would have to wait.
    #[inline]
    pub(super) fn is_full(&self, view: &View<'_, T>) -> bool {
        let has_no_room = || unreserved(view) >= self.capacity && self.overflow == Overflow::Wait;
        view.header().stage == Stage::Open
            && view.oldest().map_or_else(has_no_room, |oldest| oldest.kind() == Kind::Sender)
    }

    /// Whether a receive that starts from this settled view would have to wait.
    #[inline]
    pub(super) fn is_empty(&self, view: &View<'_, T>) -> bool {
        !Self::is_drained(view) && unreserved(view) == 0 && !Self::has_sender(view)
    }

    #[inline]
    fn has_sender(view: &View<'_, T>) -> bool {
        view.oldest().is_some_and(|oldest| oldest.kind() == Kind::Sender)
    }

    /// Whether no element will come out any more.
    #[inline]
    pub(super) fn is_drained(view: &View<'_, T>) -> bool {
        match view.header().stage {
            Stage::Open => false,
            // MUTANT: close-strands-waiting-sender
            Stage::Closed => view.len() == 0 && !Self::has_sender(view),
            Stage::Cancelled => true,
        }
    }

    #[inline(always)]
    pub(super) fn try_send(&self, element: Element<T>) -> Sent<T> {
        let view = self.queue.view();
        let Status { stage, reserved } = view.header();
        if view.has_waiter() || stage != Stage::Open || view.len() - reserved >= self.capacity {
            return self.send_from(view, element);
        }
        match view.push(element) {
            Ok(()) => Ok(Dropped::Nothing),
            Err(element) => self.send_from(self.queue.view(), element),
        }
    }

    /// [`Self::try_send`] in full. That has only the usual case inline.
    #[inline(never)]
    fn send_from<'c>(&'c self, view: View<'c, T>, mut element: Element<T>) -> Sent<T> {
        // In this order, so that the view has gone before a waiter runs.
        let (mut wakes, mut view) = (Wakes::by(Resumer::Library), view);
        loop {
            view = self.settled_from(view, &mut wakes);
            if view.header().stage != Stage::Open {
                return Err((Obstacle::Closed, element));
            }
            let sent = match (view.oldest(), self.overflow) {
                (Some(oldest), _) if oldest.kind() != Kind::Sender => {
                    let kind = oldest.kind();
                    oldest.offer(element, self.acceptance(kind), &mut wakes).map(|()| {
                        self.dismiss_served(view, &mut wakes);
                        if kind == Kind::Watcher {
                            self.settled(&mut wakes);
                        }
                        Dropped::Nothing
                    })
                }
                (None, _) if unreserved(&view) < self.capacity => {
                    view.push(element).map(|()| Dropped::Nothing)
                }
                (_, Overflow::Wait) => return Err((Obstacle::MustWait, element)),
                (_, Overflow::DropOldest) => view.displace_oldest(element).map(Dropped::Oldest),
                (_, Overflow::DropLatest) => Ok(Dropped::Own(element.into_value())),
            };
            match sent {
                Ok(dropped) => return Ok(dropped),
                Err(same) => (view, element) = (self.queue.view(), same),
            }
        }
    }

    #[inline(always)]
    pub(super) fn try_receive(&self) -> Result<T, Obstacle> {
        let view = self.queue.view();
        if view.has_waiter() || unreserved(&view) == 0 {
            return self.receive_from(view);
        }
        view.pop(|_| ()).map_or_else(|| self.receive_from(self.queue.view()), Ok)
    }

    /// [`Self::try_receive`] in full.
    #[inline(never)]
    fn receive_from<'c>(&'c self, view: View<'c, T>) -> Result<T, Obstacle> {
        let (mut wakes, mut view) = (Wakes::by(Resumer::Library), view);
        loop {
            view = self.settled_from(view, &mut wakes);
            let received = if unreserved(&view) > 0 {
                self.pop(view, 0, &mut wakes)
            } else if Self::is_drained(&view) {
                return Err(Obstacle::Closed);
            } else if Self::has_sender(&view) {
                self.take_from_sender(view, &mut wakes)
            } else {
                return Err(Obstacle::MustWait);
            };
            match received {
                Some(value) => return Ok(value),
                None => view = self.queue.view(),
            }
        }
    }

    /// Takes the oldest element, which uses up so many reservations.
    #[inline(always)]
    fn pop(&self, view: View<'_, T>, reservations: usize, wakes: &mut Wakes) -> Option<T> {
        // A sender gets the room that this makes, and a receiver the news that the channel is drained.
        let makes_room = reservations == 0 && self.capacity > 0;
        let may_serve = view.has_waiter() && (makes_room || view.header().stage == Stage::Closed);
        let value = view.pop(|status| status.reserved -= reservations)?;
        // MUTANT: freed-slot-wakes-nobody
        if may_serve {
            self.settled(wakes);
        }
        Some(value)
    }

    fn take_from_sender(&self, view: View<'_, T>, wakes: &mut Wakes) -> Option<T> {
        let sender = view.oldest().expect("there is one");
        // MUTANT: sender-overtakes-reserved-element
        if view.len() == 0 {
            let element = sender.take(Verdict::Passed, wakes)?;
            self.dismiss_served(view, wakes);
            return Some(element.into_value());
        }
        // Older elements are kept for other receivers, which may yet give them back. They go first.
        sender.decide(Verdict::Reserved, wakes).ok()?;
        drop(view);
        self.take_reserved(wakes)
    }

    /// Uses the caller's reservation. `None` if the channel has been cancelled.
    pub(super) fn take_reserved(&self, wakes: &mut Wakes) -> Option<T> {
        loop {
            if let Some(value) = self.pop(self.unless_cancelled(wakes)?, 1, wakes) {
                return Some(value);
            }
        }
    }

    /// Gives the caller's reservation to the next receiver.
    pub(super) fn give_back_reservation(&self, wakes: &mut Wakes) {
        let give_back = |view: View<'_, T>| view.edit_header(|status| status.reserved -= 1);
        while self.unless_cancelled(wakes).map(give_back) == Some(false) {}
        // MUTANT: returned-element-wakes-nobody
        self.settled(wakes);
    }

    #[inline(always)]
    fn unless_cancelled(&self, wakes: &mut Wakes) -> Option<View<'_, T>> {
        Some(self.settled(wakes)).filter(|it| it.header().stage != Stage::Cancelled)
    }

    fn advance_to(&self, stage: Stage, wakes: &mut Wakes) {
        loop {
            let view = self.settled(wakes);
            if view.header().stage >= stage || view.edit_header(|status| status.stage = stage) {
                return;
            }
        }
    }

    /// True for the call whose cause counts.
    pub(super) fn close(&self, cause: Option<Exception>) -> bool {
        let is_first = self.ending.record(cause);
        self.refuse_sends(Resumer::Library);
        is_first
    }

    pub(super) fn close_for_last_sender(&self) {
        self.ending.record_last_sender();
        // A destructor can run under any lock.
        self.refuse_sends(Resumer::Foreign);
    }

    pub(super) fn close_for_producer(&self, cause: Option<&Exception>) {
        self.ending.record_producers(cause);
        self.refuse_sends(Resumer::Library);
    }

    fn refuse_sends(&self, by: Resumer) {
        let mut wakes = Wakes::by(by);
        self.advance_to(Stage::Closed, &mut wakes);
        // MUTANT: close-wakes-nobody
        self.settled(&mut wakes);
    }

    /// As for [`Self::close`]. `Err` is what the hook threw, if the caller is to throw that.
    pub(super) fn cancel(&self, cause: Option<Exception>, by: Resumer) -> Result<bool, Exception> {
        let is_first = self.ending.record(cause.clone());
        // First, so that the producer finds itself cancelled when its send fails (`RUST-11`).
        if let Some(producer) = self.ending.producer() {
            cause.map_or_else(|| producer.cancel(), |cause| producer.cancel_with(cause));
        }
        let mut wakes = Wakes::by(by);
        self.advance_to(Stage::Cancelled, &mut wakes);
        let (mut buffered, mut unsent) = (Vec::new(), Vec::new());
        loop {
            let view = self.queue.view();
            match view.oldest() {
                Some(oldest) => {
                    match oldest.has_cancel_action() {
                        true => unsent.extend(oldest.take(Verdict::Refused, &mut wakes)),
                        false => _ = oldest.decide(Verdict::Refused, &mut wakes),
                    }
                    self.dismiss(view);
                }
                None if view.len() > 0 => buffered.extend(view.pop(|_| ())),
                None => break,
            }
        }
        buffered.extend(unsent.into_iter().map(Element::into_value));
        if !self.hook.keeps_elements {
            buffered.reverse();
        }
        self.hook.discard(buffered).map_or(Ok(is_first), Err)
    }

    /// What a send to this channel, which is closed, fails with.
    pub(super) fn send_failure(&self) -> Exception {
        // The receivers may have been cancelled along with the caller, and got there first.
        let kind = || {
            if self.is_caller_cancelled() {
                ExceptionKind::Cancellation
            } else {
                ExceptionKind::Failure
            }
        };
        self.ending.deliver().unwrap_or_else(|| self.closed(kind()))
    }

    pub(super) fn is_caller_cancelled(&self) -> bool {
        self.hook.keeps_elements && current::is_being_cancelled()
    }

    pub(super) fn closed(&self, kind: ExceptionKind) -> Exception {
        Exception::of_kind_at(current::with_job(|job| job?.location()), kind, Closed)
    }

    /// Reads a settled view.
    pub(super) fn inspect<R>(&self, read: impl FnOnce(&View<'_, T>) -> R) -> R {
        let mut wakes = Wakes::by(Resumer::Foreign);
        let view = self.settled(&mut wakes);
        read(&view)
    }
}
