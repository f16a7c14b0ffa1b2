//! `jobtree verify` as a user runs it, and the quick tier of every check.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use jobtree_harness::{digest, scenario_of};
use serde_json::{Value, json};

fn verify(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_jobtree")).arg("verify").args(arguments).output().unwrap()
}

fn checks(output: &Output) -> Vec<Value> {
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    report["checks"].as_array().unwrap().clone()
}

#[test]
fn every_check_covers_in_the_quick_tier_what_is_stored() {
    let output = &verify(&["--quick", "--json"]);
    let (ran, listed) = (checks(output), checks(&verify(&["--list", "--json"])));
    for check in &ran {
        assert_eq!(check["passed"], true, "{check:#}");
        assert!(check["executions"].as_u64().unwrap() > 0, "{check:#}");
    }
    assert!(ran.iter().map(|check| &check["name"]).eq(listed.iter().map(|check| &check["name"])));
    assert_eq!(output.status.code(), Some(0));

    // A check that covers less still passes, so only its size shows the loss.
    let size = |check: &Value| {
        let (name, scenarios) = (check["name"].as_str().unwrap(), &check["scenarios"]);
        match check["engine"].as_str() {
            Some("spec") => {
                format!("{name}: {scenarios} scenarios, {} states\n", check["executions"])
            }
            _ => format!("{name}: {scenarios} scenarios\n"),
        }
    };
    let differences = [
        difference("verify/tests/sizes.txt", ran.iter().map(size).collect()),
        difference("verify/checks/src/evidence/applied.txt", ran.iter().map(applied).collect()),
    ];
    let differences: String = differences.into_iter().flatten().collect();
    assert!(differences.is_empty(), "{differences}");
}

/// The line from which `jobtree laws` learns what a row backs.
fn applied(check: &Value) -> String {
    // One execution of each scenario is a test, even if there is no other.
    let searched = check["coverage"] != "sampled" && check["executions"] != check["scenarios"];
    let how = Value::from(if searched { "searched" } else { "sampled" });
    let laws = check["applied"].as_array().unwrap();
    let words = [&check["name"], &check["engine"], &how].into_iter().chain(laws);
    words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ") + "\n"
}

/// The first line at which a stored file is not `now`, and how to store the change.
fn difference(file: &str, now: String) -> Option<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(file);
    let proposal = Path::new(env!("CARGO_TARGET_TMPDIR")).join(path.file_name().unwrap());
    fs::write(&proposal, &now).unwrap();
    let stored = fs::read_to_string(path).unwrap();
    let mut lines = now.lines().chain([""]).zip(stored.lines().chain([""]));
    let (now, stored) = lines.find(|(now, stored)| now != stored)?;
    let proposal = proposal.display();
    Some(format!("{file} has `{stored}`, not `{now}`; if that is meant, copy {proposal} there\n"))
}

#[test]
fn a_row_reports_the_laws_that_it_applied_and_not_those_that_it_is_meant_for() {
    let rows = checks(&verify(&["--quick", "--json", "--in-process", "queue-r8", "scheduler-r7"]));
    assert_eq!(rows[0]["applied"], json!(["QUEUE-2", "QUEUE-3", "QUEUE-4"]));
    assert_eq!(rows[1]["laws"], json!(["SCHED-6", "SCHED-8", "SCHED-9"]));
    assert_eq!(
        rows[1]["applied"],
        json!(["SCHED-1", "SCHED-6", "SCHED-7", "SCHED-8", "SCHED-9", "SCHED-10"])
    );
    let table = String::from_utf8(verify(&["--quick", "queue-r8"]).stdout).unwrap();
    assert!(table.contains(" QUEUE-2..4 "), "{table}");
}

#[test]
fn a_token_finds_a_scenario_that_has_moved_to_a_deeper_tier() {
    let scenario = digest("core 1, max 1: 3 tasks, 0 refused threads");
    let token = format!("v1:scheduler-model:quick:{scenario:x}");
    let rows = checks(&verify(&["--replay", &token, "--json"]));
    assert_eq!((&rows[0]["scenarios"], &rows[0]["passed"]), (&json!(1), &json!(true)));
}

#[test]
fn tokens_of_the_release_find_their_scenarios() {
    let checks = jobtree_checks::all();
    let stored = include_str!("stored/tokens-v1.txt").lines().filter(|it| !it.starts_with('#'));
    for (token, scenario) in stored.map(|line| line.split_once(' ').unwrap()) {
        let found = scenario_of(&checks, &token.parse().unwrap()).map_err(|it| it.to_string());
        assert_eq!(found, Ok(scenario.replace("in the slot", "on the stack")), "{token}");
    }
}

#[test]
fn names_are_distinct_and_fit_in_a_token() {
    let mut names: Vec<_> = jobtree_checks::all().into_iter().map(|it| it.name).collect();
    names.sort();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
    let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    assert_eq!(names.iter().find(|name| !name.bytes().all(is_plain)), None);
}

#[test]
fn a_pipe_gets_the_table_and_no_progress() {
    let output = verify(&["job-r6", "--quick"]);
    let table = String::from_utf8(output.stdout).unwrap();
    assert!(table.starts_with("check ") && table.contains("1 ok, 0 failed"), "{table}");
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]));
}

#[test]
fn unusable_arguments_give_status_2_and_no_result() {
    for arguments in [&["no-such-check"][..], &["--shard", "3/2"], &["--replay", "v0:a:quick:1"]] {
        let output = verify(arguments);
        assert_eq!((output.status.code(), &*output.stdout), (Some(2), &[][..]), "{arguments:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(arguments[arguments.len() - 1]));
    }
}
