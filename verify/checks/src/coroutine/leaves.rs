//! A leaf is a coroutine with no child or handler. It waits, is cancelled and ends through its state
//! word alone, with no node in its list.

use std::future::{pending, poll_fn};
use std::task::Poll;

use jobtree_checked::{
    CompletableJob, Dispatcher, Job, Result, Scope, Start, await_cancellation, cancellable,
    suspend_cancellable, yield_now,
};
use jobtree_spec::Law;

use super::fixtures::{Executor, NewWaker, Notes, Untracked, Wait, at_once, got, poll_once, root};
use super::program::steps::{self, *};
use super::program::{Race, Step};
use super::scenario::{Allowed, Scenario, Size, Verdict, require};

pub fn scenarios() -> Vec<Scenario> {
    let in_order = |name, outcome, is_handler_first| {
        Scenario::always(name, Law::Can1, outcome, move || wake_among_handlers(is_handler_first))
    };
    vec![
        wait_against_cancel().size(Size::Medium),
        two_cancellations(),
        Scenario::invariant(
            "a foreign future is ready as its waiter is cancelled",
            Law::Can6,
            2,
            ready_against_cancel,
        )
        .but_under_rust_only(Law::Rust9, Allowed::listed(&["value"])),
        Scenario::invariant(
            "a wait moves to another waker as its coroutine is cancelled",
            Law::Rust8,
            2,
            move_against_cancel,
        ),
        Scenario::invariant(
            "a wait that has left its body is polled as that body ends",
            Law::Rust8,
            2,
            stray_wait_against_end,
        ),
        in_order("a wait is woken before a handler that came after it", "wait, handler", false),
        in_order("a wait is woken after a handler that came before it", "handler, wait", true),
        wait_passes_on(),
    ]
}

fn parent_and_child(start: Start, body: Step) -> Step {
    let child = Coroutine { parent: Some("parent"), ..coroutine("child", start) };
    [new_job("parent"), child.launch(body)].into()
}

fn wait_against_cancel() -> Scenario {
    let race = Race::new(
        parent_and_child(Start::Atomic, steps::await_cancellation()),
        [drain("child"), cancel("parent")],
        [drain("child"), note_ending("parent")],
    );
    Scenario::from_spec("R6: a child begins to wait as its parent is cancelled", Law::Can1, race)
}

/// The cancellation that comes first is the one that is read at once, thrown, and kept at the end.
fn two_cancellations() -> Scenario {
    let cancel = |job| {
        Step::command(format!("job_{job}!!.cancel(Named({job:?}))"), move |env| {
            env.handle(job).job().cancel_with(env.named_cancellation(job));
        })
    };
    let kotlin = "describe(runCatching { job_child!!.ensureActive() }.exceptionOrNull())";
    let cause = Step::query(kotlin, |env| {
        env.handle("child").job().exception().map_or("none".to_owned(), |it| env.describe(&it))
    });
    let race = Race::new(
        parent_and_child(
            Start::Undispatched,
            note("thrown", catching(steps::await_cancellation())),
        ),
        [[cancel("child"), note("read", cause)].into(), cancel("parent")],
        [drain("child"), note("kept", cause)],
    );
    Scenario::from_spec("a waiting child is cancelled as its parent is", Law::Can2, race)
}

/// Both children write before they end, and the thread that finishes the parent reads what they wrote.
fn wait_passes_on() -> Scenario {
    let children = ["first", "second"];
    let race = Race::new(
        [
            new_job("parent"),
            children.map(|child| new_child(child, "parent")).into(),
            on_completion("parent", children.map(|child| note("seen", read(child)))),
            complete("parent"),
        ],
        children.map(|child| [note(child, text("written")), complete(child)].into()),
        nothing(),
    );
    let name = "two children end as their parent's wait passes from one to the other";
    Scenario::from_spec(name, Law::Mem2, race)
}

// The spec has no foreign futures, wakers or on-cancelling handlers, which the rest are about.

/// A child of a bare job, which has run up to its first suspension.
struct Leaf {
    executor: Executor,
    child: Job,
    _parent: CompletableJob,
}

impl Leaf {
    fn new(body: impl Future<Output = Result<()>> + Send + 'static) -> Self {
        let (executor, parent) = (Executor::new(), CompletableJob::new());
        let child =
            root(&executor.dispatcher(), Start::Undispatched).with(&parent).launch(|_| body);
        Self { executor, child, _parent: parent }
    }
}

fn ready_against_cancel() -> Verdict {
    let (mut was_polled, notes) = (false, Notes::default());
    let second_time = poll_fn(move |context| {
        if std::mem::replace(&mut was_polled, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    });
    let noted = notes.clone();
    let it = Leaf::new(async move {
        noted.add(got(&cancellable(second_time).await));
        Ok(())
    });
    at_once([&|| it.executor.drain(), &|| it.child.cancel()]);
    it.executor.drain();
    let result = notes.text();
    let has_ended = matches!(&*result, "value" | "cancellation");
    require("the wait ends once, with its value or its cancellation", has_ended, result)
}

fn move_against_cancel() -> Verdict {
    let (moved, waker) = (Untracked::default(), NewWaker::new());
    let (kept, release) = (moved.clone(), Untracked::default());
    let own_waker = release.clone();
    let it = Leaf::new(async move {
        let mut wait: Wait = Box::pin(await_cancellation());
        poll_fn(|context| {
            own_waker.put(context.waker().clone());
            Poll::Ready(wait.as_mut().poll(context).is_pending())
        })
        .await;
        kept.put(wait);
        pending().await
    });
    at_once([&|| waker.poll(&moved), &|| it.child.cancel()]);
    drop(moved.take());
    // The body never ends by itself, so its next task is dropped, which drops the body.
    release.take().wake();
    drop(it.executor.pop());
    waker.judge()
}

fn stray_wait_against_end() -> Verdict {
    let (moved, waker, continuation) =
        (Untracked::default(), NewWaker::new(), Untracked::default());
    let (kept, unused) = (moved.clone(), continuation.clone());
    let it = Leaf::new(async move {
        let mut wait: Wait = Box::pin(suspend_cancellable(move |it| {
            unused.put(it);
            || ()
        }));
        poll_once(wait.as_mut()).await;
        kept.put(wait);
        yield_now().await
    });
    at_once([&|| waker.poll(&moved), &|| it.executor.drain()]);
    drop((moved.take(), continuation.take()));
    waker.judge()
}

fn wake_among_handlers(is_handler_first: bool) -> String {
    let notes = Notes::default();
    let listen = |job: &Job, notes: Notes| job.invoke_on_cancelling(move |_| notes.add("handler"));
    let noted = notes.clone();
    let body = async move |scope: Scope| {
        scope.job().filter(|_| is_handler_first).map(|job| listen(job, noted.clone()));
        await_cancellation().await.inspect_err(|_| noted.add("wait"))
    };
    let job = root(&Dispatcher::unconfined(), Start::Default).launch(body);
    if !is_handler_first {
        listen(&job, notes.clone());
    }
    job.cancel();
    notes.text()
}
