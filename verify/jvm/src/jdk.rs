//! Finds a JDK that is new enough.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

/// The search rewrites the insides of this JDK's threads.
const OLDEST: u32 = 25;

/// Where Linux and macOS keep their JDKs.
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/lib/jvm", "/Library/Java/JavaVirtualMachines"];
/// The same for SDKMAN! and IntelliJ IDEA, within the user's home.
const USER_FOLDERS: [&str; 2] = [".sdkman/candidates/java", ".jdks"];

pub struct Jdk {
    home: PathBuf,
    major: u32,
    /// Its place and its exact version.
    pub identity: String,
}

impl Jdk {
    /// The one that `JOBTREE_JDK` names, or else the oldest that will do.
    pub fn find() -> Result<Jdk> {
        if let Some(home) = env::var_os("JOBTREE_JDK").map(PathBuf::from) {
            let unfit =
                || format!("JOBTREE_JDK is {}, where no JDK {OLDEST} or later is", home.display());
            return Jdk::at(&home).with_context(unfit);
        }
        candidates().filter_map(|home| Jdk::at(&home)).min_by_key(|jdk| jdk.major).with_context(
            || {
                format!(
                    "--kotlin needs a JDK, {OLDEST} or later. Install one, such as Temurin or \
                 conda-forge's `openjdk`, and set JAVA_HOME or JOBTREE_JDK to its folder"
                )
            },
        )
    }

    fn at(home: &Path) -> Option<Jdk> {
        let home = [home.join("Contents/Home"), home.join("lib/jvm"), home.to_owned()]
            .into_iter()
            .find(|it| it.join("release").exists())?
            .canonicalize()
            .ok()?;
        let release = fs::read_to_string(home.join("release")).ok()?;
        let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
        let major = version.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()?;
        let jdk = Jdk { identity: format!("{}\n{release}", home.display()), home, major };
        (major >= OLDEST && jdk.path_of("javac").exists()).then_some(jdk)
    }

    fn path_of(&self, tool: &str) -> PathBuf {
        self.home.join("bin").join(tool).with_extension(env::consts::EXE_EXTENSION)
    }

    /// Runs one of its tools, such as `java`.
    pub fn command(&self, tool: &str) -> Command {
        Command::new(self.path_of(tool))
    }
}

fn candidates() -> impl Iterator<Item = PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let home_of = |folder: PathBuf| {
        let javac = folder.join("javac").with_extension(env::consts::EXE_EXTENSION);
        Some(javac.canonicalize().ok()?.parent()?.parent()?.to_owned())
    };
    let on_path: Vec<_> = env::split_paths(&path).filter_map(home_of).collect();
    let own = USER_FOLDERS.into_iter().filter_map(|it| Some(env::home_dir()?.join(it)));
    let folders = SYSTEM_FOLDERS.into_iter().map(PathBuf::from).chain(own);
    let installed = folders.flat_map(fs::read_dir).flatten().flatten().map(|it| it.path());
    env::var_os("JAVA_HOME").map(PathBuf::from).into_iter().chain(on_path).chain(installed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jdk_must_be_new_enough_and_have_a_compiler() {
        let fits = |version: &str, tool: &str| {
            let home = tempfile::tempdir().unwrap();
            fs::create_dir(home.path().join("bin")).unwrap();
            fs::write(home.path().join("bin").join(tool), "").unwrap();
            fs::write(
                home.path().join("release"),
                format!("A=\"b\"\nJAVA_VERSION=\"{version}\"\n"),
            )
            .unwrap();
            Jdk::at(home.path()).is_some()
        };
        assert!(fits("25.0.2", "javac") && fits("26-ea", "javac") && fits("25", "javac"));
        assert!(!fits("17.0.15", "javac") && !fits("1.8.0_402", "javac") && !fits("25", "java"));
    }
}
