//! The fixed litmus scenarios. Each shows one law, and leans on as few others as it can.

pub mod build;
mod cancellation;
mod exceptions;
mod jobs;
mod races;
mod running;

use std::sync::LazyLock;

use jobtree_spec::Law;
use jobtree_spec::protocol::{Level, Task};

/// A fixed scenario, and the law that it shows.
pub struct Litmus {
    pub law: Law,
    /// The lowest level of runtime that must pass it.
    pub level: Level,
    pub name: String,
    pub task: Task,
}

/// Every litmus scenario, the programs first.
pub fn all() -> &'static [Litmus] {
    static ALL: LazyLock<Vec<Litmus>> = LazyLock::new(|| {
        let groups = [jobs::all, cancellation::all, exceptions::all, running::all, races::all];
        groups.into_iter().flat_map(|group| group()).collect()
    });
    &ALL
}

/// `LAW LEVEL "name": statements;` for each program.
macro_rules! programs {
    ($($law:ident $level:ident $name:literal: $($line:expr),+;)*) => {
        pub(super) fn all() -> Vec<super::Litmus> {
            vec![$(super::Litmus {
                law: jobtree_spec::Law::$law,
                level: jobtree_spec::protocol::Level::$level,
                name: $name.to_owned(),
                task: jobtree_spec::protocol::Task::Program(scenario([$($line),+])),
            }),*]
        }
    };
}
use programs;
