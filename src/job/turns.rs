//! Lets one thread at a time own a body, and loses no wake. The bits are in the job's status word.
//!
//! A wake during a poll is dispatched at once, and not when the poll ends. So it keeps its place in
//! a first-in, first-out queue, ahead of whatever the waking thread dispatches next (`DISP-1`).

use super::status::{ABANDONED, AGAIN, BODY_GONE, QUEUED, RUNNING};
use super::{Activity, Ender, Ending, Job};
use crate::exception::{Exception, Result};

/// The right to poll or drop the body of a job. There is at most one for each job.
#[must_use = "the body can never run again"]
pub(crate) struct Turn<'j>(&'j Job);

/// A handle that stands for the job's one runnable, which the waker must dispatch.
#[must_use]
pub(crate) struct Woken {
    pub(crate) runnable: Job,
    /// Whether the body is still being polled.
    pub(crate) is_running: bool,
}

/// How a poll that returned `Pending` wants to go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pause {
    Wait,
    /// As `Wait`, on a thread that may not take a second turn.
    WaitElsewhere,
    Yield,
    /// As `Yield`, for a thread that will queue again the runnable that it has.
    YieldInSeries,
}

/// What the thread that polled must do.
#[must_use]
pub(crate) enum Paused<'j> {
    Nothing,
    Dispatch(Job),
    Requeue,
    PollAgain(Turn<'j>),
    Abandon(Turn<'j>),
}

impl Job {
    /// Asks for a turn. `None` if one is queued already, or the body is gone.
    #[inline]
    pub(crate) fn wake(&self) -> Option<Woken> {
        // Even a wake that changes nothing is an update, so the next poll sees what it was woken for.
        // MUTANT: wake-skipped-on-stale-read
        let (before, runnable) =
            self.change_turn_and_clone(|it| (it | QUEUED, it & (QUEUED | BODY_GONE) == 0));
        Some(Woken { runnable: runnable?, is_running: before & RUNNING != 0 })
    }

    /// Uses up the runnable. `None` if another thread owns the body, and will poll it again.
    #[inline]
    pub(crate) fn begin_turn(&self) -> Option<Turn<'_>> {
        // MUTANT: wake-lost-during-poll
        self.own_or_leave(AGAIN)
    }

    /// Like [`Self::begin_turn`], for one who comes to drop the body.
    pub(crate) fn begin_last_turn(&self) -> Option<Turn<'_>> {
        self.own_or_leave(ABANDONED)
    }

    /// For the one who has cancelled a job that was New. Its first turn stays counted as queued, so no
    /// wake makes a runnable.
    pub(crate) fn begin_only_turn(&self) -> Turn<'_> {
        let before = self.change_turn(|it| it | RUNNING);
        assert!(before & RUNNING == 0, "a job that is New has had no turn");
        Turn(self)
    }

    #[inline]
    fn own_or_leave(&self, message: u64) -> Option<Turn<'_>> {
        let next = |it| it & !QUEUED | if it & RUNNING == 0 { RUNNING } else { message };
        (self.change_turn(next) & RUNNING == 0).then_some(Turn(self))
    }

    /// What the body is doing, if it has turns of its own.
    pub(crate) fn activity(&self) -> Option<Activity> {
        self.role().has_turns().then(|| match self.turn() {
            _ if self.phase() == super::Phase::New => Activity::Unstarted,
            turn if turn & BODY_GONE != 0 => Activity::Ended,
            turn if turn & RUNNING != 0 => Activity::Running,
            turn if turn & QUEUED != 0 => Activity::Queued,
            _ => Activity::Suspended,
        })
    }

    #[inline]
    pub(crate) fn has_body_left(&self) -> bool {
        self.turn() & BODY_GONE == 0
    }
}

impl<'j> Turn<'j> {
    #[inline]
    pub(crate) fn job(&self) -> &'j Job {
        self.0
    }

    /// Only the holder of a coroutine's turn ends its body.
    #[inline]
    pub(crate) fn as_ender(&mut self) -> Ender<'_> {
        Ender(self.0)
    }

    #[inline(always)]
    pub(crate) fn pause(self, pause: Pause) -> Paused<'j> {
        let polls_again = |it| it & AGAIN != 0 && pause == Pause::Wait;
        let yields = matches!(pause, Pause::Yield | Pause::YieldInSeries);
        let requeues = |it| (it & AGAIN != 0 || yields) && it & QUEUED == 0;
        let (before, runnable) = self.0.change_turn_and_clone(|it| match it {
            _ if it & ABANDONED != 0 => (it, false),
            _ if polls_again(it) => (it & !AGAIN, false),
            _ if requeues(it) => (QUEUED, pause != Pause::YieldInSeries),
            _ => (it & QUEUED, false),
        });
        match runnable {
            Some(runnable) => Paused::Dispatch(runnable),
            None if before & ABANDONED != 0 => Paused::Abandon(self),
            None if polls_again(before) => Paused::PollAgain(self),
            None if requeues(before) => Paused::Requeue,
            None => Paused::Nothing,
        }
    }

    /// Says that the body has been dropped, and that there will be no more turns.
    pub(crate) fn end(self) {
        self.0.change_turn(|it| it | BODY_GONE);
    }

    /// As [`Self::end`] and then [`Job::end_body`]. For most jobs the two are one step.
    #[inline(always)]
    pub(crate) fn end_body(self, exception: Option<&Exception>) -> Result<Ending> {
        let job = self.0;
        job.end_body_after(exception, || self.end())
    }
}
