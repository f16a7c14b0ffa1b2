//! The fixed litmus scenarios. Each shows one law, and leans on as few others as it can.

pub mod build;
pub mod build_queues;
mod cancellation;
mod channels;
mod exceptions;
mod jobs;
mod locks;
mod races;
mod running;

use std::sync::LazyLock;

pub use build::Litmus;

/// Every litmus scenario, the programs first.
pub fn all() -> &'static [Litmus] {
    static ALL: LazyLock<Vec<Litmus>> = LazyLock::new(|| {
        let groups = [
            jobs::all,
            cancellation::all,
            exceptions::all,
            running::all,
            locks::all,
            channels::all,
            races::all,
        ];
        groups.into_iter().flat_map(|group| group()).collect()
    });
    &ALL
}
