//! Values that fit in one pointer, and [`Handoff`], an atomic word that owns one.
//!
//! ```text
//!             null        MARKED       CLOSED       any other address
//! Handoff     Nothing     Marked       Closed       Pointer(P), which the word owns
//! ```
//!
//! 1. A pointer in the word came from `into_raw`, and belongs to the word. The one exchange that
//!    takes it out passes it to that exchange's caller. Nobody follows it meanwhile.
//!
//! Each operation is one access to the word, and takes effect there.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};

use crate::sys::AtomicPtr;

const MARKED: *mut () = ptr::without_provenance_mut(usize::MAX - 1);
const CLOSED: *mut () = ptr::without_provenance_mut(usize::MAX);

/// A value that fits in one pointer.
///
/// # Safety
/// `from_raw(into_raw(value))` is `value`, on any thread. Neither function runs user code, and the
/// pointer has neither of the two highest addresses.
pub unsafe trait Pointer: Send {
    /// Gives up the value, which lives on in the pointer.
    fn into_raw(self) -> NonNull<()>;

    /// Takes the value back.
    ///
    /// # Safety
    /// `raw` came from `into_raw` of this type, and is taken back only once.
    unsafe fn from_raw(raw: NonNull<()>) -> Self;
}

// SAFETY: invariant 1 needs a box to be its pointer and no more, which it is.
unsafe impl<T: Send> Pointer for Box<T> {
    fn into_raw(self) -> NonNull<()> {
        NonNull::from(Box::leak(self)).cast()
    }

    unsafe fn from_raw(raw: NonNull<()>) -> Self {
        // SAFETY: invariant 1: `raw` is a box that `into_raw` leaked, and is taken back once.
        unsafe { Box::from_raw(raw.cast().as_ptr()) }
    }
}

/// What a [`Handoff`] holds. The two marks mean what its user wants.
pub(crate) enum Held<P> {
    Nothing,
    Marked,
    Closed,
    Pointer(P),
}

impl<P: Pointer> Held<P> {
    #[inline]
    fn into_word(self) -> *mut () {
        match self {
            Self::Nothing => ptr::null_mut(),
            Self::Marked => MARKED,
            Self::Closed => CLOSED,
            Self::Pointer(value) => value.into_raw().as_ptr(),
        }
    }

    /// # Safety
    /// `word` came from `into_word`, and its pointer, if it is one, is the caller's (invariant 1).
    #[inline]
    unsafe fn from_word(word: *mut ()) -> Self {
        match NonNull::new(word) {
            None => Self::Nothing,
            _ if word == MARKED => Self::Marked,
            _ if word == CLOSED => Self::Closed,
            // SAFETY: invariant 1, which the caller vouches for.
            Some(raw) => Self::Pointer(unsafe { P::from_raw(raw) }),
        }
    }

    pub(crate) fn pointer(self) -> Option<P> {
        if let Self::Pointer(value) = self { Some(value) } else { None }
    }
}

/// A place where one thread leaves a value for another.
pub(crate) struct Handoff<P: Pointer>(AtomicPtr<()>, PhantomData<fn(P) -> P>);

impl<P: Pointer> Handoff<P> {
    #[inline]
    pub(crate) fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    /// The caller sees all that the last writer did before, and the next one all that the caller did.
    #[inline]
    pub(crate) fn swap(&self, next: Held<P>) -> Held<P> {
        // ORDERING: AcqRel pairs with itself, and Acquire with `put`.
        // SAFETY: invariant 1: the swap has taken the old word out.
        unsafe { Held::from_word(self.0.swap(next.into_word(), AcqRel)) }
    }

    /// Puts `next` in an empty word. Gives it back if the word is not empty.
    #[inline]
    pub(crate) fn put(&self, next: Held<P>) -> Result<(), Held<P>> {
        let word = next.into_word();
        // ORDERING: Release pairs with `swap`, and publishes the value.
        // MUTANT: lone-wait-overwrites-closing
        match self.0.compare_exchange(ptr::null_mut(), word, Release, Relaxed) {
            Ok(_) => Ok(()),
            // SAFETY: invariant 1: the word never went in, so it is still ours.
            Err(_) => Err(unsafe { Held::from_word(word) }),
        }
    }

    /// Takes back what [`Self::put`] left, if it is still there: the value at `address`, or else the mark.
    #[inline]
    pub(crate) fn take_back(&self, address: Option<NonNull<()>>) -> Option<Held<P>> {
        let ours = address.map_or(MARKED, NonNull::as_ptr);
        // ORDERING: Relaxed, as the caller has the value's address from whoever put it there.
        let word = self.0.fetch_update(Relaxed, Relaxed, |it| (it == ours).then(ptr::null_mut));
        // SAFETY: invariant 1: the exchange has taken it out.
        word.ok().map(|word| unsafe { Held::from_word(word) })
    }

    /// What kind of thing it seems to hold. It orders nothing.
    #[inline]
    pub(crate) fn peek(&self) -> Held<()> {
        match self.0.load(Relaxed) {
            word if word.is_null() => Held::Nothing,
            word if word == MARKED => Held::Marked,
            word if word == CLOSED => Held::Closed,
            _ => Held::Pointer(()),
        }
    }
}

impl<P: Pointer> Drop for Handoff<P> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: invariant 1: the word owns its pointer, and is not used again.
        drop(unsafe { Held::<P>::from_word(*self.0.get_mut()) });
    }
}
