//! The command, from its arguments to its output, on checks whose results are known.

use std::sync::atomic::Ordering::SeqCst;

use clap::Parser;
use jobtree_engines::sys::AtomicUsize;
use jobtree_engines::{Coverage, Loads, Options, Report, Search, Violation, race};
use jobtree_harness::{Case, Engine, Subject, digest};
use jobtree_spec::Law;
use serde_json::{Value, json};

use super::*;

#[derive(Parser)]
struct Line {
    #[command(flatten)]
    arguments: Arguments,
}

/// Each thread adds one, atomically or not.
fn adders(threads: usize, atomic: bool, options: impl Into<Options>) -> Case {
    Case::threads(format!("{threads} adders"), options, move || {
        let count = AtomicUsize::new(0);
        race(threads, |_| match atomic {
            true => _ = count.fetch_add(1, SeqCst),
            false => count.store(count.load(SeqCst) + 1, SeqCst),
        });
        let lost = || Violation::new(Law::Job2.id(), "an update was lost");
        (count.load(SeqCst) == threads).then_some(()).ok_or_else(lost)
    })
}

fn checks() -> Vec<Check> {
    let row = |name: &str, engine, cases: fn(Tier) -> Vec<Case>| {
        Check::new(name, Subject::Job, engine, &[Law::Job2], "a test", cases)
    };
    let laws = [Law::Can3, Law::Job1, Law::Can1, Law::Can2, Law::Can5];
    vec![
        Check::new("sound", Subject::Queue, Engine::Shuttle, &laws, "atomic additions", |tier| {
            (2..=tier.pick(2, 4, 5)).map(|count| adders(count, true, Search::Exhaustive)).collect()
        }),
        row("mixed", Engine::Shuttle, |_| {
            let bounded = Search::Bounded { preemptions: 1 };
            vec![adders(2, true, bounded), adders(3, true, Search::Exhaustive)]
        }),
        row("short", Engine::Shuttle, |_| {
            let mut options = Options::new(Search::Exhaustive);
            options.max_executions = 3;
            vec![adders(2, true, options.clone()), adders(3, true, options)]
        }),
        row("broken-shuttle", Engine::Shuttle, |_| {
            (1..=4).map(|threads| adders(threads, false, Search::Exhaustive)).collect()
        }),
        row("broken-loom", Engine::Loom, |_| {
            vec![adders(2, false, Search::Loom { preemptions: Some(2), loads: Loads::Stale })]
        }),
        row("broken-property", Engine::Proptest, |_| {
            let small = |&number: &u32| match number {
                ..70 => Ok(()),
                _ => Err(Violation::unlabelled(format!("{number} is large"))),
            };
            vec![Case::property("numbers", 100, 1, || 0..1000_u32, small)]
        }),
        row("broken-spec", Engine::Spec, |_| vec![Case::custom("states", || panic!("bug"))]),
    ]
}

fn run_on(checks: &[Check], line: &str) -> Result<(String, u8)> {
    let words = ["verify", "--in-process"].into_iter().chain(line.split_whitespace());
    verify(checks, &Line::try_parse_from(words)?.arguments)
}

fn run(line: &str) -> (String, u8) {
    run_on(&checks(), line).unwrap()
}

fn rows(line: &str) -> Vec<Value> {
    let (output, status) = run(&format!("{line} --json"));
    let report: Value = serde_json::from_str(&output).unwrap();
    assert!(line.contains("--list") || report["passed"] == (status == 0));
    report["checks"].as_array().unwrap().clone()
}

fn names(line: &str) -> Vec<Value> {
    rows(&format!("{line} --list")).iter().map(|row| row["name"].clone()).collect()
}

#[test]
fn the_status_is_that_of_the_worst_row() {
    for (line, status) in [("sound mixed", 0), ("sound short", 4), ("short broken-loom", 1)] {
        assert_eq!(run(line).1, status, "{line}");
    }
}

#[test]
fn a_row_reports_its_laws_executions_and_weakest_coverage() {
    let [sound, mixed, short] = &rows("sound mixed short")[..] else { panic!() };
    assert_eq!(sound["laws"], json!(["JOB-1", "CAN-1", "CAN-2", "CAN-3", "CAN-5"]));
    assert_eq!([&sound["subject"], &sound["engine"]], ["queue", "shuttle"]);
    assert_eq!(sound["executions"], 2 + 6 + 24);
    let coverages = [sound, mixed, short].map(|row| &row["coverage"]);
    assert_eq!(coverages, ["exhaustive", "bounded", "sampled"]);
    assert_eq!([sound, mixed, short].map(|row| &row["passed"]), [true, true, false]);

    let (text, _) = run("sound mixed short");
    for part in [
        "Not exhaustive: 1 bounded and 0 sampled, of 7 scenarios\n",
        "CUT SHORT short\n  3 adders: more than 3 executions",
        "2 ok, 0 failed, 1 cut short",
    ] {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
    assert!(!run("sound").0.contains("Not exhaustive"));
    assert!(run("sound --list").0.contains("JOB-1 CAN-1..3 CAN-5"));
}

#[test]
fn a_mixed_row_says_first_what_was_not_exhausted() {
    let (text, _) = run("mixed");
    let lines: Vec<_> = text.lines().collect();
    let bounded = "bounded: at most 1 preemption (1, with 40% of the executions)";
    assert!(lines[1].ends_with(bounded), "{text}");
    assert!(lines[2].ends_with("exhaustive (1, with 60% of the executions)"), "{text}");
}

#[test]
fn tiers_pick_the_scenarios() {
    for (line, scenarios) in [("sound --quick", 1), ("sound", 3), ("sound --deep", 4)] {
        assert_eq!(rows(line)[0]["scenarios"], scenarios);
    }
}

#[test]
fn a_filter_is_part_of_a_name_or_a_subject_engine_or_law() {
    assert_eq!(names("ixe"), ["mixed"]);
    assert_eq!(names("=broken-loom"), ["broken-loom"]);
    assert_eq!(names("Queue"), ["sound"]);
    assert_eq!(names("proptest can-2"), ["sound", "broken-property"]);
    assert_eq!(names("").len(), checks().len());
}

#[test]
fn shards_share_out_every_scenario_once() {
    let scenarios = |shard: &str| {
        let of_row = |row: Value| {
            let each = row["each"].as_array().unwrap().clone();
            each.into_iter().map(move |case| format!("{} {}", row["name"], case["scenario"]))
        };
        rows(&format!("sound mixed --each {shard}"))
            .into_iter()
            .flat_map(of_row)
            .collect::<Vec<_>>()
    };
    let mut whole = scenarios("");
    whole.sort();
    for count in [1, 2, 7] {
        let mut parts: Vec<_> =
            (1..=count).flat_map(|index| scenarios(&format!("--shard {index}/{count}"))).collect();
        parts.sort();
        assert_eq!(parts, whole);
    }
}

#[test]
fn a_failure_names_the_law_the_smallest_scenario_and_source_lines() {
    let (text, _) = run("broken-shuttle");
    let law = format!("law       JOB-2 {}", Law::Job2.name());
    for part in [&law, "an update was lost", "scenario  2 adders", "thread 2", file!()] {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
    let message = &rows("broken-property")[0]["failure"]["message"];
    assert_eq!(message, "70 is large\nsmallest input: 70");
}

#[test]
fn every_engine_replays_its_token() {
    let broken = rows("broken");
    assert_eq!(broken.len(), 4);
    for row in broken {
        let replay = format!("--replay {}", row["failure"]["token"].as_str().unwrap());
        assert!(run(row["name"].as_str().unwrap()).0.contains(&replay));
        assert_eq!(rows(&replay)[0]["failure"], row["failure"]);
    }
}

#[test]
fn a_token_of_this_version_keeps_its_meaning() {
    assert_eq!(digest("a"), 0xdc4c_8601_ec8c, "FNV-1a");
    let replay = |schedule| {
        run(&format!("--replay v1:broken-shuttle:quick:{:x}:{schedule}", digest("2 adders")))
    };
    assert_eq!(["b2c3b1a1", "b3c3a1", "e1"].map(|schedule| replay(schedule).1), [1, 0, 4]);
}

#[test]
fn a_token_without_a_schedule_runs_the_whole_search() {
    let scenario = digest("3 adders");
    assert_eq!(rows(&format!("--replay v1:sound:default:{scenario:x}"))[0]["executions"], 6);
}

#[test]
fn unusable_arguments_say_why() {
    for (line, why) in [
        ("sound nothing", "no check matches `nothing`"),
        ("=broken", "no check matches `=broken`"),
        ("--shard 0/2", "K from 1 to N"),
        ("--shard 3/2", "K from 1 to N"),
        ("--shard 2", "K from 1 to N"),
        ("--quick --deep", "cannot be used with"),
        ("--replay nonsense", "a token reads v1:CHECK"),
        ("--replay v2:sound:quick:1", "tokens of v1, not `v2`"),
        ("--replay v1:gone:quick:1", "`gone` does not exist"),
        ("--replay v1:sound:slow:1", "`slow` is not a tier"),
        ("--replay v1:sound:quick:1", "has no such scenario"),
        ("--replay v1:sound:quick:1:b", "`b` is not a schedule"),
    ] {
        let error = run_on(&checks(), line).unwrap_err().to_string();
        assert!(error.contains(why), "{line}: {error}");
    }
}

#[test]
fn a_row_that_would_mislead_is_refused() {
    let refusal = |cases: fn(Tier) -> Vec<Case>| {
        let check = Check::new("row", Subject::Job, Engine::Spec, &[], "", cases);
        run_on(&[check], "").unwrap_err().to_string()
    };
    fn idle() -> Case {
        Case::custom("idle", || Report { executions: 1, result: Ok(Coverage::Exhaustive) })
    }
    assert!(refusal(|_| vec![]).contains("no scenarios"));
    assert!(refusal(|_| vec![idle(), idle()]).contains("twice"));
    assert!(refusal(|_| vec![adders(2, true, Search::Exhaustive)]).contains("another engine"));
}
