//! The scheduler's one shared word, on which every decision to wake, start or retire is made.
//!
//! | Bits | Field | Meaning |
//! |---|---|---|
//! | 0-20 | `permits` | CPU permits that nobody holds |
//! | 21-41 | `idle` | sleepers on the idle stack, less the orders that are on their way to it |
//! | 42-62 | `workers` | workers, with those that are being started |
//! | 63 | `closed` | the scheduler has been shut down |

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{Event, Task};
use crate::sys::AtomicU64;

const FIELD_BITS: u32 = 21;

/// The most that a field holds.
pub(super) const LIMIT: usize = (1 << FIELD_BITS) - 1;

/// The word, unpacked.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the table above has the fields")]
pub struct Census {
    pub permits: usize,
    pub idle: usize,
    pub workers: usize,
    pub closed: bool,
}

impl Census {
    #[inline]
    fn unpack(word: u64) -> Self {
        let field = |index: u32| (word >> (index * FIELD_BITS)) as usize & LIMIT;
        Self { permits: field(0), idle: field(1), workers: field(2), closed: word >> 63 == 1 }
    }

    fn pack(self) -> u64 {
        let fields = [self.closed.into(), self.workers, self.idle, self.permits];
        fields.into_iter().fold(0, |word, field| word << FIELD_BITS | field as u64)
    }
}

/// The census, packed into one word. It has a cache line to itself, as every submission reads it.
#[repr(align(128))]
pub(super) struct AtomicCensus<T>(AtomicU64, PhantomData<fn(T)>);

impl<T: Task> AtomicCensus<T> {
    pub(super) fn new(permits: usize) -> Self {
        let census = Census { permits, idle: 0, workers: 0, closed: false };
        Self(AtomicU64::new(census.pack()), PhantomData)
    }

    /// Reads the census without synchronising with those who changed it.
    #[inline]
    pub(super) fn peek(&self) -> Census {
        let census = Census::unpack(self.0.load(Relaxed));
        T::observe(Event::Read(census));
        census
    }

    /// Reads the census, and sees all that other threads did before they changed it.
    pub(super) fn load(&self) -> Census {
        // ORDERING: Acquire pairs with every `try_change`, as they form one release sequence. So
        // `wait_for_workers` sees what the workers did, and `Pool::has_room` sees the blocking
        // tasks that others counted.
        Census::unpack(self.0.load(Acquire))
    }

    /// Applies `change` atomically, unless it returns `None`. It may be called more than once.
    pub(super) fn try_change<R>(&self, change: impl Fn(&mut Census) -> Option<R>) -> Option<R> {
        loop {
            let before = self.load();
            T::observe(Event::Read(before));
            let mut after = before;
            let result = change(&mut after)?;
            // ORDERING: Release, for `load`.
            if self.0.compare_exchange_weak(before.pack(), after.pack(), Release, Relaxed).is_ok() {
                T::observe(Event::Wrote(after));
                return Some(result);
            }
        }
    }

    /// Applies `change` atomically, and returns the new census.
    pub(super) fn change(&self, change: impl Fn(&mut Census)) -> Census {
        let changed = self.try_change(|census| {
            change(census);
            Some(*census)
        });
        changed.expect("this change never declines")
    }
}
