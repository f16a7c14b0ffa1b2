//! Races of real coroutines, for what the spec's machine lacks: a mutex's data, a timeout around a
//! wait, `produce`, `race`, reports and memory. They state invariants.

use std::future::pending;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::Duration;

use jobtree_checked::channel::{self, Receiver, TryRecvError};
use jobtree_checked::sync::{Mutex, Semaphore};
use jobtree_checked::sys::{live_allocations, thread};
use jobtree_checked::{Dispatcher, Job, Raced, Result, Start, race, set_last_resort, with_timeout};
use jobtree_spec::Law;

use crate::coroutine::fixtures::{
    Executor, Notes, Reports, Untracked, at_once, ending, failure, got, kind, root,
};
use crate::coroutine::scenario::{Scenario, Size, Verdict, require};
use crate::dispatcher::AppLoop;

pub fn locks() -> Vec<Scenario> {
    vec![
        Scenario::invariant("two threads try a free mutex", Law::Lock1, 4, two_tries),
        Scenario::always(
            "a mutex is unlocked as a coroutine locks it",
            Law::Lock1,
            "a, b",
            handover,
        ),
        Scenario::invariant(
            "a mutex is unlocked as its waiter is cancelled",
            Law::Lock2,
            2,
            cancelled_lock,
        ),
        Scenario::always(
            "a mutex is unlocked as its waiter's time is up",
            Law::Lock2,
            "timeout; a",
            timed_lock,
        ),
        Scenario::always(
            "two waiters leave a queue",
            Law::Lock2,
            "0 blocks are left",
            waiters_leave,
        )
        .size(Size::Medium),
    ]
}

pub fn channels() -> Vec<Scenario> {
    let told_once =
        |name, law, outcomes, body: fn() -> Verdict| Scenario::invariant(name, law, outcomes, body);
    vec![
        Scenario::invariant(
            "an element is sent as its receiver's time is up",
            Law::Rust15,
            2,
            timed_receive,
        ),
        Scenario::invariant(
            "an element is taken as its sender's time is up",
            Law::Rust15,
            2,
            timed_send,
        ),
        told_once(
            "a channel is closed with a failure as it is tried",
            Law::Chan3,
            2,
            close_against_try,
        ),
        Scenario::invariant("the last two senders go", Law::Chan3, 2, || {
            let (sender, receiver) = channel::rendezvous::<u8>();
            last_handles_go([sender.clone(), sender], || receiver.is_drained())
        }),
        Scenario::invariant("the last two receivers go", Law::Chan4, 2, || {
            let (sender, receiver) = channel::rendezvous::<u8>();
            last_handles_go([receiver.clone(), receiver], || sender.is_closed())
        }),
        told_once("a channel is closed with two failures", Law::Chan3, 1, two_closes),
        told_once("a producer fails as its channel is tried", Law::Chan8, 2, failing_producer),
        Scenario::always(
            "a producer sends as its receiver goes",
            Law::Chan8,
            "cancellation; reported []",
            abandoned_producer,
        ),
        Scenario::invariant(
            "a race is won as its loser is sent an element",
            Law::Rust16,
            2,
            race_of_receives,
        ),
        Scenario::always(
            "a race is won against a foreign future",
            Law::Rust16,
            "dropped, value",
            race_against_foreign,
        ),
    ]
}

fn two_tries() -> Verdict {
    let mutex = Mutex::new(Notes::default());
    let try_to_add = |note| mutex.try_lock().into_iter().for_each(|notes| notes.add(note));
    at_once([&|| try_to_add("a"), &|| try_to_add("b")]);
    let notes = mutex.try_lock().map(|notes| notes.text()).unwrap_or_default();
    require("one gets the lock, and it is free afterwards", !notes.is_empty(), notes)
}

/// A mutex that the set-up has locked, and the way to add "a" to its notes and unlock it.
fn locked() -> (Arc<Mutex<Notes>>, impl Fn()) {
    let mutex = Arc::new(Mutex::new(Notes::default()));
    let polled =
        std::pin::pin!(mutex.clone().lock_owned()).poll(&mut Context::from_waker(Waker::noop()));
    let std::task::Poll::Ready(Ok(guard)) = polled else { unreachable!("the mutex is free") };
    let guard = Untracked::holding(guard);
    (mutex, move || guard.take().add("a"))
}

async fn add_under_lock(mutex: Arc<Mutex<Notes>>, note: &str) -> Result<()> {
    mutex.lock().await.map(|notes| notes.add(note))
}

fn notes_of(mutex: &Mutex<Notes>) -> String {
    mutex.try_lock().map_or("it is still locked".into(), |notes| notes.text())
}

fn handover() -> String {
    let (executor, (mutex, unlock)) = (Executor::new(), locked());
    let its_mutex = mutex.clone();
    let _waiter = executor.spawn(|_| add_under_lock(its_mutex, "b"));
    at_once([&unlock, &|| executor.drain()]);
    executor.drain();
    notes_of(&mutex)
}

fn cancelled_lock() -> Verdict {
    let (executor, (mutex, unlock)) = (Executor::new(), locked());
    let [first, _second] = ["b", "c"].map(|note| {
        let mutex = mutex.clone();
        executor.spawn(move |_| add_under_lock(mutex, note))
    });
    executor.drain();
    at_once([&|| (unlock(), executor.drain()).1, &|| first.cancel()]);
    executor.drain();
    let notes = notes_of(&mutex);
    require("the next waiter gets the lock", matches!(&*notes, "a, c" | "a, b, c"), notes)
}

/// Has `wait` suspend under a timeout, which rings as another thread runs `meanwhile`.
fn against_timeout<T: Send + 'static>(
    wait: impl Future<Output = Result<T>> + Send + 'static,
    meanwhile: &dyn Fn(),
) -> Result<T> {
    const LIMIT: Duration = Duration::from_secs(1);
    let (app, result) = (AppLoop::install(), Untracked::default());
    let its_result = result.clone();
    root(&Dispatcher::main(), Start::Undispatched).launch(async move |_| {
        its_result.put(with_timeout(LIMIT, |_| wait).await);
        Ok(())
    });
    thread::sleep(LIMIT);
    // One round rings the timer, and the next gives the block its turn.
    at_once([&|| (0..2).for_each(|_| app.run_pending()), meanwhile]);
    app.finish();
    result.take()
}

/// The timer rings before the block's turn, so the waiter is cancelled either before or after it is served.
fn timed_lock() -> String {
    let (mutex, unlock) = locked();
    let result = against_timeout(add_under_lock(mutex.clone(), "b"), &unlock);
    format!("{}; {}", got(&result), notes_of(&mutex))
}

/// The oldest waiter stays, so no release will ever clear up after the others.
fn waiters_leave() -> String {
    let semaphore = Semaphore::new(0);
    let wait = || {
        let mut acquire = Box::pin(semaphore.acquire());
        assert!(acquire.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        Untracked::holding(acquire)
    };
    let _oldest = wait();
    // This leaves the thread with the spare memory that it keeps.
    drop(wait());
    let (before, leaving) = (live_allocations(), [wait(), wait()]);
    at_once([&|| drop(leaving[0].take()), &|| drop(leaving[1].take())]);
    format!("{} blocks are left", live_allocations() as isize - before as isize)
}

fn timed_receive() -> Verdict {
    let (sender, receiver) = channel::buffered(1);
    let its_receiver = receiver.clone();
    let receive = async move { its_receiver.recv().await };
    let result = against_timeout(receive, &|| sender.try_send(7).expect("there is room"));
    let outcome =
        format!("{:?}; left {:?}", result.map_err(|it| kind(&it)), receiver.try_recv().ok());
    let holds = matches!(&*outcome, "Ok(Some(7)); left None" | "Err(\"timeout\"); left Some(7)");
    require("the element is received, or is still in the channel", holds, outcome)
}

fn timed_send() -> Verdict {
    let ((sender, receiver), taken) = (channel::rendezvous(), Untracked::default());
    let its_sender = sender.clone();
    let send = async move { Ok(its_sender.send(7).await.map_err(|unsent| unsent.element)) };
    let result = against_timeout(send, &|| taken.put(receiver.try_recv().ok()));
    let outcome = format!("{:?}; taken {:?}", result.map_err(|it| kind(&it)), taken.take());
    let holds = matches!(&*outcome, "Ok(Ok(())); taken Some(7)" | "Ok(Err(7)); taken None");
    require("the element is received, or is handed back", holds, outcome)
}

/// A thread that finds the channel closed reads plain memory that the other wrote before its drop.
fn last_handles_go<H>(handles: [H; 2], is_closed: impl Fn() -> bool) -> Verdict {
    let ([first, second], notes) = (handles.map(Untracked::holding), Notes::default());
    let seen = Untracked::default();
    let write_and_go = || {
        notes.add("written");
        drop(first.take());
    };
    let go_and_read = || {
        drop(second.take());
        seen.put(if is_closed() { notes.text() } else { "open".into() });
    };
    at_once([&write_and_go, &go_and_read]);
    require("the channel closes after both drops", is_closed(), seen.take())
}

/// Counts the failures that reach the last resort from now on.
fn count_reports() -> Untracked<usize> {
    let count = Untracked::default();
    let its_count = count.clone();
    set_last_resort(move |_| *its_count.get() += 1);
    count
}

/// Tries to receive, drops the receiver, and tells whether that gave a failure.
fn is_given_failure(receiver: Receiver<u8>) -> bool {
    matches!(receiver.try_recv(), Err(TryRecvError::Closed(Some(cause))) if !cause.is_cancellation())
}

fn each_is_told_once(failures: usize, is_given: bool, reported: usize) -> Verdict {
    let outcome = format!("given: {is_given}, reported: {reported}");
    let holds = usize::from(is_given) + reported == failures;
    require("each failure is given to a caller or reported, and not both", holds, outcome)
}

fn close_against_try() -> Verdict {
    let (reported, (sender, receiver)) = (count_reports(), channel::rendezvous());
    let (sender, receiver) = (Untracked::holding(sender), Untracked::holding(receiver));
    let is_given = Untracked::default();
    at_once([&|| _ = sender.take().close_with(failure()), &|| {
        is_given.put(is_given_failure(receiver.take()))
    }]);
    each_is_told_once(1, is_given.take(), *reported.get())
}

fn two_closes() -> Verdict {
    let (reported, (sender, receiver)) = (count_reports(), channel::rendezvous());
    let close = || _ = sender.close_with(failure());
    at_once([&close, &close]);
    let is_given = is_given_failure(receiver);
    drop(sender);
    each_is_told_once(2, is_given, *reported.get())
}

fn failing_producer() -> Verdict {
    let (executor, reports, is_given) = (Executor::new(), Reports::default(), Untracked::default());
    let producer =
        channel::Builder::new(0).produce(reports.builder(&executor), async |_, _| Err(failure()));
    let receiver = Untracked::holding(producer);
    at_once([&|| executor.drain(), &|| is_given.put(is_given_failure(receiver.take()))]);
    each_is_told_once(1, is_given.take(), reports.text().matches("failure").count())
}

fn abandoned_producer() -> String {
    let (executor, reports) = (Executor::new(), Reports::default());
    let job = Untracked::<Option<Job>>::default();
    let its_job = job.clone();
    let receiver =
        channel::Builder::new(0).produce(reports.builder(&executor), async move |scope, sender| {
            its_job.put(scope.job().expect("it is a coroutine's").clone());
            Ok(sender.send(7).await?)
        });
    let receiver = Untracked::holding(receiver);
    at_once([&|| executor.drain(), &|| drop(receiver.take())]);
    executor.drain();
    let ending = ending(&job.take());
    format!("{ending}; {}", reports.text())
}

fn race_of_receives() -> Verdict {
    let executor = Executor::new();
    let [(first, winner), (second, loser)] = [(); 2].map(|()| channel::buffered::<u8>(1));
    let its_loser = loser.clone();
    let racing = executor.spawn(async move |_| race(|_| winner.recv(), |_| its_loser.recv()).await);
    executor.drain();
    first.try_send(1).expect("there is room");
    at_once([&|| executor.drain(), &|| second.try_send(2).expect("there is room")]);
    executor.drain();
    let (raced, left) = (racing.result().and_then(Result::ok), loser.try_recv().ok());
    let holds = matches!(
        (raced, left),
        (Some(Raced::First(Some(1))), Some(2)) | (Some(Raced::Both(Some(1), Some(2))), None)
    );
    require(
        "the loser's element is returned, or is still in its channel",
        holds,
        format!("{raced:?}; left {left:?}"),
    )
}

fn race_against_foreign() -> String {
    let (executor, notes, (sender, receiver)) =
        (Executor::new(), Notes::default(), channel::buffered(1));
    let its_notes = notes.clone();
    let _racing = executor.spawn(async move |_| {
        let local = its_notes.on_drop("dropped");
        let stuck = async move |_| (pending::<Result<()>>().await, local).0;
        its_notes.add(got(&race(stuck, |_| receiver.recv()).await));
        Ok(())
    });
    at_once([&|| executor.drain(), &|| sender.try_send(7).expect("there is room")]);
    executor.drain();
    notes.text()
}
