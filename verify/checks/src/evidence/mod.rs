//! What backs each law: proofs, model checks and tests.

use std::sync::LazyLock;

use jobtree_spec::{Law, Litmus, Theorem};

/// Files of tests, from the project's root, for laws that a row or a program covers in part or not at
/// all. Each file cites its laws.
const TESTS: &[(&str, &[Law])] = &[
    ("src/scheduler/tests.rs", &[Law::Sched2, Law::Sched3, Law::Sched4, Law::Sched5]),
    (
        "verify/runtime-tests/tests/api/channels.rs",
        &[Law::Chan1, Law::Chan4, Law::Chan7, Law::Chan8, Law::Rust15],
    ),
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
    ("verify/runtime-tests/tests/api/locks.rs", &[Law::Lock1, Law::Lock2, Law::Lock4]),
    ("verify/runtime-tests/tests/api/nesting.rs", &[Law::Disp9]),
    ("verify/runtime-tests/tests/api/panics.rs", &[Law::Rust1]),
    ("verify/runtime-tests/tests/api/reports.rs", &[Law::Rust10]),
    ("verify/runtime-tests/tests/api/select.rs", &[Law::Sel1, Law::Sel3, Law::Rust16]),
    ("verify/runtime-tests/tests/api/stray_cancellations.rs", &[Law::Rust11]),
    ("verify/runtime-tests/tests/api/timeouts.rs", &[Law::Rust12]),
    ("verify/runtime-tests/tests/api/timer_thread.rs", &[Law::Disp10]),
    ("verify/runtime-tests/tests/main_loop.rs", &[Law::Disp6]),
    ("verify/runtime-tests/tests/refused_threads.rs", &[Law::Rust11, Law::Sched11]),
    ("verify/tests/beliefs.rs", &[Law::Disp1]),
];

/// What backs one law. A row counts only if its judge applied the law in a real run.
pub struct Evidence {
    /// The Lean theorems about the spec.
    pub theorems: Vec<Theorem>,
    /// The rows that search the spec's own states. They say nothing of the runtime.
    pub of_spec: Vec<&'static Row>,
    /// The rows that search the runtime's executions, exhaustively or within a bound.
    pub of_runtime: Vec<&'static Row>,
    /// The rows that only sample executions.
    pub samples: Vec<&'static Row>,
    /// The files of tests that cite the law.
    pub tests: Vec<&'static str>,
    /// The litmus programs that show the law.
    pub litmus: Vec<&'static Litmus>,
}

impl Evidence {
    /// All that backs `law`.
    pub fn of(law: Law) -> Self {
        let rows = ROWS.iter().filter(|row| row.laws.contains(&law.id()));
        let (searches, samples): (Vec<_>, _) = rows.partition(|row| row.searched);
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
}

/// The lines of `applied.txt`, which a test compares with a real run of the quick tier.
static ROWS: LazyLock<Vec<Row>> =
    LazyLock::new(|| include_str!("applied.txt").lines().map(Row::parse).collect());

/// What a row of `jobtree verify` did in the quick tier.
pub struct Row {
    /// The name of its check.
    pub name: &'static str,
    /// The name of its engine.
    pub engine: &'static str,
    /// Whether it searched, exhaustively or within a bound, and did not just sample executions.
    searched: bool,
    /// The ids of the laws that its judge applied.
    laws: Vec<&'static str>,
}

impl Row {
    /// A line reads `NAME ENGINE searched|sampled LAW…`.
    fn parse(line: &'static str) -> Self {
        let [name, engine, how, laws @ ..] = &line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("applied.txt has the line `{line}`")
        };
        Self { name, engine, searched: *how == "searched", laws: laws.to_vec() }
    }
}
