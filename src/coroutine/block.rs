//! Polls the block of a scope inside its caller's future.

use std::future::poll_fn;
use std::pin::pin;
use std::task::{self, Waker};

use super::Scope;
use super::bell::{Bell, Sleeper};
use crate::exception::{Exception, Result};
use crate::job::Job;
use crate::turn::finish::finish;
use crate::turn::overdue::{self, WaitShield};
use crate::turn::{current, waker};

/// Polls a block with `job` as the current job, and drops it. Also says whether it suspended.
pub(super) async fn run_block<T, Fut: Future<Output = Result<T>>>(
    job: &Job,
    bell: &Bell,
    timed_caller: Option<&Job>,
    block: impl FnOnce(Scope) -> Fut,
) -> (Result<T>, bool) {
    // A timeout around the caller reaches only a child of the caller. It must wait for any other block.
    let reached_caller = timed_caller.filter(|caller| caller.is_parent_of(job));
    let _shield = timed_caller.filter(|_| reached_caller.is_none()).map(WaitShield::raise);
    let _silence = job.is_timed().then(|| Silence(bell));
    // An `async` block drops the future that it awaits within the last poll, and so within `catch`.
    let mut body = pin!(Some(async { finish!(block(Scope::of_coroutine(job.clone()))) }));
    let mut poll = |waker: &Waker| {
        let polled = overdue::poll_unless_stuck(job, waker, |waker| {
            let running = body.as_mut().as_pin_mut().expect("it is dropped only at its end");
            Exception::catch(|| running.poll(&mut task::Context::from_waker(waker)))?
        });
        if polled.is_ready() {
            // A block that a timeout has given up on is dropped here.
            Exception::catch(|| body.set(None))?;
        }
        polled
    };
    let mut suspended = false;
    let result = poll_fn(|context| {
        loop {
            // It keeps its shield up until the next one is.
            let _last_sleeper = job.is_timed().then(|| bell.clear());
            let polled = current::enter(job, || poll(context.waker()));
            suspended |= polled.is_pending();
            let sleeper = || sleeper(job, context.waker(), reached_caller);
            if polled.is_ready() || !job.is_timed() || bell.sleep(sleeper()) {
                return polled;
            }
        }
    });
    (result.await, suspended)
}

/// What a pending poll leaves in the bell. `None` if the parent of `scope` polls it with its own waker and
/// needs no shield, as it is then enough to wake that parent.
#[inline]
fn sleeper(scope: &Job, waker: &Waker, reached_caller: Option<&Job>) -> Option<Box<Sleeper>> {
    let is_parents =
        |caller: &Job| waker::is_of(waker, caller.as_raw()) && caller.is_parent_of(scope);
    if reached_caller.is_none() && current::with_job(|caller| caller.is_some_and(is_parents)) {
        return None;
    }
    let (waker, _shield) = (waker::keep(waker), reached_caller.map(WaitShield::raise));
    Some(Box::new(Sleeper { waker, _shield }))
}

/// Takes the last sleeper back if the block is dropped, as its waker may keep the caller alive.
struct Silence<'a>(&'a Bell);

impl Drop for Silence<'_> {
    fn drop(&mut self) {
        drop(self.0.clear());
    }
}
