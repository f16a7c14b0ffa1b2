//! The word that lets one thread at a time poll a body, and loses no wake.
//!
//! | Bit | Meaning |
//! |---|---|
//! | `QUEUED` | a runnable exists, so further wakes need do nothing |
//! | `RUNNING` | a thread owns the body |
//! | `AGAIN` | the runnable ran meanwhile, and left its turn to that thread |
//! | `ABANDONED` | the runnable was dropped meanwhile, so that thread must drop the body |
//! | `ENDED` | the body is gone. `RUNNING` stays set for good |
//!
//! A wake during a poll is dispatched at once, and not when the poll ends. So it keeps its place in
//! a first-in, first-out queue, ahead of whatever the waking thread dispatches next (`DISP-1`).

use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};

use crate::job::Activity;
use crate::sys::AtomicU32;

const QUEUED: u32 = 0b00001;
const RUNNING: u32 = 0b00010;
const AGAIN: u32 = 0b00100;
const ABANDONED: u32 = 0b01000;
const ENDED: u32 = 0b10000;

pub(super) struct Turns(AtomicU32);

/// What the waker of a coroutine must do.
#[must_use]
pub(super) enum Woken {
    Nothing,
    Dispatch,
    /// As `Dispatch`, for a body that is still being polled.
    DispatchRunning,
}

/// How a poll that returned `Pending` wants to go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pause {
    Wait,
    /// As `Wait`, on a thread that may not take a second turn.
    WaitElsewhere,
    Yield,
}

/// What the thread that polled must do.
#[must_use]
pub(super) enum Paused {
    Nothing,
    Dispatch,
    /// It still owns the body.
    PollAgain,
    /// It still owns the body.
    Abandon,
}

impl Turns {
    /// The first runnable is counted from the start, so nobody has to ask for it.
    pub(super) fn new() -> Self {
        Self(AtomicU32::new(QUEUED))
    }

    pub(super) fn wake(&self) -> Woken {
        // ORDERING: Release pairs with `update`, so the next poll sees what it was woken for.
        // MUTANT: wake-skipped-on-stale-read
        let seen = self.0.fetch_or(QUEUED, Release);
        match (seen & (QUEUED | ENDED), seen & RUNNING) {
            (0, 0) => Woken::Dispatch,
            (0, _) => Woken::DispatchRunning,
            _ => Woken::Nothing,
        }
    }

    /// Uses up the runnable. True if the caller now owns the body.
    #[must_use]
    #[inline]
    pub(super) fn begin(&self) -> bool {
        // MUTANT: wake-lost-during-poll
        self.own_or_leave(AGAIN)
    }

    /// Like [`Self::begin`], for one who comes to drop the body.
    #[must_use]
    pub(super) fn begin_abandoning(&self) -> bool {
        self.own_or_leave(ABANDONED)
    }

    #[inline]
    fn own_or_leave(&self, message: u32) -> bool {
        let next = |seen| seen & !QUEUED | if seen & RUNNING == 0 { RUNNING } else { message };
        self.update(QUEUED, |seen| (next(seen), seen & RUNNING == 0))
    }

    #[inline]
    pub(super) fn pause(&self, pause: Pause) -> Paused {
        self.update(RUNNING, |seen| {
            let again = seen & AGAIN != 0;
            if seen & ABANDONED != 0 {
                (seen, Paused::Abandon)
            } else if again && pause == Pause::Wait {
                (seen & !AGAIN, Paused::PollAgain)
            } else if (again || pause == Pause::Yield) && seen & QUEUED == 0 {
                (QUEUED, Paused::Dispatch)
            } else {
                (seen & QUEUED, Paused::Nothing)
            }
        })
    }

    /// For the owner, once it has dropped the body.
    pub(super) fn end(&self) {
        self.0.fetch_or(ENDED, Relaxed);
    }

    pub(super) fn activity(&self) -> Activity {
        match self.0.load(Relaxed) {
            seen if seen & ENDED != 0 => Activity::Ended,
            seen if seen & RUNNING != 0 => Activity::Running,
            seen if seen & QUEUED != 0 => Activity::Queued,
            _ => Activity::Suspended,
        }
    }

    /// Starts from the `likely` word, which spares a load.
    #[inline]
    fn update<T>(&self, likely: u32, change: impl Fn(u32) -> (u32, T)) -> T {
        let mut seen = likely;
        loop {
            let (next, result) = change(seen);
            // ORDERING: AcqRel passes the body from one owner to the next, and pairs with `wake`.
            match self.0.compare_exchange(seen, next, AcqRel, Relaxed) {
                Ok(_) => return result,
                Err(current) => seen = current,
            }
        }
    }
}
