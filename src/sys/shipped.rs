//! The primitives as shipped: std and crossbeam-epoch.
//!
//! It adds no algorithm of its own. Its `unsafe` functions pass these duties on to their callers:
//!
//! 1. What [`allocate`] made is freed at most once, after its last use.
//! 2. What is deferred may run on any thread, at any time after the guards that exist then are gone.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering;

use crossbeam_epoch::{Collector, LocalHandle};

use crate::stack::GrowingStack;

pub use std::sync::Arc;
pub use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, fence};
pub use std::thread::LocalKey;
pub use std::thread_local;
pub use std::time::Instant;

/// Threads and parking.
pub mod thread {
    pub use std::thread::{Builder, Thread, ThreadId, current, park, park_timeout, sleep};
    use std::time::{Duration, Instant};

    /// A thread collects garbage once it has been idle for this long.
    const QUIET: Duration = Duration::from_millis(50);

    /// Parks a thread that has no work, for at most `limit`. Like `park`, it may return early.
    ///
    /// Garbage is otherwise freed only by later pins, of which an idle program makes none.
    pub fn rest(limit: Option<Duration>) {
        if !super::has_garbage() || limit.is_some_and(|limit| limit <= QUIET) {
            return limit.map_or_else(park, park_timeout);
        }
        let start = Instant::now();
        park_timeout(QUIET);
        if start.elapsed() >= QUIET {
            super::collect_garbage();
        }
    }
}

/// Makes a call in a recursion whose depth users decide, on a new stack if this one is running out.
#[inline]
pub fn with_room_on_stack<T>(call: impl FnOnce() -> T) -> T {
    // Users' tasks run inside the call, and expect much of a normal thread's stack.
    const ROOM: usize = 1 << 20;
    stacker::maybe_grow(ROOM, 8 * ROOM, call)
}

/// Wraps a std `Arc`, which unlike the checkers' can be unsized to `dyn Trait`.
pub fn arc_from_std<T: ?Sized>(arc: std::sync::Arc<T>) -> Arc<T> {
    arc
}

/// Declares a static that is made on first use. Under the checkers each execution has its own.
macro_rules! lazy_global {
    ($(#[$attribute:meta])* static $name:ident: $type:ty = $value:expr;) => {
        $(#[$attribute])*
        static $name: std::sync::LazyLock<$type> = std::sync::LazyLock::new(|| $value);
    };
}
pub(crate) use lazy_global;

/// Declares a plain static. Unlike [`lazy_global`], whose first use makes others wait, it is lock-free.
macro_rules! global {
    ($(#[$attribute:meta])* static $name:ident: $type:ty = $value:expr;) => {
        $(#[$attribute])*
        static $name: $type = $value;
    };
}
pub(crate) use global;

/// Makes a function `const`. The checkers' atomics cannot be made in a constant.
macro_rules! const_if_shipped {
    ($(#[$attribute:meta])* $visibility:vis fn $($function:tt)*) => {
        $(#[$attribute])*
        $visibility const fn $($function)*
    };
}
pub(crate) use const_if_shipped;

/// Adds a reference to a count kept in the bits from `unit` up. The caller holds one already.
///
/// Unlike `fetch_add` it returns nothing, so the exhaustive search need not try both orders of two
/// such calls.
#[inline]
pub fn count_up(word: &AtomicU64, unit: u64) {
    // ORDERING: Relaxed, as the reference that the caller holds keeps the object alive.
    if word.fetch_add(unit, Ordering::Relaxed) > i64::MAX as u64 {
        // Forgotten handles must not wrap the count round to a free.
        std::process::abort();
    }
}

/// A number that no other live atomic has, for putting objects in an order.
///
/// It is the address. The checkers give one that is the same in every execution, as a replay needs.
#[inline]
pub fn rank<T>(atomic: &AtomicPtr<T>) -> usize {
    std::ptr::from_ref(atomic).addr()
}

/// Removes a reference from such a count. Returns the previous word only if that was the last.
#[inline]
pub fn count_down(word: &AtomicU64, unit: u64, order: Ordering) -> Option<u64> {
    Some(word.fetch_sub(unit, order)).filter(|previous| previous / unit == 1)
}

/// Removes a reference from such a count, unless it seems to be the last. It then leaves the word as it
/// is, and returns it, as read with the ordering `last`.
#[inline]
pub fn count_down_unless_last(
    word: &AtomicU64,
    unit: u64,
    order: Ordering,
    last: Ordering,
) -> Option<u64> {
    word.fetch_update(order, last, |seen| (seen >= 2 * unit).then(|| seen - unit)).err()
}

/// Loads the bits below such a count. As it learns nothing of the count, the exhaustive search need not
/// order it with changes to that.
#[inline]
pub fn load_flags(word: &AtomicU64, unit: u64, order: Ordering) -> u64 {
    word.load(order) % unit
}

/// As `fetch_update`, on the bits below such a count, and likewise.
#[inline(always)]
pub fn update_flags(
    word: &AtomicU64,
    unit: u64,
    set: Ordering,
    fetch: Ordering,
    change: impl Fn(u64) -> Option<u64>,
) -> Result<u64, u64> {
    let change = |seen: u64| Some(seen ^ (seen % unit) ^ change(seen % unit)?);
    word.fetch_update(set, fetch, change).map(|seen| seen % unit).map_err(|seen| seen % unit)
}

/// A cell whose accesses the checkers test for data races.
#[derive(Debug, Default)]
pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    /// Makes a cell.
    pub fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    /// Reads through the pointer, for as long as `read` runs.
    #[inline]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    /// Writes through the pointer, for as long as `write` runs.
    #[inline(always)]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}

/// Moves `value` to the heap. The checkers fail an execution that does not free it.
#[inline(always)]
pub fn allocate<T>(value: T) -> NonNull<T> {
    NonNull::from(Box::leak(Box::new(value)))
}

/// Drops and frees what [`allocate`] made. The checkers fail any later use of its atomics or cells.
///
/// # Safety
/// `pointer` came from `allocate::<T>`, and nobody uses it again.
#[inline]
pub unsafe fn free<T>(pointer: NonNull<T>) {
    // SAFETY: invariant 1: `allocate` leaked this box.
    drop(unsafe { Box::from_raw(pointer.as_ptr()) });
}

/// While it lives, nothing that this thread can still reach is reclaimed. No user code runs under it.
pub struct Guard(crossbeam_epoch::Guard, AfterUnpin);

struct AfterUnpin;

/// A thread collects after this many deferrals, since it may never rest or pin again.
const DEFERRALS_PER_COLLECTION: usize = 1024;

thread_local! {
    static PARTICIPANT: LocalHandle = collector().register();
    /// How much this thread has deferred since it last collected.
    static DEFERRED: Cell<usize> = const { Cell::new(0) };
}

/// How much garbage other threads' pins have kept from being collected. It only decides how hard a
/// resting thread tries, so every use is Relaxed.
static LEFT_OVER: AtomicUsize = AtomicUsize::new(0);

impl Drop for AfterUnpin {
    #[inline]
    fn drop(&mut self) {
        if DEFERRED.get() >= DEFERRALS_PER_COLLECTION
            && PARTICIPANT.try_with(LocalHandle::is_pinned) == Ok(false)
        {
            collect(DEFERRED.take());
        }
    }
}

fn has_garbage() -> bool {
    DEFERRED.get() > 0 || LEFT_OVER.load(Ordering::Relaxed) > 0
}

/// Frees what this thread has deferred and what others had to leave, unless a thread is pinned.
pub fn collect_garbage() {
    if has_garbage() {
        collect(DEFERRED.take() + LEFT_OVER.swap(0, Ordering::Relaxed));
    }
}

#[cold]
fn collect(deferrals: usize) {
    // A flush frees up to 8 bags of 64, and the bags then are garbage themselves.
    const DEFERRALS_PER_FLUSH: usize = 256;
    const FLUSHES_FOR_GRACE_PERIOD: usize = 8;

    // Garbage is freed in order, so once this marker is freed, all of this thread's garbage is.
    let last = Arc::new(());
    let freed = Arc::downgrade(&last);
    pin().0.defer(move || drop(last));
    (0..FLUSHES_FOR_GRACE_PERIOD + deferrals / DEFERRALS_PER_FLUSH).for_each(|_| flush_garbage());
    if freed.strong_count() > 0 {
        LEFT_OVER.fetch_add(deferrals, Ordering::Relaxed);
    }
}

/// A collector of our own. Pinning the global one would run other crates' destructors, which may
/// panic or block.
fn collector() -> &'static Collector {
    static COLLECTOR: GrowingStack<Collector> = GrowingStack::new();
    COLLECTOR.newest_or_push(Collector::new)
}

/// Pins the current thread. Pins nest.
#[inline]
pub fn pin() -> Guard {
    // A thread that is exiting may have dropped `PARTICIPANT`. It then registers a temporary one,
    // which the guard keeps alive.
    let pinned = PARTICIPANT.try_with(LocalHandle::pin);
    Guard(pinned.unwrap_or_else(|_| collector().register().pin()), AfterUnpin)
}

/// Hands this thread's garbage to the collector, and frees some that is due. Tests of memory use it too.
#[doc(hidden)]
pub fn flush_garbage() {
    pin().0.flush();
}

impl Guard {
    /// Runs `reclaim`, on any thread, once every guard that exists now is gone.
    ///
    /// # Safety
    /// `reclaim` is safe to send and to run then, and runs no user code.
    #[inline]
    pub unsafe fn defer(&self, reclaim: impl FnOnce() + 'static) {
        DEFERRED.set(DEFERRED.get() + 1);
        // SAFETY: invariant 2.
        unsafe { self.0.defer_unchecked(reclaim) }
    }
}

#[test]
fn a_thread_that_has_deferred_much_frees_it_as_it_unpins() {
    let frees_all = || {
        let (garbage, guard) = (Arc::new(()), pin());
        for share in std::iter::repeat_n(garbage.clone(), 50 * DEFERRALS_PER_COLLECTION) {
            // SAFETY: invariant 2: any thread may drop it.
            unsafe { guard.defer(move || drop(share)) };
        }
        drop(guard);
        Arc::strong_count(&garbage) == 1
    };
    // The pins of other tests can spoil an attempt.
    assert!((0..200).any(|_| frees_all()));
}
