//! One run of one check or test on the copy, in a process of its own.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use wait_timeout::ChildExt;

use super::plant::{REACHED_LOG, SWITCH};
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

impl Verdict {
    /// Refuses any verdict but that `trial` holds, since one that fails with no mutant on would seem
    /// to catch everything.
    pub fn ensure_holds_unmutated(self, trial: &str) -> Result<()> {
        match self {
            Self::Holds => Ok(()),
            Self::Fails { failure, .. } => {
                bail!("with no mutant on, {trial} fails: {}", failure.message)
            }
            Self::Undecided(reason) => bail!("with no mutant on, {trial} {reason}"),
        }
    }
}

/// A violation, as `verify --json` gives it. A failed test has only a message.
#[derive(Default, Deserialize)]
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

/// How a trial's process ended, and what it printed.
struct Ended {
    status: ExitStatus,
    stdout: String,
    stderr: String,
}

impl Ended {
    fn crashed(&self) -> Verdict {
        let last_error = self.stderr.lines().rfind(|it| !it.is_empty() && !it.starts_with("note:"));
        let last_error = last_error.unwrap_or_default().to_owned();
        Verdict::Undecided(NoVerdict::Crashed { status: self.status, last_error })
    }
}

/// Runs trials on the copy.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    /// Takes the output of the latest trial.
    pub folder: &'a Path,
    /// The copy's `jobtree`.
    pub binary: &'a Path,
    pub timeout: Duration,
}

impl Runner<'_> {
    /// The names of the copy's checks, which may be newer than this binary's.
    pub fn checks(&self) -> Result<Vec<String>> {
        let mut command = self.command(self.binary, None);
        command.args(["verify", "--list", "--json"]);
        let output = Child::output(command)?;
        let report: Report<Listed> =
            serde_json::from_slice(&output.stdout).context("the copy does not list its checks")?;
        Ok(report.checks.into_iter().map(|check| check.name).collect())
    }

    /// The names of the tests in a test binary.
    pub fn tests(&self, binary: &Path) -> Result<Vec<String>> {
        let mut command = self.command(binary, None);
        command.args(["--list", "--format", "terse"]);
        let output = Child::output(command)?;
        ensure!(output.status.success(), "{} does not list its tests", binary.display());
        let listed = String::from_utf8_lossy(&output.stdout);
        Ok(listed.lines().filter_map(|it| it.strip_suffix(": test")).map(str::to_owned).collect())
    }

    /// Runs `check` with `mutant` switched on, or with none.
    pub fn run(&self, mutant: Option<&str>, check: &str, tier: Tier) -> Result<Verdict> {
        let mut command = self.command(self.binary, mutant);
        command.args(["verify", &format!("={check}"), "--json"]);
        command.args(tier.pick(Some("--quick"), None, Some("--deep")));
        self.judge(command, |ended| {
            let report = serde_json::from_str::<Report<Ran>>(&ended.stdout);
            match (ended.status.code(), report.ok().and_then(|mut report| report.checks.pop())) {
                (Some(0), Some(Ran { passed: true, .. })) => Verdict::Holds,
                (Some(1), Some(Ran { failure: Some(failure), executions, .. })) => {
                    Verdict::Fails { failure, executions }
                }
                (Some(4), Some(_)) => Verdict::Undecided(NoVerdict::CutShort),
                _ => ended.crashed(),
            }
        })
    }

    /// Runs one test of a test binary. It fails only if the binary lives to say so.
    pub fn run_test(&self, mutant: Option<&str>, binary: &Path, test: &str) -> Result<Verdict> {
        let mut command = self.command(binary, mutant);
        command.args(["--exact", test]).env_remove("RUST_TEST_NOCAPTURE");
        self.judge(command, |ended| match ended.status.code() {
            Some(0) => Verdict::Holds,
            Some(101) if ended.stdout.contains("test result: FAILED") => {
                let output = ended.stdout.split("\nfailures:\n").nth(1).unwrap_or_default();
                let lines = output.lines().filter(|it| !it.is_empty() && !it.starts_with("----"));
                let message = lines.collect::<Vec<_>>().join("\n");
                Verdict::Fails { failure: Failure { message, ..Failure::default() }, executions: 1 }
            }
            _ => ended.crashed(),
        })
    }

    fn judge(&self, mut command: Command, verdict: impl Fn(&Ended) -> Verdict) -> Result<Verdict> {
        // The output goes to files: a child that filled a pipe would block while we wait for its end.
        let outputs = ["stdout", "stderr"].map(|name| self.folder.join(name));
        let create = |path: &PathBuf| {
            File::create(path).with_context(|| format!("cannot write {}", path.display()))
        };
        command.stdout(create(&outputs[0])?).stderr(create(&outputs[1])?);
        let program = command.get_program().display().to_string();
        let mut child = Child::spawn(command).with_context(|| format!("cannot run {program}"))?;
        let Some(status) = child.wait_timeout(self.timeout)? else {
            return Ok(Verdict::Undecided(NoVerdict::TimedOut(self.timeout)));
        };
        let [stdout, stderr] = outputs.map(|file| read_output(&file));
        Ok(verdict(&Ended { status, stdout, stderr }))
    }

    /// The mutants, on or off, whose code a trial has come to since this was last asked.
    pub fn take_reached(&self) -> BTreeSet<String> {
        let reached = read_output(&self.reached_log()).lines().map(str::to_owned).collect();
        drop(fs::remove_file(self.reached_log()));
        reached
    }

    fn reached_log(&self) -> PathBuf {
        self.folder.join("reached")
    }

    fn command(&self, program: &Path, mutant: Option<&str>) -> Command {
        let mut command = Command::new(program);
        command.env(SWITCH, mutant.unwrap_or_default()).env("RUST_BACKTRACE", "0");
        command.env(REACHED_LOG, self.reached_log()).stdin(Stdio::null());
        command
    }
}

fn read_output(file: &Path) -> String {
    String::from_utf8_lossy(&files::read_bytes(file, MAX_OUTPUT).unwrap_or_default()).into_owned()
}
