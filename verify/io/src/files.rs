//! The one way to read a file that a user names, and to write one.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::HumanCount;

/// What a message calls the input at `path`.
pub fn name(path: &Path) -> String {
    if is_stdin(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Whether `path` stands for standard input.
pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// Reads a file, or standard input for `-`. Input of more than `limit` bytes is refused: a file
/// before it is read, and a pipe or device as soon as it passes the limit.
pub fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let read = || {
        let (limit, mut bytes) = (limit as u64, Vec::new());
        let too_large = || format!("it is larger than the limit of {} bytes", HumanCount(limit));
        let input: Box<dyn Read> = if is_stdin(path) {
            Box::new(io::stdin())
        } else {
            let file = File::open(path)?;
            ensure!(file.metadata()?.len() <= limit, too_large());
            Box::new(file)
        };
        ensure!(input.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit, too_large());
        Ok(bytes)
    };
    read().with_context(|| unreadable(path))
}

/// Reads UTF-8 as [`read_bytes`] does, and drops a byte-order mark.
pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    let mut text = String::from_utf8(read_bytes(path, limit)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        anyhow!("line {line} is not UTF-8: save the file as UTF-8").context(unreadable(path))
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// Gives `parse` what [`read_text`] reads, and names the file in its error.
pub fn parse<T>(path: &Path, limit: usize, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    parse(&read_text(path, limit)?).with_context(|| unreadable(path))
}

/// Writes a whole file, and names it in any error.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

/// Fails if writing `output` would destroy one of the command's `inputs`.
pub fn refuse_to_overwrite<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let Ok(output) = output.canonicalize() else { return Ok(()) };
    let is_input = inputs.into_iter().any(|it| it.canonicalize().is_ok_and(|it| it == output));
    ensure!(!is_input, "the output would overwrite the input {}", output.display());
    Ok(())
}

fn unreadable(path: &Path) -> String {
    format!("cannot read {}", name(path))
}
