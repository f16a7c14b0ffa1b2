//! [`Versions`]: a small state that threads change without a lock, by replacing it as a whole.
//!
//! ```text
//! word ┌──────────────────────┬─────────┐
//!      │ address of a version │ readers │      or a state that fits in the word, and INLINE
//!      └──────────┬───────────┴─────────┘
//!                 ▼
//!   older ──► version ──successor──► (none until it is replaced)
//!   state, garbage, holders
//! ```
//!
//! A thread counts itself as a reader, works out the next state, and exchanges the word. If another
//! thread came first, it tries again. A change takes effect at that exchange.
//!
//! 1. A version's state never changes.
//! 2. A version is held by each of its readers, by the version before it, and by the word while it is
//!    current. It is freed when it has no holder, so versions are freed oldest first.
//! 3. Readers of the current version are counted in the word. Whoever replaces it moves that count to
//!    `holders`, having first set its `garbage` and `successor`.
//! 4. Garbage is dropped with the last version that could reach it. So all that a state points to lives
//!    for as long as that state has a reader.
//!
//! A thread that meets no other frees the old version at once, and reuses its memory for the next.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::sys::{self, AtomicPtr, AtomicU64, UnsafeCell, thread_local};

/// The bits that a version's alignment leaves free.
const READERS: usize = align_of::<Block>() - 1;
/// No count of readers reaches this. One more reader would wait until a count falls.
const INLINE: usize = READERS;
/// The word's share of `holders`. It is larger than any count of readers.
const CURRENT: u64 = 1 << 16;
const SPINS: usize = if cfg!(jt_checked) { 0 } else { 64 };

pub(crate) trait State: Copy {
    /// What a change has made unreachable. Dropping it must not unwind.
    type Garbage: Default;

    /// A state that points to nothing may be kept in the word, as a number up to [`MOST_INLINE`].
    fn pack(&self) -> Option<usize>;

    fn unpack(packed: usize) -> Self;
}

pub(crate) const MOST_INLINE: usize = usize::MAX / (READERS + 1);

struct Version<S: State> {
    state: S,
    holders: AtomicU64,
    ending: UnsafeCell<(S::Garbage, *mut Block)>,
}

/// The memory of a version. It has one size, so that a thread's spare fits any state.
#[repr(align(128))]
struct Block(#[expect(dead_code, reason = "it is only room")] MaybeUninit<LargestVersion>);

type LargestVersion = ([usize; 12], AtomicU64, UnsafeCell<[usize; 3]>);

struct Spare(Cell<Option<NonNull<Block>>>);

impl Drop for Spare {
    fn drop(&mut self) {
        // SAFETY: invariant 2: a spare holds no version.
        self.0.take().inspect(|&block| unsafe { sys::free(block) });
    }
}

thread_local! {
    static SPARE: Spare = const { Spare(Cell::new(None)) };
}

impl<S: State> Version<S> {
    #[inline]
    fn allocate(state: S, holders: u64) -> NonNull<Self> {
        const { assert!(size_of::<Self>() <= size_of::<Block>()) };
        let spare = SPARE.try_with(|spare| spare.0.take()).ok().flatten();
        let version = spare.unwrap_or_else(|| sys::allocate(Block(MaybeUninit::uninit()))).cast();
        let ending = UnsafeCell::new((S::Garbage::default(), ptr::null_mut()));
        // SAFETY: invariant 2: the block holds no version, and is ours.
        unsafe { version.write(Self { state, holders: AtomicU64::new(holders), ending }) };
        version
    }

    /// # Safety
    /// The version has no holder but the caller (invariant 2).
    #[inline]
    unsafe fn free(version: NonNull<Self>) {
        // SAFETY: invariant 2, which the caller vouches for.
        unsafe { version.drop_in_place() };
        let unwanted = Spare(Cell::new(Some(version.cast())));
        let _ = SPARE.try_with(|spare| spare.0.swap(&unwanted.0));
    }

    /// Gives up so many shares, and frees each version that is then without a holder.
    ///
    /// # Safety
    /// The shares are the caller's (invariant 2).
    #[cold]
    unsafe fn release(version: NonNull<Self>, shares: u64) {
        let (mut next, mut shares) = (Some(version), shares);
        // SAFETY: invariants 2 and 3: our shares keep it up to the update, and the last holder has it alone.
        unsafe {
            // ORDERING: AcqRel pairs with itself, and orders each holder's reads before the free.
            while let Some(version) =
                next.filter(|it| it.as_ref().holders.fetch_sub(shares, AcqRel) == shares)
            {
                // MUTANT: version-keeps-successor
                next = NonNull::new(version.as_ref().ending.with(|it| (*it).1).cast());
                shares = 1;
                Self::free(version);
            }
        }
    }
}

pub(crate) struct Versions<S: State> {
    word: AtomicPtr<Block>,
    state: PhantomData<fn(S) -> S>,
}

#[inline]
const fn inline_word(packed: usize) -> *mut Block {
    ptr::without_provenance_mut(packed * (READERS + 1) + INLINE)
}

#[inline]
fn packed_in(word: *mut Block) -> Option<usize> {
    (word.addr() & READERS == INLINE).then_some(word.addr() / (READERS + 1))
}

#[inline]
fn version_in<S: State>(word: *mut Block) -> *mut Version<S> {
    word.map_addr(|address| address & !READERS).cast()
}

impl<S: State> Versions<S> {
    sys::const_if_shipped! {
        pub(crate) fn new(packed: usize) -> Self {
            Self { word: AtomicPtr::new(inline_word(packed)), state: PhantomData }
        }
    }

    /// Changes a state that is in the word, unless `change` declines. `Err` is that state, if there is one.
    #[inline]
    pub(crate) fn change_inline(
        &self,
        change: impl Fn(usize) -> Option<usize>,
    ) -> Result<(), Option<usize>> {
        let change = |word| change(packed_in(word)?).map(inline_word);
        // ORDERING: AcqRel pairs with every other change of the word, and so passes on what a lock guards.
        self.word.fetch_update(AcqRel, Acquire, change).map(drop).map_err(packed_in)
    }

    #[inline]
    pub(crate) fn read(&self) -> Reading<'_, S> {
        let has_room = |word: *mut Block| word.addr() & READERS < INLINE - 1;
        let enter = |word: *mut Block| has_room(word).then(|| word.map_addr(|it| it + 1));
        loop {
            // ORDERING: Acquire pairs with the Release in `replace`, and shows the version.
            let word = match self.word.fetch_update(Acquire, Acquire, enter) {
                Ok(before) => before.map_addr(|it| it + 1),
                Err(word) if packed_in(word).is_some() => word,
                Err(_) => continue,
            };
            // SAFETY: invariants 1 and 2: we are counted as a reader.
            let in_version = || unsafe { (*version_in::<S>(word)).state };
            let state = packed_in(word).map_or_else(in_version, S::unpack);
            return Reading { versions: self, word, state };
        }
    }
}

impl<S: State> Drop for Versions<S> {
    fn drop(&mut self) {
        let word = *self.word.get_mut();
        if packed_in(word).is_none() {
            // SAFETY: invariant 2: each reader borrows the word, so there is none, and no older version.
            unsafe { Version::<S>::free(NonNull::new_unchecked(version_in(word))) }
        }
    }
}

/// One reader's hold on a version.
pub(crate) struct Reading<'v, S: State> {
    versions: &'v Versions<S>,
    /// The word as this reader left it.
    word: *mut Block,
    /// A copy of the state, which the reader turns into the next one.
    pub(crate) state: S,
}

impl<S: State> Reading<'_, S> {
    /// Makes `self.state` the current state, unless another thread has replaced the one that was read.
    ///
    /// If it does, it calls `on_success` while all that the old state points to is still alive. That
    /// gives a result, and what the new state no longer reaches.
    #[inline(always)]
    pub(crate) fn replace<R>(self, on_success: impl FnOnce() -> (R, S::Garbage)) -> Option<R> {
        let this = ManuallyDrop::new(self);
        let (word, packed) = (&this.versions.word, this.state.pack());
        let old =
            NonNull::new(version_in::<S>(this.word)).filter(|_| packed_in(this.word).is_none());
        let mut seen = this.word;
        loop {
            // SAFETY: invariant 2: we are its reader.
            // ORDERING: Acquire pairs with `release`, by which the version before it has gone.
            let is_oldest =
                |old: NonNull<Version<S>>| unsafe { old.as_ref() }.holders.load(Acquire) == CURRENT;
            // MUTANT: version-freed-under-reader
            let shared = old.filter(|&old| seen.addr() & READERS > 1 || !is_oldest(old));
            let holders = CURRENT + u64::from(shared.is_some());
            let new = packed.is_none().then(|| Version::allocate(this.state, holders));
            let next =
                new.map_or_else(|| inline_word(packed.unwrap_or(0)), |it| it.as_ptr().cast());
            // ORDERING: Release publishes the new version. Acquire pairs with that and with `leave`.
            let Err(current) = word.compare_exchange(seen, next, AcqRel, Relaxed) else {
                let (result, garbage) = on_success();
                // SAFETY: invariants 2 and 3: we have replaced it, so its ending and the word's share are ours.
                unsafe {
                    match (shared, old) {
                        (Some(old), _) => {
                            let successor = new.map_or(ptr::null_mut(), |it| it.as_ptr().cast());
                            old.as_ref().ending.with_mut(|it| *it = (garbage, successor));
                            Version::release(old, CURRENT + 1 - (seen.addr() & READERS) as u64);
                        }
                        (None, Some(old)) => Version::free(old),
                        (None, None) => {}
                    }
                }
                return Some(result);
            };
            // SAFETY: invariant 2: nobody else has seen it.
            new.inspect(|&new| unsafe { Version::free(new) });
            if !this.is_same_version(current) {
                // SAFETY: invariant 3: our count has been moved to `holders`, or is about to be.
                old.inspect(|&old| unsafe { Version::release(old, 1) });
                give_way();
                return None;
            }
            seen = current;
        }
    }

    #[inline]
    fn is_same_version(&self, word: *mut Block) -> bool {
        let is_version = |word| packed_in(word).is_none();
        is_version(self.word) && is_version(word) && version_in::<S>(word) == version_in(self.word)
    }

    /// Changes nothing. True if no thread has replaced the version since it was read.
    #[inline]
    pub(crate) fn leave(self) -> bool {
        ManuallyDrop::new(self).stop_reading()
    }

    #[inline]
    fn stop_reading(&self) -> bool {
        let leave =
            |word: *mut Block| self.is_same_version(word).then(|| word.map_addr(|it| it - 1));
        // ORDERING: Release pairs with `replace`, and orders our reads before the version is freed.
        let is_current = packed_in(self.word).is_some()
            || self.versions.word.fetch_update(Release, Relaxed, leave).is_ok();
        if !is_current {
            // SAFETY: invariant 3: our count has been moved to `holders`, or is about to be.
            unsafe { Version::<S>::release(NonNull::new_unchecked(version_in(self.word)), 1) };
        }
        is_current
    }
}

impl<S: State> Drop for Reading<'_, S> {
    #[inline]
    fn drop(&mut self) {
        self.stop_reading();
    }
}

/// Lets the thread that has won go on for a moment. Two that took turns would pass the word's cache line
/// back and forth at each step.
#[cold]
fn give_way() {
    (0..SPINS).for_each(|_| std::hint::spin_loop());
}
