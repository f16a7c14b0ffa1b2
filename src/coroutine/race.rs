//! Runs whole blocks against each other (`RUST-16`).

use std::future::poll_fn;
use std::panic::Location;
use std::task::Poll;

use super::scoped::Open;
use super::{Scope, report};
use crate::exception::{Exception, ExceptionKind, Result, Site};
use crate::job::{Job, JobKind};
use crate::turn::current;

/// The values of a [`race`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Raced<A, B> {
    /// The first block won.
    First(A),
    /// The second block won.
    Second(B),
    /// The loser returned a value as well, before its cancellation could stop it.
    Both(A, B),
}

/// Runs both blocks in place, each in a scope of its own. When one ends, cancels the other and waits for it.
///
/// The loser can clean up. If it waits only on other libraries' futures it is dropped, as after a timeout
/// (`RUST-12`). If the winner ended with an exception, the race gives that. A loser's failure is reported.
///
/// ```
/// use jobtree::{Raced, VirtualTime, delay, race};
/// use std::time::Duration;
///
/// let mirror = async |name, seconds| delay(Duration::from_secs(seconds)).await.map(|()| name);
/// let fastest = VirtualTime::new().run(async |_| race(|_| mirror("far", 9), |_| mirror("near", 2)).await);
/// assert_eq!(fastest, Ok(Raced::Second("near")));
/// ```
#[track_caller]
pub fn race<A, B, FutA, FutB>(
    first: impl FnOnce(Scope) -> FutA,
    second: impl FnOnce(Scope) -> FutB,
) -> impl Future<Output = Result<Raced<A, B>>>
where
    FutA: Future<Output = Result<A>>,
    FutB: Future<Output = Result<B>>,
{
    let site = Location::caller();
    let blocks = [Ok(first), Err(second)].map(|block| {
        move |scope| async move {
            match block {
                Ok(first) => first(scope).await.map(Raced::First),
                Err(second) => second(scope).await.map(Raced::Second),
            }
        }
    });
    async move {
        let values = run(site, blocks.into()).await?.into_iter().map(|(_, value)| value);
        let both = |winner, loser| match (winner, loser) {
            (Raced::First(a), Raced::Second(b)) | (Raced::Second(b), Raced::First(a)) => {
                Raced::Both(a, b)
            }
            _ => unreachable!("each block returns once"),
        };
        Ok(values.reduce(both).expect("the winner has a value"))
    }
}

/// As [`race`], for any number of blocks. It fails if there is none.
///
/// It gives the winner's index and value, and then those of any loser that returned a value as well.
#[track_caller]
pub fn race_all<T, Fut: Future<Output = Result<T>>>(
    blocks: impl IntoIterator<Item = impl FnOnce(Scope) -> Fut>,
) -> impl Future<Output = Result<Vec<(usize, T)>>> {
    run(Location::caller(), Vec::from_iter(blocks))
}

/// What a race is going to give. If the race is dropped first, a failure in it is reported (`RUST-10`).
struct Outcome<T>(Option<Result<Vec<(usize, T)>>>);

impl<T> Drop for Outcome<T> {
    fn drop(&mut self) {
        if let Some(Err(failure)) = self.0.take()
            && !failure.is_cancellation()
        {
            current::with_job(|caller| report::report_for(caller, failure));
        }
    }
}

async fn run<T, Fut: Future<Output = Result<T>>>(
    site: Site,
    blocks: Vec<impl FnOnce(Scope) -> Fut>,
) -> Result<Vec<(usize, T)>> {
    let (mut waiting, mut running) = (blocks.into_iter().enumerate(), Vec::new());
    let mut held = Outcome(None);
    let outcome = &mut held.0;
    poll_fn(|context| {
        let mut position = 0;
        loop {
            // A block that has not begun when another ends never does.
            if position == running.len() {
                let Some((index, block)) = waiting.next().filter(|_| outcome.is_none()) else {
                    break;
                };
                let mut open = Open::under_caller(JobKind::Race, None, site);
                running.push((
                    index,
                    Job::clone(&open.job),
                    Box::pin(async move { open.run(block).await }),
                ));
            }
            let Poll::Ready(result) = running[position].2.as_mut().poll(context) else {
                position += 1;
                continue;
            };
            let (index, ..) = running.remove(position);
            match (&mut *outcome, result) {
                (None, result) => {
                    *outcome = Some(result.map(|value| vec![(index, value)]));
                    running.iter().for_each(|(_, loser, _)| stop(loser, site));
                }
                (Some(Ok(values)), Ok(value)) => values.push((index, value)),
                (Some(Err(winner)), Err(failure))
                    if winner.is_cancellation() && !failure.is_cancellation() =>
                {
                    *winner = failure;
                }
                // If the caller's cancellation has ended one block, another's value still outlives it (`RUST-9`).
                (Some(Err(winner)), Ok(value))
                    if winner.is_cancellation() && !current::is_active() =>
                {
                    *outcome = Some(Ok(vec![(index, value)]));
                }
                (_, Err(failure)) if !failure.is_cancellation() => {
                    current::with_job(|caller| report::report_for(caller, failure));
                }
                _ => {}
            }
        }
        if running.is_empty() { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    outcome.take().unwrap_or_else(|| {
        Err(Exception::worded_at(
            Some(site),
            ExceptionKind::Failure,
            ("A race", "has no block"),
            None,
        ))
    })
}

fn stop(loser: &Job, site: Site) {
    let words = ("Another block", "has won the race");
    let cause = Exception::worded_at(Some(site), ExceptionKind::Cancellation, words, None);
    if let Err(thrown) = loser.cancel_tree(&cause) {
        report::report(loser, thrown);
    }
    // MUTANT: race-waits-for-foreign-future
    loser.mark_tree_overdue(&cause);
}
