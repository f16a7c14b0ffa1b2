//! A wait's places in queues, and the doubly linked list that they form.
//!
//! ```text
//! Waiters { oldest, newest, relink }         part of the queue's state
//!              │       │
//!              ▼       ▼
//!            Place ◄─► Place                 each inside its wait's allocation
//! ```
//!
//! The links cannot change in the step that replaces the state. So the new state names the change, and
//! each of its readers makes that change before it reads a link.
//!
//! 1. A place is listed at most once. It is *held* by the list, and by each pinned state that points to
//!    it. While it is held, it has a reference to its own wait.
//! 2. A link never has the same value twice while a reader might still change it from that value. So
//!    a late reader's exchange fails. For this, the list holds a removed place until the change after the
//!    one that names it, and each new end of the list gets a mark of its own.
//! 3. A pointer that is read from a link may be too new for its reader. It is only copied into the next
//!    state, which then does not become current.
//! 4. Until its own waiter removes it, a place is listed exactly if it is the oldest, or has an older one.

use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;

use super::holds::is_last_hold;
use super::{Kind, Queued};
use crate::cell::Handoff;
use crate::job::{Job, Shared};
use crate::sys::{self, AtomicPtr, AtomicU64, UnsafeCell};
use crate::wait::Suspension;

/// What to do inside the cancel that ends a wait.
pub(super) type OnCancel = Box<dyn FnOnce(&Place, &Job) + Send>;

pub(super) struct Place {
    /// Its number among the places of its wait.
    pub(super) index: u32,
    /// The element that a sender brings, or that a receiver is offered.
    pub(super) element: AtomicPtr<()>,
    pub(super) on_cancel: Handoff<Box<OnCancel>>,
    older: AtomicPtr<Place>,
    /// The newest place has an end mark here: null, or an odd number.
    newer: AtomicPtr<Place>,
    holds: AtomicU64,
    listing: UnsafeCell<Option<Listing>>,
}

pub(super) struct Listing {
    pub(super) wait: Shared<Suspension<Queued>>,
    pub(super) kind: Kind,
}

// SAFETY: invariant 1: the listing is written before the place is listed and after its last reader.
unsafe impl Sync for Place {}

impl Place {
    #[inline]
    pub(super) fn new(index: u32) -> Self {
        Self {
            index,
            element: AtomicPtr::default(),
            on_cancel: Handoff::new(),
            older: AtomicPtr::default(),
            newer: AtomicPtr::default(),
            holds: AtomicU64::new(1),
            listing: UnsafeCell::new(None),
        }
    }

    /// # Safety
    /// The place is not listed, no reader can reach it, and only the caller lists it (invariant 1).
    #[inline]
    pub(super) unsafe fn set_listing(&self, listing: Option<Listing>) -> Option<Listing> {
        // SAFETY: invariant 1, which the caller vouches for.
        self.listing.with_mut(|cell| unsafe { cell.replace(listing) })
    }

    /// # Safety
    /// The caller is a reader of a state that has this place, for as long as it uses the result.
    #[inline]
    pub(super) unsafe fn listing(&self) -> &Listing {
        // SAFETY: invariant 1, which the caller vouches for.
        self.listing.with(|cell| unsafe { (*cell).as_ref() }).expect("it is listed")
    }

    /// Gives up one hold on a place. With the last, its wait may be freed.
    ///
    /// # Safety
    /// The hold is the caller's (invariant 1).
    #[inline]
    pub(super) unsafe fn release(place: NonNull<Self>) {
        // SAFETY: invariant 1: our hold keeps it up to the update, and the last holder has it alone.
        let listing = unsafe {
            is_last_hold(&place.as_ref().holds).then(|| place.as_ref().set_listing(None))
        };
        drop(listing);
    }
}

/// Makes `older` and `newer` neighbours, where each has a link to `was`.
#[derive(Clone, Copy)]
struct Relink {
    /// Null if `newer` becomes the oldest.
    older: *mut Place,
    /// An end mark if `older` becomes the newest.
    newer: *mut Place,
    /// A place that is being removed, or the end mark that a new place replaces.
    was: *mut Place,
}

const NO_RELINK: Relink =
    Relink { older: ptr::null_mut(), newer: ptr::null_mut(), was: ptr::null_mut() };

#[inline]
fn place_at(link: *mut Place) -> Option<NonNull<Place>> {
    NonNull::new(link).filter(|_| link.addr().is_multiple_of(2))
}

/// The methods that follow pointers are for a reader of the state that this is in. It calls
/// [`Self::mend_links`] first, and then makes at most one change to a [mended](Self::mended) copy.
pub(super) struct Waiters {
    oldest: *mut Place,
    newest: *mut Place,
    relink: Relink,
    end_marks: usize,
}

impl Waiters {
    pub(super) const NONE: Self =
        Self { oldest: ptr::null_mut(), newest: ptr::null_mut(), relink: NO_RELINK, end_marks: 0 };

    #[inline]
    pub(super) fn oldest(&self) -> Option<NonNull<Place>> {
        NonNull::new(self.oldest)
    }

    /// The places that a reader may follow, or compare a link with.
    fn reachable(&self) -> impl Iterator<Item = NonNull<Place>> {
        let Relink { older, newer, was } = self.relink;
        let newer = (newer != self.oldest && newer != self.newest).then_some(newer);
        let newest = (self.newest != self.oldest).then_some(self.newest);
        [self.oldest, older, was].into_iter().chain(newer).chain(newest).filter_map(place_at)
    }

    /// # Safety
    /// The caller is a reader (invariant 1).
    pub(super) unsafe fn pin(&self) {
        // SAFETY: invariant 1: each is held already.
        self.reachable().for_each(|it| sys::count_up(unsafe { &it.as_ref().holds }, 1));
    }

    /// # Safety
    /// It undoes one call of `pin` (invariant 1).
    pub(super) unsafe fn unpin(&self) {
        // SAFETY: invariant 1: `pin` took these holds.
        self.reachable().for_each(|it| unsafe { Place::release(it) });
    }

    /// The start of the next state.
    #[inline(always)]
    pub(super) fn mended(&self) -> Self {
        Self { relink: NO_RELINK, ..*self }
    }

    /// Makes the change of links that the state names. Returns the place that this removes, if any,
    /// which the next change lets go of (invariant 2).
    ///
    /// # Safety
    /// The caller is a reader (invariant 1).
    #[inline]
    pub(super) unsafe fn mend_links(&self) -> Option<NonNull<Place>> {
        let Relink { older, newer, was } = self.relink;
        if newer.is_null() {
            return None;
        }
        // ORDERING: Relaxed, as the next change of the state publishes a link. A failure reads the
        // link, which is enough for the readers that come after that change.
        let change = |link: &AtomicPtr<Place>, to| {
            // MUTANT: late-reader-relinks
            let _ = link.fetch_update(Relaxed, Relaxed, |it| (it == was).then_some(to));
        };
        // SAFETY: invariant 1: both are in the state.
        let [older_place, newer_place] =
            [older, newer].map(|it| place_at(it).map(|it| unsafe { it.as_ref() }));
        older_place.inspect(|it| change(&it.newer, newer));
        match newer_place {
            // Null is the last value that this link ever has, so a late store does no harm.
            Some(oldest) if older.is_null() => oldest.older.store(older, Relaxed),
            Some(place) if place_at(was).is_some() => change(&place.older, older),
            _ => {}
        }
        place_at(was)
    }

    /// # Safety
    /// The caller is a reader, and the only one to list `place` (invariant 1).
    #[inline]
    pub(super) unsafe fn push(&mut self, place: &Place) {
        let (older, newer) = (self.newest, ptr::from_ref(place).cast_mut());
        place.older.store(older, Relaxed);
        // SAFETY: invariant 1: it is in the state.
        match unsafe { older.as_ref() } {
            Some(it) => self.relink = Relink { older, newer, was: it.newer.load(Relaxed) },
            None => self.oldest = newer,
        }
        self.newest = newer;
    }

    /// # Safety
    /// The caller is a reader (invariant 1), and there is a place.
    #[inline]
    pub(super) unsafe fn pop(&mut self) {
        if self.oldest == self.newest {
            *self = Self::NONE;
        } else {
            // SAFETY: invariants 1 and 3.
            self.oldest = unsafe { (*self.oldest).newer.load(Relaxed) };
            self.relink.newer = self.oldest;
        }
    }

    /// Removes a place that is not the oldest. False if it is not listed.
    ///
    /// # Safety
    /// The caller is a reader (invariant 1), and `place` has been in this list and no other. No earlier call
    /// for it has taken effect (invariant 4).
    pub(super) unsafe fn remove(&mut self, place: &Place) -> bool {
        let (older, was) = (place.older.load(Relaxed), ptr::from_ref(place).cast_mut());
        // Invariant 4.
        if older.is_null() {
            return false;
        }
        let mut newer = place.newer.load(Relaxed);
        if was == self.newest {
            // MUTANT: end-marks-repeat
            self.end_marks = self.end_marks.wrapping_add(2);
            (self.newest, newer) = (older, ptr::without_provenance_mut(self.end_marks | 1));
        }
        self.relink = Relink { older, newer, was };
        true
    }
}
