//! A scope's return against its last child.
//!
//! The work and then the caller write to one list in plain memory, which only the scope orders.

use jobtree_checked::Start;
use jobtree_spec::Law;

use super::fixtures::poll_once;
use super::program::steps::*;
use super::program::{Race, Step};
use super::scenario::{Scenario, Size};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    CoroutineScope,
    WithContext,
}

/// A child of the scope around it, whose handle is not kept.
fn child(executor: &'static str, body: impl Into<Step>) -> Step {
    Coroutine { name: None, ..coroutine(executor, Start::Atomic) }.launch(body)
}

fn caller(call: Step) -> Step {
    coroutine("caller", Start::Atomic).spawn(note("log", catching(call)))
}

fn finish() -> Step {
    [drain("worker"), drain("caller"), note_ending("caller")].into()
}

pub fn scenarios() -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    for call in [Call::CoroutineScope, Call::WithContext] {
        scenarios.extend([false, true].into_iter().flat_map(|fails| one_worker(call, fails)));
    }
    scenarios.extend([two_children().size(Size::Medium), dropped_scope().size(Size::Large)]);
    scenarios
}

fn one_worker(call: Call, fails: bool) -> [Scenario; 2] {
    let (end, result) = if fails { (fail(), "failure") } else { (nothing(), "value") };
    let work = [note("log", text("work")), end];
    let (caller, size) = match call {
        Call::CoroutineScope => (caller(coroutine_scope(child("worker", work))), Size::Medium),
        Call::WithContext => (caller(with_context("worker", work)), Size::Small),
    };

    let name = format!("{call:?} returns as its work ends with a {result}");
    let race = Race::new(caller, [drain("caller"), drain("worker")], finish());
    let returns = Scenario::from_spec(name, Law::Disp3, race);

    let name = format!("the caller of {call:?} is cancelled as its work ends with a {result}");
    let race = Race::new([caller, drain("caller")], [cancel("caller"), drain("worker")], finish());
    let mut is_cancelled = Scenario::from_spec(name, Law::Can8, race).but_under_rust(Law::Rust9);
    if call == Call::CoroutineScope && !fails {
        // `RUST-9`: `Ok(())` gives way to a cancel that reached a child. The spec has no such value.
        is_cancelled = is_cancelled.or_as_in_kotlin();
    }
    [returns.size(size), is_cancelled.size(size)]
}

fn two_children() -> Scenario {
    let children = ["first", "second"].map(|name| child(name, note(name, text("work"))));
    let read_both = [note("log", read("first")), read("second")].into();
    let race = Race::new(
        [caller([coroutine_scope(children), read_both].into()), drain("caller")],
        ["first", "second"].map(|child| [drain(child), drain("caller")].into()),
        [drain("caller"), note_ending("caller")],
    );
    Scenario::from_spec("a scope's two children end at once", Law::Mem2, race)
}

/// The spec cannot drop a future. The caller must still wait for the scope's child.
fn dropped_scope() -> Scenario {
    let scope = coroutine_scope(child("worker", note("log", text("work"))));
    let dropped = scope.inside("pollOnce { # }", |env, scope| async move {
        Ok(poll_once(env.run(&scope)).await.to_string())
    });
    let caller = coroutine("caller", Start::Atomic).spawn(dropped);
    let race = Race::new(
        [caller, on_completion("caller", note("log", text("final")))],
        [drain("caller"), drain("worker")],
        finish(),
    );
    let name = "a scope's future is dropped as its child ends";
    Scenario::always(name, Law::Rust3, "ending: completed; log: work, final", move || race.run())
}
