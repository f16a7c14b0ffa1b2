//! The reduced search against the unreduced one.

use std::cell::Cell;

use jobtree_engines::{Coverage, Report, Violation};
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Expected, Explorer, Limits, Outcome, Verdict};
use jobtree_spec::job::Semantics;

use super::corpus::{Generated, read};
use super::{json, violation};
use jobtree_harness::{Case, Tier};

/// Scenarios in one case.
const BATCH: u64 = 100;

/// Races on what generated scenarios lack or rarely reach. Each is the body of a `runBlocking` on
/// Default, unless it is a `runTest`.
const BY_HAND: &[(&str, &str)] = &[
    ("lost update", "var n = 0; coroutineScope { repeat(2) { launch { n = n + 1 } } }; println(n)"),
    (
        "lock",
        "val m = Mutex(); launch { m.withLock { println(1); println(2) } }; m.withLock { println(3) }",
    ),
    (
        "served and cancelled",
        "val c = Channel<Int>(0) { println(-it) }; val job = launch { println(c.receive()) }; println(c.trySend(1).isSuccess); job.cancel()",
    ),
    (
        "select",
        "val c = Channel<Int>(); val job = launch { c.trySend(1) }; println(select<Int> { c.onReceive { it }; job.onJoin { 2 } })",
    ),
    ("late write", "var n = 0; launch { println(n) }; n = 1"),
    (
        "busy wait",
        "var go = false; launch { while (!go) { }; println(1) }; launch { println(2); go = true }",
    ),
    ("printed job", "val job = launch { }; println(job)"),
    (
        "clock",
        "val t = System.currentTimeMillis(); launch { delay(5) }; withTimeoutOrNull(9) { }; println(System.currentTimeMillis() - t)",
    ),
    ("sleep", "val job = launch { Thread.sleep(5); println(isActive) }; delay(5); job.cancel()"),
    (
        "final child",
        "val job = launch { }; while (!job.isCompleted) { }; println(coroutineContext.job.children.count())",
    ),
    (
        "unlinked child",
        "val p = Job(); launch { p.children.toList().forEach { Job(it).completeExceptionally(Exception()) } }.also { Job(p) }.join(); println(p.isCancelled)",
    ),
    (
        "suppressed",
        "val e = Exception(); launch { println(e.suppressed.size) }; val p = Job(); val c = Job(p); val d = Job(p); Job(d).also { c.completeExceptionally(e) }; e.addSuppressed(Error())",
    ),
    (
        "two attachers",
        "val p = Job(); val a = async { Job(p).isActive }; launch { p.complete() }; println(Job(p).isActive to a.await())",
    ),
    (
        "two timeouts",
        "try { withTimeout(5) { withTimeout(5) { awaitCancellation() } } } catch (e: Exception) { println(e.message) }",
    ),
    (
        "stale timer",
        "val job = launch { runCatching { delay(5) }; runCatching { withContext(NonCancellable + Dispatchers.IO) { println(1) } }; println(2) }; delay(5); job.cancel()",
    ),
    (
        "thrown timeout",
        "val e = runCatching { withTimeout(0) { } }.exceptionOrNull()!!; val p = Job(); launch { p.completeExceptionally(e) }; p.cancel(); p.invokeOnCompletion { println(it == e) }",
    ),
    (
        "lazy join",
        "val d = async(start = CoroutineStart.LAZY) { 1 }; launch { d.cancel() }; d.join(); println(runCatching { d.getCompleted() }.isSuccess)",
    ),
    (
        "own cell",
        "val n = AtomicInteger(); val fixed = AtomicInteger(5); launch { println(fixed.get()) }; n.incrementAndGet(); println(n.get() + fixed.get())",
    ),
    (
        "late value",
        "val d = async { 1 }; launch { println(runCatching { d.await() }.isSuccess) }.cancel()",
    ),
    (
        "late handler",
        "coroutineScope { val job = launch { }; job.invokeOnCompletion { println(1) } }; println(2)",
    ),
    (
        "spin on a timer",
        "val job = launch { while (isActive) { }; println(1) }; launch { delay(5); println(2) }; delay(5); job.cancel()",
    ),
    (
        "spin on the clock",
        "val t = System.currentTimeMillis(); launch { while (System.currentTimeMillis() < t + 2) { }; println(1) }; delay(2); println(2)",
    ),
    (
        "test's timeout",
        "runTest { println(withTimeoutOrNull(5) { withContext(Dispatchers.IO) { 1 } }); println(currentTime) }",
    ),
    (
        "test's delay",
        "runTest(timeout = Duration.INFINITE) { GlobalScope.launch { GlobalScope.launch(Dispatchers.Main, CoroutineStart.UNDISPATCHED) { delay(2); println(currentTime) } }; delay(3) }",
    ),
    (
        "endless wait",
        "GlobalScope.launch { awaitCancellation() }; coroutineScope { launch { delay(1) }; delay(1) }; println(1)",
    ),
];

pub(super) fn cases(tier: Tier) -> Vec<Case> {
    let kotlin = cases_under(Semantics::Kotlin, "", tier.pick(2, 20, 300), tier);
    kotlin
        .chain(cases_under(Semantics::Rust, "; Rust's semantics", tier.pick(1, 10, 300), tier))
        .collect()
}

fn cases_under(
    semantics: Semantics,
    suffix: &str,
    batches: u64,
    tier: Tier,
) -> impl Iterator<Item = Case> {
    let by_hand = BY_HAND.iter().map(move |(name, body)| {
        Case::custom(format!("{name}{suffix}"), move || {
            let source = if body.starts_with("runTest") {
                format!("fun main() = {body}")
            } else {
                format!("fun main() = runBlocking<Unit>(Dispatchers.Default) {{ {body} }}")
            };
            let visited = Cell::new(0);
            let result =
                [false, true].into_iter().try_fold(Coverage::Exhaustive, |coverage, any_timing| {
                    let freedom = Freedom { any_order: false, any_timing };
                    let cut = Coverage::CutShort("too many states".to_owned());
                    Ok(compare(&source, semantics, freedom, 500_000, &visited)?
                        .map_or(cut, |()| coverage))
                });
            Report {
                executions: visited.get(),
                result: result.map_err(|violation: Violation| violation.into()),
            }
        })
    });
    let (size, states) = tier.pick((8, 1_000), (8, 1_000), (12, 20_000));
    let random = (0..batches).map(move |batch| {
        Case::custom(format!("scenarios, batch {batch}{suffix}"), move || {
            let visited = Cell::new(0);
            // One that is too large for the unreduced search is passed over, and does not count.
            let results = (batch << 32..).filter_map(|seed| {
                let generated = Generated::new(seed, size);
                generated
                    .test(|it| compare(&it.source(), semantics, it.freedom, states, &visited))
                    .transpose()
            });
            let result: Result<(), _> = results.take(BATCH as usize).collect();
            let coverage =
                format!("{BATCH} seeded scenarios each, of at most {states} unreduced states");
            Report {
                executions: visited.get(),
                result: result.map(|()| Coverage::Sampled(coverage)).map_err(Into::into),
            }
        })
    });
    by_hand.chain(random)
}

/// Compares the outcomes of both searches, and adds their states to `visited`. Gives none if the
/// unreduced search has more than `states`.
fn compare(
    source: &str,
    semantics: Semantics,
    freedom: Freedom,
    states: usize,
    visited: &Cell<u64>,
) -> Result<Option<()>, Violation> {
    let program = read(source)?;
    let complain = |complaint: String| violation(source, format!("with {freedom:?}, {complaint}"));
    let explorer = || Explorer::new(&program, freedom).under(semantics);
    let limits = Limits { states, ..Limits::default() };
    let all = explorer()
        .unreduced()
        .within(limits)
        .explore()
        .map_err(|fault| complain(fault.to_string()))?;
    if all.cut.is_some() {
        return Ok(None);
    }
    let mut reduced = explorer();
    let found = reduced.explore().map_err(|fault| complain(fault.to_string()))?;
    visited.update(|visited| visited + (all.states + found.states) as u64);
    for (verb, these, those) in [("loses", &all, &found), ("adds", &found, &all)] {
        if let Some(outcome) =
            these.outcomes.iter().find(|it| those.outcomes.binary_search(it).is_err())
        {
            return Err(complain(format!("the reduction {verb} {}", json(outcome))));
        }
    }

    // `shortest` and `judge` must agree with that list. `judge` gets a new explorer, which has learned nothing.
    let outcome = &all.outcomes[all.states % all.outcomes.len()];
    let schedule = reduced.shortest(&found, outcome);
    let trace = schedule.and_then(|schedule| reduced.trace(&schedule, true).ok());
    if trace.is_none_or(|trace| trace.outcome != *outcome) {
        return Err(complain(format!("the shortest schedule does not give {}", json(outcome))));
    }
    let reversed =
        Outcome { stdout: outcome.stdout.iter().rev().cloned().collect(), ..outcome.clone() };
    for asked in [outcome, &reversed] {
        let verdict =
            explorer().judge(&Expected::outcome(asked)).map(|judgement| judgement.verdict);
        match (verdict, all.outcomes.contains(asked)) {
            (Ok(Verdict::Possible(_)), true) | (Ok(Verdict::Impossible(_)), false) => {}
            (verdict, _) => return Err(complain(format!("{} is judged {verdict:?}", json(asked)))),
        }
    }
    Ok(Some(()))
}
