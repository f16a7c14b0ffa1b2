//! One way to break the source.

use std::ops::Range;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One atomic operation or fence is weakened.
    Ordering,
    /// A mistake that is written out in `verify/mutate/defects`.
    Defect,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ordering => "ordering",
            Self::Defect => "defect",
        }
    }
}

#[derive(Debug)]
pub struct Mutant {
    /// Unique. It is also the value of the switch that turns the mutant on.
    pub name: String,
    pub kind: Kind,
    /// Says in a line what is wrong.
    pub about: String,
    /// The checks that should catch it, which are tried first and in this order.
    pub expected: Vec<String>,
    /// Why the original is needed, if no check can show that.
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

/// Code that runs in place of an expression, or of whole statements.
#[derive(Debug)]
pub struct Edit {
    /// From the root of the checkout.
    pub file: PathBuf,
    /// Bytes of the unchanged file.
    pub span: Range<usize>,
    pub replacement: String,
}
