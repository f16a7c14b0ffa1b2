//! The copy of the checkout that holds the mutants, and its build.
//!
//! It has a target directory of its own. Cargo would give its crates the same file names as the
//! real ones, so in a shared directory a mutated library could pass for the shipped one.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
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

/// Holds the copy, its build and the output of the latest trial.
pub struct Folder {
    pub path: PathBuf,
    /// Makes another `mutate` of this checkout wait.
    _lock: File,
}

impl Folder {
    pub fn lock(checkout: &Checkout) -> Result<Self> {
        let path = checkout.target_directory()?.join("mutants");
        let lock = fs::create_dir_all(&path)
            .and_then(|()| File::create(path.join("lock")))
            .and_then(|file| file.lock().map(|()| file))
            .with_context(|| format!("cannot use {}", path.display()))?;
        Ok(Self { path, _lock: lock })
    }
}

pub struct MutatedCopy<'a> {
    checkout: &'a Checkout,
    planted: &'a Planted,
    source: PathBuf,
    target: PathBuf,
}

/// A program that cargo has built.
pub struct Executable {
    /// The name of its target.
    pub name: String,
    pub path: PathBuf,
}

/// The error of a build that failed.
#[derive(Debug)]
pub struct BuildFailure {
    /// The mutants that the compiler's errors point at.
    pub at_fault: BTreeSet<String>,
    report: String,
}

impl fmt::Display for BuildFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.at_fault.iter())
            .try_for_each(|name| writeln!(f, "the mutant `{name}` does not compile"))?;
        f.write_str(&self.report)
    }
}

impl std::error::Error for BuildFailure {}

impl<'a> MutatedCopy<'a> {
    /// Brings the copy in `folder` up to date.
    pub fn write(checkout: &'a Checkout, planted: &'a Planted, folder: &Path) -> Result<Self> {
        let (source, target) = (folder.join("source"), folder.join("build"));
        mirror(checkout, planted, &source)
            .with_context(|| format!("cannot copy the checkout to {}", source.display()))?;
        Ok(Self { checkout, planted, source, target })
    }

    /// Builds the copy's `jobtree` in the dev profile, which is optimised and incremental.
    pub fn build_command(&self) -> Result<PathBuf> {
        let built = self.cargo(&["build", "--package", "jobtree-verify", "--bin", "jobtree"])?;
        Ok(built.into_iter().next().context("cargo built no `jobtree` from the copy")?.path)
    }

    /// Runs a command of cargo that compiles. If that fails, the error is a [`BuildFailure`].
    pub fn cargo(&self, arguments: &[&str]) -> Result<Vec<Executable>> {
        let output = cargo(&self.source, |command| {
            (command.args(arguments).args(["--locked", "--quiet", "--message-format", "json"]))
                .env("CARGO_TARGET_DIR", &self.target)
                .env("CARGO_BUILD_BUILD_DIR", &self.target)
        })?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let messages =
            printed.lines().filter_map(|line| serde_json::from_str::<CargoMessage>(line).ok());
        if output.status.success() {
            let executable =
                |it: CargoMessage| Some(Executable { name: it.target?.name, path: it.executable? });
            return Ok(messages.filter_map(executable).collect());
        }

        let errors: Vec<_> =
            messages.filter_map(|it| it.message).filter(|it| it.level == "error").collect();
        let at_fault = errors.iter().filter_map(|error| self.mutant_behind(error)).collect();
        let mut report = format!("`cargo {}` failed in {}:\n", arguments[0], self.source.display());
        report.extend(errors.iter().map(|error| &*error.rendered));
        report += String::from_utf8_lossy(&output.stderr).trim_end();
        Err(BuildFailure { at_fault, report }.into())
    }

    /// The primary span decides if it can, since the others may lie in an innocent neighbour.
    fn mutant_behind(&self, error: &Diagnostic) -> Option<String> {
        let (primary, others): (Vec<_>, Vec<_>) = error.spans.iter().partition(|it| it.is_primary);
        let mut spans = primary.into_iter().chain(others).flat_map(|span| {
            std::iter::successors(Some(span), |span| span.expansion.as_ref().map(|it| &it.span))
        });
        let mutant = spans.find_map(|span| {
            planted_file(self.checkout, self.planted, &span.file_name)?.mutant_at(span.byte_start)
        });
        mutant.map(str::to_owned)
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
    target: Option<Target>,
    message: Option<Diagnostic>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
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
    is_primary: bool,
    /// The call of the macro that made this code.
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}
