//! The way into coroutines from plain code.

use std::cell::OnceCell;
use std::panic::Location;
use std::pin::pin;
use std::task::{Wake, Waker};

use super::outlet::{Receiver, ToCaller};
use super::unhandled::Unhandled;
use super::{Scope, Stalled, Start, report};
use crate::cell::lend_future;
use crate::context::Context;
use crate::dispatcher::{BlockingLoop, LoopHandle, Simulation, Watchdog};
use crate::exception::{Exception, Result, Site};
use crate::job::{Claimant, Job, JobKind};
use crate::semantics::{Safeguard, Semantics};
use crate::turn::carried::Carried;
use crate::turn::current::{self, Header};
use crate::turn::finish::finish;

/// Runs `body` as a root coroutine, and holds this thread until it and its children have ended.
///
/// The thread is their dispatcher, first in, first out (`DISP-1`). `body` may borrow, and need not
/// be `Send`.
///
/// Called from a coroutine, this starts a separate tree and holds that coroutine's thread. Inside
/// another `run_blocking`, that one's other coroutines run during this call, so hold no lock that
/// they need. On Main or a single thread they do not run, so do not wait for them (`DISP-9`).
///
/// ```
/// let (sender, order) = std::sync::mpsc::channel();
/// jobtree::run_blocking(async |scope| {
///     let child = sender.clone();
///     scope.launch(async move |_| Ok(child.send("child")?));
///     Ok(sender.send("parent")?)
/// })?;
/// assert_eq!(order.try_iter().collect::<Vec<_>>(), ["parent", "child"]);
/// # jobtree::Result::<()>::Ok(())
/// ```
#[track_caller]
pub fn run_blocking<T, Fut: Future<Output = Result<T>>>(
    body: impl FnOnce(Scope) -> Fut,
) -> Result<T> {
    let mut value = None;
    // Not the block's own result, which Rust would forget if the body's destructor panicked.
    let ended;
    {
        let local = pin!(async {
            let job = current::with_job(|job| job.cloned()).expect("the root polls this");
            value = Some(finish!(body(Scope::of_coroutine(job.clone())))?);
            job.note_value::<T>();
            Ok(())
        });
        // It stays on this thread, and so needs nothing carried over.
        let from = (Location::caller(), Carried::default());
        let give_up = |root: &Job| root.role().abandon(root, None);
        // The root runs on this thread's loop, which stays open and runs its tasks on no other thread.
        // It has dropped its body when `drive` returns: it is final, or abandoned.
        ended = lend_future(local, |lent| {
            Unhandled::judge(|| {
                BlockingLoop::open(|it| drive(it, Context::new(), from, |_| lent, give_up))
            })
        });
    }
    ended.map(|()| value.expect("a root that completes has returned a value"))
}

/// Holds this thread until `future` is ready, and never loses its output. `Err` says why it gave up.
#[track_caller]
pub(crate) fn block_on<F: Future>(future: F) -> Result<F::Output> {
    let mut output = None;
    let ended = run_blocking(async |_| {
        output = Some(future.await);
        Ok(())
    });
    let Some(output) = output else { return Err(ended.expect_err("only an error ends it early")) };
    // In a test, that is the failure of some other coroutine (`RUST-13`).
    ended.unwrap_or_else(|failure| current::with_job(|job| report::report_for(job, failure)));
    Ok(output)
}

/// Like [`run_blocking`], in `context`. If that has a dispatcher, this thread only waits.
#[track_caller]
pub fn run_blocking_with<T, F, Fut>(context: impl Into<Context>, body: F) -> Result<T>
where
    T: Send + 'static,
    F: FnOnce(Scope) -> Fut + Send + 'static,
    Fut: Future<Output = Result<T>> + Send + 'static,
{
    let from = (Location::caller(), Carried::capture(None));
    let give_up = |root: &Job| {
        Simulation::current().inspect(|it| it.stalled.borrow_mut().push(root.clone()));
    };
    Unhandled::judge(|| BlockingLoop::open(|it| drive(it, context.into(), from, body, give_up)))
}

fn drive<T, F, Fut>(
    event_loop: &BlockingLoop,
    context: Context,
    (site, carried): (Site, Carried),
    body: F,
    give_up: impl Fn(&Job),
) -> Result<T>
where
    T: Send + 'static,
    F: FnOnce(Scope) -> Fut + Send + 'static,
    Fut: Future<Output = Result<T>> + Send + 'static,
{
    // Any task ahead of it in a shared loop may nest a call of its own, and so bury this one.
    let goes_first = event_loop.is_shared
        && context.is_empty()
        && Semantics::current().has(Safeguard::NestedCallGoesFirst);
    let mode = if goes_first { Start::Undispatched } else { Start::Default };
    let context = Context::from(&event_loop.dispatcher).plus(context);
    let header =
        Header { elements: context.elements.with_sink(report::current_sink()), site, carried };
    let (how, parent) = ((JobKind::Blocking, mode), context.job.as_ref());
    let start = || super::task::start(how, parent, header, ToCaller::<T>::new(), body);
    let mut root = Receiver::<T, ToCaller<T>>::first(Claimant::first(Exception::catch(start)?));

    let outlet = root.outlet();
    // The loop looks at the job itself, and only needs waking.
    let _ = outlet
        .finished
        .poll(|| Waker::from(std::sync::Arc::new(WakeLoop(event_loop.handle.clone()))));
    let (watchdog, refusal) = (Watchdog::new(site).over(&root), OnceCell::new());
    let is_done = || {
        if let Some(failure) = watchdog.after_turn() {
            root.role().cancel(&root, refusal.get_or_init(|| failure));
            give_up(&root);
        }
        // The slot is filled only after the root's own handlers have run.
        let waits_for_handlers = root.has(Safeguard::WaitForHandlers);
        let has_ended =
            if waits_for_handlers { outlet.finished.is_filled() } else { root.is_completed() };
        has_ended || refusal.get().is_some()
    };
    // No task should unwind. If one does, the root is given up.
    let ran = Exception::catch(|| event_loop.run_until(is_done, &watchdog));
    if ran != Ok(true) {
        let reason = ran.err().unwrap_or_else(|| watchdog.explain(Stalled::beneath(&root)));
        give_up(&root);
        return Err(reason);
    }
    if let Some(refusal) = refusal.get() {
        root.note_delivery(refusal);
        return Err(refusal.clone());
    }
    root.take().map_err(Exception::delivered)
}

struct WakeLoop(LoopHandle);

impl Wake for WakeLoop {
    fn wake(self: std::sync::Arc<Self>) {
        self.0.wake();
    }
}
