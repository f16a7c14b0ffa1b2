//! What the explanations say.

use jobtree_checks::programs::corpus::Generated;
use jobtree_explain::report::Report;
use jobtree_explain::story::WarningKind;
use jobtree_kotlin::Source;
use jobtree_spec::Litmus;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Explorer, Limits, NEVER_FINISHES};
use serde_json::Value;

use super::{blocking, explore, items, jobtree};

/// The explanation of a program with one outcome, on which `explore` and `run --explain` must agree.
fn story(body: &str) -> Value {
    let (_, mut report) = explore(body, &[]);
    assert_eq!(items(&report["outcomes"]).count(), 1, "{body}");
    let story = report["outcomes"][0]["explanation"].take();
    let ran = jobtree(&["run", "-", "--explain", "--json"], blocking(body));
    assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap()["explanation"], story, "{body}");
    story
}

/// Each remark as `line: text [law]`.
fn remarks(list: &Value) -> Vec<String> {
    let law =
        |remark: &Value| remark["law"].as_str().map(|law| format!(" [{law}]")).unwrap_or_default();
    items(list)
        .map(|it| format!("{}: {}{}", it["line"], it["text"].as_str().unwrap(), law(it)))
        .collect()
}

fn strings<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    items(list).map(|item| item[key].as_str().unwrap()).collect()
}

fn report(text: &str) -> Report {
    let source = Source::new("test.kt".to_owned(), text.as_bytes());
    let (program, limits) = (source.read().unwrap(), Limits { states: 500, ..Limits::default() });
    Report::of_all(&mut Explorer::new(&program, Freedom::default()).within(limits), &source, 3)
        .unwrap()
}

#[test]
fn a_route_names_each_job_and_line_on_the_way() {
    let story = story(
        r#"try {
            coroutineScope {
                val worker = launch {
                    error("boom") }
            }
        } catch (e: IllegalStateException) { }"#,
    );
    let route = [
        "4: thrown in launch `worker`",
        "3: fails launch `worker` [EXC-1]",
        "2: goes up to its parent coroutineScope (line 2) [EXC-4]",
        "2: thrown by coroutineScope (line 2) in runBlocking [EXC-4]",
        "1: caught by a `try` in runBlocking",
    ];
    assert_eq!(remarks(&story["exceptions"][0]["route"]), route);
}

#[test]
fn each_exception_gets_its_fate() {
    let handled = "supervisorScope { launch(CoroutineExceptionHandler { _, _ -> }) { error(1) } }";
    let second = "launch { try { delay(9) } finally { error(2) } }; launch { error(1) }";
    for (body, fates) in [
        ("try { error(1) } catch (e: Exception) { }", &["caught"][..]),
        ("try { error(1) } catch (e: Exception) { throw e }", &["uncaught"]),
        ("async(Job()) { try { error(1) } catch (e: Error) { } }.join()", &["dropped"]),
        ("runCatching { try { error(1) } finally { error(2) } }", &["dropped", "caught"]),
        (handled, &["handled"]),
        ("supervisorScope { launch { error(1) } }", &["uncaught"]),
        (second, &["uncaught", "suppressed"]),
        ("withTimeoutOrNull(1) { delay(9) }", &["caught"]),
        ("withTimeout(1) { try { delay(9) } finally { error(1) } }", &["superseded", "uncaught"]),
        ("launch { withTimeout(1) { runCatching { delay(9) }; Unit } }", &["dropped"]),
    ] {
        assert_eq!(strings(&story(body)["exceptions"], "fate"), fates, "{body}");
    }
}

#[test]
fn each_cancelled_job_is_told_who_did_it() {
    let story = story(
        "val outer = launch {
            val inner = launch { awaitCancellation() } }
        val late = launch { }
        late.cancel(); withTimeoutOrNull(5) { outer.join() }
        outer.cancelAndJoin()
        val orphan = Job(outer)",
    );
    let expected = [
        "4: launch `late` is cancelled by a call in runBlocking, before its body began, so none of that runs [START-1]",
        "4: withTimeoutOrNull (line 4) is cancelled by its timer [CAN-9]",
        "5: launch `outer` is cancelled by a call in runBlocking [CAN-1]",
        "2: launch `inner` is cancelled by its parent launch `outer` [CAN-1]",
        "6: Job `orphan` is cancelled because launch `outer` takes no more children [JOB-4]",
    ];
    assert_eq!(remarks(&story["cancellations"]), expected);
}

#[test]
fn a_hang_is_followed_to_its_cause() {
    let cycle = "val root = coroutineContext.job\nval child = launch {\nroot.join() }";
    let lazy = "coroutineScope {\nval idle = async(start = CoroutineStart.LAZY) { } }";
    let waits_for =
        |child| format!("1: runBlocking is done, but waits for its child {child} [JOB-3]");
    for (body, chain) in [
        (
            lazy,
            vec![
                "1: runBlocking waits in coroutineScope (line 1)",
                "1: coroutineScope (line 1) is done, but waits for its child async `idle` [JOB-3]",
                "2: async `idle` is lazy, and nobody starts it [JOB-2]",
            ],
        ),
        (
            "\nval bare = Job(coroutineContext.job)",
            vec![
                &waits_for("Job `bare`"),
                "2: Job `bare` has no body to end it, and nobody calls complete() or cancel() on it [JOB-10]",
            ],
        ),
        (
            cycle,
            vec![
                &waits_for("launch `child`"),
                "3: launch `child` waits in join of runBlocking",
                "1: runBlocking is waiting already: this is a cycle [JOB-3]",
            ],
        ),
    ] {
        assert_eq!(remarks(&story(body)["waits"]), chain);
    }
}

#[test]
fn a_hang_after_a_root_that_has_ended_is_followed_from_main() {
    let source = "suspend fun main() { runBlocking { }\nJob().join() }";
    let ran = jobtree(&["run", "-", "--explain", "--json"], source);
    let ran: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(remarks(&ran["explanation"]["waits"])[0], "2: main waits in join of Job (line 2)");
    assert_eq!(ran["hang"]["waits"][0]["reason"], "waits in join of Job at line 2");
}

#[test]
fn each_warning_is_given_alone_where_it_applies() {
    let prompt = "val gate = Job(); val job = launch { val got = coroutineScope { Job(coroutineContext.job).also { j -> gate.invokeOnCompletion { j.complete() } }; 7 } }
        yield(); gate.complete(); job.cancel()";
    for (body, kind) in [
        ("supervisorScope { async { error(1) } }", "dropped_failure"),
        ("launch { withTimeout(1) { delay(9) } }", "unobserved_timeout"),
        ("async { 7 }", "undelivered_value"),
        (
            "withTimeoutOrNull(1) { withContext(NonCancellable) { delay(9) }; 7 }",
            "undelivered_value",
        ),
        (prompt, "undelivered_value"),
        ("launch(SupervisorJob()) { }.join()", "left_scope"),
        ("launch(NonCancellable) { }.join()", "left_scope"),
        ("withContext(Job()) { }", "left_scope"),
        ("val c = Channel<Int>(1); c.send(1); c.cancel()", "lost_element"),
        (
            "val c = Channel<Int>(); val j = launch { c.receive() }; yield(); c.send(1); j.cancel()",
            "lost_element",
        ),
        (
            "val m = Mutex(); val j = launch { m.lock(); delay(9); m.unlock() }; yield(); j.cancel()",
            "lost_permit",
        ),
        ("launch(CoroutineExceptionHandler { _, _ -> }) { error(1) }", "ignored_handler"),
        (
            "val j = launch { runCatching { delay(9) } }; yield(); j.cancel()",
            "swallowed_cancellation",
        ),
        (
            "val j = launch(Dispatchers.IO) { Thread.sleep(9) }; delay(1); j.cancel()",
            "ignored_cancellation",
        ),
        ("launch { cancel(); Thread.sleep(9) }", "ignored_cancellation"),
    ] {
        assert_eq!(strings(&story(body)["warnings"], "kind"), [kind], "{body}");
    }
}

#[test]
fn a_clean_program_gets_no_warning() {
    for body in [
        "println(awaitAll(async { 1 }, async { delay(1); 2 })); println(coroutineScope { 3 })",
        "val d = async { 1 }; d.join(); println(d.await())",
        "val c = Channel<Int>(1) { println(it) }; c.send(1); c.cancel()",
        "val m = Mutex(); val j = launch { m.withLock { delay(9) } }; yield(); j.cancel()",
        "supervisorScope { launch(CoroutineExceptionHandler { _, _ -> }) { launch { error(1) } } }",
        "val j = launch { try { delay(9) } catch (e: Exception) { throw e } }; yield(); j.cancel()",
        "val j = launch { try { delay(9) } finally { println(1) } }; yield(); j.cancel()",
        "val j = launch(Dispatchers.IO) { Thread.sleep(1); delay(9) }; delay(5); j.cancel()",
        "supervisorScope { val d = async { error(1) }; try { d.await() } catch (e: Exception) { } }",
        "try { withTimeout(1) { launch { delay(9) } } } catch (e: TimeoutCancellationException) { }",
        "withTimeoutOrNull(1) { delay(9) }; println(withTimeoutOrNull(9) { delay(1); 7 })",
        "val job = launch { try { delay(9) } finally { withContext(NonCancellable) { delay(1) } } }; yield(); job.cancel()",
        "val job = Job(coroutineContext.job); launch(job) { }; job.complete()",
        "CoroutineScope(coroutineContext + Job()).launch { }.join()",
        "try { error(1) } catch (e: Exception) { throw RuntimeException(e) }",
    ] {
        assert_eq!(remarks(&story(body)["warnings"]), [""; 0], "{body}");
    }
}

#[test]
fn each_way_of_losing_a_failure_is_warned_of() {
    let losing: Vec<_> = Litmus::all()
        .iter()
        .filter(|it| it.cases.iter().any(|case| case.starts_with("EXC-8")))
        .collect();
    assert!(losing.len() >= 6);
    for litmus in losing {
        let report = report(litmus.source);
        let warnings = &report.outcomes[0].explanation.as_ref().unwrap().warnings;
        assert!(
            warnings.iter().any(|it| it.kind == WarningKind::DroppedFailure),
            "{}",
            litmus.name
        );
    }
}

#[test]
fn every_story_agrees_with_its_outcome() {
    let litmus = Litmus::all().iter().map(|litmus| litmus.source.to_owned());
    let generated =
        (0..200).flat_map(|seed| [Generated::on_one_thread(seed), Generated::new(seed, 14)]);
    for text in litmus.chain(generated.map(|generated| generated.source())) {
        for listed in report(&text).outcomes.iter().take(3) {
            let story = listed.explanation.as_ref().unwrap_or_else(|| panic!("{text}"));
            let printed: String =
                story.schedule.iter().filter_map(|it| it.printed.as_deref()).collect();
            assert!(
                printed.split_terminator('\n').eq(listed.outcome.stdout.iter().map(|it| &**it)),
                "{text}"
            );
            assert_eq!(story.waits.is_empty(), listed.outcome.exit != NEVER_FINISHES, "{text}");
        }
    }
}

#[test]
fn run_explains_after_the_programs_own_output() {
    let ran = jobtree(&["run", "-", "--explain"], blocking("println(1); Job().join()"));
    assert_eq!(ran.status, 3);
    assert!(ran.stdout.starts_with("1\n\nWhy:\n  Why it never finishes:\n"), "{}", ran.stdout);
}

#[test]
fn a_schedule_shows_the_steps_of_a_lost_update_and_of_no_other_variable() {
    let accesses = |dispatcher| {
        let body = format!(
            "var n = 0; withContext({dispatcher}) {{ repeat(2) {{ launch {{ n++ }} }} }}; println(n)"
        );
        let (_, report) = explore(&body, &[]);
        let least = items(&report["outcomes"]).min_by_key(|it| it["stdout"].to_string()).unwrap();
        let texts = items(&least["explanation"]["schedule"]).map(|it| it["text"].as_str().unwrap());
        let accesses = texts.filter_map(|text| text.strip_suffix(" in a shared variable"));
        let without_actor =
            |text: &str| Some(text[text.find("reads").or(text.find("leaves"))?..].to_owned());
        accesses.filter_map(without_actor).collect::<Vec<_>>()
    };
    assert_eq!(
        accesses("Dispatchers.Default"),
        ["reads 0", "reads 0", "leaves 1", "leaves 1", "reads 1"]
    );
    assert_eq!(accesses("CoroutineName(\"one thread\")"), [""; 0]);
}

#[test]
fn an_ignored_handler_is_told_where_the_failure_went() {
    for (call, why) in [
        (
            "launch(handler)",
            "launch (line 2) passes it to its parent, runBlocking, which takes it over",
        ),
        (
            "async(handler)",
            "async (line 2) keeps it for whoever takes its result, and only a launch reports",
        ),
        ("withContext(handler)", "withContext (line 2) throws it to its caller"),
    ] {
        let body =
            format!("val handler = CoroutineExceptionHandler {{ _, _ -> }}\n{call} {{ error(1) }}");
        let expected = format!(
            "2: the CoroutineExceptionHandler of line 1 never gets IllegalStateException(\"1\"): {why} [EXC-4]"
        );
        assert_eq!(remarks(&story(&body)["warnings"]), [expected]);
    }
}

#[test]
fn a_hang_names_locks_and_channels_as_the_program_does() {
    let deadlock = "val left = Mutex()\nval right = Mutex()
        val first = launch { left.withLock { yield(); right.lock() } }
        val second = launch { right.withLock { yield(); left.lock() } }";
    assert_eq!(
        remarks(&story(deadlock)["waits"])[1..],
        [
            "3: launch `first` waits for Mutex `right`, which is held by launch `second`",
            "4: launch `second` waits for Mutex `left`, which is held by launch `first`",
            "3: launch `first` is waiting already: this is a cycle [JOB-3]"
        ]
    );
    let unclosed = "val orders = Channel<Int>()\nfor (order in orders) println(order)";
    assert_eq!(
        remarks(&story(unclosed)["waits"]),
        [
            "2: runBlocking waits to receive from Channel `orders`, and nobody sends to it or closes it"
        ]
    );
}

#[test]
fn a_search_that_cannot_end_samples_outcomes_and_names_the_racing_lines() {
    let counting = |increment: &str| {
        let body = format!(
            "var n = 0; val lock = Mutex(); withContext(Dispatchers.Default) {{ repeat(10) {{ launch {{
            repeat(20) {{ {increment} }} }} }} }}; println(n)"
        );
        let (status, report) = explore(&body, &["--max-states", "50", "--show", "1"]);
        assert_eq!(status, 4);
        let total = |it: &Value| it["stdout"][0].as_str().unwrap().parse::<u32>().unwrap();
        let races = items(&report["notes"])
            .filter_map(|it| it.as_str().unwrap().strip_prefix("A race: ").map(str::to_owned));
        (items(&report["outcomes"]).map(total).min().unwrap(), races.collect::<Vec<_>>())
    };
    let (least, races) = counting("val seen = n\nn = seen + 1");
    assert!(least < 200);
    assert_eq!(
        races,
        [
            "one coroutine reads a variable at line 2 and writes it at line 3, and in between another writes it at line 3. That update can be lost."
        ]
    );
    assert_eq!(counting("lock.withLock { n++ }"), (200, Vec::new()));
}
