use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use jobtree_engines::{Options, Search, explore};
use jobtree_spec::Litmus;
use jobtree_spec::job::Semantics;

use super::{Clock, Ending, Outcome, checked, simulate};
use jobtree_kotlin::read;

fn run(source: &str) -> Outcome {
    simulate(&Arc::new(read(source).unwrap()), None)
}

#[test]
fn each_snippet_does_what_kotlin_did() {
    let snippets: Vec<_> =
        Litmus::all().iter().filter(|it| it.name.starts_with("snippets/")).collect();
    assert!(snippets.len() >= 40);
    for litmus in snippets {
        let Outcome { stdout, uncaught, ending } = run(litmus.source);
        let recorded = (&litmus.stdout, &litmus.uncaught, litmus.exit);
        assert_eq!((&stdout, &uncaught, ending.status()), recorded, "{}: {ending:?}", litmus.name);
    }
}

#[test]
fn a_test_method_runs_between_its_set_up_and_tear_down() {
    let outcome = run(r#"class Suite {
        private val log = mutableListOf<Long>()
        @AfterTest fun tearDown() = println(log)
        @BeforeTest fun setUp() { log += -1L }
        @Test fun `it fails`() = runTest {
            launch { delay(1.seconds); log += currentTime }.join()
            GlobalScope.launch { error("stray") }
        }
    }"#);
    assert_eq!(outcome.stdout, ["[-1, 1000]"]);
    assert_eq!(outcome.uncaught, ["java.lang.IllegalStateException: stray"]);
    assert_eq!(outcome.ending, Ending::Threw);
}

#[test]
fn a_busy_loop_takes_only_the_time_that_it_waits_for() {
    let cases = [
        ("while (System.currentTimeMillis() < start + 70) { }", 70),
        (
            "val job = launch(Dispatchers.IO) { while (isActive) { } }; delay(70); job.cancelAndJoin()",
            70,
        ),
        (
            "var go = false; launch(Dispatchers.IO) { repeat(99) { yield() }; go = true }; while (!go) { }",
            0,
        ),
        ("var go = false; launch { repeat(99) { yield() }; go = true }; while (!go) yield()", 0),
        ("repeat(5_000) { System.currentTimeMillis() }", 0),
    ];
    let timed = |code: &str| {
        let start = "val start = System.currentTimeMillis()";
        run(&format!("{start}\n{code}\nprintln(System.currentTimeMillis() - start)")).stdout
    };
    let ticker = "runTest { val job = launch { while (true) delay(1) }; delay(500); job.cancel() }";
    for (code, millis) in cases.into_iter().chain([(ticker, 0)]) {
        assert_eq!(timed(code), [millis.to_string()], "{code}");
    }
}

#[test]
fn under_a_test_main_is_on_the_tests_clock() {
    let outcome = run(r#"runTest {
        withContext(Dispatchers.Main) {
            delay(500)
            println(runCatching { withTimeout(70) { delay(80) } }.exceptionOrNull()?.message)
        }
        println(currentTime)
    }"#);
    assert_eq!(outcome.stdout, ["Timed out waiting for 70 ms", "570"]);
}

#[test]
fn no_answer_rests_on_an_address_that_is_left_out() {
    let setting = r#"val job = "[${Job()}]"; val other = "[${Job()}]"
        val message = runCatching { Job().apply { invokeOnCompletion { error("") } }.cancel() }.exceptionOrNull()!!.message!!"#;
    let ask = |question: &str| run(&format!("{setting}\nprintln({question})"));
    assert_eq!(ask("job + message").stdout, ["[JobImpl{Active}]Exception in completion handler"]);
    for question in [
        "job.length",
        "job == other",
        "job < other",
        "listOf(job).contains(other)",
        r#"job == "[JobImpl{Active}]""#,
        r#"job.contains("@")"#,
        r#"job.contains("f]")"#,
        r#"job.startsWith("[JobImpl{Active}@")"#,
        r#"job.endsWith("}]")"#,
        r#"message.contains("JobImpl")"#,
        r#""$GlobalScope".length"#,
        r#""${coroutineContext[ContinuationInterceptor]}".length"#,
    ] {
        let Ending::Fault(fault) = ask(question).ending else { panic!("{question} has an answer") };
        assert!(
            fault.message.contains("from an address") && fault.at.line == 3,
            "{question}: {fault}"
        );
    }
    assert!(read(r#"println("\uFDD0")"#).unwrap_err().message.contains("noncharacter"));
}

/// The texts are those of JUnit 4.13.2 and 5.11.4.
#[test]
fn an_import_picks_the_assertions_of_junit() {
    let failure = |import: &str, call: &str| {
        run(&format!("import org.junit.{import}\n{call}")).uncaught.concat()
    };
    assert_eq!(failure("Assert.*", r#"assertEquals("why", "a", "a")"#), "");
    assert_eq!(
        failure("Assert.*", r#"assertEquals("why", 1, 2L)"#),
        "java.lang.AssertionError: why expected:<1> but was:<2>"
    );
    assert_eq!(failure("Assert", "Assert.assertFalse(true)"), "java.lang.AssertionError");
    assert_eq!(
        failure("jupiter.api.Assertions.assertTrue", r#"assertTrue(false, "why")"#),
        "org.opentest4j.AssertionFailedError: why ==> expected: <true> but was: <false>"
    );
}

#[test]
fn a_declared_exception_has_its_name_on_the_jvm() {
    let outcome = run("package a.b\nclass Oops : Exception(\"x\")\nfun main() { throw Oops() }");
    assert_eq!(outcome.uncaught, ["a.b.Oops: x"]);
}

#[test]
fn what_would_be_a_guess_stops_the_program() {
    let cases = [
        ("println(arrayOf(1))", "the text of an Array"),
        (
            "println(CoroutineExceptionHandler { _, _ -> })",
            "the text of a CoroutineExceptionHandler",
        ),
        ("listOf(1)[1]", "index 1 is outside this list of 1"),
        ("launch { } as Deferred<Int>", "a cast that fails"),
        ("launch { }.await()", "expected a Deferred, but the value is a Job"),
        ("\"a\" === \"a\"", "the identity of a String"),
        (
            "launch { }; coroutineContext.job.children.forEach { launch { } }",
            "a loop over `children`",
        ),
        (
            "launch(Dispatchers.IO.limitedParallelism(2)) { Thread.sleep(1) }",
            "`Thread.sleep` under a limit",
        ),
        (
            "launch(Dispatchers.IO.limitedParallelism(1)) { Thread.sleep(9) }; Thread.sleep(1)",
            "a `Thread.sleep` that ends during",
        ),
        ("suspend fun main() { delay(1); runBlocking { } }", "a nested `runBlocking`"),
        (
            "runTest { coroutineContext[CoroutineDispatcher]!!.limitedParallelism(1) }",
            "`limitedParallelism` on a test's dispatcher",
        ),
        ("runBlocking { runTest { } }", "a nested `runBlocking`"),
        ("runBlocking { runBlocking(Dispatchers.Unconfined) { } }", "a nested `runBlocking`"),
        ("suspend { }.startCoroutine(Continuation(Job()) { })", "a Job in the context"),
        (
            "suspend { yield() }.startCoroutine(Continuation(EmptyCoroutineContext) { error(1) })",
            "an exception that comes out of the completion",
        ),
        ("sequence<Int> { delay(1) }.toList()", "a sequence's block can only suspend"),
        (
            "launch(object : CoroutineDispatcher() { override fun dispatch(context: CoroutineContext, block: Runnable) { error(1) } }) { }",
            "an exception that comes out of a dispatcher",
        ),
        (
            "launch(object : CoroutineDispatcher() { override fun dispatch(context: CoroutineContext, block: Runnable) { context[Job] } }) { }",
            "using the context that a dispatcher is given",
        ),
        (
            "launch(object : CoroutineDispatcher() { override fun dispatch(context: CoroutineContext, block: Runnable) { block.run(); block.run() } }) { }",
            "running a coroutine's task twice",
        ),
        (
            "launch(object : AbstractCoroutineContextElement(Job) { }) { }",
            "a context of the program's is supported only",
        ),
        ("runTest(timeout = 0.seconds) { }", "a test's timeout of zero"),
        (
            "val e = Error(); GlobalScope.launch { throw e }.join(); println(e.suppressed[0])",
            "the text of the diagnostic",
        ),
        (
            "launch(Dispatchers.IO.limitedParallelism(2)) { while (isActive) { } }; delay(1); cancel()",
            "this busy loop",
        ),
        (
            "val enter = { runBlocking { } }\nfun main() = runBlocking(Dispatchers.IO) { enter() }",
            "a nested `runBlocking`",
        ),
    ];
    for (source, reason) in cases {
        let Ending::Fault(fault) = run(source).ending else { panic!("{source} ran") };
        assert!(fault.message.starts_with(reason) && fault.at.line == 1, "{source}: {fault}");
    }
}

#[test]
fn the_checked_build_loses_updates_on_the_real_scheduler() {
    let source = "fun main() = runBlocking {
        var count = 0
        val context = Dispatchers.Default + CoroutineExceptionHandler { _, _ -> }
        List(2) { launch(context) { repeat(100) { count++ } } }.joinAll()
        delay(1)
        println(count)
    }";
    let (program, seen) = (Arc::new(read(source).unwrap()), Mutex::new(BTreeSet::new()));
    let report = explore(&Options::new(Search::Random { executions: 60, seed: 1 }), || {
        let outcome = checked::run(&program, Semantics::Kotlin, Clock::Real);
        jobtree_checked::end_shared_threads();
        seen.lock().unwrap().insert(outcome.stdout.concat().parse::<u32>().unwrap());
        Ok(())
    });
    assert!(report.result.is_ok(), "{:?}", report.result);
    let counts = seen.into_inner().unwrap();
    assert!(counts.len() > 1 && counts.iter().all(|count| (2..=200).contains(count)), "{counts:?}");
}

/// Main frees the host's handles while a coroutine that outlives it may just have used one.
#[test]
fn the_host_shows_a_checker_no_race_of_its_own() {
    let source = "fun main() = runBlocking {
        val job = Job()
        job.complete()
        GlobalScope.launch { job.complete() }
        yield()
    }";
    let program = Arc::new(read(source).unwrap());
    let report =
        explore(&Options::new(Search::Pct { depth: 3, executions: 2_000, seed: 1 }), || {
            checked::run(&program, Semantics::Kotlin, Clock::Real);
            jobtree_checked::end_shared_threads();
            Ok(())
        });
    assert!(report.result.is_ok(), "{}", report.result.unwrap_err());
}
