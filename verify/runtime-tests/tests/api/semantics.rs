//! How the choice between Rust's semantics and Kotlin's is inherited.

use crate::support::*;
use jobtree::*;

#[test]
fn a_tree_keeps_the_semantics_of_its_root_on_every_thread() {
    let look = async |scope: Scope| {
        let orphan = Scope::global().spawn(async |_| Ok(Semantics::current()));
        let shielded = non_cancellable(async |_| Ok(Semantics::current())).await?;
        Ok([
            scope.job().unwrap().semantics(),
            orphan.await?,
            shielded,
            CompletableJob::new().semantics(),
        ])
    };
    for semantics in [Semantics::Kotlin, Semantics::Rust] {
        let seen =
            with_watchdog(move || semantics.apply(|| run_blocking_with(Dispatcher::io(), look)));
        assert_eq!(seen, Ok([semantics; 4]));
    }
}

#[test]
fn a_parent_outranks_the_code_that_makes_its_child() {
    let parent = Semantics::Kotlin.apply(CompletableJob::new);
    assert_eq!(CompletableJob::child_of(&parent).semantics(), Semantics::Kotlin);
    assert_eq!(CompletableJob::new().semantics(), Semantics::Rust);
}
