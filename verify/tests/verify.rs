//! `jobtree verify` as a user runs it, and the quick tier of every check.

use std::process::{Command, Output};

use serde_json::Value;

fn verify(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_jobtree")).arg("verify").args(arguments).output().unwrap()
}

fn checks(output: &Output) -> Vec<Value> {
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    report["checks"].as_array().unwrap().clone()
}

#[test]
fn every_check_holds_in_the_quick_tier() {
    let output = verify(&["--quick", "--json"]);
    let (ran, listed) = (checks(&output), checks(&verify(&["--list", "--json"])));
    for check in &ran {
        assert_eq!(check["passed"], true, "{check:#}");
        assert!(check["executions"].as_u64().unwrap() > 0, "{check:#}");
    }
    assert!(ran.iter().map(|check| &check["name"]).eq(listed.iter().map(|check| &check["name"])));
    assert_eq!(output.status.code(), Some(0));

    let laws =
        std::process::Command::new(env!("CARGO_BIN_EXE_jobtree")).args(["laws", "--json"]).output();
    let laws: Value = serde_json::from_slice(&laws.unwrap().stdout).unwrap();
    let model_checks = laws["laws"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|law| law["model_checks"].as_array().unwrap());
    for name in model_checks {
        let check = ran.iter().find(|check| check["name"] == *name).unwrap();
        assert_ne!(check["coverage"], "sampled", "`jobtree laws` calls {name} a model check");
    }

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
    let sizes: String = ran.iter().map(size).collect();
    let now = concat!(env!("CARGO_TARGET_TMPDIR"), "/sizes.txt");
    std::fs::write(now, &sizes).unwrap();
    let stored = include_str!("sizes.txt").lines().chain([""]);
    for (size, stored) in sizes.lines().chain([""]).zip(stored) {
        assert_eq!(size, stored, "if that is meant, copy {now} to verify/tests");
    }
}

#[test]
fn names_are_distinct_and_fit_in_a_token() {
    let mut names: Vec<_> = jobtree_verify::checks::all().into_iter().map(|it| it.name).collect();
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
