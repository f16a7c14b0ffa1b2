//! The argument that names a Kotlin program.

use std::path::Path;

use jobtree_io::files;
use jobtree_kotlin::{MAX_FILE_SIZE, Source};

/// Reads a program from a file, or from standard input for `-`.
pub fn load(path: &Path) -> anyhow::Result<Source> {
    Ok(Source::new(files::name(path), &files::read_bytes(path, MAX_FILE_SIZE)?))
}
