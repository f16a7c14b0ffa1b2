//! How a command shows its progress and its verdict.
//!
//! All output goes through [`Stream`], whose writes never fail. It keeps the first error, and
//! [`finish`] turns that into the command's failure. So no writer can lose an error, and a full disk
//! on one stream does not cost the other outputs.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The status for unusable arguments or input, and for output that cannot be written.
pub const UNUSABLE: u8 = 2;

/// Why each [`Stream`] stopped taking output, if it has.
static WRITE_ERRORS: [OnceLock<io::Error>; 2] = [const { OnceLock::new() }; 2];

/// Standard output or standard error. After an error it discards what it is given.
#[derive(Clone, Copy)]
pub enum Stream {
    /// Standard output.
    Out,
    /// Standard error.
    Err,
}

impl Stream {
    /// Writes `text` as it is.
    pub fn print(self, text: impl Display) {
        self.attempt(|stream| write!(stream, "{text}"));
    }

    /// Runs `write` on the real stream unless that has failed, and keeps its error for [`finish`].
    pub fn attempt(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let first_error = &WRITE_ERRORS[self as usize];
        if first_error.get().is_none() {
            let written = match self {
                Self::Out => write(&mut io::stdout()),
                Self::Err => write(&mut io::stderr()),
            };
            written.unwrap_or_else(|error| _ = first_error.set(error));
        }
    }

    /// The error that lost output, if any. A closed pipe is none, so `| head` keeps the command's status.
    fn failure(self) -> Option<&'static io::Error> {
        WRITE_ERRORS[self as usize].get().filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|stream| stream.write_all(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(|stream| stream.flush());
        Ok(())
    }
}

/// A progress bar, which draws on standard error, and only if that is a terminal.
pub fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {pos}/{len} {wide_msg}");
    let bar = ProgressBar::new(length as u64)
        .with_style(style.expect("the template is valid").progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}

/// Writes a line to standard error.
pub fn note(line: impl Display) {
    Stream::Err.print(format_args!("{line}\n"));
}

/// Prints a report, and gives its exit status.
pub fn print((output, status): (String, u8)) -> Result<ExitCode> {
    Stream::Out.print(output);
    Ok(status.into())
}

/// The status of the process: the command's own, unless it failed or its output was lost.
pub fn finish(outcome: Result<ExitCode>) -> ExitCode {
    let fail = |why: &dyn Display| {
        note(format_args!("error: {why:#}"));
        ExitCode::from(UNUSABLE)
    };
    Stream::Out.attempt(|stream| stream.flush());
    let status = outcome.unwrap_or_else(|error| fail(&error));
    match (Stream::Out.failure(), Stream::Err.failure()) {
        (Some(error), _) => fail(&format_args!("cannot write to standard output: {error}")),
        (None, Some(_)) => ExitCode::from(UNUSABLE),
        (None, None) => status,
    }
}
