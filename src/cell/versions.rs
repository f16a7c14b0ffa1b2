//! [`Versions`]: a small state that threads change without a lock, by replacing it as a whole.
//!
//! ```text
//! word ┌──────────────────────┬─────────┐
//!      │ address of a version │ readers │      or a state that fits in the word, and INLINE
//!      └──────────┬───────────┴─────────┘
//!                 ▼
//!              Version { state, holders }
//! ```
//!
//! A thread counts itself as a reader, works out the next state, and exchanges the word. If another
//! thread came first, it tries again. A change takes effect at that exchange.
//!
//! 1. The word has a state, or else the address of a version. A version's state never changes.
//! 2. A version lives while it is current or has a reader.
//! 3. Readers of the current version are counted in the word. Whoever replaces it moves that count to
//!    `holders`, where the late readers count themselves out.
//! 4. What a state points to is alive while that state is current. Before a version with other readers
//!    is replaced, its state is [pinned](State::pin), until the last of them has gone. So a reader may follow
//!    the pointers in its state, and a thread that stalls keeps only those few things alive.
//!
//! A thread that meets no other frees the old version at once, and reuses its memory for the next.

use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::backoff::give_way;
use crate::sys::{self, AtomicPtr, AtomicU64, thread_local};

/// The bits that a version's alignment leaves free.
const READERS: usize = align_of::<Block>() - 1;
/// Marks a word that has a state in it. So at most 126 threads read one version, and a 127th spins.
const INLINE: usize = READERS;
/// The word's share of `holders`. It is larger than any count of readers.
const CURRENT: u64 = 1 << 16;

pub(crate) trait State {
    /// A state that points to nothing may be kept in the word, as a number up to [`MOST_INLINE`].
    fn pack(&self) -> Option<usize>;

    /// Keeps alive all that a reader of this state may follow.
    ///
    /// # Safety
    /// The caller is such a reader.
    unsafe fn pin(&self);

    /// Must not unwind.
    ///
    /// # Safety
    /// It undoes one call of `pin`.
    unsafe fn unpin(&self);
}

pub(crate) const MOST_INLINE: usize = usize::MAX / (READERS + 1);

struct Version<S: State> {
    state: S,
    holders: AtomicU64,
}

/// The memory of a version. It has one size, so that a thread's spare fits any state.
#[repr(align(128))]
struct Block(#[expect(dead_code, reason = "it is only room")] MaybeUninit<LargestVersion>);

type LargestVersion = ([usize; 12], AtomicU64);

impl Block {
    #[cold]
    fn allocate() -> NonNull<Self> {
        let block = sys::allocate(Self(MaybeUninit::uninit()));
        // For `version_at`.
        block.expose_provenance();
        block
    }
}

struct Spare(Cell<Option<NonNull<Block>>>);

impl Drop for Spare {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: invariant 2: a spare holds no version.
        self.0.take().inspect(|&block| unsafe { sys::free(block) });
    }
}

thread_local! {
    static SPARE: Spare = const { Spare(Cell::new(None)) };
}

impl<S: State> Version<S> {
    #[inline(always)]
    fn allocate(state: S) -> NonNull<Self> {
        const { assert!(size_of::<Self>() <= size_of::<Block>() && !std::mem::needs_drop::<S>()) };
        let spare = SPARE.try_with(|spare| spare.0.take()).ok().flatten();
        let version = spare.unwrap_or_else(Block::allocate).cast();
        // SAFETY: invariant 2: the block holds no version, and is ours.
        unsafe { version.write(Self { state, holders: AtomicU64::new(CURRENT) }) };
        version
    }

    /// # Safety
    /// The version has no reader but the caller, and is not current (invariant 2).
    #[inline(always)]
    unsafe fn free(version: NonNull<Self>) {
        // SAFETY: invariant 2, which the caller vouches for.
        unsafe { version.drop_in_place() };
        let block = Some(version.cast());
        drop(Spare(Cell::new(SPARE.try_with(|spare| spare.0.replace(block)).unwrap_or(block))));
    }

    /// Gives up so many shares of a version that has been replaced, and frees it with the last.
    ///
    /// # Safety
    /// The shares are the caller's (invariant 3).
    #[cold]
    unsafe fn release(version: NonNull<Self>, shares: u64) {
        // SAFETY: invariants 3 and 4: our shares keep it up to the update, and the last holder has it alone.
        unsafe {
            // ORDERING: AcqRel pairs with itself, and orders each reader's use before the free.
            if version.as_ref().holders.fetch_sub(shares, AcqRel) == shares {
                // MUTANT: old-version-stays-pinned
                version.as_ref().state.unpin();
                Self::free(version);
            }
        }
    }
}

/// It is neither `Send` nor `Sync`, as only its user knows who may follow a state's pointers.
pub(crate) struct Versions<S: State> {
    word: AtomicPtr<Block>,
    state: PhantomData<*mut S>,
}

#[inline]
const fn inline_word(packed: usize) -> *mut Block {
    ptr::without_provenance_mut(packed * (READERS + 1) + INLINE)
}

#[inline]
fn packed_in(word: *mut Block) -> Option<usize> {
    (word.addr() & READERS == INLINE).then_some(word.addr() / (READERS + 1))
}

/// An exchange compares only addresses, so the pointer that it stores may have been made for an earlier
/// version there, and must not be followed as it is.
#[inline(always)]
fn version_at<S: State>(word: *mut Block) -> Option<NonNull<Version<S>>> {
    let version = ptr::with_exposed_provenance_mut(word.addr() & !READERS);
    // SAFETY: invariant 1: a word with no state in it has the address of a version.
    packed_in(word).is_none().then(|| unsafe { NonNull::new_unchecked(version) })
}

impl<S: State> Versions<S> {
    sys::const_if_shipped! {
        pub(crate) fn new(packed: usize) -> Self {
            Self { word: AtomicPtr::new(inline_word(packed)), state: PhantomData }
        }
    }

    #[inline]
    pub(crate) fn address(&self) -> usize {
        sys::rank(&self.word)
    }

    /// Changes a state that is in the word, unless `change` declines. `Err` is that state, if there is one.
    #[inline]
    pub(crate) fn change_inline(
        &self,
        change: impl Fn(usize) -> Option<usize>,
    ) -> Result<(), Option<usize>> {
        let change = |word| change(packed_in(word)?).map(inline_word);
        // ORDERING: AcqRel pairs with every other change of the word, and so passes on what a lock guards.
        // A change that is declined gives no permit, so it acquires nothing.
        self.word.fetch_update(AcqRel, Relaxed, change).map(drop).map_err(packed_in)
    }

    #[inline(always)]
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
            return Reading { versions: self, word };
        }
    }
}

impl<S: State> Drop for Versions<S> {
    fn drop(&mut self) {
        // SAFETY: invariant 2: each reader borrows the word, so there is none.
        version_at::<S>(*self.word.get_mut()).inspect(|&it| unsafe { Version::free(it) });
    }
}

/// One reader's hold on a version.
pub(crate) struct Reading<'v, S: State> {
    versions: &'v Versions<S>,
    /// The word as this reader left it.
    word: *mut Block,
}

impl<S: State> Reading<'_, S> {
    /// The state, or else the number that it was packed as.
    #[inline(always)]
    pub(crate) fn state(&self) -> Result<&S, usize> {
        // SAFETY: invariants 1 and 2: we are counted as a reader.
        self.version()
            .map(|it| unsafe { &it.as_ref().state })
            .ok_or(self.word.addr() / (READERS + 1))
    }

    /// That of the [`Versions`].
    #[inline]
    pub(crate) fn address(&self) -> usize {
        self.versions.address()
    }

    #[inline(always)]
    fn version(&self) -> Option<NonNull<Version<S>>> {
        version_at(self.word)
    }

    /// Makes `next` the current state. False if another thread has replaced the one that was read.
    #[inline(always)]
    pub(crate) fn replace(self, next: S) -> bool {
        let this = ManuallyDrop::new(self);
        let next = next.pack().map_or_else(|| Version::allocate(next).as_ptr().cast(), inline_word);
        // MUTANT: version-freed-under-reader
        let is_alone = matches!(this.word.addr() & READERS, 1 | INLINE);
        if is_alone && this.exchange(this.word, next).is_ok() {
            // SAFETY: invariant 2: we were its only reader.
            this.version().inspect(|&old| unsafe { Version::free(old) });
            return true;
        }
        this.replace_among_others(next)
    }

    #[inline(always)]
    fn exchange(&self, seen: *mut Block, next: *mut Block) -> Result<*mut Block, *mut Block> {
        // ORDERING: Release publishes the new version. Acquire pairs with that and with `stop_reading`.
        self.versions.word.compare_exchange(seen, next, AcqRel, Relaxed)
    }

    #[cold]
    fn replace_among_others(&self, next: *mut Block) -> bool {
        if let Some(old) = self.version() {
            // SAFETY: invariants 2, 3 and 4: we are a reader until we give up our share.
            unsafe {
                // MUTANT: late-reader-unpinned
                old.as_ref().state.pin();
                let mut seen = self.word;
                while self.is_same_version(seen) {
                    let Err(current) = self.exchange(seen, next) else {
                        // The word's share goes, and each reader but us gets one.
                        Version::release(old, CURRENT + 1 - (seen.addr() & READERS) as u64);
                        return true;
                    };
                    seen = current;
                }
                old.as_ref().state.unpin();
                Version::release(old, 1);
            }
        }
        // SAFETY: invariant 2: nobody else has seen it.
        version_at::<S>(next).inspect(|&new| unsafe { Version::free(new) });
        give_way();
        false
    }

    #[inline]
    fn is_same_version(&self, word: *mut Block) -> bool {
        self.version().is_some() && version_at(word) == self.version()
    }

    /// Changes nothing. True if no thread has replaced the version since it was read.
    #[inline]
    pub(crate) fn leave(self) -> bool {
        ManuallyDrop::new(self).stop_reading()
    }

    #[inline]
    fn stop_reading(&self) -> bool {
        let Some(version) = self.version() else { return true };
        let leave =
            |word: *mut Block| self.is_same_version(word).then(|| word.map_addr(|it| it - 1));
        // ORDERING: Release pairs with `replace`, and orders our reads before the version is freed.
        let is_current = self.versions.word.fetch_update(Release, Relaxed, leave).is_ok();
        if !is_current {
            // SAFETY: invariant 3: our count has been moved to `holders`, or is about to be.
            unsafe { Version::release(version, 1) };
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
