//! Waits for the first of several calls that can be made, and makes only that one (`SEL-1`).

mod clause;
mod macros;

pub use clause::{Clause, on_timeout};

use std::time::Duration;

use crate::dispatcher::random_below;
use crate::exception::{Exception, Result};
use crate::job::Resumer;
use crate::wait::queue::{Kind, Queued};
use crate::wait::{Elapsed, Source, Wait};

/// Waits until one of the clauses can be made, makes that one, and gives its output.
///
/// Of those that are ready, the first in the list wins. The others have no effect, so no element is taken or
/// sent in vain, even if this future is dropped (`SEL-2`). [`select!`](crate::select!) gives each clause a block.
///
/// `Err` is the caller's cancellation, which a ready clause ignores. It is a failure if there is no clause,
/// or if the clauses send to and receive from one channel.
///
/// ```
/// use jobtree::{channel, on_timeout, run_blocking, select};
/// use std::time::Duration;
///
/// let (senders, receivers): (Vec<_>, Vec<_>) = (0..3).map(|_| channel::buffered(1)).unzip();
/// senders[2].try_send("hello").unwrap();
/// let heard = run_blocking(async |_| {
///     let messages = receivers.iter().map(|it| it.on_recv());
///     let silence = on_timeout(Duration::from_secs(1)).map(|()| Ok(None));
///     select(messages.chain([silence])).await?
/// });
/// assert_eq!(heard, Ok(Some("hello")));
/// ```
pub fn select<'a, R>(
    clauses: impl IntoIterator<Item = Clause<'a, R>>,
) -> impl Future<Output = Result<R>> + Send + 'a
where
    R: 'a,
{
    choose(Vec::from_iter(clauses))
}

/// As [`select`], with the clauses in a random order, so that a busy one starves no other.
///
/// In [`VirtualTime`](crate::VirtualTime) the order depends only on the seed.
pub fn select_unbiased<'a, R>(
    clauses: impl IntoIterator<Item = Clause<'a, R>>,
) -> impl Future<Output = Result<R>> + Send + 'a
where
    R: 'a,
{
    let mut clauses = Vec::from_iter(clauses);
    (1..clauses.len()).for_each(|index| clauses.swap(index, random_below(index + 1)));
    choose(clauses)
}

async fn choose<R>(mut clauses: Vec<Clause<'_, R>>) -> Result<R> {
    let mut order = Vec::new();
    loop {
        for index in 0..clauses.len() {
            if let Some(output) = clauses[index].0.attempt() {
                // Only those before it count as tried, the first time.
                let tried = if order.is_empty() { index } else { clauses.len() };
                clauses[..tried].iter_mut().for_each(|it| it.0.give_up());
                return Ok(output);
            }
        }
        if order.is_empty() {
            check(&clauses)?;
            order.extend(0..clauses.len());
        }
        if let Some(result) = Waiting::begin(&mut clauses).wait(&order).await {
            return result;
        }
        // Two selects that meet on two channels in opposite orders could make each other start again for ever.
        // In one order, the later to reach a channel starts again, and finds the other still there.
        // MUTANT: selects-restart-each-other
        order.sort_by_key(|&index| clauses[index].0.queue().map(|(address, _)| address));
    }
}

fn check<R>(clauses: &[Clause<'_, R>]) -> Result<()> {
    if clauses.is_empty() {
        return Err(Exception::msg("a select has no clause"));
    }
    if clauses.len() > Queued::MOST_PLACES {
        return Err(Exception::msg(format!(
            "a select has more than {} clauses",
            Queued::MOST_PLACES
        )));
    }
    let mut ends = Vec::from_iter(clauses.iter().filter_map(|it| it.0.queue()));
    ends.sort_unstable();
    match ends.array_windows().any(|[a, b]: &[(usize, Kind); 2]| a.0 == b.0 && a.1 != b.1) {
        true => Err(Exception::msg("a select both sends to and receives from one channel")),
        false => Ok(()),
    }
}

/// One wait of a `select`. Dropping it withdraws every clause.
struct Waiting<'s, 'c, R> {
    clauses: &'s mut [Clause<'c, R>],
    wait: Wait<Queued>,
    /// That of the earliest timeout.
    time: Option<Duration>,
}

impl<'s, 'c, R> Waiting<'s, 'c, R> {
    fn begin(clauses: &'s mut [Clause<'c, R>]) -> Self {
        let timeouts =
            (0..).zip(&*clauses).filter_map(|(index, it)| Some((it.0.timeout()?, index)));
        let (time, timeout) = timeouts.min().unzip();
        Self { wait: Wait::begin(Queued::new(clauses.len() as u32, true, timeout)), clauses, time }
    }

    /// Registers the clauses in `order`, and makes the one that wins. `None` if one of them became ready
    /// meanwhile, and none has won.
    ///
    /// To make that clause while the others are registered, it would have to claim two slots at once: its own,
    /// and that of its partner. So it closes its own slot, and starts again.
    async fn wait(mut self, order: &[usize]) -> Option<Result<R>> {
        let mut seats = Vec::from_iter(self.wait.take_seats().map(Some));
        let register = |&index: &usize| {
            self.clauses[index].0.register(seats[index].take().expect("it comes once"))
        };
        let all_wait = order.iter().all(register);
        drop(seats);
        let wait = self.wait.suspension();
        // MUTANT: select-restarts-after-winning
        if !all_wait && wait.claim().is_some() {
            return None;
        }
        let timer = self.time.map(|time| Elapsed(time).register(wait));
        let winner = self.wait.result().await.map(|index| index as usize);
        drop(timer);
        let wait = self.wait.suspension();
        for (index, clause) in self.clauses.iter_mut().enumerate() {
            if winner.as_ref().ok() != Some(&index) {
                clause.0.withdraw(wait, Resumer::Library);
                clause.0.give_up();
            }
        }
        Some(winner.map(|index| self.clauses[index].0.finish(wait)))
    }
}

impl<R> Drop for Waiting<'_, '_, R> {
    fn drop(&mut self) {
        let wait = self.wait.close();
        self.clauses.iter_mut().for_each(|it| it.0.withdraw(wait, Resumer::Foreign));
    }
}
