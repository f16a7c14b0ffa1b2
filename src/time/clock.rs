//! Real and virtual time.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::sys::{AtomicU64, Instant, lazy_global};

lazy_global! {
    /// All real clocks count from here, so a timer can move from one event loop to another.
    static ORIGIN: Instant = Instant::now();
}

/// Nanoseconds since a clock's origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(pub(crate) u64);

impl Moment {
    pub(crate) const NEVER: Moment = Moment(u64::MAX);

    /// As in Kotlin, a wait of this length, about 146 years, never ends.
    const ENDLESS: Duration = Duration::from_nanos(i64::MAX as u64 / 2);

    pub(crate) fn after(self, wait: Duration) -> Moment {
        if wait < Self::ENDLESS {
            Moment(self.0.saturating_add(wait.as_nanos() as u64))
        } else {
            Self::NEVER
        }
    }

    pub(crate) fn since(self, earlier: Moment) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0))
    }

    pub(crate) fn to_instant(self) -> Instant {
        *ORIGIN + self.since(Moment(0))
    }
}

pub(crate) enum Clock {
    Real,
    /// Nanoseconds of virtual time. Only the thread of the clock's event loop advances them.
    Virtual(AtomicU64),
}

impl Clock {
    pub(crate) fn new_virtual() -> Self {
        Self::Virtual(AtomicU64::new(0))
    }

    pub(crate) fn now(&self) -> Moment {
        match self {
            Self::Real => Moment(0).after(ORIGIN.elapsed()),
            Self::Virtual(now) => Moment(now.load(Relaxed)),
        }
    }

    /// Moves a virtual clock forward. A real one moves by itself.
    pub(crate) fn advance_to(&self, moment: Moment) {
        if let Self::Virtual(now) = self {
            now.store(moment.max(self.now()).0, Relaxed);
        }
    }
}
