//! The rows of `jobtree verify`.

mod job;

use crate::verify::Check;

/// Every check, in the order of the table.
pub fn all() -> Vec<Check> {
    let groups: &[fn() -> Vec<Check>] = &[job::checks];
    groups.iter().flat_map(|group| group()).collect()
}
