//! The source tree to be mutated, which is only ever read.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use jobtree_io::child::Child;
use jobtree_io::files;

/// The folder of defects. A checkout is recognised by having it.
pub const DEFECTS: &str = "verify/mutate/defects";

/// The most bytes in a source file, or in a file of defects or orderings.
const MAX_FILE: usize = 1 << 20;

/// The folders whose code can be mutated: the runtime and the spec.
const MUTABLE: [&str; 2] = ["src", "spec/src"];

/// The version of the format of the files of defects and orderings.
const FORMAT_VERSION: i64 = 2;

/// A Rust file that can be mutated.
pub struct Source {
    /// The path from the root of the checkout.
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    /// The file and line of a byte, for a message.
    pub fn place(&self, byte: usize) -> String {
        let line = self.text.bytes().take(byte).filter(|&it| it == b'\n').count() + 1;
        format!("{}:{line}", self.path.display())
    }
}

pub struct Checkout {
    /// An absolute path with no symbolic link in it.
    pub root: PathBuf,
}

impl Checkout {
    /// The checkout that holds the current directory.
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

    fn read(&self, file: &Path) -> Result<String> {
        files::read_text(&self.root.join(file), MAX_FILE)
    }

    /// Reads a file of defects or orderings. One in another version of the format is refused.
    pub fn read_toml<T: DeserializeOwned>(&self, file: &Path) -> Result<T> {
        #[derive(Deserialize)]
        struct Header {
            version: Option<i64>,
        }

        let parse = |text: &str| {
            let version = toml::from_str::<Header>(text)?.version.unwrap_or(1);
            ensure!(
                version == FORMAT_VERSION,
                "its format is version {version}, and this jobtree reads version {FORMAT_VERSION}: \
                 run the checkout's own, with `cargo run -- mutate`"
            );
            Ok(toml::from_str(text)?)
        };
        parse(&self.read(file)?).with_context(|| file.display().to_string())
    }

    /// The files of the runtime and the spec, less their tests.
    pub fn sources(&self) -> Result<Vec<Source>> {
        let mut sources = Vec::new();
        for folder in MUTABLE.map(|it| self.root.join(it)).iter().filter(|it| it.is_dir()) {
            let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|it| it.path().file_stem() != Some("tests".as_ref())) {
                let path = entry?.path().strip_prefix(&self.root)?.to_owned();
                if path.extension().is_some_and(|extension| extension == "rs") {
                    sources.push(Source { text: self.read(&path)?, path });
                }
            }
        }
        Ok(sources)
    }

    /// Where cargo builds this checkout, whatever its configuration.
    pub fn target_directory(&self) -> Result<PathBuf> {
        #[derive(Deserialize)]
        struct Metadata {
            target_directory: PathBuf,
        }

        let output =
            cargo(&self.root, |it| it.args(["metadata", "--no-deps", "--format-version=1"]))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`cargo metadata` failed:\n{}", complaint.trim_end());
        let metadata: Metadata = serde_json::from_slice(&output.stdout)
            .context("cannot read what `cargo metadata` printed")?;
        Ok(metadata.target_directory)
    }
}

/// Runs cargo in `folder`, to its end.
pub fn cargo(
    folder: &Path,
    arguments: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<Output> {
    let program = env::var_os("CARGO").unwrap_or_else(|| "cargo".into());
    let mut command = Command::new(&program);
    arguments(command.current_dir(folder));
    Child::output(command).with_context(|| {
        format!("`mutate` needs cargo to build the mutants, and cannot run `{}`", program.display())
    })
}
