//! What the fuzz targets check. `docs/evidence/fuzzing.md` is the manual.
//!
//! Each target is a module with an `Input`, which any bytes decode to, and a `check` of one input.

pub mod job;
pub mod kotlin;
pub mod misuse;
pub mod queue;
pub mod reprint;
pub mod scenario;
pub mod waiting;

use std::fmt::Debug;

use arbitrary::{Arbitrary, Unstructured};
use jobtree_spec::job::Semantics;

/// What the check of an input did, if it showed no fault. A campaign reports the averages, since
/// any rate can be had with inputs that do nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passed {
    /// The size of the input, in its calls, statements or lines.
    pub operations: usize,
    /// How often it ran on the runtime, each time under another schedule or semantics.
    pub runs: u64,
    /// Whether it may use several threads.
    pub has_threads: bool,
    /// False if some oracle could not decide, as the input is too large or outside what it models.
    pub is_judged: bool,
}

impl Passed {
    /// An input on one thread, which every oracle has accepted.
    fn judged(operations: usize, runs: u64) -> Self {
        Self { operations, runs, has_threads: false, is_judged: true }
    }
}

/// The result of a check. An error is a finding.
pub type Verdict = Result<Passed, String>;

/// A target, as functions of an input's bytes.
pub struct Target {
    /// Its name in a token, and on the command line.
    pub name: &'static str,
    /// Runs the input. `job`, `scenario` and `waiting` follow only the semantics that they are given.
    pub check: fn(&[u8], &[Semantics]) -> Verdict,
    /// The input in readable form.
    pub describe: fn(&[u8]) -> String,
}

/// All that a token stands for.
pub const BOTH_SEMANTICS: &[Semantics] = &[Semantics::Kotlin, Semantics::Rust];

/// Every target.
pub static TARGETS: [Target; 7] = [
    Target {
        name: "job",
        check: |bytes, semantics| job::check(decode(bytes), semantics),
        describe: describe::<job::Input>,
    },
    Target {
        name: "queue",
        check: |bytes, _| queue::check(decode(bytes)),
        describe: describe::<queue::Input>,
    },
    Target {
        name: "scenario",
        check: |bytes, semantics| scenario::check(decode(bytes), semantics),
        describe: describe::<scenario::Input>,
    },
    Target {
        name: "misuse",
        check: |bytes, _| misuse::check(decode(bytes)),
        describe: describe::<misuse::Input>,
    },
    Target {
        name: "kotlin",
        check: |bytes, _| kotlin::check(decode(bytes)),
        describe: |bytes| format!("{:?}", decode::<kotlin::Input>(bytes)),
    },
    Target {
        name: "reprint",
        check: |bytes, _| reprint::check(decode(bytes)),
        describe: describe::<reprint::Input>,
    },
    Target {
        name: "waiting",
        check: |bytes, semantics| waiting::check(decode(bytes), semantics),
        describe: describe::<waiting::Input>,
    },
];

impl Target {
    /// The target with this name.
    pub fn named(name: &str) -> Option<&'static Target> {
        TARGETS.iter().find(|target| target.name == name)
    }
}

fn decode<'a, I: Arbitrary<'a>>(bytes: &'a [u8]) -> I {
    I::arbitrary_take_rest(Unstructured::new(bytes)).expect("any bytes are an input")
}

fn describe<I: for<'a> Arbitrary<'a> + Debug>(bytes: &[u8]) -> String {
    format!("{:#?}", decode::<I>(bytes))
}
