//! The source tree to be mutated, which is only ever read.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use jobtree_io::child::Child;
use jobtree_io::files;

/// The folder of defects, by which a checkout is known.
pub const DEFECTS: &str = "verify/mutate/defects";

/// The most bytes in a source file, or in a file of defects or orderings.
const MAX_FILE: usize = 1 << 20;

pub struct Checkout {
    /// It has no symbolic link in it.
    pub root: PathBuf,
}

impl Checkout {
    /// The one that holds the current directory.
    pub fn find() -> Result<Self> {
        let here = env::current_dir().and_then(fs::canonicalize);
        let here = here.context("cannot read the current directory")?;
        let is_root = |it: &&Path| it.join(DEFECTS).is_dir() && it.join("Cargo.toml").is_file();
        let root = here.ancestors().find(is_root).with_context(|| {
            format!(
                "`mutate` rebuilds jobtree from its source, so run it inside a checkout: neither \
                 {} nor a folder above it has Cargo.toml and {DEFECTS}",
                here.display()
            )
        })?;
        Ok(Self { root: root.to_owned() })
    }

    pub fn read(&self, file: &Path) -> Result<String> {
        files::read_text(&self.root.join(file), MAX_FILE)
    }

    /// Where cargo builds this checkout, whatever its configuration.
    pub fn target_directory(&self) -> Result<PathBuf> {
        #[derive(Deserialize)]
        struct Metadata {
            target_directory: PathBuf,
        }

        let printed =
            cargo(&self.root, "metadata", |it| it.args(["--no-deps", "--format-version=1"]))?;
        let metadata: Metadata =
            serde_json::from_str(&printed).context("cannot read what `cargo metadata` printed")?;
        Ok(metadata.target_directory)
    }
}

/// Runs a command of cargo's in `folder`, and returns its standard output.
pub fn cargo(
    folder: &Path,
    verb: &str,
    arguments: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<String> {
    let program = env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    let mut command = Command::new(&program);
    arguments(command.current_dir(folder).arg(verb));
    let output = Child::output(command);
    let output = output.with_context(|| {
        format!("`mutate` needs cargo to build the mutants, and cannot run `{}`", program.display())
    })?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let folder = folder.display();
    ensure!(
        output.status.success(),
        "`cargo {verb}` failed in {folder}:\n{}",
        complaint.trim_end()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
