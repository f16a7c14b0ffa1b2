//! The threads that the whole process shares: their first use, and retirement from their pool.
//!
//! These pools run coroutines and not the harness's tasks, so the protocol's model does not judge them.

use std::sync::Arc;
use std::time::Duration;

use jobtree_checked::{
    Dispatcher, Job, Result, Semantics, Start, ThreadPool, delay, end_shared_threads,
};
use jobtree_engines::{Options, Violation, join_all, race, wait_until_idle};
use jobtree_harness::{Case, applied};
use jobtree_spec::Law;

use super::harness::with_retirement;
use super::latch::Latch;
use crate::coroutine::fixtures::root;

/// A shared dispatcher, and its name.
type Shared = (&'static str, fn() -> Dispatcher);

const DEFAULT: Shared = ("Default", Dispatcher::default);
const IO: Shared = ("IO", Dispatcher::io);

fn launch(on: &Dispatcher, body: impl Future<Output = Result<()>> + Send + 'static) -> Job {
    root(on, Start::Default).launch(|_| body)
}

fn require(holds: bool, law: Law, message: &str) -> Result<(), Violation> {
    applied(law);
    if holds { Ok(()) } else { Err(Violation::new(law.id(), message)) }
}

/// Waits until all is idle, ends the shared threads, and tells whether the jobs had all succeeded.
fn finish(jobs: &[Job]) -> bool {
    wait_until_idle();
    let have_succeeded = jobs.iter().all(|job| job.is_completed() && !job.is_cancelled());
    end_shared_threads();
    join_all();
    have_succeeded
}

/// The races to make the shared pool and the timer thread, from the smallest to the largest.
pub(super) fn first_uses(options: &Options) -> Vec<Case> {
    let pool = |(racers, launchers)| first_use(racers, launchers, options.clone());
    let (same, mixed) = ([DEFAULT, DEFAULT], [DEFAULT, IO]);
    let mut cases = Vec::from([(same, 0), (same, 1), (mixed, 1), (mixed, 2)].map(pool));
    cases.extend([first_timer(options.clone()), pool((same, 2))]);
    cases
}

pub(super) fn retirements(options: &Options) -> Vec<Case> {
    [DEFAULT, IO].map(|next| retirement(next, options.clone())).into()
}

/// Two threads race to be the first to ask for a dispatcher. The first `launchers` then use it.
fn first_use(racers: [Shared; 2], launchers: usize, options: Options) -> Case {
    let verb = |racer| if racer < launchers { "launches on" } else { "asks for" };
    let name = format!("first use: {} {} || {} {}", verb(0), racers[0].0, verb(1), racers[1].0);
    Case::threads(name, options, move || {
        let (dispatchers, jobs): (Vec<_>, Vec<_>) = (race(2, |racer| {
            let dispatcher = racers[racer].1();
            let job = (racer < launchers).then(|| launch(&dispatcher, async { Ok(()) }));
            (dispatcher, job)
        }))
        .into_iter()
        .unzip();
        let have_succeeded = finish(&Vec::from_iter(jobs.into_iter().flatten()));
        let are_shared = dispatchers == racers.map(|(_, get)| get());
        require(are_shared, Law::Disp1, "a thread got a pool of its own")?;
        require(have_succeeded, Law::Sched8, "a coroutine was not run")
    })
}

/// Two threads race to set the first timer. Under Kotlin's semantics the timer thread starts no helper.
fn first_timer(options: Options) -> Case {
    Case::threads("first use: sets a timer || sets a timer", options, || {
        let set = || launch(&Dispatcher::unconfined(), delay(Duration::from_secs(1)));
        let jobs = race(2, |_| Semantics::Kotlin.apply(set));
        require(finish(&jobs), Law::Disp10, "a timer did not ring")
    })
}

/// Three coroutines block on IO, which takes one worker more than the core size. The first returns
/// as a coroutine is launched on `next`, and then the others do, one at a time.
fn retirement((name, next): Shared, options: Options) -> Case {
    let name = format!("a spare worker of the shared pool retires as a task comes for {name}");
    Case::threads(name, with_retirement(options), move || {
        let pool = ThreadPool::shared_with_retirement();
        let latches = [(); 3].map(|()| Arc::new(Latch::new(1)));
        let mut jobs = Vec::new();
        for latch in latches.clone() {
            let block = async move {
                latch.wait();
                Ok(())
            };
            jobs.push(launch(&Dispatcher::io(), block));
            wait_until_idle();
        }
        let at_most = pool.threads();
        latches[0].arrive();
        jobs.push(launch(&next(), async { Ok(()) }));
        wait_until_idle();
        let has_run = jobs[3].is_completed();
        for latch in &latches[1..] {
            latch.arrive();
            wait_until_idle();
        }
        let at_last = pool.threads();
        require(finish(&jobs) && has_run, Law::Sched8, "a coroutine was not run")?;
        require(at_most == 3, Law::Sched7, "a blocking task got no worker of its own")?;
        require(at_last == 2, Law::Sched9, "the idle pool is not back at its core size")
    })
}
