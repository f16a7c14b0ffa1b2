//! The limits hold against long strings and lists, and all that is made from them.

use jobtree_eval::Program;
use jobtree_kotlin::read;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Expected, Explorer, Limit, MAX_LISTED_TEXT, Verdict};
use serde_json::json;

use super::{blocking, explore, jobtree};

/// Each takes 100,000 bytes or so.
const VALUES: &str = r#"val s = "a".repeat(400).repeat(250); val list = (1..4_000).toList()"#;
const MEGABYTE: &str = r#"val s = "a".repeat(1000).repeat(1000)"#;

/// The program, with every allocation of more than `most` bytes denied.
fn denied_more_than(most: usize, body: &str) -> Program {
    let reserve = move |bytes| if bytes > most { Err("denied".to_owned()) } else { Ok(()) };
    read(&blocking(body)).unwrap().within_memory(reserve)
}

fn cut(program: &Program) -> Option<Limit> {
    Explorer::new(program, Freedom::default()).explore().unwrap().cut
}

#[test]
fn every_way_to_take_much_memory_asks_for_it_first() {
    let cut = |body: &str| cut(&denied_more_than(250_000, &format!("{VALUES}; {body}")));
    assert_eq!(cut("println(list.size + s.length)"), None);
    for body in [
        "(1..20_000).toList()",
        "list + list + list",
        "listOf(*list.toTypedArray(), *list.toTypedArray(), *list.toTypedArray())",
        "List(20_000) { it }",
        "(1..20_000).sorted()",
        "val all = mutableListOf<Int>(); repeat(4) { all += list }",
        "val all = mutableListOf<Int>(); repeat(20_000) { all += it }",
        "listOf(s, s).joinToString()",
        "(list + list).toString()",
        r#"print("\n".repeat(6_000))"#,
        "repeat(16_000) { println() }",
        "fun deep(n: Int): Int = if (n == 0) 0 else n + (n + (n + deep(n - 1))); deep(9_000)",
    ] {
        assert_eq!(cut(body), Some(Limit::Memory), "{body}");
    }
}

#[test]
fn a_long_literal_asks_for_memory_where_it_is_copied() {
    let cut = |body: &str| {
        cut(&denied_more_than(50_000, &format!(r#"val s = "{}"; {body}"#, "a".repeat(60_000))))
    };
    assert_eq!(cut("s.length"), None);
    for body in ["s + 1", "s.uppercase()", "Exception(s)", "launch(CoroutineName(s)) { }"] {
        assert_eq!(cut(body), Some(Limit::Memory), "{body}");
    }
}

#[test]
fn a_replay_that_is_stopped_never_makes_an_output_impossible() {
    let program = read(&blocking("println(1)")).unwrap();
    let stop = Box::new(|_| Some(Limit::Time));
    let mut explorer = Explorer::new(&program, Freedom::default()).watched_in_replays(stop);
    let verdict = explorer.judge(&Expected::output(["1"])).unwrap().verdict;
    assert_eq!(verdict, Verdict::Unknown(Limit::Time));
}

#[test]
fn an_outcome_that_prints_too_much_is_left_out() {
    for flood in ["print(s)", "GlobalScope.launch(Dispatchers.Unconfined) { error(s) }"] {
        let body = format!(
            "{MEGABYTE}; if (launch(Dispatchers.Default) {{ }}.isCompleted) repeat(34) {{ {flood} }}"
        );
        let program = read(&blocking(&body)).unwrap();
        let found = Explorer::new(&program, Freedom::default()).explore().unwrap();
        assert_eq!((found.cut, found.outcomes.len()), (Some(Limit::Output), 1), "{flood}");
    }
}

#[test]
fn the_outcomes_together_have_a_limit_of_output() {
    let body = format!(
        "{MEGABYTE}; repeat(20) {{ println(s) }}
        repeat(4) {{ k -> launch(Dispatchers.Default) {{ println(k) }} }}"
    );
    let program = read(&blocking(&body)).unwrap();
    let found = Explorer::new(&program, Freedom::default()).explore().unwrap();
    let most = MAX_LISTED_TEXT / 20_000_028;
    assert_eq!((found.cut, found.outcomes.len()), (Some(Limit::Output), most));
}

#[test]
fn a_sentence_and_a_terminal_show_only_the_start_of_a_long_text() {
    let body = r#"val s = "é".repeat(5_000); launch(CoroutineName(s)) { println(s); error(s) }"#;
    let text = jobtree(&["explore", "-"], blocking(body)).stdout;
    assert!(text.contains("é… and 6000 more bytes, which --json has"), "{text}");
    assert!(text.lines().all(|line| line.chars().count() < 2_100), "{text}");
    let outcome = &explore(body, &[]).1["outcomes"][0];
    assert_eq!(outcome["stdout"], json!(["é".repeat(5_000)]));
    let story = outcome["explanation"].to_string();
    assert_eq!(story.matches(&"é".repeat(4_000)).count(), 1, "only `printed` has it whole");
}

#[test]
fn long_lists_are_compared_however_the_steps_are_sliced() {
    let (status, report) = explore("println((1..5_000).toList() == List(5_000) { it + 1 })", &[]);
    assert_eq!((status, &report["outcomes"][0]["stdout"]), (0, &json!(["true"])));
}

/// The kernel's record of the peak can be read only while the process lives, so it is read often.
#[cfg(target_os = "linux")]
#[test]
fn the_command_stays_within_its_limit_of_memory() {
    use std::process::{Command, Stdio};

    let file = super::scratch("large.kt");
    for (body, status) in [
        ("val all = List(4) { (it..9_000_000).toList() }".to_owned(), 4),
        (format!("{MEGABYTE}; val all = List(500) {{ s + it }}"), 4),
        (format!("{MEGABYTE}; repeat(500) {{ println(s + it) }}"), 4),
        (
            format!(
                r#"{MEGABYTE}; repeat(500) {{ GlobalScope.launch(Dispatchers.Unconfined) {{ error(s) }} }}"#
            ),
            4,
        ),
        (r#"val s = "\n".repeat(1000).repeat(1000); repeat(9) { print(s) }"#.to_owned(), 4),
        ("val all = mutableListOf<Int>(); repeat(5_000) { all += it }".to_owned(), 0),
    ] {
        std::fs::write(&file, blocking(&body)).unwrap();
        let mut child = Command::new(env!("CARGO_BIN_EXE_jobtree"))
            .args(["explore", "--max-memory", "100", &file])
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let (record, mut kilobytes) = (format!("/proc/{}/status", child.id()), 0);
        while child.try_wait().unwrap().is_none() {
            let record = std::fs::read_to_string(&record).unwrap_or_default();
            let peak = record.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
            kilobytes = peak.map_or(kilobytes, |peak| peak.parse().unwrap());
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        assert_eq!(child.wait().unwrap().code(), Some(status), "{body}");
        assert!(kilobytes < 110_000, "{body}: {kilobytes} kB");
    }
}
