//! One run of one check on the copy, in a process of its own.

use std::fmt;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use wait_timeout::ChildExt;

use super::mutated_copy::MutatedCopy;
use super::plant::{REACHED_FLAG, SWITCH};
use jobtree_harness::Tier;
use jobtree_io::child::Child;
use jobtree_io::files;

/// The most bytes that are read of what a trial printed. A trial that prints more counts as crashed.
const MAX_OUTPUT: usize = 64 << 20;

/// What came of a trial.
pub enum Verdict {
    Holds,
    Fails { failure: Failure, executions: u64 },
    Undecided(NoVerdict),
}

/// A violation, as `verify --json` gives it.
#[derive(Deserialize)]
pub struct Failure {
    pub law: Option<String>,
    pub message: String,
    pub scenario: String,
    pub token: String,
}

/// Why a check gave no verdict.
pub enum NoVerdict {
    CutShort,
    TimedOut(Duration),
    Crashed { status: ExitStatus, last_error: String },
}

impl fmt::Display for NoVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CutShort => write!(f, "was cut short"),
            Self::TimedOut(limit) => write!(f, "timed out after {} s", limit.as_secs()),
            Self::Crashed { status, last_error } if last_error.is_empty() => {
                write!(f, "crashed ({status})")
            }
            Self::Crashed { status, last_error } => write!(f, "crashed ({status}): {last_error}"),
        }
    }
}

#[derive(Deserialize)]
struct Report<Row> {
    checks: Vec<Row>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
}

#[derive(Deserialize)]
struct Ran {
    passed: bool,
    executions: u64,
    failure: Option<Failure>,
}

/// Runs trials on the copy.
pub struct Runner<'a> {
    pub copy: &'a MutatedCopy,
    pub timeout: Duration,
}

impl Runner<'_> {
    /// The names of the copy's checks, which may be newer than this binary's.
    pub fn checks(&self) -> Result<Vec<String>> {
        let mut command = self.command(None);
        command.args(["verify", "--list", "--json"]);
        let output = Child::output(command)?;
        let report: Report<Listed> =
            serde_json::from_slice(&output.stdout).context("the copy does not list its checks")?;
        Ok(report.checks.into_iter().map(|check| check.name).collect())
    }

    /// Runs `check` with `mutant` switched on, or with none.
    pub fn run(&self, mutant: Option<&str>, check: &str, tier: Tier) -> Result<Verdict> {
        // The output goes to files: a child that filled a pipe would block while we wait for its end.
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.copy.folder.join(name));
        let create = |path: &PathBuf| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        let mut command = self.command(mutant);
        (command.args(["verify", &format!("={check}"), "--json"]))
            .args(tier.pick(Some("--quick"), None, Some("--deep")))
            .stdout(create(&stdout)?)
            .stderr(create(&stderr)?);
        let mut child = Child::spawn(command)
            .with_context(|| format!("cannot run {}", self.copy.binary.display()))?;
        let Some(status) = child.wait_timeout(self.timeout)? else {
            return Ok(Verdict::Undecided(NoVerdict::TimedOut(self.timeout)));
        };
        let printed = |file| files::read_bytes(file, MAX_OUTPUT).unwrap_or_default();
        let report = serde_json::from_slice::<Report<Ran>>(&printed(&stdout));
        Ok(match (status.code(), report.ok().and_then(|mut report| report.checks.pop())) {
            (Some(0), Some(Ran { passed: true, .. })) => Verdict::Holds,
            (Some(1), Some(Ran { failure: Some(failure), executions, .. })) => {
                Verdict::Fails { failure, executions }
            }
            (Some(4), Some(_)) => Verdict::Undecided(NoVerdict::CutShort),
            _ => {
                let said = String::from_utf8_lossy(&printed(&stderr)).into_owned();
                let last_error =
                    said.lines().rfind(|it| !it.is_empty() && !it.starts_with("note:"));
                let last_error = last_error.unwrap_or_default().to_owned();
                Verdict::Undecided(NoVerdict::Crashed { status, last_error })
            }
        })
    }

    /// Whether a mutant's code has run since this was last asked.
    pub fn take_reached(&self) -> bool {
        fs::remove_file(self.reached_flag()).is_ok()
    }

    fn reached_flag(&self) -> PathBuf {
        self.copy.folder.join("reached")
    }

    fn command(&self, mutant: Option<&str>) -> Command {
        let mut command = Command::new(&self.copy.binary);
        command.env(SWITCH, mutant.unwrap_or_default()).env("RUST_BACKTRACE", "0");
        command.env(REACHED_FLAG, self.reached_flag()).stdin(Stdio::null());
        command
    }
}
