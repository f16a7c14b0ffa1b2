//! Atomics, fences and reference counts. Each operation but a fence is a step.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::atomic::Ordering::{self, Relaxed};

use super::word::{Operation, Word};
use crate::execution::with;
use crate::model::memory::Part;
use crate::rewind::tidily;
use crate::trace::Action;

/// A number that no other atomic has. Unlike addresses, these are in the same order in every execution.
pub fn rank<T>(atomic: &AtomicPtr<T>) -> usize {
    atomic.word.0.id()
}

/// Adds a reference to a count kept in the bits from `unit` up. Fails if there was none.
#[inline]
#[track_caller]
pub fn count_up(word: &AtomicU64, unit: u64) {
    let site = Some(Location::caller());
    tidily(|| word.word.count_up(unit, site));
}

/// Removes a reference from such a count. Returns the previous word only if that was the last.
#[inline]
#[track_caller]
pub fn count_down(word: &AtomicU64, unit: u64, order: Ordering) -> Option<u64> {
    let site = Some(Location::caller());
    tidily(|| word.word.count_down(unit, order, site))
}

/// Removes a reference from such a count, unless it is the last. It then reads the word, and returns that.
#[inline]
#[track_caller]
pub fn count_down_unless_last(
    word: &AtomicU64,
    unit: u64,
    order: Ordering,
    last: Ordering,
) -> Option<u64> {
    let site = Some(Location::caller());
    tidily(|| word.word.count_down_unless_last(unit, [order, last], site))
}

/// Loads the bits below such a count. It commutes with changes to the count.
#[inline]
#[track_caller]
pub fn load_flags(word: &AtomicU64, unit: u64, order: Ordering) -> u64 {
    let site = Some(Location::caller());
    tidily(|| word.word.load_part(Part::Flags(unit), order, site))
}

/// As `fetch_update`, on the bits below such a count. It commutes with changes to the count.
#[inline]
#[track_caller]
pub fn update_flags(
    word: &AtomicU64,
    unit: u64,
    set: Ordering,
    fetch: Ordering,
    change: impl Fn(u64) -> Option<u64>,
) -> Result<u64, u64> {
    let site = Some(Location::caller());
    tidily(|| word.word.try_update(Part::Flags(unit), [set, fetch], site, &change))
}

/// As [`std::sync::atomic::fence`].
#[track_caller]
pub fn fence(order: Ordering) {
    assert!(order != Relaxed, "a fence cannot be relaxed");
    let site = Some(Location::caller());
    let order = Operation::new("fence", order, site).order;
    with(|execution| {
        if order != Relaxed && !execution.is_solo() {
            execution.memory.fence(execution.threads.current, order);
            execution.log(site, Action::Fence(order));
            execution.driver.fenced(order);
        }
    });
}

/// What `get_mut` gives. The runtime only reads through that.
struct Exclusive<T>(T);

impl<T> std::ops::Deref for Exclusive<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

fn fails_spuriously() -> bool {
    with(|execution| {
        execution.me().exchange_was_spurious ^= execution.options.spurious;
        execution.me().exchange_was_spurious
    })
}

macro_rules! atomic {
    ($name:ident $(<$generic:ident>)?, $type:ty, $encode:expr, $decode:expr) => {
        #[doc = concat!("As [`std::sync::atomic::", stringify!($name), "`].")]
        pub struct $name $(<$generic>)? {
            word: Word,
            marker: PhantomData<std::sync::atomic::$name $(<$generic>)?>,
        }

        #[allow(missing_docs)]
        impl $(<$generic>)? $name $(<$generic>)? {
            const ENCODE: fn($type) -> u64 = $encode;
            const DECODE: fn(u64) -> $type = $decode;

            #[inline]
            #[track_caller]
            pub fn new(value: $type) -> Self {
                let site = Location::caller();
                Self { word: tidily(|| Word::new(Self::ENCODE(value), site)), marker: PhantomData }
            }

            #[inline]
            #[track_caller]
            pub fn load(&self, order: Ordering) -> $type {
                let site = Some(Location::caller());
                Self::DECODE(tidily(|| self.word.load(order, site)))
            }

            #[inline]
            #[track_caller]
            pub fn store(&self, value: $type, order: Ordering) {
                let site = Location::caller();
                tidily(|| self.word.store(Self::ENCODE(value), order, site));
            }

            #[inline]
            #[track_caller]
            pub fn swap(&self, value: $type, order: Ordering) -> $type {
                let site = Location::caller();
                Self::DECODE(tidily(|| self.word.update("swap", order, site, Self::ENCODE(value), |_, new| new)))
            }

            #[inline]
            #[track_caller]
            pub fn compare_exchange(&self, expected: $type, new: $type, success: Ordering, failure: Ordering) -> Result<$type, $type> {
                let (expected, new) = (Self::ENCODE(expected), Self::ENCODE(new));
                let site = Some(Location::caller());
                let result = tidily(|| self.word.compare_exchange(expected, new, [success, failure], site));
                result.map(Self::DECODE).map_err(Self::DECODE)
            }

            /// Fails spuriously only as [`Options::spurious`](crate::Options::spurious) says.
            #[inline]
            #[track_caller]
            pub fn compare_exchange_weak(&self, expected: $type, new: $type, success: Ordering, failure: Ordering) -> Result<$type, $type> {
                if tidily(fails_spuriously) {
                    return Err(self.load(failure));
                }
                self.compare_exchange(expected, new, success, failure)
            }

            /// One step. `change` must take no step, and depend only on its argument.
            #[inline]
            #[track_caller]
            pub fn fetch_update(&self, set: Ordering, fetch: Ordering, change: impl Fn($type) -> Option<$type>) -> Result<$type, $type> {
                let (site, change) = (Some(Location::caller()), |old| change(Self::DECODE(old)).map(Self::ENCODE));
                let result = tidily(|| self.word.try_update(Part::Whole, [set, fetch], site, &change));
                result.map(Self::DECODE).map_err(Self::DECODE)
            }

            /// The value, with no step. Every other use must have happened before.
            #[inline]
            pub fn get_mut(&mut self) -> impl std::ops::Deref<Target = $type> {
                Exclusive(Self::DECODE(tidily(|| self.word.read_exclusively())))
            }
        }

        impl $(<$generic>)? Default for $name $(<$generic>)? {
            #[track_caller]
            fn default() -> Self {
                Self::new(Self::DECODE(0))
            }
        }

        impl $(<$generic>)? fmt::Debug for $name $(<$generic>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Self::DECODE(self.word.peek()).fmt(f)
            }
        }

        impl $(<$generic>)? Drop for $name $(<$generic>)? {
            #[inline]
            fn drop(&mut self) {
                tidily(|| self.word.destroy());
            }
        }
    };
}

macro_rules! updates {
    ($name:ident, $type:ty: $($method:ident = $apply:expr),*) => {
        #[allow(missing_docs)]
        impl $name {
            $(
                #[inline]
                #[track_caller]
                pub fn $method(&self, operand: $type, order: Ordering) -> $type {
                    let apply = |a, b| Self::ENCODE($apply(Self::DECODE(a), Self::DECODE(b)));
                    let (name, operand) = (stringify!($method), Self::ENCODE(operand));
                    let site = Location::caller();
                    Self::DECODE(tidily(|| self.word.update(name, order, site, operand, apply)))
                }
            )*
        }
    };
}

macro_rules! integer {
    ($name:ident, $type:ty) => {
        atomic!($name, $type, |value| value as u64, |bits| bits as $type);
        updates!($name, $type: fetch_add = <$type>::wrapping_add, fetch_sub = <$type>::wrapping_sub);
        updates!($name, $type: fetch_or = |a, b| a | b, fetch_and = |a, b| a & b, fetch_xor = |a, b| a ^ b);
    };
}

integer!(AtomicU32, u32);
integer!(AtomicU64, u64);
integer!(AtomicUsize, usize);
atomic!(AtomicBool, bool, u64::from, |bits| bits != 0);
updates!(AtomicBool, bool: fetch_or = |a, b| a | b, fetch_and = |a, b| a & b);
atomic!(AtomicPtr<T>, *mut T, |pointer| pointer.expose_provenance() as u64, |bits| {
    std::ptr::with_exposed_provenance_mut(bits as usize)
});
