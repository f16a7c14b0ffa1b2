//! What the safeguards of Rust's semantics know of a job, beside its state. Under Kotlin's
//! semantics this word is never touched.
//!
//! | Bits | Meaning |
//! |---|---|
//! | 0-13 | a [`Mark`] each. None is ever cleared |
//! | 14-39 | the claimants: handles through which a caller may yet get the job's failure |
//! | 40-63 | the shields: things of ours that have yet to wake the body |
//!
//! Neither count guards memory, so one that overflows is not unsafe.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::Trigger;
use crate::sys::AtomicU64;

const CLAIMANT: u64 = 1 << 14;
const SHIELD: u64 = 1 << 40;

#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// The body returned a value.
    HasValue = 1 << 0,
    /// The body returned `Ok`, with nothing in it to lose.
    ReturnedUnit = 1 << 1,
    /// The job's cancellation reached a child that it would otherwise have waited for.
    CutChildShort = 1 << 2,
    /// A caller has been given the job's failure, or it has been reported.
    Delivered = 1 << 3,
    /// The job ends with a failure that no parent accepts, so it is owed to a claimant.
    Owes = 1 << 4,
    /// `cancel_children` is about to cancel it.
    Doomed = 1 << 5,
    /// A timeout around it has expired.
    Overdue = 1 << 6,
    /// A handler of the user's has been added to it.
    HasHandler = 1 << 7,
    /// It was failed directly, and not by a child.
    OwnFailure = 1 << 8,
    /// One of its handlers is to run when it is cancelled.
    HasCancellingHandler = 1 << 9,
    /// A caller was given its first failure before it was final, and so before any later one.
    FirstDelivered = 1 << 10,
    /// A caller has asked whether its `Ok(())` stands, and [`Mark::UnitStands`] is the answer for good.
    UnitJudged = 1 << 11,
    UnitStands = 1 << 12,
    /// A wait in its body, such as a scope, has held a shield.
    HadShieldedWait = 1 << 13,
}

/// The word at one moment.
#[derive(Clone, Copy)]
pub(super) struct Seen(u64);

impl Seen {
    pub(super) fn has(self, mark: Mark) -> bool {
        self.0 & mark as u64 != 0
    }

    pub(super) fn claimants(self) -> u64 {
        self.0 % SHIELD / CLAIMANT
    }

    pub(super) fn shields(self) -> u64 {
        self.0 / SHIELD
    }
}

pub(super) struct Marks(AtomicU64);

impl Marks {
    /// Whoever makes a job is its first claimant.
    pub(super) fn new() -> Self {
        Self(AtomicU64::new(CLAIMANT))
    }

    /// For a mark that was set before a change of state which the caller has seen.
    #[inline]
    pub(super) fn peek(&self) -> Seen {
        Seen(self.0.load(Relaxed))
    }

    /// For a mark that the next change of state publishes.
    #[inline]
    pub(super) fn note(&self, mark: Mark) {
        self.0.fetch_or(mark as u64, Relaxed);
    }

    /// For a handler that is about to be listed, which publishes the marks.
    pub(super) fn note_handler(&self, trigger: Trigger) {
        let early =
            if trigger == Trigger::Cancelling { Mark::HasCancellingHandler as u64 } else { 0 };
        self.0.fetch_or(Mark::HasHandler as u64 | early, Relaxed);
    }

    /// Sets `mark` if there is one, and returns the word as it was. Of two threads that call this,
    /// the second sees all that the first did before.
    pub(super) fn publish(&self, mark: Option<Mark>) -> Seen {
        // ORDERING: AcqRel pairs with itself.
        // MUTANT: marks-published
        Seen(self.0.fetch_or(mark.map_or(0, |mark| mark as u64), AcqRel))
    }

    pub(super) fn add_claimant(&self) {
        self.0.fetch_add(CLAIMANT, Relaxed);
    }

    /// Returns the word as it was.
    pub(super) fn remove_claimant(&self) -> Seen {
        Seen(self.0.fetch_sub(CLAIMANT, Relaxed))
    }

    /// Whether the job's `Ok(())` stands. A walk that has fallen behind cannot change the first answer.
    pub(super) fn judge_unit(&self) -> bool {
        let judge = |word| {
            let stands =
                if Seen(word).has(Mark::CutChildShort) { 0 } else { Mark::UnitStands as u64 };
            (!Seen(word).has(Mark::UnitJudged)).then_some(word | Mark::UnitJudged as u64 | stands)
        };
        match self.0.fetch_update(Relaxed, Relaxed, judge) {
            Ok(before) => !Seen(before).has(Mark::CutChildShort),
            Err(judged) => Seen(judged).has(Mark::UnitStands),
        }
    }

    pub(super) fn add_shield(&self) {
        self.0.fetch_add(SHIELD, Relaxed);
    }

    /// Returns the word as it was.
    pub(super) fn remove_shield(&self) -> Seen {
        Seen(self.0.fetch_sub(SHIELD, Relaxed))
    }
}
