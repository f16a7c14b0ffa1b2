//! What backs each law: proofs, model checks and tests.

use std::collections::BTreeSet;

use jobtree_spec::{Law, Litmus, Theorem};

use super::fired::{self, Row};

/// Files of tests, from the project's root, for laws that a row or a program covers in part or not at
/// all. Each file cites its laws.
const TESTS: &[(&str, &[Law])] = &[
    ("src/scheduler/tests.rs", &[Law::Sched2, Law::Sched3, Law::Sched4, Law::Sched5]),
    ("verify/runtime-tests/tests/api/depth.rs", &[Law::Rust7]),
    (
        "verify/runtime-tests/tests/api/dispatchers.rs",
        &[Law::Disp6, Law::Disp7, Law::Disp8, Law::Rust6],
    ),
    (
        "verify/runtime-tests/tests/api/dropping.rs",
        &[Law::Rust2, Law::Rust3, Law::Rust4, Law::Rust7],
    ),
    ("verify/runtime-tests/tests/api/failing_tests.rs", &[Law::Rust13]),
    ("verify/runtime-tests/tests/api/foreign.rs", &[Law::Rust5]),
    ("verify/runtime-tests/tests/api/foreign_wakes.rs", &[Law::Rust5, Law::Rust6]),
    ("verify/runtime-tests/tests/api/handlers.rs", &[Law::Rust14]),
    ("verify/runtime-tests/tests/api/kept_values.rs", &[Law::Rust9]),
    ("verify/runtime-tests/tests/api/nesting.rs", &[Law::Disp9]),
    ("verify/runtime-tests/tests/api/panics.rs", &[Law::Rust1]),
    ("verify/runtime-tests/tests/api/reports.rs", &[Law::Rust10]),
    ("verify/runtime-tests/tests/api/strays.rs", &[Law::Rust11]),
    ("verify/runtime-tests/tests/api/timeouts.rs", &[Law::Rust12]),
    ("verify/runtime-tests/tests/api/timer_thread.rs", &[Law::Disp10]),
    ("verify/runtime-tests/tests/main_loop.rs", &[Law::Disp6]),
    ("verify/runtime-tests/tests/refused_threads.rs", &[Law::Rust11, Law::Sched11]),
    ("verify/tests/beliefs.rs", &[Law::Disp1]),
];

/// Each row here is one whose judge applied the law in a real run.
pub(super) struct Evidence {
    pub theorems: Vec<Theorem>,
    /// The rows that search the spec's own states. They say nothing of the runtime.
    pub of_spec: Vec<&'static Row>,
    /// The rows that search the runtime's executions, exhaustively or within a bound.
    pub of_runtime: Vec<&'static Row>,
    /// The rows that only try some.
    pub samples: Vec<&'static Row>,
    pub tests: Vec<&'static str>,
    pub litmus: Vec<&'static Litmus>,
}

impl Evidence {
    pub fn of(law: Law) -> Self {
        let (searches, samples): (Vec<_>, _) = fired::applying(law).partition(|row| row.searched);
        let (of_spec, of_runtime) = searches.into_iter().partition(|row| row.engine == "spec");
        let tests = TESTS.iter().filter(|(_, laws)| laws.contains(&law)).map(|(file, _)| *file);
        Self {
            theorems: Theorem::about(law).collect(),
            of_spec,
            of_runtime,
            samples,
            tests: tests.collect(),
            litmus: Litmus::showing(law).collect(),
        }
    }

    fn cells(&self) -> [String; 4] {
        let topic =
            |theorem: &Theorem| theorem.name.split('_').skip(2).collect::<Vec<_>>().join(" ");
        let engines: BTreeSet<_> = self.of_runtime.iter().map(|row| row.engine).collect();
        let tests = [
            (self.samples.len(), "samples"),
            (self.tests.len(), "tests"),
            (self.litmus.len(), "litmus"),
        ];
        let tests = tests.into_iter().filter(|(count, _)| *count > 0).map(|(_, kind)| kind);
        [
            self.theorems.iter().map(topic).collect::<Vec<_>>().join("; "),
            String::from(if self.of_spec.is_empty() { "" } else { "yes" }),
            Vec::from_iter(engines).join(", "),
            tests.collect::<Vec<_>>().join(", "),
        ]
    }
}

/// Every law in Markdown, with one row for neighbours that are backed alike.
pub(super) fn table() -> String {
    let laws: Vec<_> = Law::ALL.iter().map(|&law| (law, Evidence::of(law).cells())).collect();
    let row = |alike: &[(Law, [String; 4])]| {
        let ids = super::range(alike[0].0, alike[alike.len() - 1].0);
        format!("| {ids} | {} |\n", alike[0].1.join(" | "))
    };
    let rows = laws.chunk_by(|a, b| super::are_kin(a.0, b.0) && a.1 == b.1).map(row);
    let head = "| Law | Proved of the spec | Spec searched | Runtime model-checked by | Tested by |\n\
                |---|---|---|---|---|\n";
    head.to_owned() + &rows.collect::<String>()
}
