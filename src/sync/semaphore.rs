//! A count of permits, and a queue of those who wait for one.

use std::fmt;
use std::sync::Arc;

use crate::cell::MOST_INLINE;
use crate::coroutine::block_on;
use crate::exception::{Exception, Result};
use crate::job::Resumer;
use crate::sys;
use crate::wait::Suspension;
use crate::wait::queue::{
    Call, Header, Kind, Queued, Seat, Ticket, Verdict, View, WaitQueue, Wakes, perform,
};

/// The permits that are free. There is none while anybody waits.
#[derive(Clone, Copy)]
struct Free(usize);

impl Header for Free {
    #[inline]
    fn pack(self) -> usize {
        self.0
    }

    #[inline]
    fn unpack(packed: usize) -> Self {
        Self(packed)
    }
}

/// Limits how many coroutines do something at a time.
///
/// ```
/// use jobtree::{VirtualTime, delay, sync::Semaphore};
/// use std::{sync::Arc, time::Duration};
///
/// let (time, second) = (VirtualTime::new(), Duration::from_secs(1));
/// time.run(async |scope| {
///     let connections = Arc::new(Semaphore::new(2));
///     for _ in 0..6 {
///         let permit = connections.clone().acquire_owned().await?;
///         scope.launch(async move |_| {
///             let _permit = permit; // it returns however this body ends
///             delay(second).await
///         });
///     }
///     Ok(())
/// })?;
/// assert_eq!(time.elapsed(), 3 * second);
/// # jobtree::Result::<()>::Ok(())
/// ```
pub struct Semaphore {
    queue: WaitQueue<Free, ()>,
    limit: usize,
}

impl Semaphore {
    /// The most permits that can be free at a time.
    pub const MAX_PERMITS: usize = MOST_INLINE;

    sys::const_if_shipped! {
        /// One with so many free permits. [`release`](Self::release) adds more.
        ///
        /// # Panics
        /// If that is more than [`MAX_PERMITS`](Self::MAX_PERMITS).
        #[track_caller]
        pub fn new(permits: usize) -> Self {
            Self::with_limit(permits, Self::MAX_PERMITS)
        }
    }

    sys::const_if_shipped! {
        /// One that never has more than `limit` free permits, as Kotlin's has (`LOCK-4`).
        ///
        /// # Panics
        /// If `permits` is more than `limit`, or that is more than [`MAX_PERMITS`](Self::MAX_PERMITS).
        #[track_caller]
        pub fn with_limit(permits: usize, limit: usize) -> Self {
            assert!(limit <= Self::MAX_PERMITS, "a semaphore's limit is above `MAX_PERMITS`");
            assert!(permits <= limit, "a semaphore has more permits than its limit");
            Self { queue: WaitQueue::new(permits), limit }
        }
    }

    /// How many permits are free.
    pub fn available_permits(&self) -> usize {
        self.queue.change_if_empty(|_| None).err().flatten().unwrap_or(0)
    }

    /// Waits for a permit. `Err` is the caller's cancellation, which a free permit ignores (`LOCK-2`).
    pub async fn acquire(&self) -> Result<Permit<'_>> {
        self.take().await.map(|()| Permit(self))
    }

    /// As [`acquire`](Self::acquire), for a permit that can move to another coroutine.
    pub async fn acquire_owned(self: Arc<Self>) -> Result<OwnedPermit> {
        self.take().await.map(|()| OwnedPermit(Some(self)))
    }

    /// As [`acquire`](Self::acquire), and holds this thread while it waits, as [`run_blocking`](crate::run_blocking) does.
    #[track_caller]
    pub fn blocking_acquire(&self) -> Result<Permit<'_>> {
        self.try_acquire().map_or_else(|| block_on(self.acquire())?, Ok)
    }

    /// A permit, if one is free. It never overtakes a waiter (`LOCK-1`).
    #[inline]
    pub fn try_acquire(&self) -> Option<Permit<'_>> {
        self.try_take().then(|| Permit(self))
    }

    /// As [`try_acquire`](Self::try_acquire), for a permit that can move to another coroutine.
    pub fn try_acquire_owned(self: &Arc<Self>) -> Option<OwnedPermit> {
        self.try_take().then(|| OwnedPermit(Some(self.clone())))
    }

    /// Adds a permit, which goes to the oldest waiter if there is one. It fails at the limit (`LOCK-4`).
    ///
    /// An Unconfined waiter runs inside this call, so hold no lock that it may want (`DISP-4`).
    #[track_caller]
    pub fn release(&self) -> Result<()> {
        if self.give(Resumer::Library) {
            return Ok(());
        }
        Err(Exception::msg(format!(
            "the semaphore already has its limit of {} free permits",
            self.limit
        )))
    }

    #[inline]
    pub(super) fn try_take(&self) -> bool {
        // MUTANT: permit-taken-twice
        self.queue.change_if_empty(|free| free.checked_sub(1)).is_ok()
    }

    #[inline]
    pub(super) async fn take(&self) -> Result<()> {
        if self.try_take() {
            return Ok(());
        }
        perform(&mut Acquiring { semaphore: self, ticket: None }, false).await
    }

    /// For a destructor, which can run under any lock.
    #[inline]
    pub(super) fn give_back(&self) {
        self.give(Resumer::Foreign);
    }

    /// False at the limit.
    #[inline]
    fn give(&self, by: Resumer) -> bool {
        loop {
            match self.queue.change_if_empty(|free| (free < self.limit).then_some(free + 1)) {
                Ok(()) => return true,
                Err(Some(_)) => return false,
                Err(None) if self.serve_oldest(by) => return true,
                Err(None) => {}
            }
        }
    }

    /// False if nobody waits any more.
    #[inline(never)]
    fn serve_oldest(&self, by: Resumer) -> bool {
        let mut wakes = Wakes::by(by);
        loop {
            let view = self.queue.view();
            let Some(oldest) = view.oldest() else { return false };
            // MUTANT: permit-goes-to-cancelled-waiter
            let is_served = oldest.decide(Verdict::Granted, &mut wakes).is_ok();
            let is_dismissed = view.dismiss_oldest(|_| ());
            if is_served {
                if !is_dismissed {
                    self.settled();
                }
                return true;
            }
        }
    }

    /// A view whose oldest waiter, if it has one, still waits.
    fn settled(&self) -> View<'_, Free, ()> {
        loop {
            let view = self.queue.view();
            if view.oldest().is_none_or(|oldest| oldest.verdict().is_none()) {
                return view;
            }
            view.dismiss_oldest(|_| ());
        }
    }
}

impl fmt::Debug for Semaphore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Semaphore").field("available_permits", &self.available_permits()).finish()
    }
}

struct Acquiring<'s> {
    semaphore: &'s Semaphore,
    ticket: Option<Ticket<()>>,
}

impl Acquiring<'_> {
    #[inline]
    fn leave(&mut self, wait: &Suspension<Queued>) -> Option<Verdict> {
        Some(self.semaphore.queue.leave(self.ticket.take()?, wait).0)
    }
}

impl Call for Acquiring<'_> {
    type Output = ();

    fn attempt(&mut self) -> Option<()> {
        self.semaphore.try_take().then_some(())
    }

    #[inline]
    fn register(&mut self, mut seat: Seat<'_>) -> bool {
        loop {
            let view = self.semaphore.queue.view();
            // MUTANT: waits-beside-free-permit
            if view.header().0 > 0 {
                return false;
            }
            match view.enqueue(seat, Kind::Receiver, None) {
                Ok(ticket) => return self.ticket.replace(ticket).is_none(),
                Err((same, _)) => seat = same,
            }
        }
    }

    #[inline]
    fn finish(&mut self, wait: &Suspension<Queued>) {
        self.leave(wait);
    }

    fn withdraw(&mut self, wait: &Suspension<Queued>, by: Resumer) {
        // MUTANT: cancelled-waiter-keeps-permit
        if self.leave(wait) == Some(Verdict::Granted) {
            self.semaphore.give(by);
        }
    }
}

/// One permit of a [`Semaphore`], which returns when this is dropped.
#[derive(Debug)]
#[must_use = "the permit returns at once unless it is kept"]
pub struct Permit<'s>(&'s Semaphore);

impl Permit<'_> {
    /// Keeps the permit from returning.
    pub fn forget(self) {
        std::mem::forget(self);
    }
}

impl Drop for Permit<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.give_back();
    }
}

/// A [`Permit`] that keeps its semaphore alive.
#[derive(Debug)]
#[must_use = "the permit returns at once unless it is kept"]
pub struct OwnedPermit(Option<Arc<Semaphore>>);

impl OwnedPermit {
    /// Keeps the permit from returning.
    pub fn forget(mut self) {
        self.0 = None;
    }
}

impl Drop for OwnedPermit {
    fn drop(&mut self) {
        self.0.as_deref().map(Semaphore::give_back);
    }
}
