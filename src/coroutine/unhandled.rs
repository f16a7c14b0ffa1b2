//! Collects the failures that no handler took in virtual time, so that they fail the test (`RUST-13`).

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::mpsc::{self, Receiver};

use super::Stalled;
use crate::context::{FailureSink, TestNews};
use crate::exception::{Exception, Result, SeenSet};
use crate::job::Job;
use crate::sys::thread_local;

/// The failures of one [`VirtualTime`](crate::VirtualTime). Other threads can send it theirs.
pub(super) struct Unhandled {
    sink: FailureSink,
    arrived: Receiver<TestNews>,
    /// Coroutines that hold a failure, and were not final when last looked at.
    failing: RefCell<Vec<Job>>,
    /// Those that a [`Stalled`] has shown. Their jobs report them again once they are torn down.
    shown: RefCell<SeenSet<Exception>>,
    is_running: Cell<bool>,
}

thread_local! {
    /// It spares other threads the look at `INSTALLED`, which has a destructor and so costs more.
    static HAS_INSTALLED: Cell<bool> = const { Cell::new(false) };
    /// The last that still lives is in force.
    static INSTALLED: RefCell<Vec<Weak<Unhandled>>> = const { RefCell::new(Vec::new()) };
}

impl Unhandled {
    /// Collects this thread's failures for as long as the result lives.
    pub(super) fn install() -> Rc<Self> {
        let (sink, arrived) = mpsc::channel();
        let own = Rc::new(Self {
            sink,
            arrived,
            failing: RefCell::default(),
            shown: RefCell::default(),
            is_running: Cell::new(false),
        });
        HAS_INSTALLED.set(true);
        let _ = INSTALLED.try_with(|installed| {
            let mut installed = installed.borrow_mut();
            installed.retain(|other| other.strong_count() > 0);
            installed.push(Rc::downgrade(&own));
        });
        own
    }

    fn current() -> Option<Rc<Self>> {
        INSTALLED.try_with(|it| it.borrow().iter().rev().find_map(Weak::upgrade)).ok()?
    }

    #[inline]
    pub(super) fn current_sink() -> Option<FailureSink> {
        HAS_INSTALLED.get().then(Self::current)?.map(|own| own.sink.clone())
    }

    /// Calls `run`, and puts the failures so far in place of its result. A run inside another leaves
    /// them to that one, as a coroutine could swallow them.
    pub(super) fn judge<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
        let Some(own) = Self::current().filter(|own| !own.is_running.replace(true)) else {
            return run();
        };
        let result = Exception::catch(run);
        own.is_running.set(false);
        let result = result.unwrap_or_else(|panic| panic.raise());
        let stalled = result.as_ref().err().and_then(Exception::downcast_ref::<Stalled>);
        own.shown.borrow_mut().extend(stalled.iter().flat_map(|it| it.failures()).cloned());
        let Some(failure) = own.take(|_| true) else { return result };
        match result {
            Err(stall) if stall.is::<Stalled>() => {
                stall.add_suppressed(failure);
                return Err(stall);
            }
            // The test may expect this one, so it must not hide the other.
            Err(returned) => failure.add_suppressed(returned),
            Ok(value) => drop(value),
        }
        Err(failure)
    }

    /// The first failure that has arrived and `counts`, which now suppresses the others.
    pub(super) fn take(&self, counts: impl Fn(&Exception) -> bool) -> Option<Exception> {
        let (mut failing, mut unhandled) = (self.failing.take(), Vec::new());
        for news in self.arrived.try_iter() {
            match news {
                TestNews::Unhandled(failure) => unhandled.push(failure),
                TestNews::Failing(job) => failing.push(job),
            }
        }
        failing.retain(|job| !job.is_completed());
        self.failing.borrow_mut().extend(failing);
        self.combine(unhandled.into_iter().filter(counts))
    }

    /// As [`Self::take`], for a test that has ended. What a coroutine still holds is lost too.
    pub(super) fn take_last(&self, counts: impl Fn(&Exception) -> bool) -> Option<Exception> {
        let unhandled = self.take(&counts);
        let (failing, mut seen) = (self.failing.take(), SeenSet::default());
        let held = failing.iter().flat_map(Job::undelivered_failures).filter(counts);
        self.combine(unhandled.into_iter().chain(held).filter(|it| seen.insert(it.clone())))
    }

    fn combine(&self, failures: impl Iterator<Item = Exception>) -> Option<Exception> {
        let mut failures = failures.filter(|failure| !self.shown.borrow().contains(failure));
        let first = failures.next()?;
        failures.for_each(|later| first.add_suppressed(later));
        Some(first)
    }
}
