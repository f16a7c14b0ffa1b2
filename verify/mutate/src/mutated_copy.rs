//! The copy of the checkout that holds the mutants, and its build.
//!
//! It has a target directory of its own. Cargo would give its crates the same file names as the
//! real ones, so in a shared directory a mutated library could pass for the shipped one.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use super::checkout::{Checkout, cargo};
use super::plant::{Planted, PlantedFile};
use jobtree_io::files;

/// What the build of `jobtree` reads.
const SOURCES: [&str; 7] = ["Cargo.toml", "Cargo.lock", "src", "spec", "verify", "fuzz", "docs"];
/// The folders that builds and fuzzing leave among those sources.
const PRODUCTS: [&str; 3] = ["target", "corpus", "artifacts"];
/// The most bytes in a file that is copied.
const MAX_FILE: usize = 64 << 20;

pub struct MutatedCopy {
    /// Holds the copy, its build and the output of the latest trial.
    pub folder: PathBuf,
    /// The copy's `jobtree`.
    pub binary: PathBuf,
    /// Makes another `mutate` of this checkout wait.
    _lock: File,
}

impl MutatedCopy {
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
        let binary = compile(checkout, planted, &source, &folder.join("build"))?;
        Ok(Self { folder, binary, _lock: lock })
    }
}

/// Makes `copy` equal to the checkout with the mutants planted. A file that is already right is not
/// written again, since cargo would then rebuild it.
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
            let content = match planted_file(checkout, planted, entry.path()) {
                Some(file) => file.text.clone().into_bytes(),
                None => files::read_bytes(entry.path(), MAX_FILE)?,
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

/// What the copy has in place of `path`. It follows links, since the checked crate reaches `src`
/// through one, and must get the same mutants.
fn planted_file<'a>(
    checkout: &Checkout,
    planted: &'a Planted,
    path: &Path,
) -> Option<&'a PlantedFile> {
    let real = checkout.root.join(path).canonicalize().ok()?;
    planted.get(real.strip_prefix(&checkout.root).ok()?)
}

/// A line of cargo's JSON output.
#[derive(Deserialize)]
struct CargoMessage {
    executable: Option<PathBuf>,
    message: Option<Diagnostic>,
}

#[derive(Deserialize)]
struct Diagnostic {
    level: String,
    rendered: String,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Span {
    file_name: PathBuf,
    byte_start: usize,
    /// The call of the macro that made this code.
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

/// Builds the copy in the dev profile, which is optimised and incremental. Returns the binary.
fn compile(
    checkout: &Checkout,
    planted: &Planted,
    source: &Path,
    target: &Path,
) -> Result<PathBuf> {
    let output = cargo(source, |command| {
        command
            .args(["build", "--package", "jobtree-verify", "--bin", "jobtree", "--locked"])
            .args(["--quiet", "--message-format", "json"])
            .env("CARGO_TARGET_DIR", target)
            .env("CARGO_BUILD_BUILD_DIR", target)
    })?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut messages =
        printed.lines().filter_map(|line| serde_json::from_str::<CargoMessage>(line).ok());
    if output.status.success() {
        return messages
            .find_map(|it| it.executable)
            .context("cargo built no `jobtree` from the copy");
    }

    let errors: Vec<_> =
        messages.filter_map(|it| it.message).filter(|it| it.level == "error").collect();
    let spans = errors.iter().flat_map(|error| &error.spans).flat_map(|span| {
        std::iter::successors(Some(span), |span| span.expansion.as_ref().map(|it| &it.span))
    });
    let at_fault: BTreeSet<_> = spans
        .filter_map(|span| {
            planted_file(checkout, planted, &span.file_name)?.mutant_at(span.byte_start)
        })
        .collect();
    let mut report: String =
        at_fault.iter().map(|name| format!("the mutant `{name}` does not compile\n")).collect();
    report += &format!("`cargo build` failed in {}:\n", source.display());
    report.extend(errors.iter().map(|error| &*error.rendered));
    bail!("{report}{}", String::from_utf8_lossy(&output.stderr).trim_end())
}
