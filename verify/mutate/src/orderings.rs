//! Makes a mutant of each weakening of each ordering in `src/`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::checkout::{Checkout, Source};
use super::markers::{Marker, Markers};
use super::mutant::{Edit, Kind, Mutant};
use super::sites::{Weakening, weakenings};

const SETTINGS: &str = "verify/mutate/orderings.toml";

/// At most one mutant in so many may rest on an argument.
const MUTANTS_PER_ARGUMENT: usize = 10;

/// What the source does not say. The orderings are found without it, so it cannot leave one out.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    #[serde(rename = "version")]
    _version: u32,
    fence_functions: Vec<String>,
    /// The checks that should catch a mutant, by the top-level module that holds it.
    expected: BTreeMap<String, Vec<String>>,
    site: Vec<Site>,
}

/// What is special about the orderings in some marked code.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Site {
    marker: String,
    /// Limits this entry to the mutants with this [`Weakening::loss`].
    only: Option<String>,
    /// Takes the place of the module's checks.
    expected: Option<Vec<String>>,
    argued: Option<String>,
}

/// A mutant, with what the settings select it by.
struct Found<'a> {
    source: &'a Source,
    loss: String,
    mutant: Mutant,
}

/// Every such mutant, by file and then by line.
pub fn read(
    checkout: &Checkout,
    sources: &[Source],
    markers: &mut Markers<'_>,
) -> Result<Vec<Mutant>> {
    let settings: Settings = checkout.read_toml(SETTINGS.as_ref())?;
    let mut found = find(sources, &settings.fence_functions)?;
    settings.apply(&mut found, markers).context(SETTINGS)?;
    let mutants: Vec<_> = found.into_iter().map(|it| it.mutant).collect();
    let argued = mutants.iter().filter(|mutant| mutant.argument.is_some()).count();
    ensure!(
        argued * MUTANTS_PER_ARGUMENT <= mutants.len(),
        "{SETTINGS} argues {argued} of {} mutants, and at most 1 in {MUTANTS_PER_ARGUMENT} may be",
        mutants.len()
    );
    Ok(mutants)
}

fn find<'a>(sources: &'a [Source], fence_functions: &[String]) -> Result<Vec<Found<'a>>> {
    let (mut found, mut uses) = (Vec::new(), HashMap::new());
    for source in sources.iter().filter(|source| source.path.starts_with("src")) {
        let (file, module) = (&source.path, module(&source.path));
        let weakenings = weakenings(&source.text, fence_functions);
        for weakening in weakenings.with_context(|| file.display().to_string())? {
            let Weakening { function, operation, loss, from, to, span, replacement } = weakening;
            let mut name = format!("{module}/{function}/{operation}-{loss}");
            let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                name = format!("{name}-{count}");
            }
            let about = format!("{} is {to}, and not {from}", source.place(span.start));
            let edit = Edit { file: file.clone(), span, replacement, arguments: BTreeMap::new() };
            let (kind, expected, edits) = (Kind::Ordering, Vec::new(), vec![edit]);
            let mutant = Mutant { name, kind, about, expected, argument: None, edits };
            found.push(Found { source, loss, mutant });
        }
    }
    Ok(found)
}

/// For example `job/state`, for `src/job/state.rs`.
fn module(file: &Path) -> String {
    let module = file.with_extension("");
    module.iter().skip(1).map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

impl Settings {
    /// Gives each mutant its checks and its argument. An entry that is for no mutant is an error.
    fn apply(&self, found: &mut [Found<'_>], markers: &mut Markers<'_>) -> Result<()> {
        for (module, checks) in &self.expected {
            let is_inside = |it: &Found<'_>| it.mutant.name.split('/').next() == Some(module);
            ensure!(found.iter().any(is_inside), "no top-level module `{module}` has an ordering");
            for Found { mutant, .. } in found.iter_mut().filter(|it| is_inside(it)) {
                mutant.expected = checks.clone();
            }
        }
        let mut taken = HashMap::new();
        for site in &self.site {
            if !taken.contains_key(&site.marker) {
                taken.insert(&site.marker, markers.take(&site.marker)?);
            }
            taken[&site.marker].iter().try_for_each(|marker| site.apply(marker, found))?;
        }
        Ok(())
    }
}

impl Site {
    /// The marked code must hold exactly one atomic operation's orderings. Otherwise an argument
    /// could come to excuse an ordering that it was not written for.
    fn apply(&self, marker: &Marker<'_>, found: &mut [Found<'_>]) -> Result<()> {
        let (name, place) = (&self.marker, marker.place());
        let mut losses = Vec::new();
        for Found { source, loss, mutant } in found {
            let is_wanted = self.only.as_ref().is_none_or(|only| only == loss);
            if !is_wanted || !marker.covers(source, &mutant.edits[0].span) {
                continue;
            }
            if losses.contains(loss) {
                bail!("`{name}`: the code that is marked at {place} has two mutants `{loss}`");
            }
            losses.push(loss.clone());
            if let Some(checks) = &self.expected {
                mutant.expected = checks.clone();
            }
            if self.argued.is_some() {
                mutant.argument = self.argued.clone();
            }
        }
        ensure!(
            !losses.is_empty(),
            "`{name}`: the code that is marked at {place} has no such ordering"
        );
        Ok(())
    }
}
