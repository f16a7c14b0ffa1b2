//! Finds the first changes of the shuffled list that can be planted, and builds the copy with those.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::population::{Change, Unfit};
use crate::checkout::{Checkout, Source};
use crate::mutant::Mutant;
use crate::mutated_copy::{BuildFailure, Executable, MutatedCopy};
use crate::plant::plant;

/// About half of all changes do not compile, and each pass of the compiler takes seconds. So this
/// many are tried at once for each one that is wanted.
const SURPLUS: usize = 3;

/// Optimising the tests' dependencies would take longer than all their runs.
const UNOPTIMISED_DEPENDENCIES: &str = "--config=profile.dev.package.'*'.opt-level=0";

/// A sample, and what was passed over to get it.
pub struct Draw {
    /// How many changes there were to draw from.
    pub population: usize,
    /// The name of each change that was drawn, with its mutant or why it has none.
    pub drawn: Vec<(String, Result<Mutant, Unfit>)>,
}

/// The programs that judge a mutant.
pub struct Build {
    /// The copy's `jobtree`.
    pub command: PathBuf,
    /// The library's own tests, on the shipped build.
    pub tests: Vec<Executable>,
}

impl Draw {
    /// The first `size` changes that can be planted. It builds them in `folder`.
    pub fn first(
        size: NonZero<usize>,
        shuffled: Vec<Change>,
        checkout: &Checkout,
        sources: &[Source],
        folder: &Path,
    ) -> Result<(Self, Build)> {
        let mut draw = Self { population: shuffled.len(), drawn: Vec::new() };
        let size = size.get();
        let mut undrawn = shuffled.into_iter();
        loop {
            while let missing @ 1.. = size.saturating_sub(draw.mutants().count()) {
                let (fit, all) = (size - missing, draw.population);
                ensure!(
                    draw.drawn.len() < all,
                    "a sample of {size} is too large: at most {fit} of the {all} changes can be planted"
                );
                for change in undrawn.by_ref().take(missing.saturating_mul(SURPLUS)) {
                    let mutant = change.mutant(sources)?;
                    draw.drawn.push((change.name, mutant));
                }
            }
            // The surplus is tried in a folder of its own, so that a second run rebuilds nothing.
            let all = plant(sources, draw.mutants())?;
            let wanted = plant(sources, draw.mutants().take(size))?;
            let built = check(&MutatedCopy::write(checkout, &all, &folder.join("trial"))?)
                .and_then(|()| build(&MutatedCopy::write(checkout, &wanted, folder)?));
            match built.as_ref().err().and_then(|error| error.downcast_ref()) {
                Some(BuildFailure { at_fault, .. }) if !at_fault.is_empty() => {
                    let failed = draw.drawn.iter_mut().filter(|(name, _)| at_fault.contains(name));
                    failed.for_each(|(_, mutant)| *mutant = Err(Unfit::DoesNotCompile));
                }
                _ => {
                    let mut fit = (1..).zip(&draw.drawn).filter(|(_, (_, mutant))| mutant.is_ok());
                    let needed = fit.nth(size - 1).expect("enough were drawn").0;
                    draw.drawn.truncate(needed);
                    return Ok((draw, built?));
                }
            }
        }
    }

    pub fn mutants(&self) -> impl Iterator<Item = &Mutant> {
        self.drawn.iter().filter_map(|(_, mutant)| mutant.as_ref().ok())
    }

    /// The names of the changes that further draws replaced, for this reason.
    pub fn replaced(&self, why: Unfit) -> Vec<&str> {
        let replaced = self.drawn.iter().filter(|(_, mutant)| mutant.as_ref().err() == Some(&why));
        replaced.map(|(name, _)| &**name).collect()
    }
}

/// Type-checks the mutants in each configuration of the runtime.
fn check(copy: &MutatedCopy<'_>) -> Result<()> {
    for selection in [
        ["--package=jobtree", "--all-features"],
        ["--package=jobtree", "--package=jobtree-checked"],
    ] {
        copy.cargo(&[&["check", UNOPTIMISED_DEPENDENCIES][..], &selection].concat())?;
    }
    Ok(())
}

fn build(copy: &MutatedCopy<'_>) -> Result<Build> {
    let build_tests = |selection: &[&str]| {
        let common =
            ["test", "--no-run", UNOPTIMISED_DEPENDENCIES, "--package=jobtree", "--test=*"];
        copy.cargo(&[&common, selection].concat())
    };
    // `jobtree-runtime-tests` turns every feature of the library on.
    let mut tests = build_tests(&["--lib", "--package=jobtree-runtime-tests"])?;
    let featureless =
        |it: Executable| Executable { name: format!("featureless {}", it.name), ..it };
    tests.extend(build_tests(&[])?.into_iter().map(featureless));
    Ok(Build { command: copy.build_command()?, tests })
}
