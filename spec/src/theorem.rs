//! The main theorems, read from the Lean file that states them.

use crate::Law;

const STATEMENTS: &str = include_str!("../lean/Jobtree/Laws.lean");

/// Something that `spec/lean` proves of a law, for any number of jobs and threads.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Theorem {
    /// Its name in Lean, such as `JOB_6_at_most_once`.
    pub name: &'static str,
    /// What it says, in a sentence.
    pub says: String,
}

impl Theorem {
    /// The theorems about `law`. They may cover only part of it.
    pub fn about(law: Law) -> impl Iterator<Item = Theorem> {
        let prefix = format!("{}_", law.id().replace('-', "_"));
        STATEMENTS.split("\n/--").filter_map(move |section| {
            let (comment, rest) = section.split_once("-/")?;
            let name = rest.trim_start().strip_prefix("theorem ")?.split_whitespace().next()?;
            let says = comment.split_whitespace().collect::<Vec<_>>().join(" ");
            name.starts_with(&prefix).then_some(Theorem { name, says })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_theorem_has_a_comment_and_is_named_after_one_law() {
        let found = Law::ALL.iter().flat_map(|&law| Theorem::about(law)).count();
        assert_eq!(found, STATEMENTS.matches("\ntheorem ").count());
        let first = Theorem::about(Law::Job6).next().unwrap();
        assert_eq!(first.name, "JOB_6_at_most_once");
        assert_eq!(first.says, "A handler runs at most once for each time that it is registered.");
    }
}
