//! Embeds every `.kt` file below `litmus/`, so that an installed binary has them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=litmus");
    let mut files = Vec::new();
    collect(Path::new("litmus"), &mut files)?;
    files.sort();
    let rows: String = files
        .iter()
        .map(|file| {
            let path = file.to_string_lossy().replace('\\', "/");
            let name = &path["litmus/".len()..path.len() - ".kt".len()];
            format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n")
        })
        .collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("litmus_files.rs"), format!("&[\n{rows}]"))
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "kt") {
            files.push(path);
        }
    }
    Ok(())
}
