//! What users see: the Rust API, the command line and the JSON, which `../stored` records so that no
//! change to them is an accident; the manual; and the crates that users build.

mod checked_build;
mod command_line;
mod crates;
#[cfg(unix)]
mod files;
mod json;
mod manual;
mod rust_api;
mod unsafe_code;

use std::collections::BTreeSet;
use std::collections::btree_set::Difference;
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

/// How `now` differs from what is stored, if it does, and what to do about that.
fn difference(
    stored: &BTreeSet<String>,
    now: &BTreeSet<String>,
    proposal: &Path,
) -> Option<String> {
    let list = |title: &str, lines: Difference<'_, String>| {
        let lines: String = lines.map(|line| format!("  {line}\n")).collect();
        if lines.is_empty() { lines } else { format!("{title}:\n{lines}") }
    };
    let gone = list(
        "These are gone. One that a release's user docs show may go only if users gain by it, and \
         needs an upgrade step in docs/changelog.md. The others may change freely",
        stored.difference(now),
    );
    let (new, proposal) = (list("These are new", now.difference(stored)), proposal.display());
    (stored != now).then(|| {
        format!("\n{gone}{new}If that is meant, copy {proposal} to verify/tests/stored.\n")
    })
}

fn assert_lines_are_stored(name: &str, now: &BTreeSet<String>) {
    let proposal = propose(name, &now.iter().map(|line| format!("{line}\n")).collect::<String>());
    let before = stored(name).lines().map(str::to_owned).collect();
    if let Some(why) = difference(&before, now, &proposal) {
        panic!("{name}: {why}");
    }
}
