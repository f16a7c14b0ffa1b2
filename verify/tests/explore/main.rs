//! `jobtree explore` and `jobtree run --explain`, as a user calls them.

#[path = "../command/mod.rs"]
mod command;
mod evaluator;
#[path = "../job_races/mod.rs"]
mod job_races;
mod large_values;
mod limits;
mod manual;
mod model;
mod objects;
mod outcomes;
mod page;
mod races;
mod why;

use std::path::PathBuf;

use serde_json::Value;

use command::jobtree;

/// A program with this body, which begins on line 1.
fn blocking(body: &str) -> String {
    format!("fun main() = runBlocking<Unit> {{ {body}\n}}")
}

/// The status and JSON of `explore` for this body of a `runBlocking`.
fn explore(body: &str, flags: &[&str]) -> (i32, Value) {
    let ran = jobtree(&[&["explore", "-", "--json"], flags].concat(), blocking(body));
    (ran.status, serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr)))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap_or_else(|| panic!("{list} is not a list")).iter()
}

fn scratch(name: &str) -> String {
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name).to_str().unwrap().to_owned()
}
