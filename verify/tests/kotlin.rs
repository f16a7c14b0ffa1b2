//! `run --kotlin` and `explore --kotlin`. Those tests that need a JDK and Maven are ignored by default.

mod command;
mod job_races;

use std::process::Command;
use std::sync::Once;

use command::{Ran, jobtree};
use jobtree_jvm::{Toolchain, Version};
use serde_json::{Value, json};

/// Declares the programs, and `PROGRAMS`, so that one start of the compiler serves them all.
macro_rules! programs {
    ($($name:ident = $text:expr;)*) => {
        $(const $name: &str = $text;)*
        const PROGRAMS: &[&str] = &[$($name),*];
    };
}

programs! {
    LOST_UPDATE = "import kotlin.concurrent.thread
        var count = 0
        fun main() { List(2) { thread { count++ } }.forEach { it.join() }; println(count) }";
    DEADLOCK = "import kotlin.concurrent.thread
        fun main() {
            val (a, b) = Any() to Any()
            thread(name = \"other\") { synchronized(a) { synchronized(b) { } } }
            synchronized(b) { synchronized(a) { } }
        }";
    CLOCKS = "val start = System.nanoTime()
        val poller = launch(Dispatchers.Default) { while (isActive) { } }
        Thread.sleep(3_600_000)
        withContext(Dispatchers.Main) { delay(500); println(Thread.currentThread().name) }
        poller.cancelAndJoin()
        println(java.time.Instant.now())
        println((System.nanoTime() - start) / 1_000_000)";
    RANDOM = "launch(Dispatchers.IO) { }; println(\"${(1..99).shuffled()} ${Math.random()} ${Any::class} ${Job()}\")";
    HANG = "fun main() = runBlocking {
            val never = CompletableDeferred<Int>()
            coroutineScope {
                launch { never.await() }
            }
            println(\"unreachable\")
        }";
    FORGOTTEN_EXECUTOR = "fun main() { java.util.concurrent.Executors.newFixedThreadPool(1).execute { println(1) } }";
    STORY = "val job = launch { delay(10) }
        yield()
        job.cancel()
        try { coroutineScope { launch { error(\"boom\") } } }
        catch (e: IllegalStateException) { }";
    TEST = "import kotlin.test.*
        import kotlinx.coroutines.test.*
        class Sample {
            @get:org.junit.Rule val rule = org.junit.rules.TestRule { test, _ -> test.also { println(\"rule\") } }
            @BeforeTest fun before() = println(\"before\")
            @AfterTest fun after() = println(\"after\")
            @Test fun fails() = runTest { kotlinx.coroutines.delay(9); error(\"at $currentTime\") }
        }";
    TWO_CRASHES = "fun main() { thread { error(\"other\") }; error(\"main\") }";
    ILL_TYPED = "fun main() {\n    val x: Int = \"a\"\n}";
    STUCK = "fun main() { println(1); java.math.BigInteger.TWO.pow(30_000).nextProbablePrime() }";
    MANY_VIEWS = "val m = mutableMapOf(1 to 1); val keys = m.keys
        val many = java.util.stream.IntStream.range(0, 70_000).boxed().collect(java.util.stream.Collectors.toMap({ it }, { it }))
        for (entry in many.entries) { }
        val t = thread { m[2] = 2 }; println(keys.size); t.join()";
    EVEN_SPINNER = "var x = 0
        fun main() { thread(isDaemon = true) { x = 1; var n = 0L; while (n >= 0) n++ }; Thread.sleep(1); println(1) }";
    ODD_SPINNER = "var x = 0
        fun main() { thread(isDaemon = true) { x = 1; x = 2; var n = 0L; while (n >= 0) n++ }; Thread.sleep(1); println(1) }";
    PARALLEL_STREAM = "fun main() { (1..99).toList().parallelStream().forEach { } }";
}

/// Programs, and every output that each can have, with its lines joined by spaces.
const OUTPUTS: &[(&str, &[&str])] = &[
    (LOST_UPDATE, &["1", "2"]),
    (
        "object Counter { var count = 0; init { println(0) } }
        List(2) { thread { synchronized(Counter) { Counter.count++ } } }.forEach { it.join() }
        println(Counter.count)",
        &["0 2"],
    ),
    ("val l = mutableListOf<Int>(); val t = thread { l += 1 }; println(\"$l\"); t.join()", &["[1]", "[]"]),
    ("val a = IntArray(2); val t = thread { a[1] = 1 }; println(a.sum()); t.join()", &["0", "1"]),
    ("val a = IntArray(2); val t = thread { a.fill(1) }; println(a[1]); t.join()", &["0", "1"]),
    (
        "val m = mutableMapOf<Int, Int>(); val keys = m.keys
        val t = thread { m[1] = 1 }; println(keys.size); t.join()",
        &["0", "1"],
    ),
    (
        "val m = mutableMapOf(1 to 1)
        val t = thread { for (e in m.entries) e.setValue(2) }; println(m[1]); t.join()",
        &["1", "2"],
    ),
    (
        "val l = java.util.Collections.synchronizedList(mutableListOf(1))
        val t = thread { l.add(2) }; synchronized(l) { for (x in l) println(x) }; t.join()",
        &["1", "1 2"],
    ),
    ("class A { init { thread { println(n) } }; var n = 1 }\nA()", &["0", "1"]),
    ("@Volatile var stop = false\nthread { stop = true }; while (!stop) { }; println(1)", &["1"]),
    (
        "interface Source { companion object { var made = 0; fun make() = ++made } }
        val t = thread { Source.make() }; println(Source.made); t.join()",
        &["0", "1"],
    ),
    (
        "open class P { companion object { init { println(1) } } }
        class C(x: Unit) : P() { companion object { init { println(2) } } }
        C(println(3))",
        &["1 2 3"],
    ),
    (
        "enum class E { A, B, C }
        var x = 0; val t = thread { x = 1 }; x = 2; t.join()
        println(java.util.EnumSet.allOf(E::class.java).first() == E.A); println(E.entries.toHashSet())",
        &["true [A, B, C]"],
    ),
    (
        "fun main() {
            CoroutineScope(Dispatchers.Main.immediate).launch { delay(10); println(1) }
            Thread.sleep(100)
        }",
        &["1"],
    ),
    (
        "fun main() = runBlocking { launch(Job()) { delay(9); println(2) }; delay(9); println(1) }",
        &["1"],
    ),
    (
        "val start = System.currentTimeMillis()
        println(List(200) { Thread.sleep(10); System.currentTimeMillis() - start }.last())",
        &["2000"],
    ),
];

fn known_outputs() -> Vec<(String, &'static [&'static str])> {
    let races = job_races::RACES.iter().map(|race| (race.source(), race.outputs));
    OUTPUTS.iter().map(|&(source, outputs)| (source.to_owned(), outputs)).chain(races).collect()
}

fn on_kotlin(arguments: &[&str], source: &str) -> Ran {
    static COMPILED: Once = Once::new();
    COMPILED.call_once(|| {
        let known = known_outputs();
        let all = Vec::from_iter(PROGRAMS.iter().copied().chain(known.iter().map(|it| &*it.0)));
        Toolchain::prepare(&Version::DEFAULT.parse().unwrap()).unwrap().compile(&all).unwrap();
    });
    jobtree(&[arguments, &["--kotlin", "-"]].concat(), source)
}

#[track_caller]
fn answer(arguments: &[&str], source: &str, status: i32) -> Value {
    let ran = on_kotlin(&[arguments, &["--json"]].concat(), source);
    assert_eq!(ran.status, status, "{source}\n{}{}", ran.stdout, ran.stderr);
    serde_json::from_str(&ran.stdout).unwrap()
}

fn outcomes(report: &Value) -> &[Value] {
    report["outcomes"].as_array().unwrap()
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_small_program_has_just_the_outputs_that_a_jvm_allows() {
    for (source, expected) in known_outputs() {
        let report = answer(&["explore", "--show", "0"], &source, 0);
        assert_eq!((&report["complete"], &report["search"]), (&json!(true), &json!("exhaustive")));
        let output = |outcome: &Value| {
            assert_eq!(
                (&outcome["exit"], &outcome["uncaught"]),
                (&json!(0), &json!([])),
                "{source}"
            );
            let lines = outcome["stdout"].as_array().unwrap().iter();
            Vec::from_iter(lines.map(|line| line.as_str().unwrap())).join(" ")
        };
        assert_eq!(Vec::from_iter(outcomes(&report).iter().map(output)), expected, "{source}");
    }
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn each_outcome_replays_in_another_jvm() {
    let report = answer(&["explore"], DEADLOCK, 0);
    let exits = Vec::from_iter(outcomes(&report).iter().map(|it| it["exit"].as_i64().unwrap()));
    assert_eq!(exits, [0, 3]);
    for (outcome, exit) in outcomes(&report).iter().zip([0, 3]) {
        answer(&["run", "--replay", outcome["replay"].as_str().unwrap()], DEADLOCK, exit);
    }
    for (schedule, why) in [("v1:7x1", "does not fit"), ("v1:x", "THREADxSTEPS"), ("7", "`v1:`")] {
        let refusal = answer(&["run", "--replay", schedule], DEADLOCK, 2);
        assert!(refusal["error"]["message"].as_str().unwrap().contains(why), "{refusal}");
    }
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn each_bug_of_kotlin_replays_as_its_page_says() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/kotlin-bugs"));
    let mut pages = Vec::from_iter(folder.unwrap().map(|entry| entry.unwrap().path()));
    pages.retain(|path| path.extension().is_some_and(|it| it == "md"));
    assert_eq!(pages.len(), 4);
    for page in pages.iter().map(|path| std::fs::read_to_string(path).unwrap()) {
        let block = |opening| page.split_once(opening).unwrap().1.split_once("```").unwrap().0;
        let ran = jobtree(&Vec::from_iter(block("```sh\njobtree ").split_whitespace()), "");
        assert_eq!((ran.status, ran.stdout.as_str()), (0, block("```text\n")), "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_search_that_does_not_end_is_called_a_sample() {
    let report = answer(&["explore", "--max-states", "2"], LOST_UPDATE, 4);
    assert_eq!((&report["complete"], &report["search"]), (&json!(false), &json!("sampled")));
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_search_that_loses_track_of_a_view_is_called_a_sample() {
    let report = answer(&["explore", "--show", "0", "--max-states", "20"], MANY_VIEWS, 4);
    assert!(report["incomplete_because"].as_str().unwrap().contains("views"), "{report}");
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_loop_on_local_variables_starves_nobody() {
    for source in [EVEN_SPINNER, ODD_SPINNER] {
        assert_eq!(answer(&["run"], source, 0)["stdout"], json!(["1"]));
    }
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn an_output_is_possible_or_impossible() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let ask = |output: &str, status| {
        std::fs::write(&file, output).unwrap();
        answer(&["explore", "--output", file.path().to_str().unwrap()], LOST_UPDATE, status)
    };
    assert_eq!(ask("1\r\n", 0)["possible"], true);
    assert_eq!(ask("3", 1)["first_impossible_line"]["instead"], json!(["1", "2"]));
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn time_is_virtual_and_randomness_is_seeded() {
    let ran = answer(&["run"], CLOCKS, 0);
    assert_eq!(ran["stdout"], json!(["main", "2026-01-01T01:00:00.500Z", "3600500"]));
    let line = answer(&["run"], RANDOM, 0)["stdout"].to_string();
    assert!(line.ends_with(r#"JobImpl{Active}"]"#), "{line}");
    let report = on_kotlin(&["explore", "--json", "--max-states", "300"], RANDOM).stdout;
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(Vec::from_iter(outcomes(&report).iter().map(|it| it["stdout"].to_string())), [line]);
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn an_older_library_can_be_chosen() {
    let ran = jobtree(&["run", "--kotlin=1.8.0", "-"], CLOCKS);
    assert_eq!(ran.stdout.lines().last(), Some("3600500"), "{}", ran.stderr);
    let draining = "val p = Job(); launch(p, CoroutineStart.ATOMIC) { }; p.cancel()
        val late = launch(p, CoroutineStart.ATOMIC) { }; println(late in p.children)";
    let [old, new] =
        ["--kotlin=1.8.0", "--kotlin"].map(|it| jobtree(&["run", it, "-"], draining).stdout);
    assert_eq!((old.as_str(), new.as_str()), ("false\n", "true\n"));
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_hang_says_who_waits_for_whom() {
    let ran = on_kotlin(&["run"], HANG);
    let chain = "The program never finishes. Nothing can run, and main waits:
  line 3   runBlocking at line 1 waits in coroutineScope at line 3
  line 3     coroutineScope at line 3 is done, but waits for its child launch at line 4
  line 4       launch at line 4 waits in await of CompletableDeferred at line 2
  line 2         CompletableDeferred at line 2 has no body to end it, and nobody calls complete() or cancel() on it
";
    assert_eq!((ran.status, ran.stdout.as_str(), ran.stderr.as_str()), (3, "", chain));
    let ran = on_kotlin(&["run"], FORGOTTEN_EXECUTOR);
    assert_eq!((ran.status, ran.stdout.as_str()), (3, "1\n"));
    assert!(ran.stderr.contains("pool-1-thread-1 waits for a task"), "{}", ran.stderr);
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn an_explanation_has_the_line_that_cancels_and_the_route_of_an_exception() {
    let story = &answer(&["run", "--explain"], STORY, 0)["explanation"];
    let cancelled =
        json!({"text": "launch at line 1 is cancelled by this line", "line": 3, "law": null});
    assert_eq!(story["cancellations"][0], cancelled);
    let route = &story["exceptions"][0];
    assert_eq!(route["fate"], "caught");
    let lines =
        Vec::from_iter(route["route"].as_array().unwrap().iter().map(|it| it["line"].clone()));
    assert_eq!(lines, [4, 4, 4, 5], "{route}");
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn what_main_threw_is_listed_last() {
    let report = answer(&["explore"], TWO_CRASHES, 0);
    let uncaught = ["other", "main"].map(|it| format!("java.lang.IllegalStateException: {it}"));
    assert_eq!(
        Vec::from_iter(outcomes(&report).iter().map(|it| &it["uncaught"])),
        [&json!(uncaught)]
    );
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_test_runs_between_its_fixtures() {
    let ran = answer(&["run"], TEST, 1);
    assert_eq!(ran["stdout"], json!(["rule", "before", "after"]));
    assert_eq!(ran["uncaught"], json!(["java.lang.IllegalStateException: at 9"]));
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn what_cannot_run_is_refused_with_its_reason() {
    for command in ["run", "explore"] {
        let error = &answer(&[command], ILL_TYPED, 2)["error"];
        let message = error["message"].as_str().unwrap();
        assert!(message.contains("does not compile") && message.contains("mismatch"), "{message}");
        assert_eq!(error["line"], 2);
        let error = &answer(&[command], PARALLEL_STREAM, 2)["error"];
        assert!(error["message"].as_str().unwrap().contains("parallel streams"), "{error}");
    }
}

#[test]
#[ignore = "needs a JDK and Maven"]
fn a_jvm_that_is_stuck_in_the_jdk_is_killed_at_the_limit() {
    let report = answer(&["explore", "--max-seconds", "1"], STUCK, 4);
    assert_eq!(report["incomplete_because"], "the search reached its limit of time");
}

#[test]
fn a_refusal_by_the_reader_suggests_real_kotlin() {
    for command in ["run", "explore"] {
        let ran = jobtree(&[command, "-"], "fun main() { flow { emit(1) } }");
        assert!(ran.status == 2 && ran.stderr.contains("With --kotlin"), "{}", ran.stderr);
    }
}

#[test]
fn unusable_options_are_refused_before_anything_is_fetched() {
    let unusable: [&[&str]; 4] = [
        &["run", "--kotlin=<x>", "-"],
        &["run", "--kotlin", "--real", "-"],
        &["run", "--replay", "v1:", "-"],
        &["explore", "--kotlin", "--any-timing", "-"],
    ];
    for arguments in unusable {
        let ran = jobtree(arguments, LOST_UPDATE);
        assert!(ran.status == 2 && ran.stderr.contains("--kotlin"), "{}", ran.stderr);
    }
}

#[cfg(unix)]
#[test]
fn a_missing_jdk_or_maven_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path();
    let complaint = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jobtree"));
        command.args(["run", "--kotlin", "-"]).env("JOBTREE_JDK", home).env("PATH", home);
        let output = command.env("XDG_CACHE_HOME", home).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(complaint().contains("no JDK 25 or later"));
    std::fs::create_dir(home.join("bin")).unwrap();
    std::fs::write(home.join("bin/javac"), "").unwrap();
    std::fs::write(home.join("release"), "JAVA_VERSION=\"25\"").unwrap();
    assert!(complaint().contains("needs Maven"));
}
