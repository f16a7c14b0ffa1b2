//! Has Maven fetch jars, so that the user's mirrors and proxies apply.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use jobtree_io::files;
use jobtree_io::terminal::note;

use super::{cache, tool};

const LONGEST_FETCH: Duration = Duration::from_secs(30 * 60);

/// The jars of these artifacts and of all that they need. Each is named as `GROUP:ARTIFACT:VERSION`.
pub fn jars(what: &str, artifacts: &[&str]) -> Result<Vec<PathBuf>> {
    let folder = cache::shelf("jars")?.join(cache::key(artifacts.iter().map(|it| it.as_bytes())));
    cache::build_missing(std::slice::from_ref(&folder), |_| fetch(what, artifacts, &folder))?;
    let mut jars: Vec<_> = fs::read_dir(&folder)?.flatten().map(|entry| entry.path()).collect();
    jars.retain(|path| path.extension().is_some_and(|it| it == "jar"));
    jars.sort_unstable();
    Ok(jars)
}

fn fetch(what: &str, artifacts: &[&str], folder: &Path) -> Result<()> {
    let name = if cfg!(windows) { "mvn.cmd" } else { "mvn" };
    let path = env::var_os("PATH").unwrap_or_default();
    let maven = env::split_paths(&path).map(|it| it.join(name)).find(|it| it.is_file()).context(
        "--kotlin needs Maven, to fetch Kotlin once. Install it, as with `apt install maven` or \
         `brew install maven`",
    )?;
    let dependency = |artifact: &&str| {
        let tags = ["groupId", "artifactId", "version"].into_iter().zip(artifact.split(':'));
        let tags: String = tags.map(|(tag, text)| format!("<{tag}>{text}</{tag}>")).collect();
        format!("<dependency>{tags}</dependency>")
    };
    let dependencies: String = artifacts.iter().map(dependency).collect();
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>jobtree</groupId>\
         <artifactId>jars</artifactId><version>1</version>\
         <dependencies>{dependencies}</dependencies></project>"
    );
    files::write(&folder.join("pom.xml"), pom)?;

    note(format_args!("Fetching {what} with Maven…"));
    let mut command = Command::new(maven);
    command.current_dir(folder).args(["--quiet", "--batch-mode", "-Dstyle.color=never"]);
    command.args(["dependency:copy-dependencies", "-DoutputDirectory=."]);
    tool::run(command, folder, &format!("fetching {what}"), LONGEST_FETCH)
}
