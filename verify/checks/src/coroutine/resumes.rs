//! A resume against a cancel, at a callback-style suspension. The spec has no such suspension, so
//! these races state invariants.

use std::task::{Context, Waker};

use jobtree_checked::{
    Continuation, Dispatcher, Job, Result, Semantics, Start, cancellable, suspend_cancellable,
};
use jobtree_spec::Law;

use super::fixtures::{
    Executor, NewWaker, Notes, Untracked, Wait, at_once, ending, failure, got, poll_once, root,
};
use super::program::Race;
use super::program::steps::{await_cancellation, cancel, coroutine, drain, note_ending};
use super::scenario::{Allowed, Scenario, Verdict, require};

/// A call of `suspend_cancellable`, and the code that resumes it.
#[derive(Clone, Default)]
struct Callback {
    continuation: Untracked<Option<Continuation<Notes>>>,
    /// What the clean-up action and the code after the call have done.
    notes: Notes,
    was_accepted: Untracked<bool>,
}

impl Callback {
    async fn wait(self) -> Result<()> {
        let notes = self.notes.clone();
        let result = suspend_cancellable(|continuation| {
            self.continuation.put(continuation);
            let work = Notes::default();
            work.add("begun");
            move || {
                work.add("called off");
                notes.add("clean-up");
            }
        })
        .await;
        self.notes.add(got(&result));
        result.map(|value| value.add("read by the coroutine"))
    }

    fn resume(&self, fails: bool) {
        let value = Notes::default();
        value.add("written by the resumer");
        let result = if fails { Err(failure()) } else { Ok(value) };
        let was_accepted = self.continuation.take().resume(result);
        *self.was_accepted.get() = was_accepted;
    }

    fn suspended_on(dispatcher: &Dispatcher) -> (Self, Job) {
        let callback = Self::default();
        let future = callback.clone().wait();
        let job = root(dispatcher, Start::Undispatched).spawn(|_| future);
        (callback, Job::clone(&job))
    }

    fn outcome(&self) -> String {
        let answer = if *self.was_accepted.get() { "accepted" } else { "refused" };
        format!("{answer}: {}", self.notes.text())
    }
}

/// The notes of a wait that its cancellation has ended.
const CANCELLED: &str = "clean-up, cancellation";

/// Who takes the coroutine's next turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Turn {
    /// It waits in the queue until both calls have returned.
    Afterwards,
    ByEitherThread,
    InPlace,
}

pub fn scenarios() -> Vec<Scenario> {
    let against_cancel = |fails, turn, law, outcomes| {
        let what = if fails { "a failure" } else { "a value" };
        let name = format!("{what} against a cancel; turn taken {turn:?}");
        Scenario::invariant(name, law, outcomes, move || resume_against_cancel(fails, turn))
    };
    let mut scenarios = vec![
        against_cancel(false, Turn::Afterwards, Law::Can4, 2).but_under_rust(Law::Rust9),
        against_cancel(true, Turn::Afterwards, Law::Can5, 2),
        against_cancel(false, Turn::InPlace, Law::Can4, 2),
        against_cancel(true, Turn::InPlace, Law::Can5, 2),
        against_cancel(false, Turn::ByEitherThread, Law::Can5, 3)
            .but_under_rust_only(Law::Rust9, Allowed::Invariant(2)),
        against_cancel(true, Turn::ByEitherThread, Law::Can5, 2),
        Scenario::invariant("a dropped continuation against a cancel", Law::Can5, 2, || {
            let executor = Executor::new();
            let (callback, job) = Callback::suspended_on(&executor.dispatcher());
            at_once([&|| drop(callback.continuation.take()), &|| job.cancel()]);
            executor.drain();
            let notes = callback.notes.text();
            let holds = notes.strip_prefix("clean-up, ").unwrap_or(&notes) == "cancellation";
            require("the waiter is cancelled, after at most one clean-up", holds, notes)
        })
        .but_under_rust_only(Law::Rust11, Allowed::listed(&[CANCELLED])),
        Scenario::invariant("a resume against dropping the future", Law::Can5, 2, || {
            let (callback, future) = polled_outside();
            at_once([&|| callback.resume(false), &|| drop(future.take())]);
            let holds = callback.notes.text() == "clean-up";
            require("the clean-up runs once, and nothing else", holds, callback.outcome())
        }),
        Scenario::always("a cancel against dropping the future", Law::Can5, "clean-up", || {
            let (executor, callback) = (Executor::new(), Callback::default());
            let wait = callback.clone().wait();
            let job = root(&executor.dispatcher(), Start::Atomic)
                .spawn(async |_| Ok(poll_once(wait).await));
            at_once([&|| executor.drain(), &|| job.cancel()]);
            executor.drain();
            drop(callback.continuation.take());
            callback.notes.text().replace(", cancellation", "")
        }),
        Scenario::invariant(
            "a resume against a poll with another waker",
            Law::Rust8,
            2,
            resume_against_new_waker,
        ),
    ];
    scenarios.extend(first_waits());
    scenarios
}

fn resume_against_cancel(fails: bool, turn: Turn) -> Verdict {
    let executor = Executor::new();
    let dispatcher =
        if turn == Turn::InPlace { Dispatcher::unconfined() } else { executor.dispatcher() };
    let (callback, job) = Callback::suspended_on(&dispatcher);
    let then_drain = |call: &dyn Fn()| {
        call();
        if turn == Turn::ByEitherThread {
            executor.drain();
        }
    };
    at_once([&|| then_drain(&|| callback.resume(fails)), &|| then_drain(&|| job.cancel())]);
    executor.drain();

    // `CAN-4`: under Kotlin's semantics, a cancel replaces a value whose turn is still queued.
    let may_be_replaced = !fails && turn != Turn::InPlace && job.semantics() == Semantics::Kotlin;
    let is_replaced = may_be_replaced && turn == Turn::Afterwards;
    let (was_accepted, notes) = (*callback.was_accepted.get(), callback.notes.text());
    let holds = match &*notes {
        CANCELLED => !was_accepted || may_be_replaced,
        result => was_accepted && !is_replaced && result == if fails { "failure" } else { "value" },
    };
    let invariant = "the waiter gets an accepted result that is not replaced, or else is cleaned up and cancelled";
    require(invariant, holds, callback.outcome())
}

/// A suspension that no coroutine owns, as under another executor.
fn polled_outside() -> (Callback, Untracked<Option<Wait>>) {
    let callback = Callback::default();
    let mut future: Wait = Box::pin(callback.clone().wait());
    assert!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    (callback, Untracked::holding(future))
}

fn resume_against_new_waker() -> Verdict {
    let (callback, kept) = polled_outside();
    let waker = NewWaker::new();
    at_once([&|| callback.resume(false), &|| waker.poll(&kept)]);
    waker.judge()
}

/// R6: a coroutine goes to sleep as it is cancelled.
fn first_waits() -> Vec<Scenario> {
    type Begin = fn(Callback) -> Wait;

    let waits: [(_, _, Begin); 2] = [
        ("a foreign future", "", |_| Box::pin(cancellable(std::future::pending()))),
        ("suspend_cancellable", CANCELLED, |it| Box::pin(it.wait())),
    ];
    let scenario = |(name, notes, wait): (_, _, Begin)| {
        Scenario::always(
            format!("R6: {name} begins against a cancel"),
            Law::Can6,
            &format!("cancellation: {notes}"),
            move || {
                let (executor, callback) = (Executor::new(), Callback::default());
                let wait = wait(callback.clone());
                let job = root(&executor.dispatcher(), Start::Atomic).spawn(|_| wait);
                at_once([&|| executor.drain(), &|| job.cancel()]);
                executor.drain();
                let outcome = format!("{}: {}", ending(&job), callback.notes.text());
                let _unused = callback.continuation.get().take();
                outcome
            },
        )
    };
    let race = Race::new(
        coroutine("waiter", Start::Atomic).spawn(await_cancellation()),
        [drain("waiter"), cancel("waiter")],
        [drain("waiter"), note_ending("waiter")],
    );
    let own =
        Scenario::from_spec("R6: await_cancellation begins against a cancel", Law::Can6, race);
    [own].into_iter().chain(waits.map(scenario)).collect()
}
