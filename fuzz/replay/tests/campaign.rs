//! The script `fuzz/campaign`, on stand-ins for cargo and the fuzzer, as the real ones take minutes to build.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

/// A checkout that has only the scripts, and no seeds.
struct Checkout(TempDir);

impl Checkout {
    fn new() -> Self {
        let checkout = Self(TempDir::new().unwrap());
        let here = Path::new(env!("CARGO_MANIFEST_DIR"));
        let link = |original: &Path, path: &str| {
            let path = checkout.0.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            symlink(original, path).unwrap();
        };
        for script in ["campaign", "common.sh", "fuzzer.sh", "findings.sh", "summary.awk"] {
            link(&here.join("..").join(script), &format!("fuzz/{script}"));
        }
        let host = Command::new("rustc").args(["--print", "host-tuple"]).output().unwrap().stdout;
        let host = String::from_utf8(host).unwrap();
        for profile in ["fuzz", "sanitized"] {
            let binary = format!("target/fuzzer/{}/{profile}/jobtree-fuzz", host.trim());
            link(&here.join("tests/fake_fuzzer.sh"), &binary);
        }
        for tool in ["bin/cargo", "bin/c++"] {
            link(Path::new("/usr/bin/true"), tool);
        }
        checkout.write("fuzz/seeds.txt", "");
        checkout
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    /// `failing` has pairs of a variable of the stand-in, and the input that it fails on.
    fn campaign(&self, line: &str, failing: &[(&str, &str)]) -> Output {
        let root = self.0.path();
        let path = format!("{}/bin:{}", root.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(root.join("fuzz/campaign"));
        command.args(line.split_whitespace()).current_dir(root).env("PATH", path);
        command.env_remove("CARGO_TARGET_DIR").envs(failing.iter().copied()).output().unwrap()
    }
}

fn targets(output: &Output) -> Value {
    let report = serde_json::from_slice::<Value>(&output.stdout);
    report.unwrap_or_else(|_| panic!("{output:?}"))["targets"].take()
}

#[test]
fn the_report_sums_every_process_of_every_round() {
    let output = Checkout::new().campaign("--json --jobs 3 121 job queue", &[]);
    let [job, queue] =
        <[Value; 2]>::try_from(targets(&output).as_array().unwrap().clone()).unwrap();
    assert_eq!([&job["name"], &queue["name"]], ["job", "queue"]);
    assert_eq!([&job["executions"], &job["features"]], [6_000, 42]);
    assert!(job["cpu_seconds"].is_number() && job["finding"].is_null(), "{job}");
    let average = json!({ "operations": 7.0, "runs": 2.0, "with_threads": 0.5, "undecided": 0.01 });
    assert_eq!(job["average"], average);
    assert_eq!(output.status.code(), Some(0));
}

#[test]
fn a_process_that_reaches_its_limit_of_inputs_leaves_its_time_to_the_next() {
    let output = Checkout::new().campaign("--json --jobs 1 120 scenario", &[]);
    assert_eq!(targets(&output)[0]["executions"], 3_000);
}

#[test]
fn a_failure_of_either_binary_is_a_finding_with_its_token() {
    for profile in ["fuzz", "sanitized"] {
        let checkout = Checkout::new();
        checkout.write("fuzz/corpus/job/harmless", "harmless");
        let output = checkout.campaign("--json 1 job", &[(&format!("FAILS_{profile}"), "found")]);
        let job = &targets(&output)[0];
        assert_eq!(job["token"], "v1:job:Zm91bmQ=", "{output:?}");
        let finding = checkout.read(job["finding"].as_str().unwrap());
        assert!(finding.contains(&format!("the {profile} binary objects")), "{finding}");
        assert_eq!(output.status.code(), Some(1));
    }
}

#[test]
fn shards_replay_each_old_input_once_and_all_that_they_add() {
    let mut replayed = Vec::new();
    for shard in ["1/2", "2/2"] {
        let checkout = Checkout::new();
        for name in ["a", "b", "c"] {
            checkout.write(&format!("fuzz/corpus/job/{name}"), name);
        }
        assert!(
            checkout.campaign(&format!("--no-lines --shard {shard} 1 job"), &[]).status.success()
        );
        let ran = checkout.read("ran-sanitized").replace("fuzz/corpus/job/", "");
        replayed.extend(ran.lines().map(str::to_owned));
    }
    replayed.sort();
    assert_eq!(replayed, ["a", "b", "c", "found", "found"]);
}

#[test]
fn a_merge_takes_inputs_from_each_machine_and_reports_one_that_fails() {
    let checkout = Checkout::new();
    checkout.write("one/job/a", "a");
    checkout.write("two/queue/b", "b");
    assert!(checkout.campaign("--merge one two", &[]).status.success());
    assert_eq!(checkout.read("fuzz/corpus/job/a") + &checkout.read("fuzz/corpus/queue/b"), "ab");

    let output = checkout.campaign("--merge one two", &[("FAILS_fuzz", "b")]);
    assert!(String::from_utf8_lossy(&output.stdout).contains("v1:queue:Yg=="), "{output:?}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn bad_arguments_are_refused_with_the_reason() {
    for (line, why) in [
        ("", "usage"),
        ("0", "usage"),
        ("1 jobs", "`jobs` is not one of the targets"),
        ("--fast 1", "no option `--fast`"),
        ("--jobs 0 1", "--jobs takes a number"),
        ("--shard 3/2 1", "--shard takes K/N"),
        ("--merge bin", "bin is no copy of fuzz/corpus"),
        ("--json --merge one", "neither --json"),
        ("--replay v2:job:", "a token reads"),
    ] {
        let output = Checkout::new().campaign(line, &[]);
        assert!(String::from_utf8_lossy(&output.stderr).contains(why), "{line}: {output:?}");
        assert_eq!((output.status.code(), &*output.stdout), (Some(2), &[][..]), "{line}");
    }
}
