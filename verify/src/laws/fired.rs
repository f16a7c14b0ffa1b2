//! What each row of `jobtree verify` did in the quick tier. A test compares `fired.txt` with a real run.

use std::sync::LazyLock;

use jobtree_spec::Law;

/// A line of `fired.txt`, which reads `NAME ENGINE searched|sampled LAW…`.
pub(super) struct Row {
    pub name: &'static str,
    pub engine: &'static str,
    /// Whether it searched, exhaustively or within a bound, and did not just try some executions.
    pub searched: bool,
    laws: Vec<&'static str>,
}

/// The rows whose judge applied `law`.
pub(super) fn applying(law: Law) -> impl Iterator<Item = &'static Row> {
    static ROWS: LazyLock<Vec<Row>> =
        LazyLock::new(|| include_str!("fired.txt").lines().map(row).collect());
    ROWS.iter().filter(move |row| row.laws.contains(&law.id()))
}

fn row(line: &'static str) -> Row {
    let [name, engine, how, laws @ ..] = &line.split(' ').collect::<Vec<_>>()[..] else {
        panic!("fired.txt has the line `{line}`")
    };
    Row { name, engine, searched: *how == "searched", laws: laws.to_vec() }
}
