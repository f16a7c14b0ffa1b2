//! Runs a tool that builds or fetches something.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jobtree_io::child::Child;
use wait_timeout::ChildExt;

/// How much of a failed tool's output an error quotes.
const QUOTED_LINES: usize = 12;

/// Runs `command` to its end, with its output in a log in `folder`. `doing` completes "while …".
pub fn run(mut command: Command, folder: &Path, doing: &str, limit: Duration) -> Result<()> {
    let (log, name) = (folder.join("log"), command.get_program().display().to_string());
    let output = File::create(&log).with_context(|| format!("cannot write {}", log.display()))?;
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
    let mut child = Child::spawn(command).with_context(|| format!("cannot start {name}"))?;
    match child.wait_timeout(limit)? {
        Some(status) if status.success() => Ok(()),
        None => bail!("{name} took more than {} s while {doing}", limit.as_secs()),
        Some(_) => {
            let log = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
            let start: Vec<_> = log.lines().take(QUOTED_LINES).collect();
            bail!("{name} failed while {doing}:\n{}", start.join("\n"))
        }
    }
}
