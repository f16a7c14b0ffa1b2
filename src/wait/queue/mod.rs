//! [`WaitQueue`]: the waiters of a semaphore or a channel in order of arrival, and a channel's elements.
//!
//! ```text
//! word ──► state { header, buffer, waiters }
//!                    │        │        └─► Place ◄─► Place      all senders, or all receivers
//!                    │        └─► Node ──► Node
//!                    └─ the user's: permits, or whether it is closed
//! ```
//!
//! The state is one of [`Versions`], so each change is sequential code on a [`View`], and takes effect
//! at one exchange. Serving a waiter is the exception, since its cancellation or another queue may be
//! racing for the same slot. That takes effect as the slot gets its [`Verdict`]. The waiter stays the
//! oldest until some thread dismisses it, and each thread does so before it relies on the state.
//!
//! 1. Each change is made by a reader of the state, so it may follow the pointers in that.
//! 2. A sender's place has its element from the start. A receiver's gets at most one, from a sender.
//! 3. A verdict that moves an element is given only to a place that has one. `Stored` and `Reserved` give
//!    the element to the buffer, at the change that dismisses the place. `Passed` gives it to the receiver.
//! 4. After any other verdict the element is the sender's again. Whoever swaps it out of a sender's
//!    place has it.

mod buffer;
mod call;
mod holds;
mod place;
mod verdict;

use std::marker::PhantomData;
use std::num::NonZero;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub(crate) use buffer::Element;
pub(crate) use call::{Call, Seat, perform};
pub(crate) use verdict::{Kind, Queued, Verdict, Wakes};

use self::buffer::{Buffer, Node};
use self::place::{Listing, Place, Waiters};
use super::Suspension;
use crate::cell::{Held, Reading, State, Versions};
use crate::job::Job;
use crate::sys;

/// Stands in a receiver's place for an element, so that no sender can put one there.
const NO_OFFERS: *mut () = ptr::without_provenance_mut(1);

/// What a queue's user keeps in its state. It is at most two words.
pub(crate) trait Header: Copy + Send {
    /// As a number, for a state with no waiter and no element.
    fn pack(self) -> usize;

    fn unpack(packed: usize) -> Self;
}

struct Contents<H, T> {
    header: H,
    lists: Lists<T>,
}

struct Lists<T> {
    buffer: Buffer<T>,
    waiters: Waiters,
}

impl<T> Lists<T> {
    const EMPTY: Self = Self { buffer: Buffer::EMPTY, waiters: Waiters::NONE };
}

impl<H: Header, T> State for Contents<H, T> {
    unsafe fn pin(&self) {
        // SAFETY: invariant 1, which the caller vouches for.
        unsafe {
            self.lists.buffer.pin();
            self.lists.waiters.pin();
        }
    }

    unsafe fn unpin(&self) {
        // SAFETY: invariant 1, likewise.
        unsafe {
            self.lists.buffer.unpin();
            self.lists.waiters.unpin();
        }
    }

    #[inline]
    fn pack(&self) -> Option<usize> {
        let Lists { buffer, waiters } = &self.lists;
        (buffer.len == 0 && waiters.oldest().is_none()).then(|| self.header.pack())
    }
}

pub(crate) struct WaitQueue<H: Header, T>(Versions<Contents<H, T>>, PhantomData<T>);

// SAFETY: invariants 3 and 4: an element has one owner at a time, and nobody else reads it.
unsafe impl<H: Header, T: Send> Sync for WaitQueue<H, T> {}
// SAFETY: invariants 3 and 4, as for `Sync`.
unsafe impl<H: Header, T: Send> Send for WaitQueue<H, T> {}

impl<H: Header, T> WaitQueue<H, T> {
    sys::const_if_shipped! {
        pub(crate) fn new(packed_header: usize) -> Self {
            Self(Versions::new(packed_header), PhantomData)
        }
    }

    /// Changes the packed header of an empty queue, unless `change` declines. `Err` is that header, if
    /// the queue is empty.
    #[inline]
    pub(crate) fn change_if_empty(
        &self,
        change: impl Fn(usize) -> Option<usize>,
    ) -> Result<(), Option<usize>> {
        self.0.change_inline(change)
    }

    #[inline]
    pub(crate) fn address(&self) -> usize {
        self.0.address()
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_, H, T> {
        loop {
            let view = View(self.0.read());
            // SAFETY: invariant 1.
            let removed = unsafe {
                view.lists().buffer.mend_link();
                view.lists().waiters.mend_links()
            };
            match removed {
                None => return view,
                Some(removed) => view.free_removed(removed),
            }
        }
    }

    /// Ends a wait's stay in the queue. Its slot has been filled or left.
    ///
    /// Gives the verdict, and the element if that is the waiter's: one that a receiver was passed, or
    /// that a sender has not sent.
    #[inline]
    pub(crate) fn leave(
        &self,
        ticket: Ticket<T>,
        wait: &Suspension<Queued>,
    ) -> (Verdict, Option<Element<T>>) {
        let place = ticket.place_in(self.0.address(), wait);
        let verdict = wait.verdict(place.index).expect("the wait has ended");
        if verdict == Verdict::Lost {
            self.withdraw(place);
        }
        // SAFETY: invariants 3 and 4. A receiver has one ticket, and so takes its element once.
        let element = unsafe {
            match (ticket.is_sender, verdict) {
                (true, _) if !verdict.moves_element() => take_element(place),
                // The place goes on showing the element, so that no late sender can offer another.
                // ORDERING: Relaxed, as the verdict came after the element.
                // MUTANT: served-receiver-takes-second-offer
                (false, Verdict::Passed) => {
                    NonNull::new(place.element.load(Relaxed)).map(|it| Element::from_raw(it.cast()))
                }
                _ => None,
            }
        };
        (verdict, element)
    }

    #[cold]
    fn withdraw(&self, place: &Place) {
        loop {
            let view = self.view();
            let mut next = view.next(|_| ());
            if next.lists.waiters.oldest() == Some(NonNull::from(place)) {
                if view.dismiss_oldest(|_| ()) {
                    return;
                }
                continue;
            }
            // SAFETY: invariant 1, and the ticket was for this queue.
            // MUTANT: cancelled-waiter-stays-listed
            let is_listed = unsafe { next.lists.waiters.remove(place) };
            if !is_listed {
                if view.0.leave() {
                    return;
                }
            } else if view.replace(next) {
                // The next view lets go of the place, which would otherwise stay until the queue is used again.
                return drop(self.view());
            }
        }
    }

    /// Has a sender's element given to `action` inside the cancel, if that ends its wait. It must not unwind.
    pub(crate) fn on_cancel(
        &self,
        (ticket, wait): (&Ticket<T>, &Suspension<Queued>),
        action: impl FnOnce(T, &Job) + Send + 'static,
    ) where
        T: Send,
    {
        assert!(ticket.is_sender);
        let action = |place: &Place, waiter: &Job| {
            // SAFETY: invariant 4: the cancellation has won the slot.
            if let Some(element) = unsafe { take_element(place) } {
                action(element.into_value(), waiter);
            }
        };
        ticket
            .place_in(self.0.address(), wait)
            .on_cancel
            .swap(Held::Pointer(Box::new(Box::new(action))));
    }
}

/// # Safety
/// The place is a sender's. Its element, if it still has one, is an `Element<T>` that the caller may have (invariants 3 and 4).
#[inline]
unsafe fn take_element<T>(place: &Place) -> Option<Element<T>> {
    // ORDERING: Relaxed, as the caller has seen the verdict or the state that came after the element.
    let element = NonNull::new(place.element.swap(ptr::null_mut(), Relaxed))?;
    // SAFETY: invariant 4: the sender and a cancel may both come for it, and the swap gives it to one.
    Some(unsafe { Element::from_raw(element.cast()) })
}

impl<H: Header, T> Drop for WaitQueue<H, T> {
    /// A waiter borrows the queue, so one that is left has been forgotten (`RUST-4`).
    fn drop(&mut self) {
        while self.change_if_empty(|_| None) == Err(None) {
            let view = self.view();
            if let Some(oldest) = view.oldest() {
                oldest.listing.wait.slot.leave();
                view.dismiss_oldest(|_| ());
            } else {
                drop(view.pop(|_| ()));
            }
        }
    }
}

/// A waiter's proof that it has joined a queue. It must be given to [`WaitQueue::leave`], before the
/// queue moves or the wait is dropped.
#[must_use]
pub(crate) struct Ticket<T> {
    queue: usize,
    wait: NonZero<usize>,
    index: u32,
    is_sender: bool,
    element: PhantomData<fn(T) -> T>,
}

impl<T> Ticket<T> {
    #[inline]
    fn place_in<'w>(&self, queue: usize, wait: &'w Suspension<Queued>) -> &'w Place {
        assert!(
            (self.queue, self.wait) == (queue, NonNull::from(wait).addr()),
            "it is another's ticket"
        );
        wait.purpose.place(self.index)
    }
}

/// The state of a queue at one moment. Each change uses it up, and fails if the state has moved on.
/// Those that take `edit` change the header in the same step.
pub(crate) struct View<'q, H: Header, T>(Reading<'q, Contents<H, T>>);

impl<H: Header, T> View<'_, H, T> {
    #[inline(always)]
    pub(crate) fn header(&self) -> H {
        self.0.state().map_or_else(H::unpack, |it| it.header)
    }

    #[inline(always)]
    fn lists(&self) -> &Lists<T> {
        self.0.state().map_or(&Lists::EMPTY, |it| &it.lists)
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.lists().buffer.len
    }

    #[inline(always)]
    pub(crate) fn has_waiter(&self) -> bool {
        self.lists().waiters.oldest().is_some()
    }

    #[inline(always)]
    pub(crate) fn oldest(&self) -> Option<Oldest<'_, T>> {
        // SAFETY: invariant 1: the result borrows the reading.
        let place = unsafe { self.lists().waiters.oldest()?.as_ref() };
        // SAFETY: invariant 1, likewise.
        Some(Oldest { place, listing: unsafe { place.listing() }, element: PhantomData })
    }

    #[inline(always)]
    fn next(&self, edit: impl FnOnce(&mut H)) -> Contents<H, T> {
        let (mut header, Lists { buffer, waiters }) = (self.header(), self.lists());
        edit(&mut header);
        Contents { header, lists: Lists { buffer: buffer.mended(), waiters: waiters.mended() } }
    }

    #[inline(always)]
    fn replace(self, next: Contents<H, T>) -> bool {
        self.0.replace(next)
    }

    #[inline(always)]
    fn replace_without(self, next: Contents<H, T>, removed: NonNull<Place>) -> bool {
        // SAFETY: invariant 1 of place.rs: our change has ended the list's hold.
        self.replace(next).then(|| unsafe { Place::release(removed) }).is_some()
    }

    #[cold]
    fn free_removed(self, removed: NonNull<Place>) {
        let next = self.next(|_| ());
        self.replace_without(next, removed);
    }

    pub(crate) fn edit_header(self, edit: impl FnOnce(&mut H)) -> bool {
        let next = self.next(edit);
        self.replace(next)
    }

    /// Adds an element to the buffer, or gives it back.
    #[inline(always)]
    pub(crate) fn push(self, element: Element<T>) -> Result<(), Element<T>> {
        let mut next = self.next(|_| ());
        next.lists.buffer.push(element.as_raw());
        if !self.replace(next) {
            return Err(element);
        }
        element.into_raw();
        Ok(())
    }

    /// Takes the oldest element of the buffer, which is not empty.
    #[inline(always)]
    pub(crate) fn pop(self, edit: impl FnOnce(&mut H)) -> Option<T> {
        self.pop_and_push(None, edit)
    }

    /// As [`Self::pop`] and then [`Self::push`], in one change.
    pub(crate) fn displace_oldest(self, element: Element<T>) -> Result<T, Element<T>> {
        let Some(oldest) = self.pop_and_push(Some(element.as_raw()), |_| ()) else {
            return Err(element);
        };
        element.into_raw();
        Ok(oldest)
    }

    #[inline(always)]
    fn pop_and_push(self, new: Option<NonNull<Node<T>>>, edit: impl FnOnce(&mut H)) -> Option<T> {
        let mut next = self.next(edit);
        // SAFETY: invariant 1.
        let node = unsafe { next.lists.buffer.pop() }.expect("the buffer is not empty");
        new.inspect(|&new| next.lists.buffer.push(new));
        // SAFETY: invariant 1 of buffer.rs: our change has popped it.
        self.replace(next).then(|| unsafe { Node::into_value(node) })
    }

    /// Removes the oldest waiter, which has a verdict, and stores its element if the verdict says so.
    #[inline(always)]
    pub(crate) fn dismiss_oldest(self, edit: impl FnOnce(&mut H)) -> bool {
        let (oldest, mut next) = (self.oldest().expect("there is a waiter"), self.next(edit));
        let (place, verdict) = (NonNull::from(oldest.place), oldest.verdict().expect("it has one"));
        if let Verdict::Stored | Verdict::Reserved = verdict {
            // ORDERING: Relaxed, as the verdict came after the element (invariant 3).
            let element = NonNull::new(oldest.place.element.load(Relaxed).cast());
            next.lists.buffer.push(element.expect("invariant 3"));
        }
        // SAFETY: invariant 1.
        unsafe { next.lists.waiters.pop() };
        self.replace_without(next, place)
    }

    /// Adds a waiter, which has an element if it is a sender. If that fails, gives back what it was given.
    #[inline(always)]
    pub(crate) fn enqueue<'w>(
        self,
        seat: Seat<'w>,
        kind: Kind,
        element: Option<Element<T>>,
    ) -> Result<Ticket<T>, (Seat<'w>, Option<Element<T>>)> {
        let (place, is_sender) = (seat.wait.purpose.place(seat.index), kind == Kind::Sender);
        assert!(is_sender == element.is_some());
        let raw = element.as_ref().map_or(ptr::null_mut(), |it| it.as_raw().as_ptr().cast());
        place.element.store(raw, Relaxed);
        let (queue, mut next) = (self.0.address(), self.next(|_| ()));
        // SAFETY: invariant 1, and a place has one seat, which a successful change uses up.
        unsafe {
            place.set_listing(Some(Listing { wait: seat.wait.clone(), kind }));
            next.lists.waiters.push(place);
        }
        if !self.replace(next) {
            // SAFETY: invariant 1 of place.rs: it was never listed.
            unsafe { place.set_listing(None) };
            return Err((seat, element));
        }
        element.map(Element::into_raw);
        Ok(Ticket {
            queue,
            wait: NonNull::from(&**seat.wait).addr(),
            index: seat.index,
            is_sender,
            element: PhantomData,
        })
    }
}

/// The waiter that has waited longest.
pub(crate) struct Oldest<'v, T> {
    place: &'v Place,
    listing: &'v Listing,
    element: PhantomData<fn(T) -> T>,
}

impl<T> Oldest<'_, T> {
    #[inline]
    pub(crate) fn kind(&self) -> Kind {
        self.listing.kind
    }

    #[inline]
    fn is_sender(&self) -> bool {
        self.kind() == Kind::Sender
    }

    /// Whether it has called [`WaitQueue::on_cancel`].
    pub(crate) fn has_cancel_action(&self) -> bool {
        matches!(self.place.on_cancel.peek(), Held::Pointer(()))
    }

    /// `None` while it still waits.
    #[inline]
    pub(crate) fn verdict(&self) -> Option<Verdict> {
        self.listing.wait.verdict(self.place.index)
    }

    #[inline]
    pub(crate) fn has_element(&self) -> bool {
        // ORDERING: Acquire pairs with `offer`, so a verdict passes the element on.
        self.place.element.load(Acquire) > NO_OFFERS
    }

    /// Lets no sender offer a receiver an element from now on. False if one has already.
    pub(crate) fn refuse_offers(&self) -> bool {
        assert!(!self.is_sender());
        // ORDERING: Relaxed, as it publishes nothing, and only races with `offer` for this word.
        let before =
            self.place.element.compare_exchange(ptr::null_mut(), NO_OFFERS, Relaxed, Relaxed);
        before.is_ok() || before == Err(NO_OFFERS)
    }

    /// Ends its wait with `verdict`, or else gives the verdict that came first.
    #[inline]
    pub(crate) fn decide(&self, verdict: Verdict, wakes: &mut Wakes) -> Result<(), Verdict> {
        // Invariant 3. A sender's place has its element for as long as it has no verdict.
        assert!(!verdict.moves_element() || self.is_sender() || self.has_element());
        self.listing.wait.decide(self.place.index, verdict, wakes)
    }

    /// Ends a sender's wait with `Passed` or `Refused`, and takes its element.
    #[inline]
    pub(crate) fn take(&self, verdict: Verdict, wakes: &mut Wakes) -> Option<Element<T>> {
        assert!(self.is_sender() && matches!(verdict, Verdict::Passed | Verdict::Refused));
        // MUTANT: sender-taken-without-verdict
        self.decide(verdict, wakes).ok()?;
        // SAFETY: invariants 3 and 4: the verdict is ours.
        unsafe { take_element(self.place) }
    }

    /// Offers a receiver an element, and ends its wait with `verdict`. Gives the element back if another
    /// offer, a refusal of offers or another ending came first.
    #[inline]
    pub(crate) fn offer(
        &self,
        element: Element<T>,
        verdict: Verdict,
        wakes: &mut Wakes,
    ) -> Result<(), Element<T>> {
        assert!(!self.is_sender() && verdict.moves_element());
        let raw = element.as_raw().as_ptr().cast();
        // ORDERING: Release pairs with `has_element`, for a thread that gives the verdict in our place.
        // MUTANT: second-offer-replaces-first
        if self.place.element.compare_exchange(ptr::null_mut(), raw, Release, Relaxed).is_err() {
            return Err(element);
        }
        // A verdict that moves an element is given only once there is one, so an earlier one was for ours.
        match self.listing.wait.decide(self.place.index, verdict, wakes) {
            Err(earlier) if !earlier.moves_element() => Err(element),
            _ => Ok(_ = element.into_raw()),
        }
    }
}
