//! Long runs of `jobtree verify`: shards and their merge, interruption, and a search that crashes.

#[cfg(unix)]
mod processes;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

fn jobtree(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jobtree"));
    command.args(line.split_whitespace());
    command
}

fn parse(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn verify(line: &str) -> Value {
    parse(&jobtree(&format!("verify --json {line}")).output().unwrap())
}

const CHECKS: &str = "--quick job-r6 queue-r8 =queue-local";

fn shards(count: usize) -> Vec<Value> {
    (1..=count).map(|index| verify(&format!("{CHECKS} --shard {index}/{count}"))).collect()
}

/// Merges files named `1.json` and so on.
fn merge(flags: &str, files: impl IntoIterator<Item = impl ToString>) -> Output {
    let folder = TempDir::new().unwrap();
    let mut command = jobtree(&format!("merge {flags}"));
    for (text, number) in files.into_iter().zip(1..) {
        let name = PathBuf::from(format!("{number}.json"));
        fs::write(folder.path().join(&name), text.to_string()).unwrap();
        command.arg(name);
    }
    command.current_dir(&folder).output().unwrap()
}

fn without_times(mut report: Value) -> Value {
    report["seconds"].take();
    report["checks"].as_array_mut().unwrap().iter_mut().for_each(|row| _ = row["seconds"].take());
    report
}

#[test]
fn merged_shards_are_the_whole_run() {
    let whole = without_times(verify(CHECKS));
    assert_eq!(without_times(verify(&format!("{CHECKS} --in-process"))), whole);
    for count in [1, 5] {
        let as_windows_saves = |it| format!("\u{feff}{it:#}").replace('\n', "\r\n");
        let merged = merge("--json", shards(count).into_iter().rev().map(as_windows_saves));
        assert_eq!(merged.status.code(), Some(0));
        assert_eq!(without_times(parse(&merged)), whole);
    }
}

#[test]
fn one_bad_shard_decides_the_merge() {
    let failure = json!({
        "law": "QUEUE-2", "message": "lost", "scenario": "two thieves", "token": "v1:a:quick:1",
        "trace": [{ "thread": 1, "text": "load #3" }],
    });
    let cut_short = json!([{ "scenario": "three thieves", "reason": "too many" }]);
    for (key, value, status, said) in [
        ("failure", failure, 1, "--replay v1:a:quick:1\n\nthread 1\nload #3"),
        ("cut_short", cut_short, 4, "three thieves: too many"),
        ("unrun", json!(7), 4, "INCOMPLETE: interrupted, with 7 scenarios"),
    ] {
        let mut shards = shards(2);
        shards[1]["checks"][0][key] = value;
        let merged = merge("", shards);
        let text = String::from_utf8(merged.stdout).unwrap();
        assert!(text.contains(said) && text.contains("2 ok"), "{text}");
        assert_eq!(merged.status.code(), Some(status));
    }
}

#[test]
fn files_that_are_not_one_campaign_are_refused() {
    let [first, second] = <[Value; 2]>::try_from(shards(2)).unwrap();
    let changed = |key: &str, value: Value| {
        let mut report = second.clone();
        report[key] = value;
        report.to_string()
    };
    for (other, why) in [
        (None, "there is no report of shard 2/2"),
        (Some(first.to_string()), "1.json and 2.json are both shard 1/2"),
        (Some(changed("shard", json!("2/3"))), "2.json is shard 2/3, but 1.json is one of 2"),
        (Some(changed("tier", json!("deep"))), "2.json is of the deep tier"),
        (Some(verify("--quick job-r6 --shard 2/2").to_string()), "different binaries or filters"),
        (Some(verify(CHECKS).to_string()), "2.json was made without --shard"),
        (Some(changed("version", json!(2))), "version 1, not 2"),
        (Some(second.to_string()[..99].to_owned()), "2.json: it is not a report"),
        (Some(String::new()), "2.json: it is not a report"),
    ] {
        let output = merge("", [first.to_string()].into_iter().chain(other));
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(error.contains(why), "{error}");
        assert_eq!((output.status.code(), &*output.stdout), (Some(2), &[][..]));
    }
}

#[test]
fn a_report_of_version_1_keeps_its_meaning() {
    let merged = merge("", [include_str!("stored/report-v1.json")]);
    let text = String::from_utf8(merged.stdout).unwrap();
    for part in ["JOB-2..3", "bounded: at most 2 preemptions (2)", "not run (4)", "thread 2"] {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
    assert!(text.contains("1 ok, 1 failed, 1 cut short; 1,600 executions"), "{text}");
}

#[test]
fn text_in_a_report_stays_text() {
    let mut report: Value = serde_json::from_str(include_str!("stored/report-v1.json")).unwrap();
    report["checks"][0]["name"] = json!("\u{1b}[2JЁж\0");
    let text = String::from_utf8(merge("", [report]).stdout).unwrap();
    assert!(text.contains(r"\u{1b}[2JЁж\u{0}"), "{text}");
}

#[cfg(unix)]
mod signals {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Stdio};

    use super::processes::*;
    use super::*;

    /// Starts a run in a process group of its own, as a shell does.
    fn start(line: &str) -> Child {
        let mut command = jobtree(&format!("verify --json {line}"));
        command.process_group(0).stdout(Stdio::piped()).spawn().unwrap()
    }

    fn workers(run: &Child) -> Vec<String> {
        let find = || {
            let mut pgrep = Command::new("pgrep");
            pgrep.args(["-P", &run.id().to_string(), "-f", "verify --worker"]).output().unwrap()
        };
        wait_until("a worker starts", || find().status.success());
        String::from_utf8(find().stdout).unwrap().lines().map(Into::into).collect()
    }

    #[test]
    fn no_signal_leaves_a_worker_alive() {
        for signal in terminating_signals() {
            let folder = TempDir::new().unwrap();
            let mut command = jobtree("verify --deep job-spec-invariants");
            let run = command.current_dir(&folder).stdout(Stdio::null()).spawn().unwrap();
            workers(&run);
            assert_nothing_outlives(run, signal);
        }
    }

    #[test]
    fn ctrl_c_gives_the_results_so_far_and_ends_the_workers() {
        let run = start("--deep job-spec-invariants");
        let workers = workers(&run);
        send("INT", &format!("-{}", run.id()));
        let output = run.wait_with_output().unwrap();
        let report = parse(&output);
        assert_eq!([&report["passed"], &report["complete"]], [false, false]);
        assert!(report["checks"][0]["unrun"].as_u64().unwrap() > 0, "{report:#}");
        assert_eq!(output.status.code(), Some(4));
        assert!(workers.iter().all(|worker| has_ended(worker)));
    }

    #[test]
    fn a_crash_fails_its_row_and_no_other() {
        let run = start("job-spec-invariants job-r6");
        send("ABRT", &workers(&run)[0]);
        let output = run.wait_with_output().unwrap();
        let report = parse(&output);
        let [crashed, other] = &report["checks"].as_array().unwrap()[..] else { panic!() };
        assert!(crashed["failure"]["message"].as_str().unwrap().contains("SIGABRT"), "{crashed:#}");
        assert_eq!([&report["complete"], &other["passed"]], [true, true]);
        assert_eq!(output.status.code(), Some(1));
    }
}
