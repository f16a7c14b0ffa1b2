//! Has the compiler resolve the Rust items that the prelude names, such as `` `Operation::Join` ``.
//!
//! It copies each into Rust code, which `src/lower/builtin.rs` includes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs, io};

const PRELUDE: &str = "src/prelude";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={PRELUDE}");
    let mut text = String::new();
    for file in fs::read_dir(PRELUDE)? {
        text += &fs::read_to_string(file?.path())?;
    }
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    let quoted: BTreeSet<_> = code.flat_map(|line| line.split('`').skip(1).step_by(2)).collect();
    let (mut arms, mut operations) = (String::new(), String::new());
    for item in quoted {
        let Some((owner, _)) = item.split_once("::").filter(|it| !it.0.is_empty()) else {
            continue;
        };
        arms += &format!("{item:?} => Builtin::{owner}({item}),\n");
        if owner == "Operation" {
            operations += &format!("| {item}\n");
        }
    }
    let rust = format!(
        "fn quoted(name: &str) -> Option<Builtin> {{ Some(match name {{\n{arms}_ => return None }}) }}\n\
         macro_rules! operations_in_prelude {{ () => {{\n{operations}}} }}\n"
    );
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("builtins.rs"), rust)
}
