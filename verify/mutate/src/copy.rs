//! The copy of the checkout that holds the mutants, and its build.
//!
//! It has a target directory of its own. Cargo would give its crates the same file names as the
//! real ones, so in a shared directory a mutated library could pass for the shipped one.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::checkout::{Checkout, cargo};
use super::plant::Planted;
use jobtree_io::files;

/// What the build of `jobtree` reads.
const SOURCES: [&str; 7] = ["Cargo.toml", "Cargo.lock", "src", "spec", "verify", "fuzz", "docs"];
/// What builds and campaigns leave among those.
const PRODUCTS: [&str; 3] = ["target", "corpus", "artifacts"];
/// The most bytes in a file that is copied.
const MAX_FILE: usize = 64 << 20;

pub struct Copy {
    /// Holds the copy, its build and the output of the latest trial.
    pub folder: PathBuf,
    /// The copy's `jobtree`.
    pub binary: PathBuf,
    /// Makes another `mutate` of this checkout wait.
    _lock: File,
}

impl Copy {
    /// Brings the copy up to date, and builds what has changed.
    pub fn build(checkout: &Checkout, planted: &Planted) -> Result<Self> {
        let folder = checkout.target_directory()?.join("mutants");
        let lock = fs::create_dir_all(&folder)
            .and_then(|()| File::create(folder.join("lock")))
            .and_then(|file| file.lock().map(|()| file))
            .with_context(|| format!("cannot use {}", folder.display()))?;
        let source = folder.join("source");
        mirror(checkout, planted, &source)
            .with_context(|| format!("cannot copy the checkout to {}", source.display()))?;
        let binary = compile(&source, &folder.join("build"))?;
        Ok(Self { folder, binary, _lock: lock })
    }
}

/// Leaves alone each file that is already right, since cargo goes by the time of the last write.
fn mirror(checkout: &Checkout, planted: &Planted, copy: &Path) -> Result<()> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        match entry.depth() {
            0 => true,
            1 => SOURCES.contains(&&*name),
            _ => !name.starts_with('.') && !PRODUCTS.contains(&&*name),
        }
    };
    let mut wanted = HashSet::new();
    for entry in WalkDir::new(&checkout.root).follow_links(true).into_iter().filter_entry(is_source)
    {
        let entry = entry?;
        let to = copy.join(entry.path().strip_prefix(&checkout.root)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(&to)?;
        } else {
            // The checked crate reaches `src` through a link, and must get the same edits.
            let real = entry.path().canonicalize()?;
            let edited = real.strip_prefix(&checkout.root).ok().and_then(|it| planted.get(it));
            let content = match edited {
                Some(text) => text.clone().into_bytes(),
                None => files::read_bytes(&real, MAX_FILE)?,
            };
            if !files::read_bytes(&to, MAX_FILE).is_ok_and(|old| old == content) {
                files::write(&to, content)?;
            }
        }
        wanted.insert(to);
    }
    for entry in WalkDir::new(copy).contents_first(true) {
        match entry? {
            kept if wanted.contains(kept.path()) => {}
            stale if stale.file_type().is_dir() => fs::remove_dir(stale.path())?,
            stale => fs::remove_file(stale.path())?,
        }
    }
    Ok(())
}

/// Uses the dev profile, which is optimised and incremental. Returns the binary.
fn compile(source: &Path, target: &Path) -> Result<PathBuf> {
    let messages = cargo(source, "build", |command| {
        command
            .args(["--package", "jobtree-verify", "--bin", "jobtree", "--locked", "--quiet"])
            .args(["--message-format", "json-render-diagnostics"])
            .env("CARGO_TARGET_DIR", target)
            .env("CARGO_BUILD_BUILD_DIR", target)
    })?;
    let executable = |line| {
        let message: Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    };
    messages.lines().find_map(executable).context("cargo built no `jobtree` from the copy")
}
