//! Calls that hold a thread of Tokio's. Cargo turns the `tokio` feature on for the whole workspace,
//! so `.ci/run` runs this again without it: `cargo test -p jobtree --test inside_tokio`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use jobtree::*;
use tokio::runtime::{Builder, Runtime};
use tokio::task::{self, LocalSet};

const HAS_FEATURE: bool = cfg!(feature = "tokio");
const REFUSAL: &str = "stuck inside a Tokio runtime";
const WARNING: &str = "holds a thread on which a Tokio runtime runs its tasks";

/// Where a Tokio user may make a blocking call.
#[derive(Clone, Copy, Debug)]
enum Caller {
    Main,
    Worker,
    CurrentThread,
    LocalSet,
    SpawnBlocking,
    BlockInPlace,
}

impl Caller {
    fn call<T: Send + 'static>(self, code: impl FnOnce() -> T + Send + 'static) -> T {
        let runtime: Runtime = match self {
            Self::CurrentThread => Builder::new_current_thread().build(),
            _ => Builder::new_multi_thread().worker_threads(1).build(),
        }
        .unwrap();
        runtime.block_on(async {
            match self {
                Self::Main | Self::CurrentThread => Ok(code()),
                Self::Worker => task::spawn(async { code() }).await,
                Self::SpawnBlocking => task::spawn_blocking(code).await,
                Self::BlockInPlace => task::spawn(async { task::block_in_place(code) }).await,
                Self::LocalSet => {
                    let local = async { task::spawn_local(async { code() }).await };
                    LocalSet::new().run_until(local).await
                }
            }
            .unwrap()
        })
    }
}

/// Tokio gives these callers a budget of operations, after which its futures stay pending until the
/// task yields.
const WITH_BUDGET: [Caller; 4] =
    [Caller::Main, Caller::Worker, Caller::CurrentThread, Caller::LocalSet];
const WITHOUT_BUDGET: [Caller; 2] = [Caller::SpawnBlocking, Caller::BlockInPlace];

/// Takes more items from a channel than Tokio's budget allows.
async fn count_items(_: Scope) -> Result<usize> {
    let (sender, mut items) = tokio::sync::mpsc::unbounded_channel();
    (0..200).try_for_each(|item| sender.send(item))?;
    drop(sender);
    let mut count = 0;
    while cancellable(items.recv()).await?.is_some() {
        count += 1;
    }
    Ok(count)
}

#[track_caller]
fn assert_counted_unless_refused(result: Result<usize>, caller: Caller) {
    if HAS_FEATURE {
        return assert_eq!(result, Ok(200), "{caller:?}");
    }
    let refusal = result.unwrap_err().to_string();
    assert!(
        refusal.contains(REFUSAL) && refusal.contains("`tokio` feature"),
        "{caller:?}: {refusal}"
    );
}

#[test]
fn blocking_calls_work_wherever_tokio_allows_blocking() {
    for caller in WITHOUT_BUDGET {
        assert_eq!(caller.call(|| run_blocking(count_items)), Ok(200), "{caller:?}");
        assert_eq!(caller.call(|| VirtualTime::new().run(count_items)), Ok(200), "{caller:?}");
    }
}

#[test]
fn virtual_time_reports_no_false_stall() {
    for caller in WITH_BUDGET {
        assert_counted_unless_refused(caller.call(|| VirtualTime::new().run(count_items)), caller);
    }
}

#[test]
fn a_true_stall_is_blamed_on_tokio_only_if_its_budget_could_be_the_cause() {
    fn is_blamed() -> bool {
        let (_sender, never_sent) = tokio::sync::oneshot::channel::<()>();
        let stall = VirtualTime::new().run(async |_| Ok(never_sent.await?)).unwrap_err();
        stall.to_string().contains(REFUSAL)
    }
    assert_eq!([is_blamed(), Caller::Main.call(is_blamed)], [false, !HAS_FEATURE]);
}

#[test]
fn no_loop_spins_for_ever_in_tokio_main() {
    let loops: [fn() -> Result<usize>; 3] = [
        || run_blocking(count_items),
        || {
            let time = VirtualTime::new();
            let counted = Scope::global().spawn(count_items);
            Exception::catch(|| time.run_until_idle()).inspect_err(|_| counted.cancel())?;
            counted.result().unwrap()
        },
        || {
            let main = MainLoop::install()?;
            let counted = Scope::global().with(Dispatcher::main()).spawn(count_items);
            Exception::catch(|| main.run_until(&counted))?;
            counted.result().unwrap()
        },
    ];
    for run in loops {
        assert_counted_unless_refused(Caller::Main.call(run), Caller::Main);
    }
}

#[cfg(feature = "tokio")]
#[test]
fn run_blocking_has_no_budget() {
    for caller in WITH_BUDGET {
        assert_eq!(caller.call(|| run_blocking(count_items)), Ok(200), "{caller:?}");
    }
}

#[cfg(feature = "tokio")]
#[test]
fn the_only_worker_hands_its_tasks_on() {
    let wait = || run_blocking(async |_| Ok(task::spawn(async { 7 }).await?));
    assert_eq!(Caller::Worker.call(wait), Ok(7));
}

/// The first line that `case` prints to standard error with the prefix `jobtree:`. It runs in a process
/// of its own, and the result is `None` if that ends without such a line.
fn first_warning(case: &str) -> Option<String> {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "slow_case", "--ignored", "--nocapture"]).env("CASE", case);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let warning = lines.find(|line| line.starts_with("jobtree:"));
    if warning.is_some() {
        child.kill().unwrap();
    }
    assert!(child.wait().unwrap().success() || warning.is_some(), "{case} has failed");
    warning
}

#[test]
#[ignore = "`a_wait_that_tokio_may_never_end_is_not_silent` runs it"]
fn slow_case() {
    let Ok(case) = env::var("CASE") else { return };
    // This ends the process if the case hangs without a warning.
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(60));
        std::process::exit(1)
    });
    let wait_for_task = |spawn: fn(CompletableDeferred<()>)| {
        let done = CompletableDeferred::new();
        spawn(done.clone());
        run_blocking(async |_| done.await).unwrap();
    };
    let spawn = |done: CompletableDeferred<()>| drop(task::spawn(async move { done.complete(()) }));
    let spawn_local =
        |done: CompletableDeferred<()>| drop(task::spawn_local(async move { done.complete(()) }));
    let is_slow = || run_blocking(async |_| delay(Duration::from_secs(4)).await).unwrap();
    match case.as_str() {
        "current thread" => Caller::CurrentThread.call(move || wait_for_task(spawn)),
        "local set" => Caller::LocalSet.call(move || wait_for_task(spawn_local)),
        "worker" => Caller::Worker.call(move || wait_for_task(spawn)),
        "budget" => _ = Caller::CurrentThread.call(|| run_blocking(count_items)),
        "slow in main" => Caller::Main.call(is_slow),
        "slow in spawn_blocking" => Caller::SpawnBlocking.call(is_slow),
        "slow in block_in_place" => Caller::BlockInPlace.call(is_slow),
        _ => unreachable!(),
    }
}

#[test]
fn a_wait_that_tokio_may_never_end_is_not_silent() {
    let cases = [
        ("current thread", true),
        ("local set", true),
        ("worker", !HAS_FEATURE),
        ("budget", !HAS_FEATURE),
        ("slow in main", false),
        ("slow in spawn_blocking", false),
        ("slow in block_in_place", false),
    ];
    let runs = cases.map(|(case, _)| thread::spawn(move || first_warning(case)));
    for ((case, warns), run) in cases.into_iter().zip(runs) {
        let warning = run.join().unwrap();
        assert_eq!(warning.is_some(), warns, "{case}: {warning:?}");
        assert!(warning.is_none_or(|it| it.contains(WARNING) && it.contains(file!())));
    }
}
