//! A resume against a cancel, at a callback-style suspension.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use jobtree_checked::{
    Continuation, Dispatcher, Job, Result, Start, await_cancellation, cancellable,
    suspend_cancellable,
};
use jobtree_spec::Law;

use super::scenario::{Scenario, Size};
use super::stage::{Executor, Flag, Notes, Unseen, at_once, ending, failure, got, root};

/// A call of `suspend_cancellable`, and the other side of it.
#[derive(Clone, Default)]
struct Callback {
    continuation: Unseen<Option<Continuation<Notes>>>,
    /// Of the clean-up action, and of the code after the call.
    notes: Notes,
    was_accepted: Unseen<bool>,
}

impl Callback {
    async fn wait(self) -> Result<()> {
        let notes = self.notes.clone();
        let result = suspend_cancellable(|continuation| {
            self.continuation.put(continuation);
            move || notes.add("clean-up")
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
        let job = root(dispatcher, Start::Undispatched, |builder| builder.spawn(|_| future));
        (callback, Job::clone(&job))
    }

    fn outcome(&self) -> String {
        let answer = if *self.was_accepted.get() { "accepted" } else { "refused" };
        format!("{answer}: {}", self.notes.text())
    }
}

const CANCEL_WON: &str = "refused: clean-up, cancellation";
const VALUE_REPLACED: &str = "accepted: clean-up, cancellation";
const VALUE: &str = "accepted: value";
const FAILURE: &str = "accepted: failure";

/// Who takes the coroutine's next turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Turn {
    /// It waits in the queue until both calls have returned.
    Afterwards,
    ByEitherThread,
    InPlace,
}

pub fn scenarios() -> Vec<Scenario> {
    let against_cancel = |fails, turn, law, allowed: &[&str]| {
        let what = if fails { "a failure" } else { "a value" };
        let name = format!("{what} against a cancel; turn taken {turn:?}");
        Scenario::new(name, law, allowed, move || resume_against_cancel(fails, turn))
    };
    let mut scenarios = vec![
        against_cancel(false, Turn::Afterwards, Law::Can4, &[CANCEL_WON, VALUE_REPLACED])
            .but_under_rust(Law::Rust9, &[CANCEL_WON, VALUE]),
        against_cancel(true, Turn::Afterwards, Law::Can5, &[CANCEL_WON, FAILURE]),
        against_cancel(false, Turn::InPlace, Law::Can4, &[CANCEL_WON, VALUE]),
        against_cancel(true, Turn::InPlace, Law::Can5, &[CANCEL_WON, FAILURE]),
        against_cancel(
            false,
            Turn::ByEitherThread,
            Law::Can5,
            &[CANCEL_WON, VALUE_REPLACED, VALUE],
        )
        .but_under_rust(Law::Rust9, &[CANCEL_WON, VALUE])
        .size(Size::Medium),
        against_cancel(true, Turn::ByEitherThread, Law::Can5, &[CANCEL_WON, FAILURE])
            .size(Size::Medium),
        Scenario::new(
            "a dropped continuation against a cancel",
            Law::Can5,
            &["clean-up, cancellation", "cancellation"],
            || {
                let executor = Executor::new();
                let (callback, job) = Callback::suspended_on(&executor.dispatcher());
                at_once([&|| drop(callback.continuation.take()), &|| job.cancel()]);
                executor.drain();
                callback.notes.text()
            },
        )
        .but_under_rust(Law::Rust11, &["clean-up, cancellation"]),
        Scenario::new(
            "a resume against dropping the future",
            Law::Can5,
            &["accepted: clean-up", "refused: clean-up"],
            || {
                let (callback, future) = polled_outside(Waker::noop());
                at_once([&|| callback.resume(false), &|| drop(future.take())]);
                callback.outcome()
            },
        ),
        Scenario::new("a cancel against dropping the future", Law::Can5, &["clean-up"], || {
            let (executor, callback) = (Executor::new(), Callback::default());
            let wait = callback.clone().wait();
            let job = root(&executor.dispatcher(), Start::Atomic, |builder| {
                builder.spawn(async |_| {
                    let mut wait = pin!(wait);
                    poll_fn(|context| Poll::Ready(Ok(wait.as_mut().poll(context).is_ready()))).await
                })
            });
            at_once([&|| executor.drain(), &|| job.cancel()]);
            executor.drain();
            drop(callback.continuation.take());
            callback.notes.text().replace(", cancellation", "")
        })
        .size(Size::Medium),
        Scenario::new(
            "a resume against a poll with another waker",
            Law::Rust8,
            &["the poll was ready", "the new waker was woken"],
            resume_against_new_waker,
        ),
    ];
    scenarios.extend(first_waits());
    scenarios
}

fn resume_against_cancel(fails: bool, turn: Turn) -> String {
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
    callback.outcome()
}

type Boxed = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

/// A suspension that no coroutine owns, as under another executor.
fn polled_outside(waker: &Waker) -> (Callback, Unseen<Option<Boxed>>) {
    let (callback, kept) = (Callback::default(), Unseen::default());
    let mut future: Boxed = Box::pin(callback.clone().wait());
    assert!(future.as_mut().poll(&mut Context::from_waker(waker)).is_pending());
    kept.put(future);
    (callback, kept)
}

fn resume_against_new_waker() -> String {
    let (callback, kept) = polled_outside(Waker::noop());
    let (woken, was_ready) = (Arc::new(Flag::new()), Unseen::default());
    at_once([&|| callback.resume(false), &|| {
        let (mut future, waker) = (kept.take(), Waker::from(woken.clone()));
        was_ready.put(future.as_mut().poll(&mut Context::from_waker(&waker)).is_ready());
        kept.put(future);
    }]);
    woken.outcome(was_ready.take())
}

/// R6: a coroutine goes to sleep as it is cancelled.
fn first_waits() -> Vec<Scenario> {
    type Wait = fn(Callback) -> Boxed;

    let waits: [(_, _, Wait); 3] = [
        ("await_cancellation", "", |_| Box::pin(await_cancellation())),
        ("a foreign future", "", |_| Box::pin(cancellable(std::future::pending()))),
        ("suspend_cancellable", "clean-up, cancellation", |it| Box::pin(it.wait())),
    ];
    let scenario = |(name, notes, wait): (_, _, Wait)| {
        let allowed = [format!("cancellation: {notes}")];
        Scenario::new(
            format!("R6: {name} begins against a cancel"),
            Law::Can6,
            &allowed,
            move || {
                let (executor, callback) = (Executor::new(), Callback::default());
                let wait = wait(callback.clone());
                let job =
                    root(&executor.dispatcher(), Start::Atomic, |builder| builder.spawn(|_| wait));
                at_once([&|| executor.drain(), &|| job.cancel()]);
                executor.drain();
                let outcome = format!("{}: {}", ending(&job), callback.notes.text());
                let _unused = callback.continuation.get().take();
                outcome
            },
        )
    };
    waits.map(scenario).into()
}
