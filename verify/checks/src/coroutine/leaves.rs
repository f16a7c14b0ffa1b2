//! A coroutine that lists nothing, and so waits, is cancelled and ends with no node in its list.

use std::future::{pending, poll_fn};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use jobtree_checked::{
    CompletableJob, Dispatcher, Exception, Job, Result, Scope, Start, await_cancellation,
    cancellable,
};
use jobtree_spec::Law;

use super::scenario::{Scenario, Size};
use super::stage::{Executor, Flag, Notes, Unseen, at_once, ending, got, root};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new(
            "R6: a child begins to wait as its parent is cancelled",
            Law::Can1,
            &["cancellation"],
            || {
                let it = Family::new(Start::Atomic, await_cancellation());
                at_once([&|| it.executor.drain(), &|| it.parent.cancel()]);
                it.executor.drain();
                ending(&it.parent).to_owned()
            },
        )
        .size(Size::Large),
        Scenario::new(
            "a waiting child is cancelled as its parent is",
            Law::Can2,
            &["its own", "its parent's"],
            two_cancellations,
        ),
        Scenario::new(
            "a foreign future is ready as its waiter is cancelled",
            Law::Can6,
            &["value", "cancellation"],
            ready_against_cancel,
        )
        .but_under_rust(Law::Rust9, &["value"]),
        Scenario::new(
            "a wait moves to another waker as its coroutine is cancelled",
            Law::Rust8,
            &["the poll was ready", "the new waker was woken"],
            move_against_cancel,
        ),
        Scenario::new(
            "a wait is woken before a handler that came after it",
            Law::Can1,
            &["wait, handler"],
            || wake_among_handlers(false),
        ),
        Scenario::new(
            "a wait is woken after a handler that came before it",
            Law::Can1,
            &["handler, wait"],
            || wake_among_handlers(true),
        ),
        Scenario::new(
            "two children end as their parent's wait passes from one to the other",
            Law::Mem2,
            &["first, second"],
            wait_passes_on,
        )
        .size(Size::Medium),
    ]
}

struct Family {
    executor: Executor,
    parent: CompletableJob,
    child: Job,
}

impl Family {
    fn new(mode: Start, body: impl Future<Output = Result<()>> + Send + 'static) -> Self {
        let (executor, parent) = (Executor::new(), CompletableJob::new());
        let child = root(&executor.dispatcher(), mode, |it| it.with(&parent).launch(|_| body));
        Self { executor, parent, child }
    }
}

/// Whichever comes first is the one that is read, thrown and kept.
fn two_cancellations() -> String {
    let (thrown, read) = (Unseen::default(), Unseen::default());
    let kept = thrown.clone();
    let wait = async move { await_cancellation().await.inspect_err(|it| kept.put(it.clone())) };
    let it = Family::new(Start::Undispatched, wait);
    let cancel_and_read = || {
        it.child.cancel_with(Exception::cancellation("its own"));
        read.put(it.child.exception());
    };
    at_once([&cancel_and_read, &|| it.parent.cancel_with(Exception::cancellation("its parent's"))]);
    it.executor.drain();
    let thrown = thrown.take();
    match [read.take(), it.child.exception()].iter().all(|it| it.as_ref() == Some(&thrown)) {
        true => thrown.to_string(),
        false => "they differ".to_owned(),
    }
}

fn ready_against_cancel() -> String {
    let (mut was_polled, notes) = (false, Notes::default());
    let second_time = poll_fn(move |context| {
        if std::mem::replace(&mut was_polled, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    });
    let noted = notes.clone();
    let it = Family::new(Start::Undispatched, async move {
        noted.add(got(&cancellable(second_time).await));
        Ok(())
    });
    at_once([&|| it.executor.drain(), &|| it.child.cancel()]);
    it.executor.drain();
    notes.text()
}

type Wait = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

fn move_against_cancel() -> String {
    let (moved, woken) = (Unseen::<Option<Wait>>::default(), Arc::new(Flag::new()));
    let (kept, release) = (moved.clone(), Unseen::default());
    let own_waker = release.clone();
    let it = Family::new(Start::Undispatched, async move {
        let mut wait: Wait = Box::pin(await_cancellation());
        poll_fn(|context| {
            own_waker.put(context.waker().clone());
            Poll::Ready(wait.as_mut().poll(context).is_pending())
        })
        .await;
        kept.put(wait);
        pending().await
    });
    let was_ready = Unseen::default();
    let poll_elsewhere = || {
        let (mut wait, waker) = (moved.take(), Waker::from(woken.clone()));
        was_ready.put(wait.as_mut().poll(&mut Context::from_waker(&waker)).is_ready());
        moved.put(wait);
    };
    at_once([&poll_elsewhere, &|| it.child.cancel()]);
    drop(moved.take());
    // The body never ends by itself, so a turn of it is dropped.
    release.take().wake();
    drop(it.executor.pop());
    woken.outcome(was_ready.take())
}

fn wake_among_handlers(is_handler_first: bool) -> String {
    let notes = Notes::default();
    let listen = |job: &Job, notes: Notes| job.invoke_on_cancelling(move |_| notes.add("handler"));
    let noted = notes.clone();
    let body = async move |scope: Scope| {
        scope.job().filter(|_| is_handler_first).map(|job| listen(job, noted.clone()));
        await_cancellation().await.inspect_err(|_| noted.add("wait"))
    };
    let job = root(&Dispatcher::unconfined(), Start::Default, |it| it.launch(body));
    if !is_handler_first {
        listen(&job, notes.clone());
    }
    job.cancel();
    notes.text()
}

/// Each child's notes are written before it ends, and both are read by whoever finishes the parent.
fn wait_passes_on() -> String {
    let (parent, seen) = (CompletableJob::new(), Unseen::default());
    let children = [(); 2].map(|()| (CompletableJob::child_of(&parent), Notes::default()));
    let (notes, kept) = (children.clone().map(|it| it.1), seen.clone());
    parent.invoke_on_completion(move |_| kept.put(notes.map(|it| it.text()).join(", ")));
    parent.complete();
    let end = |index: usize, note| {
        children[index].1.add(note);
        children[index].0.complete();
    };
    at_once([&|| end(0, "first"), &|| end(1, "second")]);
    seen.get().take().unwrap_or("not final".to_owned())
}
