//! What the coroutine model tells of its own steps.

use std::collections::BTreeSet;

use jobtree_kotlin::read;
use jobtree_spec::Law;
use jobtree_spec::coroutine::{Event, Freedom};
use jobtree_spec::explore::{Expected, Explorer, Trace, Verdict};
use jobtree_spec::job::{JobId, Phase, Semantics};

use super::blocking;

/// Calls `look` with the one run of this body of a `runBlocking`.
fn run<T>(body: &str, look: impl FnOnce(&Explorer, Trace) -> T) -> T {
    let program = read(&blocking(body)).unwrap();
    let mut explorer = Explorer::new(&program, Freedom::default());
    let found = explorer.explore().unwrap();
    assert_eq!(found.outcomes.len(), 1, "{body}");
    let schedule = explorer.shortest(&found, &found.outcomes[0]).unwrap();
    let trace = explorer.trace(&schedule, true).unwrap();
    look(&explorer, trace)
}

#[test]
fn a_law_is_counted_only_where_it_applies() {
    let laws = |body| -> BTreeSet<_> {
        run(body, |explorer, _| explorer.fired().filter(|it| it.1 > 0).map(|it| it.0).collect())
    };
    for (law, with, without) in [
        (Law::Start2, "async { }", "launch { }"),
        (Law::Job2, "launch(start = CoroutineStart.LAZY) { }.start()", "launch { }.start()"),
        (Law::Job3, "launch { }", "launch { }.join()"),
        (Law::Job4, "cancel(); launch { }", "launch { }"),
        (Law::Exc3, "launch { launch { }; error(\"x\") }", "launch { error(\"x\") }"),
        (Law::Ctx3, "launch(CoroutineName(\"a\")) { }", "launch { }"),
        (Law::Job9, "Job().complete()", "launch { }"),
        (Law::Exc1, "cancel(); error(\"x\")", "error(\"x\")"),
        (Law::Can6, "cancel(); delay(1)", "delay(0); delay(1)"),
        (Law::Can7, "cancel(); coroutineScope { }", "withContext(CoroutineName(\"a\")) { }"),
        (Law::Can8, "withContext(NonCancellable) { }", "withContext(Job()) { }"),
        (Law::Can13, "cancel()", "cancel(); yield()"),
        (Law::Disp10, "delay(1)", "withTimeout(1) { }"),
        (Law::Disp5, "withContext(Dispatchers.Unconfined) { yield() }", "yield()"),
        (Law::Disp6, "launch(Dispatchers.Main) { }", "launch { }"),
        (Law::Disp9, "launch(Job()) { yield() }", "launch { yield() }"),
        (
            Law::Job5,
            "val p = Job(); launch(p) { }; p.cancel(); Job(p)",
            "cancel(); Job(coroutineContext.job)",
        ),
    ] {
        assert_eq!([with, without].map(|body| laws(body).contains(&law)), [true, false], "{law}");
    }
}

#[test]
fn a_trace_has_each_change_of_phase_and_each_move_of_the_clock() {
    let body = "launch { launch { delay(30) }; delay(10) }; delay(10)";
    let events = run(body, |_, trace| trace.entries.into_iter().map(|entry| entry.event));
    let (mut phases, mut ticks) = (Vec::new(), Vec::new());
    for event in events {
        match event {
            Event::Became(JobId(1), phase) => phases.push(phase),
            Event::Tick(millis) => ticks.push(millis),
            _ => {}
        }
    }
    assert_eq!(phases, [Phase::Active, Phase::Completing, Phase::Completed]);
    assert_eq!(ticks, [10, 20]);
}

#[test]
fn a_trace_says_which_failure_suppresses_which_and_what_caused_each() {
    let body = r#"launch(start = CoroutineStart.ATOMIC) { throw Error("second") }
        throw Error("first", Error("why"))"#;
    run(body, |explorer, Trace { entries, world, .. }| {
        let model = explorer.model();
        let message = |exception| model.details(&world, exception).message.clone().unwrap();
        let suppressions = entries.iter().filter_map(|entry| match entry.event {
            Event::Suppressed(winner, loser) => Some([winner, model.cause(&world, winner)?, loser]),
            _ => None,
        });
        let messages: Vec<_> = suppressions.flatten().map(message).collect();
        assert_eq!(messages.join(" "), "first why second");
    });
}

#[test]
fn only_under_rust_can_a_later_task_of_the_timer_thread_overtake_a_slow_one() {
    let source = r#"fun main() {
        runBlocking { for (name in listOf("a", "b")) launch(Job()) { yield(); println(name) } }
        Thread.sleep(100)
    }"#;
    let program = read(source).unwrap();
    let can_overtake = |semantics| {
        let freedom = Freedom { any_order: false, any_timing: true };
        let mut explorer = Explorer::new(&program, freedom).under(semantics);
        let verdict = explorer.judge(&Expected::output(["b", "a"])).unwrap().verdict;
        matches!(verdict, Verdict::Possible(_))
    };
    assert_eq!([Semantics::Kotlin, Semantics::Rust].map(can_overtake), [false, true]);
}
