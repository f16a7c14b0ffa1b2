//! One way to break the source.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One atomic operation or fence is weakened.
    Ordering,
    /// A mistake that is written out in `verify/mutate/defects`.
    Defect,
    /// A change from the list of cargo-mutants.
    Random,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ordering => "ordering",
            Self::Defect => "defect",
            Self::Random => "random",
        }
    }
}

#[derive(Debug)]
pub struct Mutant {
    /// No other mutant has this name. The switch is set to it to turn the mutant on.
    pub name: String,
    pub kind: Kind,
    /// Says in a line what is wrong.
    pub about: String,
    /// The checks that should catch it, which are tried first and in this order.
    pub expected: Vec<String>,
    /// For a mutant that no check can catch: why the unchanged code is needed all the same.
    pub argument: Option<String>,
    pub edits: Vec<Edit>,
}

impl Mutant {
    /// Whether a filter is the kind, or part of the name.
    pub fn matches(&self, filter: &str) -> bool {
        let filter = filter.to_lowercase();
        self.kind.name() == filter || self.name.to_lowercase().contains(&filter)
    }
}

/// The mutants that any of the filters match, or all if there are none.
pub fn select<'a>(
    mutants: impl IntoIterator<Item = &'a Mutant>,
    filters: &[String],
) -> Result<Vec<&'a Mutant>> {
    let mutants = Vec::from_iter(mutants);
    if let Some(unmatched) =
        filters.iter().find(|&filter| !mutants.iter().any(|m| m.matches(filter)))
    {
        bail!(
            "no mutant matches `{unmatched}`; a filter is a kind or part of a name, and \
             `jobtree mutate --list` shows them"
        );
    }
    let wanted = |it: &&Mutant| filters.is_empty() || filters.iter().any(|f| it.matches(f));
    Ok(mutants.into_iter().filter(wanted).collect())
}

/// Code that runs in place of an expression, or of a statement.
#[derive(Debug)]
pub struct Edit {
    /// The path from the root of the checkout.
    pub file: PathBuf,
    /// The bytes that are replaced, in the unchanged file.
    pub span: Range<usize>,
    /// The body of a block. It may have placeholders, such as `$it`.
    pub replacement: String,
    /// The code that each of those placeholders stands for, by its name.
    pub arguments: BTreeMap<String, String>,
}
