//! Which outcomes are listed.

use serde_json::{Value, json};

use super::{blocking, explore, items, jobtree, scratch};

const TWO_THREADS: &str =
    r#"launch(Dispatchers.Default) { println("a"); println("b") }; println("c")"#;
const TOO_MANY: &str =
    "var n = 0; repeat(12) { k -> launch(Dispatchers.Default) { repeat(9) { n = n * 31 + k } } }";

/// Each outcome's lines, joined by spaces, for a search that is complete.
fn outputs(body: &str, flags: &[&str]) -> Vec<String> {
    let (status, report) = explore(body, flags);
    assert_eq!((status, &report["complete"]), (0, &json!(true)), "{body}");
    let line = |outcome: &Value| {
        items(&outcome["stdout"]).map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let mut outputs: Vec<_> = items(&report["outcomes"]).map(line).collect();
    outputs.sort();
    outputs
}

fn judge(body: &str, name: &str, output: &str, flags: &[&str]) -> (i32, Value) {
    std::fs::write(scratch(name), output).unwrap();
    explore(body, &[&["--output", &scratch(name)], flags].concat())
}

#[test]
fn threads_that_print_give_the_multinomial_number_of_outcomes() {
    let factorial = |n: usize| (1..=n).product::<usize>();
    for (k, n) in [(1, 3), (2, 1), (2, 5), (3, 2), (3, 3), (4, 2), (6, 1)] {
        let body = format!(
            r#"repeat({k}) {{ k -> launch(Dispatchers.Default) {{ repeat({n}) {{ println("$k.$it") }} }} }}"#
        );
        let mut outputs = outputs(&body, &[]);
        assert_eq!(outputs.len(), factorial(k * n) / factorial(n).pow(k as u32), "{k} of {n}");
        outputs.dedup();
        assert_eq!(outputs.len(), factorial(k * n) / factorial(n).pow(k as u32), "{k} of {n}");
    }
}

#[test]
fn outputs_that_are_printed_in_different_pieces_are_one_outcome() {
    let body = r#"launch(Dispatchers.Default) { print("a") }; print("aa")"#;
    assert_eq!(outputs(body, &[]), ["aaa"]);
    assert_eq!(outputs(r#"println("a\nb")"#, &[]), ["a b"]);
}

#[test]
fn a_read_and_a_write_of_a_var_are_separate_steps() {
    let add = |statement| {
        format!(
            "withContext(Dispatchers.Default) {{ repeat(2) {{ launch {{ {statement} }} }} }}; println(n)"
        )
    };
    assert_eq!(outputs(&format!("var n = 0; {}", add("n++")), &[]), ["1", "2"]);
    assert_eq!(
        outputs(&format!("val n = AtomicInteger(); {}", add("n.incrementAndGet()")), &[]),
        ["2"]
    );
}

#[test]
fn the_program_ends_when_main_does() {
    assert_eq!(outputs(r#"GlobalScope.launch { println("late") }"#, &[]), ["", "late"]);
}

#[test]
fn what_an_event_loop_leaves_over_races_with_the_end_only_if_computation_takes_time() {
    let body = "launch(Job()) { println(1); yield(); println(2) }";
    assert_eq!(outputs(body, &[]), ["1"]);
    assert_eq!(outputs(body, &["--any-timing"]), ["1", "1 2"]);
}

/// Kotlin prints 16 too.
#[test]
fn a_views_worker_lets_others_go_first_after_16_tasks() {
    let body = "val wide = Dispatchers.IO.limitedParallelism(2)
        val (busy, done) = Job() to AtomicBoolean()
        launch(wide) { busy.complete(); while (!done.get()) { } }
        busy.join()
        launch(wide.limitedParallelism(1)) {
            var ran = 1
            repeat(20) { launch { ran++ } }
            launch(wide) { println(ran); done.set(true) }
        }";
    assert_eq!(outputs(body, &[]), ["16"]);
}

#[test]
fn run_test_throws_what_would_have_reached_the_last_resort() {
    let source = r#"@Test fun test() = runTest { GlobalScope.launch { error("stray") }.join(); println(1) }"#;
    let report: Value =
        serde_json::from_str(&jobtree(&["explore", "-", "--json"], source).stdout).unwrap();
    let ends: Vec<_> =
        items(&report["outcomes"]).map(|it| (&it["uncaught"], &it["exit"])).collect();
    assert_eq!(ends, [(&json!(["java.lang.IllegalStateException: stray"]), &json!(1))]);
}

#[test]
fn the_summary_counts_lines_crashes_and_hangs() {
    let body = r#"println("a"); println("a")
        val job = launch(Dispatchers.Default) { }
        if (job.isCompleted) error("early")
        if (job.isCompleted) Job().join()
        println("b")"#;
    let summary =
        json!({"always": ["a"], "sometimes": [["b", 1]], "crashes": 1, "hangs": 1, "uncaught": 0});
    assert_eq!(explore(body, &[]).1["summary"], summary);
}

#[test]
fn the_few_outcomes_shown_include_a_rare_crash() {
    let body = r#"val jobs = List(4) { launch(Dispatchers.Default) { println(it) } }
        if (jobs.all { it.isCompleted }) { println("z"); error("rare") }"#;
    let (_, report) = explore(body, &["--show", "2"]);
    let explained = items(&report["outcomes"]).filter(|outcome| outcome["explanation"].is_object());
    assert_eq!(explained.map(|outcome| &outcome["exit"]).collect::<Vec<_>>(), [0, 1]);
    assert_eq!(items(&report["outcomes"]).count(), 48);
}

#[test]
fn the_schedule_is_the_short_way_to_its_outcome() {
    for (slow, quick) in [("job.isActive", "false"), ("!job.isActive", "true")] {
        let body = format!(
            "val job = launch(Dispatchers.Default) {{ }}\nif ({slow}) repeat(50) {{ yield() }}"
        );
        let story = &explore(&body, &[]).1["outcomes"][0]["explanation"];
        assert!(!story["schedule"].to_string().contains("yield"), "isActive should be {quick}");
    }
}

#[test]
fn any_order_drops_the_order_of_queues() {
    for context in ["coroutineContext", "Dispatchers.Default.limitedParallelism(1)"] {
        let body = format!(
            r#"withContext({context}) {{ launch {{ println(1); println(2) }}; launch {{ println(3) }} }}"#
        );
        assert_eq!(outputs(&body, &[]), ["1 2 3"]);
        assert_eq!(outputs(&body, &["--any-order"]), ["1 2 3", "3 1 2"]);
    }
}

#[test]
fn any_timing_lets_a_timer_beat_computation() {
    let body = "println(withTimeoutOrNull(100) { yield(); 1 })";
    assert_eq!(outputs(body, &[]), ["1"]);
    assert_eq!(outputs(body, &["--any-timing"]), ["1", "null"]);
    // CAN-9: a block that never suspends ignores its timeout.
    assert_eq!(outputs("println(withTimeoutOrNull(100) { 1 })", &["--any-timing"]), ["1"]);
}

#[test]
fn a_tie_of_timers_gets_a_note() {
    let body = |time| format!("println(withTimeoutOrNull(100) {{\ndelay({time}); 1 }})");
    let notes = |time, flags| explore(&body(time), flags).1["notes"].to_string();
    assert_eq!(outputs(&body(100), &[]), ["null"]);
    assert!(notes(100, &[]).contains("lines 1, 2 are due at the same instant"));
    assert_eq!((&*notes(99, &[]), &*notes(100, &["--any-timing"])), ("[]", "[]"));
}

#[test]
fn a_silent_loop_never_finishes() {
    for body in [
        "while (true) { }",
        "while (true) delay(10)",
        "launch { while (true) yield() }",
        "delay(Long.MAX_VALUE)",
    ] {
        let (status, report) = explore(&format!("println(1); {body}"), &[]);
        let outcomes: Vec<_> =
            items(&report["outcomes"]).map(|it| (&it["stdout"], &it["exit"])).collect();
        assert_eq!((status, outcomes), (0, vec![(&json!(["1"]), &json!(3))]), "{body}");
        assert_eq!(report["notes"], json!([]), "{body}");
    }
}

#[test]
fn a_delay_of_a_century_still_ends() {
    assert_eq!(outputs("delay(36_500.days); println(1)", &[]), ["1"]);
}

#[test]
fn time_passes_while_threads_only_spin() {
    let ends = |body: &str, flags| {
        let (status, report) = explore(body, flags);
        (status, items(&report["outcomes"]).map(|it| it["exit"].clone()).collect::<Vec<_>>())
    };
    let polling =
        "val end = System.currentTimeMillis() + 3; while (System.currentTimeMillis() < end) { }";
    let cancelled =
        "val job = launch(Dispatchers.Default) { while (isActive) { } }; delay(10); job.cancel()";
    let starved = "var done = false; launch { delay(10); done = true }; yield(); while (!done) { }";
    let beside_a_ticker = "launch(Dispatchers.Default) { while (true) delay(7) }; while (true) { }";
    let after_reading_the_clock = "System.currentTimeMillis(); while (true) yield()";
    for flags in [&[][..], &["--any-timing"]] {
        for body in [polling, cancelled] {
            assert_eq!(ends(body, flags), (0, vec![json!(0)]), "{body}");
        }
        for body in [starved, beside_a_ticker, after_reading_the_clock] {
            assert_eq!(ends(body, flags), (0, vec![json!(3)]), "{body}");
        }
    }
}

#[test]
fn a_loop_too_long_to_follow_is_not_taken_for_a_hang() {
    let body = "withTimeoutOrNull(10) { while (true) repeat(512) { ensureActive() } }";
    let (status, report) = explore(body, &[]);
    assert_eq!((status, items(&report["outcomes"]).count()), (4, 0));
    assert!(report["incomplete_because"].as_str().unwrap().contains("keeps the clock"), "{report}");
    assert_eq!(judge(body, "nothing.txt", "", &[]).0, 4);
}

#[test]
fn a_loop_that_prints_makes_the_list_incomplete() {
    let racing =
        "val job = launch(Dispatchers.Default) { while (isActive) println(1) }; job.cancel()";
    for (body, has_outcomes) in [(racing, true), ("while (true) println(1)", false)] {
        let (status, report) = explore(body, &[]);
        assert_eq!((status, items(&report["outcomes"]).count() > 0), (4, has_outcomes), "{body}");
    }
    assert_eq!(judge(racing, "many.txt", &"1\n".repeat(200), &[]).0, 0);
}

#[test]
fn a_possible_output_gets_a_schedule_however_its_file_was_saved() {
    for output in ["a\nc\nb\n", "\u{feff}a\r\nc\r\nb"] {
        let (status, report) = judge(TWO_THREADS, "possible.txt", output, &[]);
        let moments = items(&report["outcomes"][0]["explanation"]["schedule"]);
        let printed: String = moments.filter_map(|moment| moment["printed"].as_str()).collect();
        assert_eq!((status, &report["possible"], &*printed), (0, &json!(true), "a\nc\nb\n"));
    }
}

#[test]
fn an_impossible_output_gets_its_first_impossible_line() {
    for (output, number, text, instead, can_end) in [
        ("c\nb\na\n", 2, json!("b"), json!(["a"]), false),
        ("ab\n", 1, json!("ab"), json!(["a", "c"]), false),
        ("a\nb\n", 3, json!(null), json!(["c"]), false),
        ("a\nb\nc\n\n", 4, json!(""), json!([]), true),
    ] {
        let (status, report) = judge(TWO_THREADS, "impossible.txt", output, &[]);
        let line = json!({"number": number, "text": text, "instead": instead, "can_end": can_end});
        assert_eq!((status, &report["first_impossible_line"]), (1, &line), "{output:?}");
    }
}

#[test]
fn only_a_last_line_that_is_not_empty_may_lack_its_newline() {
    assert_eq!(judge(r#"print("a")"#, "unended.txt", "a\n", &[]).0, 0);
    assert_eq!(judge(r#"println("a")"#, "unended.txt", "a\n\n", &[]).0, 1);
}

#[test]
fn a_few_of_the_lines_that_could_come_instead_are_given() {
    let body = "repeat(10) { launch { println(it) } }";
    let (_, report) = judge(body, "none-of-ten.txt", "x\n", &["--any-order"]);
    assert_eq!(items(&report["first_impossible_line"]["instead"]).count(), 8);
}

#[test]
fn an_output_is_judged_without_listing_the_others() {
    let body =
        r#"repeat(5) { k -> launch(Dispatchers.Default) { repeat(9) { println("$k.$it") } } }"#;
    let output: String = (0..45).map(|n| format!("{}.{}\n", 4 - n % 5, n / 5)).collect();
    assert_eq!(judge(body, "one-of-many.txt", &output, &["--max-states", "5000"]).0, 0);
}

#[test]
fn each_limit_keeps_what_was_found_and_claims_nothing() {
    for (flag, value, word) in [
        ("--max-states", "2000", "states"),
        ("--max-steps", "50000", "steps"),
        ("--max-seconds", "2", "time"),
        ("--max-memory", "60", "memory"),
    ] {
        let (status, report) = explore(TOO_MANY, &[flag, value]);
        assert_eq!((status, &report["complete"]), (4, &json!(false)), "{flag}");
        assert!(report["incomplete_because"].as_str().unwrap().ends_with(word), "{flag}");
        assert_eq!(report["outcomes"][0]["exit"], 0, "{flag}");
    }
    let (status, report) = judge(TOO_MANY, "unknown.txt", "never\n", &["--max-states", "2000"]);
    assert_eq!((status, &report["possible"]), (4, &json!(null)));
    let text = jobtree(&["explore", "-", "--max-states", "2000"], blocking(TOO_MANY)).stdout;
    assert!(
        text.starts_with("Incomplete") && text.contains("Can hang: not in the outcomes found"),
        "{text}"
    );
}

#[test]
fn unusable_input_gets_status_2_and_its_cause() {
    let program = scratch("precious.kt");
    std::fs::write(&program, "println(1)").unwrap();
    let in_one_schedule = "val job = launch(Dispatchers.Default) { }\nif (job.isCompleted) println(CoroutineExceptionHandler { _, _ -> })";
    for (arguments, input, cause) in [
        (&["explore", "missing.kt"][..], "", "cannot read missing.kt"),
        (&["explore", "-"], "fun main() { flowOf(1, 2) }", "<stdin>:1:14"),
        (&["explore", "-"], &blocking(in_one_schedule), "<stdin>:2:"),
        (&["explore", "-", "--output", "missing.txt"], "println(1)", "cannot read missing.txt"),
        (&["explore", "-", "--output", "-"], "println(1)", "both come from standard input"),
        (
            &["explore", "-", "--html", "missing/page.html"],
            "println(1)",
            "cannot write missing/page.html",
        ),
        (&["explore", &program, "--html", &program], "", "would overwrite"),
        (&["explore", "-", "--show", "many"], "", "invalid value 'many'"),
        (&["explore"], "", "<FILE>"),
    ] {
        let ran = jobtree(arguments, input);
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{arguments:?}: {}", ran.stderr);

        let ran = jobtree(&[arguments, &["--json"]].concat(), input);
        let report: serde_json::Value = serde_json::from_str(&ran.stdout).expect(cause);
        let (error, is_page) = (&report["error"], cause.starts_with("cannot write"));
        let told = format!("<stdin>:{}:{} {}", error["line"], error["column"], error["message"]);
        assert!(told.contains(cause), "{arguments:?}: {report}");
        assert_eq!((ran.status, &report["exit"], &report["version"]), (2, &json!(2), &json!(1)));
        // A page that cannot be written does not cost the answer.
        assert_eq!(
            (&report["complete"], report["outcomes"].is_array()),
            (&json!(is_page), is_page)
        );
    }
    assert_eq!(std::fs::read_to_string(program).unwrap(), "println(1)");
}

#[test]
fn white_space_that_makes_an_output_impossible_is_named() {
    let (program, output) = (blocking(r#"println("a")"#), scratch("spaces.txt"));
    for (lines, is_named) in
        [("a \n", Some("only in its white space")), ("a\n\n", Some("is blank")), ("b\n", None)]
    {
        std::fs::write(&output, lines).unwrap();
        let ran = jobtree(&["explore", "-", "--output", &output], &program);
        let hint = ran.stdout.lines().find(|line| line.starts_with("The line"));
        assert_eq!((ran.status, hint.is_some()), (1, is_named.is_some()), "{}", ran.stdout);
        assert!(hint.zip(is_named).is_none_or(|(hint, cause)| hint.contains(cause)), "{hint:?}");
    }
}

#[test]
fn a_programs_text_cannot_steer_the_terminal() {
    let text =
        jobtree(&["explore", "-"], blocking(r#"println("\u001b[2J"); error("\u001b[2J")"#)).stdout;
    assert!(!text.contains('\u{1b}') && text.contains(r"| \u{1b}[2J"), "{text}");
}
