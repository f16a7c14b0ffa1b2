//! The argument that names a Kotlin program, and a fault in that program as JSON.

use std::path::Path;

use jobtree_eval::Fault;
use jobtree_io::files;
use jobtree_kotlin::{MAX_FILE_SIZE, Source};
use serde_json::{Value, json};

/// Reads a program from a file, or from standard input for `-`.
pub fn load(path: &Path) -> anyhow::Result<Source> {
    Ok(Source::new(files::name(path), &files::read_bytes(path, MAX_FILE_SIZE)?))
}

/// It has the key `others` only if more is missing.
pub fn fault_as_json(Fault { message, at, others, .. }: &Fault) -> Value {
    let mut error = json!({"message": message, "line": at.line, "column": at.column});
    if !others.is_empty() {
        error["others"] = others.iter().map(fault_as_json).collect();
    }
    error
}
