//! The rows of `jobtree verify`.

use crate::verify::Check;

/// Every check, in the order of the table.
pub fn all() -> Vec<Check> {
    let groups: &[fn() -> Vec<Check>] = &[];
    groups.iter().flat_map(|group| group()).collect()
}
