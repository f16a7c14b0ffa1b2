//! Which crate may use which, and how much each kind of user has to build.

use std::collections::BTreeSet;
use std::process::Command;

use serde::Deserialize;

use super::root;

/// Each crate of the workspace, without its `jobtree-`, and those that it may use outside its tests.
/// A crate may use only crates that are listed above it.
pub(super) const ARROWS: &[(&str, &str)] = &[
    // The runtime and the spec share no code, since a shared mistake would pass every comparison.
    ("jobtree", ""),
    ("eval", ""),
    ("spec", "eval"),
    // The engines know nothing of jobs, and the reader nothing of the rules of coroutines.
    ("engines", ""),
    ("checked", "engines"),
    ("kotlin", "eval"),
    ("io", ""),
    ("jvm", "io"),
    ("host", "jobtree eval spec engines checked kotlin io"),
    ("explain", "eval spec kotlin jvm"),
    ("conform", "eval spec"),
    ("adapter", "jobtree spec"),
    ("adapter-driver", "spec io conform"),
    ("harness", "spec engines io"),
    ("checks", "jobtree eval spec engines checked kotlin host adapter harness"),
    ("mutate", "io harness"),
    (
        "verify",
        "eval spec engines kotlin io jvm host explain conform adapter-driver harness checks mutate",
    ),
    ("fuzz", "jobtree eval spec engines kotlin host checks"),
    // These hold only tests and benchmarks.
    ("fuzz-replay", ""),
    ("runtime-tests", ""),
    ("benchmarks", ""),
];

/// The most crates that a runtime's author builds to use the conformance kit.
const KIT_CRATES: usize = 30;
/// The most crates that a user of the library builds, those of build scripts included.
const LIBRARY_CRATES: usize = 15;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    workspace_default_members: Vec<String>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    dependencies: Vec<Dependency>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    kind: Option<String>,
    path: Option<String>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

fn cargo(arguments: &str) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo.args(arguments.split_whitespace()).arg("--locked").current_dir(root());
    let output = output.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn workspace() -> Metadata {
    serde_json::from_str(&cargo("metadata --format-version 1 --no-deps")).unwrap()
}

/// The name and version of each crate that `cargo build` compiles with these arguments.
fn built(arguments: &str) -> BTreeSet<(String, String)> {
    let tree = cargo(&format!("tree --edges normal,build --prefix none {arguments}"));
    let name_and_version = |line: &str| {
        let mut words = line.split(' ').map(str::to_owned);
        words.next().zip(words.next())
    };
    tree.lines().filter_map(name_and_version).collect()
}

fn short(name: &str) -> &str {
    name.strip_prefix("jobtree-").unwrap_or(name)
}

#[test]
fn each_crate_uses_only_what_its_row_allows() {
    let packages = workspace().packages;
    let listed = Vec::from_iter(ARROWS.iter().map(|row| row.0));
    let members = BTreeSet::from_iter(packages.iter().map(|it| short(&it.name)));
    assert_eq!(members, BTreeSet::from_iter(listed.clone()), "each crate needs a row in ARROWS");

    for Package { name, dependencies, .. } in &packages {
        let row = listed.iter().position(|&it| it == short(name)).unwrap();
        let allowed = Vec::from_iter(ARROWS[row].1.split_whitespace());
        assert!(allowed.iter().all(|it| listed[..row].contains(it)), "{name} is out of order");
        for Dependency { name: used, kind, path } in dependencies {
            let is_arrow = path.is_some() && kind.as_deref() != Some("dev");
            assert!(!is_arrow || allowed.contains(&short(used)), "{name} may not use {used}");
        }
    }
}

#[test]
fn the_kit_needs_no_checker_reader_or_command_line() {
    let crates = built("--package jobtree-verify --no-default-features");
    let names = crates.iter().map(|(name, _)| name);
    let ours = Vec::from_iter(names.filter(|it| it.starts_with("jobtree") || *it == "clap"));
    assert_eq!(ours, ["jobtree-conform", "jobtree-eval", "jobtree-spec", "jobtree-verify"]);
    assert!(crates.len() <= KIT_CRATES, "{} crates: {crates:?}", crates.len());
}

#[test]
fn the_library_needs_little() {
    let direct = built("--package jobtree --depth 1");
    let direct = Vec::from_iter(direct.iter().map(|(name, _)| name));
    assert_eq!(direct, ["crossbeam-epoch", "futures-core", "jobtree", "stacker"]);
    let crates = built("--package jobtree");
    assert!(crates.len() <= LIBRARY_CRATES, "{} crates: {crates:?}", crates.len());
}

#[test]
fn a_plain_build_makes_no_fuzz_target_or_benchmark() {
    let Metadata { packages, workspace_default_members } = workspace();
    let members = packages.iter().filter(|it| workspace_default_members.contains(&it.id));
    let targets = members.flat_map(|it| &it.targets);
    let binaries = targets.filter(|it| it.kind == ["bin"]).map(|it| &*it.name);
    assert_eq!(BTreeSet::from_iter(binaries), ["jobtree", "jobtree-adapter"].into());

    let benchmarks = packages.iter().find(|it| it.name == "jobtree-benchmarks").unwrap();
    assert!(benchmarks.targets.iter().all(|it| it.kind != ["lib"]));
    assert!(built("").iter().all(|(name, _)| name != "jobtree-fuzz"));
}
