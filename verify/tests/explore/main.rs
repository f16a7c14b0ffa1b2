//! `jobtree explore` and `jobtree run --explain`, as a user calls them.

mod evaluator;
mod large_values;
mod limits;
mod manual;
mod model;
mod outcomes;
mod page;
mod why;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

/// What a call of `jobtree` gave.
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

/// Calls `jobtree` in the project's root.
fn jobtree(arguments: &[&str], input: &str) -> Ran {
    let mut child = Command::new(env!("CARGO_BIN_EXE_jobtree"))
        .args(arguments)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A call that is refused may never read its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// A program with this body, which begins on line 1.
fn blocking(body: &str) -> String {
    format!("fun main() = runBlocking<Unit> {{ {body}\n}}")
}

/// The status and JSON of `explore` for this body of a `runBlocking`.
fn explore(body: &str, flags: &[&str]) -> (i32, Value) {
    let ran = jobtree(&[&["explore", "-", "--json"], flags].concat(), &blocking(body));
    (ran.status, serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr)))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap_or_else(|| panic!("{list} is not a list")).iter()
}

fn scratch(name: &str) -> String {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name).to_str().unwrap().to_owned()
}
