//! The folders that are built once, and shared by all later commands of one user.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use etcetera::{BaseStrategy, choose_base_strategy};

/// A folder without this file was left half built.
const DONE: &str = "done";

/// The folder for things of one kind.
pub fn shelf(kind: &str) -> Result<PathBuf> {
    let cache = choose_base_strategy().context("there is no cache folder: set HOME")?.cache_dir();
    let shelf = std::path::absolute(cache.join("jobtree").join(kind))?;
    fs::create_dir_all(&shelf).with_context(|| format!("cannot make {}", shelf.display()))?;
    Ok(shelf)
}

/// A name for a folder that is built from exactly these inputs.
pub fn key<'a>(inputs: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = twox_hash::XxHash3_128::new();
    for input in inputs {
        hasher.write(&input.len().to_le_bytes());
        hasher.write(input);
    }
    format!("{:032x}", hasher.finish_128())
}

/// Empties those of the folders that are not built yet, and has `build` fill them. They must be on one
/// shelf. Another command that needs the shelf waits meanwhile.
pub fn build_missing(
    folders: &[PathBuf],
    build: impl FnOnce(&[&Path]) -> Result<()>,
) -> Result<()> {
    // Its time tells `forget_unused` when the folder was last needed.
    let touch = |folder: &Path| {
        File::options().write(true).open(folder.join(DONE))?.set_modified(SystemTime::now())
    };
    let missing = || folders.iter().map(PathBuf::as_path).filter(|it| touch(it).is_err());
    let Some(shelf) = missing().next().and_then(Path::parent) else { return Ok(()) };
    let unwritable = || format!("cannot write to {}", shelf.display());
    let lock = File::create(shelf.join("lock")).with_context(unwritable)?;
    lock.lock().with_context(unwritable)?;

    let mut missing: Vec<_> = missing().collect();
    missing.sort_unstable();
    missing.dedup();
    for folder in &missing {
        drop(fs::remove_dir_all(folder));
        fs::create_dir(folder).with_context(unwritable)?;
    }
    if !missing.is_empty() {
        build(&missing)?;
    }
    missing.iter().try_for_each(|folder| fs::write(folder.join(DONE), "")).with_context(unwritable)
}

/// Deletes the folders of a shelf that no command has needed for a month.
pub fn forget_unused(shelf: &Path) {
    const MONTH: u64 = 30 * 24 * 60 * 60;
    for entry in fs::read_dir(shelf).into_iter().flatten().flatten() {
        let used = fs::metadata(entry.path().join(DONE)).and_then(|it| it.modified());
        if used.is_ok_and(|it| it.elapsed().is_ok_and(|age| age.as_secs() > MONTH)) {
            drop(fs::remove_dir_all(entry.path()));
        }
    }
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;

    #[test]
    fn a_folder_is_built_once_and_anew_after_a_failure() {
        let shelf = tempfile::tempdir().unwrap();
        let folders = [shelf.path().join("a")];
        let fail = |missing: &[&Path]| {
            fs::write(missing[0].join("half"), "")?;
            bail!("interrupted")
        };
        assert!(build_missing(&folders, fail).is_err());
        build_missing(&folders, |missing| Ok(fs::write(missing[0].join("whole"), "")?)).unwrap();
        build_missing(&folders, fail).unwrap();
        assert_eq!(["half", "whole"].map(|it| folders[0].join(it).exists()), [false, true]);
    }

    #[test]
    fn only_folders_that_are_long_unused_are_forgotten() {
        let shelf = tempfile::tempdir().unwrap();
        let folders = ["old", "used again"].map(|it| shelf.path().join(it));
        build_missing(&folders, |_| Ok(())).unwrap();
        for folder in &folders {
            File::create(folder.join(DONE)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        build_missing(&folders[1..], |_| bail!("it is built")).unwrap();
        forget_unused(shelf.path());
        assert_eq!(folders.map(|it| it.exists()), [false, true]);
    }
}
