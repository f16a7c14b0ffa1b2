//! `join`, `await` and `await_all`, against the end of their target and the waiter's cancellation.

use jobtree_checked::{Job, Start};
use jobtree_spec::Law;

use super::program::steps::*;
use super::program::{Race, Step};
use super::scenario::{Scenario, Size};

#[derive(Clone, Copy, Debug)]
enum Wait {
    Join,
    Await,
    AwaitAll,
}

/// A queued coroutine that writes plain memory, and ends.
fn target(name: &'static str, fails: bool) -> Step {
    let end = if fails { fail() } else { text("value") };
    coroutine(name, Start::Default).spawn([note(name, text("written")), end])
}

/// A queued coroutine that notes what its wait gives. If that returns, it runs `then`.
fn waiter(name: &'static str, wait: Step, then: impl Into<Step>) -> Step {
    coroutine(name, Start::Atomic).spawn(note(name, catching([note(name, wait), then.into()])))
}

pub fn scenarios() -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    for wait in [Wait::Join, Wait::Await, Wait::AwaitAll] {
        scenarios.extend([false, true].into_iter().flat_map(|fails| one_target(wait, fails)));
    }
    scenarios.extend([
        two_inputs(false),
        two_inputs(true).size(Size::Medium),
        await_against_complete_and_cancel().but_under_rust(Law::Rust9).size(Size::Medium),
        two_awaiters(),
        queued_parent_joins().size(Size::Large),
        resumed_parent_joins("a parent", Some("parent")).size(Size::Huge),
        resumed_parent_joins("an Unconfined parent", None).size(Size::Large),
    ]);
    scenarios
}

fn one_target(wait: Wait, fails: bool) -> [Scenario; 2] {
    let call = match wait {
        Wait::Join => join("target"),
        Wait::Await => await_value("target"),
        Wait::AwaitAll => await_all(&["target"]),
    };
    let both = Step::from([target("target", fails), waiter("waiter", call, read("target"))]);
    let begins = Race::new(both, [drain("waiter"), drain("target")], drain("waiter"));
    let is_cancelled = Race::new(
        [both, drain("waiter")],
        [cancel("waiter"), drain("target")],
        [note_ending("target"), drain("waiter")],
    );
    let name = |what| {
        format!("{wait:?} {what} as its target {}", if fails { "fails" } else { "completes" })
    };
    [
        Scenario::from_spec(name("begins"), Law::Mem2, begins),
        Scenario::from_spec(name("is cancelled"), Law::Can4, is_cancelled)
            .but_under_rust(Law::Rust9),
    ]
}

/// Either thread may run the waiter, which need not be the thread whose input ends last.
fn two_inputs(one_fails: bool) -> Scenario {
    let read_both = [note("waiter", read("first")), read("second")];
    let waiter = waiter("waiter", await_all(&["first", "second"]), read_both);
    let race = Race::new(
        [target("first", false), target("second", one_fails), waiter, drain("waiter")],
        ["first", "second"].map(|input| [drain(input), drain("waiter")].into()),
        [note_ending("first"), drain("waiter")],
    );
    let result = if one_fails { "failure" } else { "value" };
    Scenario::from_spec(
        format!("the two inputs of await_all end, one with a {result}"),
        Law::Can11,
        race,
    )
}

fn await_against_complete_and_cancel() -> Scenario {
    let wait = note("waiter", catching(await_value("target")));
    let race = Race::new(
        [new_deferred("target"), coroutine("waiter", Start::Default).spawn(wait)],
        [drain("waiter"), note("won", complete("target")), cancel("target")],
        [drain("waiter"), note_ending("target")],
    );
    Scenario::from_spec("await begins against complete and cancel of its target", Law::Job9, race)
}

fn two_awaiters() -> Scenario {
    let [first, second] =
        ["first", "second"].map(|name| waiter(name, await_value("target"), read("target")));
    let race = Race::new(
        [target("target", false), first, second, drain("target")],
        [drain("first"), drain("second")],
        nothing(),
    );
    Scenario::from_spec("two awaiters begin on a final deferred", Law::Mem2, race)
}

/// Drops the parent's `Deferred`, so that the thread which finishes the parent reports its failure.
fn keep_only_the_parents_job() -> Step {
    Step::command("Unit", |env| env.keep("parent", Job::clone(env.handle("parent").job())))
}

fn join_child() -> Step {
    [note("parent", catching(join("child"))), drop_handle("child")].into()
}

/// The child is attached from outside, so that the parent's turn is only its join.
fn queued_parent_joins() -> Scenario {
    let parent = coroutine("parent", Start::Atomic).spawn(join_child());
    let child = Coroutine { parent: Some("parent"), ..coroutine("child", Start::Default) };
    let race = Race::new(
        [parent, child.launch(fail()), keep_only_the_parents_job()],
        [drain("child"), drain("parent")],
        [drain("parent"), note_ending("parent")],
    );
    Scenario::from_spec("R2: a queued parent joins a child that is failing", Law::Exc3, race)
}

fn resumed_parent_joins(who: &str, executor: Option<&'static str>) -> Scenario {
    let parent = Coroutine { executor, ..coroutine("parent", Start::Undispatched) }.spawn([
        coroutine("child", Start::Default).launch(fail()),
        // A cancellation here must not keep the body from its join.
        catching(await_value("go")),
        join_child(),
        await_cancellation(),
    ]);
    let race = Race::new(
        [new_deferred("go"), parent],
        [drain("child"), [complete("go"), drain("parent")].into()],
        [drain("parent"), note_ending("parent")],
    );
    Scenario::from_spec(
        format!("R2: {who} is resumed and joins a child that is failing"),
        Law::Exc3,
        race,
    )
}
