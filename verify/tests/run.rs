//! `jobtree run`, from the outside.

mod command;

use serde_json::{Value, json};

use command::{Ran, jobtree};

fn run(source: impl AsRef<[u8]>) -> Ran {
    jobtree(&["run", "-"], source)
}

fn outcome(flags: &[&str], source: impl AsRef<[u8]>) -> Value {
    let ran = jobtree(&[&["run", "--json", "-"], flags].concat(), source);
    let outcome: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(outcome["exit"], ran.status);
    outcome
}

const CRASH: &str = r#"fun main() = runBlocking {
    GlobalScope.launch { throw java.io.IOException("lost") }.join()
    print("a\nb")
    throw IllegalStateException("boom", Error("why"))
}"#;

#[test]
fn results_go_to_stdout_and_exceptions_to_stderr() {
    let ran = run(CRASH);
    assert_eq!((ran.status, &*ran.stdout), (1, "a\nb"));
    let expected = "Uncaught exception in a coroutine: java.io.IOException: lost\n\
        Uncaught exception in main: java.lang.IllegalStateException: boom\n    Caused by: java.lang.Error: why\n";
    assert_eq!(ran.stderr, expected);
}

#[test]
fn json_is_one_outcome_on_either_clock() {
    let uncaught = ["java.io.IOException: lost", "java.lang.IllegalStateException: boom"];
    for flags in [&[][..], &["--real"]] {
        assert_eq!(
            outcome(flags, CRASH),
            json!({"stdout": ["a", "b"], "uncaught": uncaught, "exit": 1})
        );
    }
}

#[test]
fn a_file_runs_however_it_was_saved() {
    let clean = "// Grüße, 世界\nfun main() {\n    println(\"\"\"é\nж\"\"\")\n}\n";
    let saved = [
        clean.to_owned(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        clean.replace("    ", "\u{a0}\u{a0} \u{202f}"),
        clean.replace("    ", "\t").trim_end().to_owned(),
    ];
    let path = format!("{}/saved file.kt", env!("CARGO_TARGET_TMPDIR"));
    for text in saved {
        std::fs::write(&path, &text).unwrap();
        let ran = jobtree(&["run", &path], b"");
        assert_eq!((ran.status, &*ran.stdout), (0, "é\nж\n"), "{text:?}");
    }
}

#[test]
fn a_refusal_shows_the_place_and_runs_nothing() {
    let ran = run("fun main() = runBlocking {\n    println(\"é\"); flow { }\n}");
    assert_eq!((ran.status, &*ran.stdout), (2, ""));
    let expected = "error: Flow (`flow`) is not supported\n --> <stdin>:2:19\n  |\n\
        2 |     println(\"é\"); flow { }\n  |                   ^^^^\n\
        With --kotlin, the real compiler and library run it. That runs its code with your rights.\n";
    assert_eq!(ran.stderr, expected);
}

#[test]
fn a_refusal_lists_what_else_is_missing() {
    let source = "flow { }\nthread { }";
    assert!(
        run(source)
            .stderr
            .contains("\nand at 2:1: a thread, or its name (`thread`) is not supported\n")
    );
    let other = json!({"line": 2, "column": 1, "message": "a thread, or its name (`thread`) is not supported"});
    assert_eq!(outcome(&[], source)["error"]["others"], json!([other]));
}

#[test]
fn unreadable_input_gets_status_two() {
    let missing = jobtree(&["run", "no/such.kt"], b"");
    assert_eq!(missing.status, 2);
    assert!(missing.stderr.starts_with("error: cannot read no/such.kt: "), "{}", missing.stderr);

    let error = |line, column, message| json!({"line": line, "column": column, "message": message});
    let latin = outcome(&[], b"fun main() {\r\n  println(\"caf\xe9\")\r\n}");
    assert_eq!(latin["error"], error(2, 15, "byte 0xE9 is not UTF-8: save the file as UTF-8"));
    let large = outcome(&[], " ".repeat((1 << 20) + 1));
    let why = "cannot read <stdin>: it is larger than the limit of 1,048,576 bytes";
    assert_eq!(large["error"], json!({"message": why}));
    let deep = outcome(&[], "launch {\n".repeat(10_000) + &"}".repeat(10_000));
    assert_eq!(deep["error"], error(1001, 1, "code nests or chains deeper than the limit of 1000"));
    assert_eq!([&latin["exit"], &large["exit"], &deep["exit"]], [2, 2, 2]);
}

#[test]
fn a_limit_stops_the_program_and_no_catch_sees_it() {
    let recursions = [
        ("fun f(): Int = f() + 1", "calls nest deeper than the limit of 10000"),
        ("suspend fun f(): Int = coroutineScope { f() }", "nest deeper than the limit of 2000"),
        (
            "fun f() { Job().apply { cancel() }.invokeOnCompletion { f() } }",
            "nest deeper than the limit of 2000",
        ),
    ];
    for ((function, limit), flags) in
        recursions.into_iter().flat_map(|it| [(it, &[][..]), (it, &["--real"])])
    {
        let source = format!(
            "{function}\nfun main() = runBlocking(Dispatchers.Default) {{
                println(1); try {{ f() }} catch (e: Throwable) {{ println(2) }} finally {{ println(3) }} }}"
        );
        let stopped = outcome(flags, source);
        assert!(stopped["error"]["message"].as_str().unwrap().ends_with(limit), "{stopped}");
        assert_eq!((&stopped["stdout"], &stopped["error"]["line"]), (&json!(["1"]), &json!(1)));
    }
    let endless = outcome(&[], "while (true) { }");
    assert!(endless["error"]["message"].as_str().unwrap().contains("limit of 100000000 steps"));
}

#[test]
fn each_job_adds_to_the_limit_of_steps() {
    let laps = |jobs: u32| {
        let source = format!(
            "repeat({jobs}) {{ launch {{ }} }}\nwhile (true) {{ repeat(100_000) {{ }}; println(0) }}"
        );
        outcome(&[], source)["stdout"].as_array().unwrap().len()
    };
    assert!(laps(50_000) > laps(0));
}

#[test]
fn a_program_that_never_finishes_says_who_waits_for_whom() {
    let source = r#"fun main() = runBlocking {
        val gate = CompletableDeferred<Unit>()
        val waiter = launch(CoroutineName("waiter")) {
            withTimeout(10) { withContext(NonCancellable) {
                gate.await()
            } }
        }
        launch(start = CoroutineStart.LAZY) { }
        launch { coroutineContext.job.join() }
        launch { waiter.join() }
        launch { delay(Long.MAX_VALUE) }
        println("end")
    }"#;
    let expected = r#"The program never finishes. Nothing can run, and main waits:
  line 1   runBlocking at line 1 is done, but waits for 5 children  [JOB-3]
  line 4     launch "waiter" at line 3 waits in withTimeout "waiter" at line 4
  line 4       withTimeout "waiter" at line 4 waits in withContext "waiter" at line 4
  line 5         withContext "waiter" at line 4 waits in await of CompletableDeferred at line 2
  line 2           CompletableDeferred at line 2 has no body to end it, and nobody calls complete() or cancel() on it  [JOB-10]
  line 8     launch at line 8 is lazy, and nobody starts it  [JOB-2]
  line 9     launch at line 9 waits in join of launch at line 9
  line 9       launch at line 9 is waiting already: this is a cycle  [JOB-3]
  line 10    launch at line 10 waits in join of launch "waiter" at line 3
  line 11    launch at line 11 waits to be cancelled, and nobody cancels it
"#;
    for arguments in [&["run", "-"][..], &["run", "--real", "-"]] {
        let ran = jobtree(arguments, source.as_bytes());
        assert_eq!((ran.status, &*ran.stdout, &*ran.stderr), (3, "end\n", expected));
    }
    assert_eq!(outcome(&[], source)["hang"]["waits"][3]["line"], 5);
}

#[test]
fn a_hang_too_large_to_search_is_still_explained() {
    let source = "fun main() = runBlocking<Unit> {\nList(5_000) { async(Dispatchers.Default) {\nif (it > 0) awaitCancellation() } }.awaitAll() }";
    let hang = &outcome(&[], source)["hang"];
    let link =
        |depth, job, reason| json!({"depth": depth, "job": job, "reason": reason, "line": 3});
    assert_eq!(
        hang["waits"][0],
        link(0, "runBlocking at line 1", "waits in awaitAll of 4999 jobs")
    );
    let leaf = link(1, "async at line 2", "waits to be cancelled, and nobody cancels it");
    assert_eq!((&hang["waits"][39], &hang["omitted"]), (&leaf, &json!(4_960)));
}

#[test]
fn a_seed_reorders_only_what_threads_would_race() {
    let orders = |context: &str| {
        let source = format!(
            "launch({context}) {{ print(1) }}; launch {{ print(2) }}; launch({context}) {{ print(3) }}"
        );
        let print =
            |seed: u32| outcome(&["--seed", &seed.to_string()], &source)["stdout"][0].to_string();
        assert_eq!(print(7), print(7));
        (0..40).map(print).collect::<std::collections::BTreeSet<_>>().len()
    };
    assert_eq!((orders("Dispatchers.Default"), orders("Dispatchers.Main")), (6, 1));
}

#[test]
fn a_real_run_lets_a_busy_loop_see_its_cancellation() {
    let source = r#"fun main() = runBlocking {
        val started = Job()
        val spinner = launch(Dispatchers.Default) { started.complete(); while (isActive) { }; println("out") }
        started.join()
        spinner.cancelAndJoin()
    }"#;
    assert_eq!(outcome(&["--real"], source), json!({"stdout": ["out"], "uncaught": [], "exit": 0}));
}

#[test]
fn bare_statements_go_on_until_nothing_is_left() {
    let source = r#"GlobalScope.launch { delay(600); Log.d("tag", greeting()) }
        println("first")
        fun greeting() = "last""#;
    for flags in [&[][..], &["--real"]] {
        assert_eq!(outcome(flags, source)["stdout"], json!(["first", "last"]));
    }
}

/// The litmus programs have the timers that do ring. For these, real Kotlin has a race.
#[test]
fn a_timer_that_a_loop_may_not_have_queued_is_left_behind() {
    for wait in ["delay(100)", "yield(); Thread.sleep(300)"] {
        let source = format!(
            "fun main() = runBlocking {{
                launch(Job()) {{ delay(100); println(\"timer\") }}
                {wait}; println(\"end\")
            }}"
        );
        assert_eq!(outcome(&[], &source)["stdout"], json!(["end"]), "{source}");
        let explored = jobtree(&["explore", "--json", "-"], &source).stdout;
        let explored: Value = serde_json::from_str(&explored).unwrap();
        assert_eq!(explored["summary"]["always"], json!(["end"]), "{source}");
        assert_eq!(explored["summary"]["sometimes"], json!([]), "{source}");
    }
}

#[test]
fn a_markdown_fence_is_passed_over() {
    let ran = run("```kotlin\nprintln(\"\"\"\n```\"\"\")\n  ```\n");
    assert_eq!((ran.status, &*ran.stdout), (0, "\n```\n"));
}

#[test]
fn a_function_that_no_bare_statement_calls_is_pointed_out() {
    let source = "val scope = CoroutineScope(Job())\nfun used() = 1\nfun Int.too() = 2\nsuspend fun sync() = used().too()";
    let note = "Note: nothing calls `sync` at line 4, so it does not run.\n";
    assert_eq!(run(source).stderr, note);
    assert!(jobtree(&["explore", "-"], source.as_bytes()).stdout.contains(note));
    assert_eq!(run(format!("{source}\nfun main() {{ }}")).stderr, "");
}

#[test]
fn a_loop_that_swallows_its_cancellation_is_named_at_the_limit() {
    let stopped = |call: &str, then: &str| {
        let source = format!(
            "val text = \"x\".repeat(50_000); val job = launch {{ while (true) try {{\n{call}\n}} catch (e: Exception) {{ print(text) }} }}\ndelay(5); {then}"
        );
        outcome(&[], source)["error"]["message"].as_str().unwrap().to_owned()
    };
    let swallowed = stopped("delay(10)", "job.cancel()");
    assert!(
        swallowed.contains("The call at line 2 throws its coroutine's cancellation"),
        "{swallowed}"
    );
    let timeouts = stopped("withTimeout(1) { delay(10) }", "");
    assert!(timeouts.ends_with("bytes"), "{timeouts}");
}

#[test]
fn all_that_a_program_prints_counts_towards_one_limit() {
    let ways = [
        "System.err.print(text)",
        "Exception(text).printStackTrace()",
        "GlobalScope.launch { error(text) }.join()",
        "GlobalScope.launch { throw Exception(\"short\", Error(text)) }.join()",
        "print(text); System.err.print(text)",
    ];
    for way in ways {
        let source =
            format!("val text = \"x\".repeat(1_000).repeat(1_000)\nrepeat(100) {{ {way} }}");
        let (ran, stopped) = (run(&source), outcome(&[], &source));
        assert_eq!((ran.status, &stopped["error"]["line"]), (2, &json!(2)), "{way}");
        let message = stopped["error"]["message"].as_str().unwrap();
        assert!(message.ends_with("prints more than the limit of 33554432 bytes"), "{message}");
        for size in [ran.stdout.len() + ran.stderr.len(), stopped.to_string().len()] {
            assert!(size < (32 << 20) + 10_000, "{way}: {size}");
        }
    }
}

#[test]
fn the_copies_of_a_name_count_towards_a_limit() {
    let source = "val name = CoroutineName(\"x\".repeat(1_000).repeat(1_000))\nrepeat(300) { launch(name) { } }";
    let error = &outcome(&[], source)["error"];
    assert!(error["message"].as_str().unwrap().ends_with("limit of 268435456 bytes"), "{error}");
    assert_eq!(error["line"], 2);
}

#[test]
fn the_report_of_a_hang_shortens_a_long_name() {
    let ran = run("launch(CoroutineName(\"x\".repeat(100_000))) { awaitCancellation() }");
    assert!(ran.status == 3 && ran.stderr.len() < 1_000, "{}", ran.stderr.len());
}

/// The library's own work can go on for any time while none of the program's code runs.
#[test]
fn a_real_run_does_not_take_a_long_quiet_for_a_hang() {
    let source = r#"fun main() = runBlocking {
        launch { repeat(200_000) { launch(start = CoroutineStart.LAZY) { } }; throw CancellationException() }.join()
        println("end")
    }"#;
    assert_eq!(outcome(&["--real"], source), json!({"stdout": ["end"], "uncaught": [], "exit": 0}));
}

#[test]
fn a_real_run_hangs_only_once_its_last_timer_and_turn_have_ended() {
    let late = "GlobalScope.launch { withTimeoutOrNull(60_000) { delay(30) }; Thread.sleep(30); println(1) }";
    let stranded = "runTest { launch(Job()) { withContext(Dispatchers.IO) { delay(30) } } }";
    let programs = [
        format!("fun main() = runBlocking {{ {late}; Job().join() }}"),
        format!("suspend fun main() {{ {late}; runBlocking {{ }}; Job().join() }}"),
        format!("suspend fun main() {{ {late}; runBlocking {{ Job().join() }} }}"),
        format!("fun main() {{ {stranded}; {late}; runBlocking {{ Job().join() }} }}"),
    ];
    for source in programs {
        let hung = outcome(&["--real"], &source);
        assert_eq!((&hung["stdout"], &hung["exit"]), (&json!(["1"]), &json!(3)), "{source}");
    }
    let between_roots =
        "fun main() { repeat(300) { runBlocking(Dispatchers.IO) { } }; Thread.sleep(30) }";
    assert_eq!(outcome(&["--real"], between_roots)["exit"], 0);
}

#[test]
fn a_real_run_reads_the_real_wall_clock() {
    let now = || std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis();
    let before = now();
    let ran = jobtree(&["run", "--real", "-"], b"print(System.currentTimeMillis())");
    assert!((before..=now()).contains(&ran.stdout.parse().unwrap()), "{}", ran.stdout);
}
