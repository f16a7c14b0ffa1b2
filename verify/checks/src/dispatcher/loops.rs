//! Tasks sent to an event loop, against its sleep and its end.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

use jobtree_checked::sys::{AtomicBool, thread};
use jobtree_checked::{
    CompletableDeferred, Dispatcher, Job, MainLoop, Scope, Start, current_context, run_blocking,
};
use jobtree_spec::Law;

use crate::coroutine::fixtures::{Notes, Untracked, at_once, ending, endings, got, root, wait_for};
use crate::coroutine::scenario::{Scenario, Size};

/// An application's own event loop. It runs Main only when Main's hook has asked for that, or when
/// the time that `run_pending` last returned is over.
pub struct AppLoop {
    main: MainLoop,
    is_called: Arc<AtomicBool>,
    sleep_for: Untracked<Option<Duration>>,
}

impl AppLoop {
    pub fn install() -> Self {
        let is_called = Arc::new(AtomicBool::new(false));
        let flag = is_called.clone();
        let main = MainLoop::install_with_hook(move || _ = flag.swap(true, Release));
        Self { main: main.expect("it is the first"), is_called, sleep_for: Untracked::default() }
    }

    pub fn run_pending(&self) {
        self.is_called.swap(false, Acquire);
        let sleep_for = self.main.run_pending();
        *self.sleep_for.get() = sleep_for;
    }

    /// Runs the loop, with no other thread, until Main has no task or timer left.
    pub fn finish(&self) {
        loop {
            if !self.is_called.load(Acquire) {
                let Some(time) = *self.sleep_for.get() else { return };
                thread::sleep(time);
            }
            self.run_pending();
        }
    }
}

pub fn own_dispatcher() -> Dispatcher {
    current_context().get::<Dispatcher>().expect("a coroutine has one").clone()
}

/// Starts a coroutine for each letter, which notes it. Returns the last.
fn post(dispatcher: &Dispatcher, notes: &Notes, letters: &str) -> Job {
    let post = |letter| {
        let notes = notes.clone();
        let body = async move |_| {
            notes.add(letter);
            Ok(())
        };
        root(dispatcher, Start::Default).launch(body)
    };
    letters.chars().map(post).collect::<Vec<_>>().pop().expect("there is a letter")
}

pub fn scenarios() -> Vec<Scenario> {
    const EACH_IN_ORDER: &[&str] = &["a, b, c", "a, c, b", "c, a, b"];
    vec![
        Scenario::listed("two tasks are sent as Main runs", Law::Disp9, &["a, b"], || {
            let (app, main, notes) = (AppLoop::install(), Dispatcher::main(), Notes::default());
            at_once([&|| app.run_pending(), &|| _ = post(&main, &notes, "ab")]);
            app.finish();
            notes.text()
        }),
        Scenario::listed("two threads send as Main runs", Law::Disp9, EACH_IN_ORDER, || {
            let (app, main, notes) = (AppLoop::install(), Dispatcher::main(), Notes::default());
            let send = |letters| _ = post(&main, &notes, letters);
            at_once([&|| app.run_pending(), &|| send("ab"), &|| send("c")]);
            app.finish();
            notes.text()
        })
        .size(Size::Medium),
        Scenario::listed(
            "a task is sent as Main runs and is dropped",
            Law::Disp9,
            &["completed: a", "cancellation: "],
            send_against_drop,
        ),
        Scenario::listed(
            "two threads each install Main, run a task on it and drop it",
            Law::Mem4,
            &["a", "b", "a, b", "b, a"],
            main_changes_hands,
        ),
        Scenario::listed(
            "run_blocking goes to sleep as it is resumed",
            Law::Disp9,
            &["value"],
            || {
                let (signal, result) = (CompletableDeferred::new(), Untracked::default());
                let block = || result.put(got(&run_blocking(async |_| (&signal).await)));
                at_once([&block, &|| _ = signal.complete(())]);
                result.take().to_owned()
            },
        )
        .sleeping(),
        Scenario::listed(
            "a nested run_blocking goes to sleep as a coroutine of the outer one is resumed",
            Law::Disp9,
            &["value"],
            nested_awaits_outer,
        )
        .size(Size::Medium)
        .sleeping(),
        Scenario::listed(
            "run_blocking goes to sleep as its last child ends elsewhere",
            Law::Disp9,
            &["child, value"],
            child_ends_elsewhere,
        )
        .size(Size::Medium)
        .sleeping(),
        Scenario::listed(
            "a task is sent as run_blocking returns",
            Law::Disp9,
            &["completed"],
            send_against_return,
        )
        .size(Size::Medium)
        .sleeping(),
        Scenario::listed(
            "a single thread is sent two tasks, and ends",
            Law::Disp9,
            &["a, b"],
            || {
                let single = Dispatcher::single_thread("single").expect("it can be started");
                let notes = Notes::default();
                wait_for(&post(&single, &notes, "ab"));
                notes.text()
            },
        )
        .size(Size::Medium)
        .sleeping(),
    ]
}

fn send_against_drop() -> String {
    let (main, notes) = (Dispatcher::main(), Notes::default());
    let (app, job) = (Untracked::holding(AppLoop::install()), Untracked::default());
    at_once([&|| app.take().run_pending(), &|| job.put(post(&main, &notes, "a"))]);
    format!("{}: {}", ending(&job.take()), notes.text())
}

/// Main runs one task at a time, in order, whichever thread it is on.
fn main_changes_hands() -> String {
    let (main, notes) = (Dispatcher::main(), Notes::default());
    let app = |letter| {
        if let Ok(main_loop) = MainLoop::install() {
            post(&main, &notes, letter);
            assert_eq!(main_loop.run_pending(), None);
        }
    };
    at_once([&|| app("a"), &|| app("b")]);
    notes.text()
}

fn nested_awaits_outer() -> String {
    let (signal, result) = (CompletableDeferred::new(), Untracked::default());
    let outer = async |scope: Scope| {
        let wait = signal.clone().into_future();
        let child = scope.spawn(|_| wait);
        run_blocking(async |_| child.await)
    };
    at_once([&|| result.put(got(&run_blocking(outer))), &|| _ = signal.complete(())]);
    result.take().to_owned()
}

fn child_ends_elsewhere() -> String {
    let (signal, notes) = (CompletableDeferred::new(), Notes::default());
    let block = || {
        let (signal, its_notes) = (signal.clone(), notes.clone());
        let result = run_blocking(async |scope| {
            let child = async move |_| signal.await.inspect(|()| its_notes.add("child"));
            scope.with(Dispatcher::unconfined()).launch(child);
            Ok(())
        });
        notes.add(got(&result));
    };
    at_once([&block, &|| _ = signal.complete(())]);
    notes.text()
}

/// A coroutine outside the root's tree uses the loop, which may close before or after its task comes.
fn send_against_return() -> String {
    let (signal, job) = (CompletableDeferred::new(), Untracked::default());
    let block = || {
        let result = run_blocking(async |_| {
            let wait = signal.clone().into_future();
            job.put(root(&own_dispatcher(), Start::Undispatched).launch(|_| wait));
            Ok(())
        });
        assert!(result.is_ok());
    };
    at_once([&block, &|| _ = signal.complete(())]);
    endings(&[job.take()])
}
