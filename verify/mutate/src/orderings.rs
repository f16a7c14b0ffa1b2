//! Makes a mutant of each weakening of each ordering in `src/`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

use super::checkout::Checkout;
use super::mutant::{Edit, Kind, Mutant};
use super::sites::{Weakening, weakenings};

const PLAN: &str = "verify/mutate/orderings.toml";

/// At most one mutant in so many may rest on an argument.
const MUTANTS_PER_ARGUMENT: usize = 10;

/// What the source does not say. It lists no site, so it cannot leave one out.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Plan {
    fence_functions: Vec<String>,
    /// Checks, by how a mutant's name begins. The longest beginning counts.
    expected: BTreeMap<String, Vec<String>>,
    /// Arguments, by mutant.
    argued: BTreeMap<String, String>,
}

/// Every such mutant, by file and then by line.
pub fn read(checkout: &Checkout) -> Result<Vec<Mutant>> {
    let mut plan: Plan = toml::from_str(&checkout.read(PLAN.as_ref())?).context(PLAN)?;
    let (mut mutants, mut uses) = (Vec::new(), HashMap::new());
    for file in sources(checkout)? {
        let found = weakenings(&checkout.read(&file)?, &plan.fence_functions);
        for weakening in found.with_context(|| file.display().to_string())? {
            let mut name = name(&file, &weakening);
            let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                name = format!("{name}-{count}");
            }
            let Weakening { from, to, line, span, replacement, .. } = weakening;
            let expected = plan.expected.iter().rfind(|(start, _)| name.starts_with(*start));
            mutants.push(Mutant {
                kind: Kind::Ordering,
                about: format!("{}:{line} is {to}, and not {from}", file.display()),
                expected: expected.map(|(_, checks)| checks.clone()).unwrap_or_default(),
                argument: plan.argued.remove(&name),
                edits: vec![Edit { file: file.clone(), span, replacement }],
                name,
            });
        }
    }

    let is_idle = |start: &&String| !mutants.iter().any(|it| it.name.starts_with(*start));
    if let Some(stale) = plan.argued.keys().next().or_else(|| plan.expected.keys().find(is_idle)) {
        bail!("{PLAN} names `{stale}`, which `jobtree mutate --list` would not show");
    }
    let argued = mutants.iter().filter(|mutant| mutant.argument.is_some()).count();
    ensure!(
        argued * MUTANTS_PER_ARGUMENT <= mutants.len(),
        "{PLAN} argues {argued} of {} mutants, and at most 1 in {MUTANTS_PER_ARGUMENT} may be",
        mutants.len()
    );
    Ok(mutants)
}

/// The library's files, less its tests.
fn sources(checkout: &Checkout) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(checkout.root.join("src")).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|it| it.path().file_stem().is_none_or(|stem| stem != "tests")) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path.strip_prefix(&checkout.root)?.to_owned());
        }
    }
    Ok(files)
}

/// It has no line number, so that it outlives edits elsewhere in the file.
fn name(file: &Path, Weakening { function, operation, loses, .. }: &Weakening) -> String {
    let module = file.with_extension("");
    let module: Vec<_> = module.iter().skip(1).map(|part| part.to_string_lossy()).collect();
    format!("{}/{function}/{operation}-no-{loses}", module.join("/"))
}
