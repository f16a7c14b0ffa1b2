//! Atomics, fences and reference counts. Each operation but a fence is a step.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};

use crate::Site;
use crate::driver::{self, Point};
use crate::execution::{self, step, with};
use crate::memory::{Handle, Operation, Writing};
use crate::step::Access;
use crate::trace::What;

/// An atomic of any type, as 64 bits. With no site, an operation's ordering cannot be changed.
#[derive(Clone, Copy)]
pub(super) struct Word(pub Handle);

fn operation(name: &'static str, order: Ordering, site: Option<Site>) -> Operation {
    Operation { name, order: with(|execution| execution.reorder(site, name, order)), site }
}

impl Word {
    pub fn new(value: u64, site: Site) -> Self {
        Self(with(|execution| execution.create(value, site)))
    }

    pub fn destroy(self) {
        if execution::is_running() {
            with(|execution| execution.destroy(self.0));
        }
    }

    /// The latest value, with no step.
    fn peek(self) -> u64 {
        with(|execution| {
            let id = execution.access(self.0, "Debug", None);
            execution.memory.objects[id].value
        })
    }

    pub fn load(self, order: Ordering, site: Option<Site>) -> u64 {
        assert!(!matches!(order, Release | AcqRel), "a load cannot release");
        let load = operation("load", order, site);
        step(Point::Load(self.0, load.order), |execution| {
            let id = execution.access(self.0, load.name, site);
            execution.read(id, load)
        })
    }

    fn store(self, value: u64, order: Ordering, site: Option<Site>) {
        assert!(!matches!(order, Acquire | AcqRel), "a store cannot acquire");
        let store = operation("store", order, site);
        step(Point::Write(self.0, store.order), |execution| {
            let id = execution.access(self.0, store.name, site);
            execution.write(id, value, Writing::Store, store);
        });
    }

    fn update(
        self,
        name: &'static str,
        order: Ordering,
        site: Site,
        operand: u64,
        apply: fn(u64, u64) -> u64,
    ) -> u64 {
        let update = operation(name, order, Some(site));
        step(Point::Write(self.0, update.order), |execution| {
            let id = execution.access(self.0, name, update.site);
            let old = execution.memory.objects[id].value;
            execution.write(id, apply(old, operand), Writing::Update, update);
            old
        })
    }

    pub fn compare_exchange(
        self,
        expected: u64,
        new: u64,
        orders: [Ordering; 2],
        site: Option<Site>,
    ) -> Result<u64, u64> {
        assert!(!matches!(orders[1], Release | AcqRel), "a failed exchange cannot release");
        let success = operation("cas", orders[0], site);
        let failure = operation("failed cas", orders[1], site);
        let point =
            Point::Cas { atomic: self.0, expected, success: success.order, failure: failure.order };
        step(point, |execution| {
            let id = execution.access(self.0, success.name, site);
            if execution.memory.objects[id].value != expected {
                return Err(execution.read(id, failure));
            }
            execution.write(id, new, Writing::Update, success);
            Ok(expected)
        })
    }

    pub fn count_up(self, unit: u64, site: Option<Site>) {
        self.count(unit, Access::CountUp, Operation { name: "count up", order: Relaxed, site });
    }

    /// Returns the previous word if this was the last reference.
    pub fn count_down(self, unit: u64, order: Ordering, site: Option<Site>) -> Option<u64> {
        let old = self.count(unit, Access::CountDown, operation("count down", order, site));
        Some(old).filter(|old| old / unit == 1)
    }

    fn count(self, unit: u64, access: Access, operation: Operation) -> u64 {
        step(Point::Local, |execution| {
            let id = execution.access(self.0, operation.name, operation.site);
            let old = execution.memory.objects[id].value;
            let new = if access == Access::CountUp {
                old.wrapping_add(unit)
            } else {
                old.wrapping_sub(unit)
            };
            let how = if new < unit { Writing::Update } else { Writing::Commuting };
            execution.write(id, new, how, operation);
            if old < unit {
                execution.fail(format!(
                    "use after free: {} of #{id}, which has no references",
                    operation.name
                ));
            }
            if let (1.., Some(footprint)) = (new / unit, execution.footprint()) {
                footprint.access = access;
                footprint.count = u16::try_from(new / unit).unwrap_or(u16::MAX);
            }
            old
        })
    }
}

/// Adds a reference to a count kept in the bits from `unit` up. Fails if there was none.
#[track_caller]
pub fn count_up(word: &AtomicUsize, unit: usize) {
    word.word.count_up(unit as u64, Some(Location::caller()));
}

/// Removes a reference from such a count. Returns the previous word only if that was the last.
#[track_caller]
pub fn count_down(word: &AtomicUsize, unit: usize, order: Ordering) -> Option<usize> {
    word.word.count_down(unit as u64, order, Some(Location::caller())).map(|old| old as usize)
}

/// As [`std::sync::atomic::fence`].
#[track_caller]
pub fn fence(order: Ordering) {
    assert!(order != Relaxed, "a fence cannot be relaxed");
    let Operation { order, site, .. } = operation("fence", order, Some(Location::caller()));
    with(|execution| {
        if order != Relaxed && !execution.is_solo() {
            execution.fence(order);
            execution.note(site, What::Fence(order));
            if execution.is_on_loom() {
                driver::loom::fence(order);
            }
        }
    });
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

            #[track_caller]
            pub fn new(value: $type) -> Self {
                Self { word: Word::new(Self::ENCODE(value), Location::caller()), marker: PhantomData }
            }

            #[track_caller]
            pub fn load(&self, order: Ordering) -> $type {
                Self::DECODE(self.word.load(order, Some(Location::caller())))
            }

            #[track_caller]
            pub fn store(&self, value: $type, order: Ordering) {
                self.word.store(Self::ENCODE(value), order, Some(Location::caller()));
            }

            #[track_caller]
            pub fn swap(&self, value: $type, order: Ordering) -> $type {
                Self::DECODE(self.word.update("swap", order, Location::caller(), Self::ENCODE(value), |_, new| new))
            }

            #[track_caller]
            pub fn compare_exchange(&self, expected: $type, new: $type, success: Ordering, failure: Ordering) -> Result<$type, $type> {
                let (expected, new) = (Self::ENCODE(expected), Self::ENCODE(new));
                let site = Some(Location::caller());
                let result = self.word.compare_exchange(expected, new, [success, failure], site);
                result.map(Self::DECODE).map_err(Self::DECODE)
            }

            /// Fails spuriously only as [`Options::spurious`](crate::Options::spurious) says.
            #[track_caller]
            pub fn compare_exchange_weak(&self, expected: $type, new: $type, success: Ordering, failure: Ordering) -> Result<$type, $type> {
                if fails_spuriously() {
                    return Err(self.load(failure));
                }
                self.compare_exchange(expected, new, success, failure)
            }

            #[track_caller]
            pub fn fetch_update(&self, set: Ordering, fetch: Ordering, mut change: impl FnMut($type) -> Option<$type>) -> Result<$type, $type> {
                let mut seen = self.load(fetch);
                while let Some(new) = change(seen) {
                    match self.compare_exchange(seen, new, set, fetch) {
                        Ok(old) => return Ok(old),
                        Err(current) => seen = current,
                    }
                }
                Err(seen)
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
            fn drop(&mut self) {
                self.word.destroy();
            }
        }
    };
}

macro_rules! updates {
    ($name:ident, $type:ty: $($method:ident = $apply:expr),*) => {
        #[allow(missing_docs)]
        impl $name {
            $(
                #[track_caller]
                pub fn $method(&self, operand: $type, order: Ordering) -> $type {
                    let apply = |a, b| Self::ENCODE($apply(Self::DECODE(a), Self::DECODE(b)));
                    let (name, operand) = (stringify!($method), Self::ENCODE(operand));
                    Self::DECODE(self.word.update(name, order, Location::caller(), operand, apply))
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
