//! What users may rely on: the Rust API, the command line and the JSON, which `../stored` records, and the manual.

mod command_line;
#[cfg(unix)]
mod files;
mod json;
mod manual;
mod rust_api;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const PROGRAM: &str = "docs/examples/race/no-job.kt";

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn jobtree(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jobtree"));
    command.args(arguments).current_dir(root()).stdin(Stdio::null());
    command
}

fn printed(arguments: &[&str]) -> String {
    String::from_utf8(jobtree(arguments).output().unwrap().stdout).unwrap()
}

/// Whether the command line is understood: the help comes only if all that precedes it is.
fn is_understood(line: &str) -> bool {
    let words = line.split_whitespace().take_while(|word| !["--", ">", "#"].contains(word));
    let arguments: Vec<_> = words.chain(["--help"]).collect();
    jobtree(&arguments).output().unwrap().status.success()
}

fn stored(name: &str) -> String {
    fs::read_to_string(root().join("verify/tests/stored").join(name)).unwrap_or_default()
}

/// Writes what a stored file would be now, for whoever means the change.
fn propose(name: &str, text: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stored").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

/// Why `now` is not what was promised, if it is not. An addition must be stored too, as it is a promise.
fn difference(
    promised: &BTreeSet<String>,
    now: &BTreeSet<String>,
    proposal: &Path,
) -> Option<String> {
    let missing = |from: &BTreeSet<String>, all: &BTreeSet<String>| {
        all.difference(from).map(|line| format!("  {line}\n")).collect::<String>()
    };
    match (missing(now, promised), missing(promised, now)) {
        (gone, _) if !gone.is_empty() => {
            Some(format!("users may rely on these, which are gone:\n{gone}"))
        }
        (_, new) if !new.is_empty() => Some(format!(
            "these are new; to keep them for good, copy {} to verify/tests/stored:\n{new}",
            proposal.display()
        )),
        _ => None,
    }
}

fn assert_lines_are_stored(name: &str, now: &BTreeSet<String>) {
    let proposal = propose(name, &now.iter().map(|line| format!("{line}\n")).collect::<String>());
    let promised = stored(name).lines().map(str::to_owned).collect();
    if let Some(why) = difference(&promised, now, &proposal) {
        panic!("{name}: {why}");
    }
}
