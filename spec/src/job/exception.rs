//! Exceptions, as far as the Job laws tell them apart.

use super::{JobId, Phase};

/// An exception object. Equal values are the same object.
///
/// The driver numbers its own exceptions. Those that the library makes are named by where they
/// arise, so two schedules that make the same ones in a different order reach equal states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Exception {
    /// Anything that is not a cancellation.
    Failure(Failure),
    /// A cancellation that the driver made.
    Cancellation(u32),
    /// A timeout's cancellation, which the driver made.
    Timeout(u32),
    /// The cancellation made for a child of a job that has none to hand down (`CAN-2`, `JOB-4`).
    /// Kotlin makes one per child; no law tells those copies apart.
    Derived {
        /// The job that it comes from.
        from: JobId,
        /// That job's phase at the time, which Kotlin puts in the message.
        phase: Phase,
        /// That job's failure, if it had one.
        cause: Option<Failure>,
    },
}

/// An exception that is not a cancellation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Failure {
    /// One that the driver made.
    Given(u32),
    /// The wrapper round what handlers threw during one walk of a job's list (`JOB-8`).
    Wrapper(JobId, Walk),
    /// That of a job which a parent refused, although nothing had cancelled the parent (`RUST-11`).
    Refusal(JobId),
}

/// The two occasions on which a job goes through its list. Each comes at most once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Walk {
    /// On getting its first cause.
    Cancelling,
    /// On becoming final.
    Final,
}

impl Exception {
    /// The driver's failure number `id`.
    pub const fn failure(id: u32) -> Self {
        Self::Failure(Failure::Given(id))
    }

    /// Whether this is anything but a cancellation.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failure(_))
    }

    pub(super) fn is_timeout(self) -> bool {
        matches!(self, Self::Timeout(_))
    }
}

/// Picks the final exception from a job's distinct causes, in order of arrival (`EXC-1`).
pub(super) fn final_exception(causes: &[Exception]) -> Option<Exception> {
    let (&first, later) = causes.split_first()?;
    let failure = causes.iter().find(|cause| cause.is_failure());
    let next_timeout = later.iter().find(|cause| first.is_timeout() && cause.is_timeout());
    Some(*failure.or(next_timeout).unwrap_or(&first))
}
