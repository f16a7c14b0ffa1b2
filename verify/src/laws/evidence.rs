//! What backs each law: proofs, model checks and tests.

use std::collections::BTreeSet;

use jobtree_spec::{Law, Litmus, Theorem};

use crate::verify::{Check, Engine};

/// Files of tests, from the project's root, for laws that a row or a program covers in part or not at
/// all. Each file cites its laws.
const TESTS: &[(&str, &[Law])] = &[
    ("src/scheduler/tests.rs", &[Law::Sched2, Law::Sched3, Law::Sched4, Law::Sched5]),
    ("verify/library/tests/api/depth.rs", &[Law::Rust7]),
    ("verify/library/tests/api/dispatchers.rs", &[Law::Disp6, Law::Disp7, Law::Disp8, Law::Rust6]),
    ("verify/library/tests/api/dropping.rs", &[Law::Rust2, Law::Rust3, Law::Rust4, Law::Rust7]),
    ("verify/library/tests/api/foreign.rs", &[Law::Rust5]),
    ("verify/library/tests/api/panics.rs", &[Law::Rust1]),
    ("verify/library/tests/main_loop.rs", &[Law::Disp6]),
    ("verify/tests/beliefs.rs", &[Law::Disp1]),
];

/// The rows that only sample, although their engine can also search.
const SAMPLING: &[&str] = &["programs-real-scheduler", "scheduler-pct", "spec-reduction"];

pub(super) struct Evidence<'a> {
    pub theorems: Vec<Theorem>,
    /// The rows of `jobtree verify` that search, exhaustively or within a bound.
    pub model_checks: Vec<&'a Check>,
    /// Its other rows.
    pub samples: Vec<&'a Check>,
    pub tests: Vec<&'static str>,
    pub litmus: Vec<&'static Litmus>,
}

impl<'a> Evidence<'a> {
    pub fn of(law: Law, checks: &'a [Check]) -> Self {
        let (samples, model_checks) = (checks.iter().filter(|check| check.laws.contains(&law)))
            .partition(|check| {
                check.engine == Engine::Proptest || SAMPLING.contains(&&*check.name)
            });
        let tests = TESTS.iter().filter(|(_, laws)| laws.contains(&law)).map(|(file, _)| *file);
        Self {
            theorems: Theorem::about(law).collect(),
            model_checks,
            samples,
            tests: tests.collect(),
            litmus: Litmus::showing(law).collect(),
        }
    }

    fn cells(&self) -> [String; 3] {
        let topic =
            |theorem: &Theorem| theorem.name.split('_').skip(2).collect::<Vec<_>>().join(" ");
        let engines: BTreeSet<_> = self.model_checks.iter().map(|it| it.engine.name()).collect();
        let tests = [
            (self.samples.len(), "samples"),
            (self.tests.len(), "tests"),
            (self.litmus.len(), "litmus"),
        ];
        let tests = tests.into_iter().filter(|(count, _)| *count > 0).map(|(_, kind)| kind);
        [
            self.theorems.iter().map(topic).collect::<Vec<_>>().join("; "),
            Vec::from_iter(engines).join(", "),
            tests.collect::<Vec<_>>().join(", "),
        ]
    }
}

/// Every law in Markdown, with one row for neighbours that are backed alike.
pub(super) fn table(checks: &[Check]) -> String {
    let laws: Vec<_> =
        Law::ALL.iter().map(|&law| (law, Evidence::of(law, checks).cells())).collect();
    let row = |alike: &[(Law, [String; 3])]| {
        let ids = super::range(alike[0].0, alike[alike.len() - 1].0);
        format!("| {ids} | {} |\n", alike[0].1.join(" | "))
    };
    let rows = laws.chunk_by(|a, b| super::are_kin(a.0, b.0) && a.1 == b.1).map(row);
    let head = "| Law | Proved | Model-checked by | Tested by |\n|---|---|---|---|\n";
    head.to_owned() + &rows.collect::<String>()
}
