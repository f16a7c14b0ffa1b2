//! Stray cancellations: work that ends early has failed, unless somebody cancelled it (`RUST-11`).
//!
//! The hard case is a cancel that is still on its way down the tree. A child that rethrows its
//! sibling's cancellation then has not failed.

use std::future::ready;

use jobtree_checked::{
    CompletableDeferred, CompletableJob, Continuation, Exception, Start, suspend_cancellable,
};
use jobtree_spec::Law;

use super::fixtures::{Executor, Untracked, at_once, ending, got, root};
use super::program::steps::*;
use super::program::{Race, Step, UNIT};
use super::scenario::{Scenario, Size, Verdict, require};

pub fn scenarios() -> Vec<Scenario> {
    let race = |name: &str, race| Scenario::from_spec(name, Law::Rust11, race);
    let awaits_sibling = |what, cancel| {
        let child = child(Start::Atomic).launch(await_value("sibling"));
        let name = format!("a child awaits its sibling as {what} cancelled");
        race(&name, Race::new([family(), child], [cancel, drain("child")], finish()))
    };
    let cancel_children = Step::command("job_parent!!.cancelChildren()", |env| {
        env.handle("parent").job().cancel_children();
    });
    vec![
        race("a body throws a cancellation as it is cancelled", throws_cancellation()),
        awaits_sibling("their parent is", cancel("parent")).size(Size::Large),
        awaits_sibling("all children are", cancel_children).size(Size::Medium),
        awaits_sibling("only that is", cancel("sibling")),
        Scenario::always(
            "a sibling drops a child's continuation as both are cancelled",
            Law::Rust11,
            "ending: cancellation; reported: ",
            dropped_by_sibling,
        )
        .size(Size::Medium),
        Scenario::invariant(
            "a child heeds its parent's cancel before its own has come",
            Law::Rust9,
            3,
            heeds_parent,
        )
        .size(Size::Medium),
        race("a launch against its parent's completion", late_launch()),
    ]
}

/// A supervisor, so that each child fails alone, with one child that has no body.
fn family() -> Step {
    let kotlin =
        "job_parent = SupervisorJob(); job_sibling = CompletableDeferred<String>(job_parent)";
    Step::command(kotlin, |env| {
        let parent = CompletableJob::supervisor();
        env.keep("sibling", CompletableDeferred::<String>::child_of(&parent));
        env.keep("parent", parent);
    })
}

fn child(start: Start) -> Coroutine {
    Coroutine { parent: Some("parent"), reports: true, ..coroutine("child", start) }
}

fn finish() -> Step {
    [drain("child"), note_ending("child")].into()
}

fn throws_cancellation() -> Race {
    let throw = Step::new("throw CancellationException()", |_| {
        ready(Err(Exception::cancellation("somebody else's")))
    });
    let child = Coroutine { parent: None, ..child(Start::Atomic) }.launch(throw);
    Race::new(child, [drain("child"), cancel("child")], note_ending("child"))
}

fn late_launch() -> Race {
    let launch = child(Start::Default).launch(note("child", text("ran")));
    Race::new([family(), complete("sibling")], [launch, complete("parent")], finish())
}

/// The spec has no continuations.
fn dropped_by_sibling() -> String {
    let wait = Step::new("suspendCancellableCoroutine {}", |env| async move {
        let give_to_sibling = |continuation: Continuation<()>| {
            env.handle("sibling").job().invoke_on_completion(move |_| drop(continuation));
            || ()
        };
        suspend_cancellable(give_to_sibling).await.map(|()| UNIT.to_owned())
    });
    let before = [family(), child(Start::Default).launch(wait), drain("child")];
    Race::new(before, [cancel("parent"), drain("child")], finish()).run()
}

/// The parent has returned `Ok(())`, a value that the spec does not have.
fn heeds_parent() -> Verdict {
    let (executor, child) = (Executor::new(), Untracked::default());
    let its_child = child.clone();
    let parent = root(&executor.dispatcher(), Start::Undispatched).spawn(async move |scope| {
        let above = scope.clone();
        its_child.put(scope.launch(async move |_| above.ensure_active()));
        Ok(())
    });
    at_once([&|| parent.cancel(), &|| executor.drain()]);
    let child = ending(&child.take());
    let result = got(&parent.result().expect("it is final"));
    let stands = result == "value" && child == "completed";
    require(
        "nothing fails, and the parent's `Ok(())` stands only if its child completed",
        stands || result == "cancellation" && matches!(child, "completed" | "cancellation"),
        format!("{child}: {result}"),
    )
}
