//! What `run` and `explore` share under `--kotlin`.

use anyhow::Result;
use jobtree_eval::{Fault, FaultKind, Position};
use jobtree_io::terminal::note;
use jobtree_jvm::{Complaint, Session, Toolchain, Version};
use jobtree_kotlin::Source;

/// The most errors of the compiler's that are shown.
const MAX_COMPLAINTS: usize = 10;

/// The option `--kotlin`.
#[derive(clap::Args)]
pub struct Choice {
    /// Compile it and run it on the real kotlinx.coroutines. This runs the file's code with your rights
    #[arg(
        long,
        value_name = "VERSION",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = Version::DEFAULT
    )]
    pub kotlin: Option<Version>,
}

/// Compiles the file and starts its JVM, unless the file is at fault.
pub fn start(
    source: &Source,
    version: &Version,
    megabytes: usize,
) -> Result<Result<Session, Fault>> {
    if let Some(fault) = source.unreadable() {
        return Ok(Err(fault.clone()));
    }
    let toolchain = Toolchain::prepare(version)?;
    match toolchain.compile(&[&source.text])?.remove(0) {
        Ok(compiled) => toolchain.start(&compiled, megabytes).map(Ok),
        Err(complaints) => Ok(Err(rejection(&complaints))),
    }
}

fn rejection(complaints: &[Complaint]) -> Fault {
    let Complaint { message, line, column } = &complaints[0];
    let mut text = format!("the file does not compile: {message}");
    for Complaint { message, line, column } in complaints.iter().take(MAX_COMPLAINTS).skip(1) {
        text += &format!("\nand at {line}:{column}: {message}");
    }
    Fault::refused(Position { line: *line, column: *column }, text)
}

/// Shows why the reader or the spec has not answered, and what might.
pub fn show_refusal(source: &Source, fault: &Fault) {
    note(source.render(fault));
    if fault.kind == FaultKind::Refused && source.unreadable().is_none() {
        note(
            "With --kotlin, the real compiler and library run it. That runs its code with your rights.",
        );
    }
}
