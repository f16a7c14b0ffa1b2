//! How a command shows its progress and its verdict.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// It draws on stderr, and only if that is a terminal.
pub fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {pos}/{len} {wide_msg}");
    let bar = ProgressBar::new(length as u64)
        .with_style(style.expect("the template is valid").progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}

/// Writes a line to standard error. Unlike `eprintln!` it does not panic if the reader has gone.
pub fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Prints a report, and gives its exit status.
pub fn print((output, status): (String, u8)) -> Result<ExitCode> {
    match io::stdout().write_all(output.as_bytes()) {
        // A reader that stops early must not hide the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(status.into()),
    }
}
