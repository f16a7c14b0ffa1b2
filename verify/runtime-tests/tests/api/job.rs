//! The members of a job that no Kotlin program calls.

use std::collections::HashSet;

use jobtree::*;

#[test]
fn children_are_cancelled_with_a_reason_and_their_parent_is_not() {
    let parent = CompletableJob::new();
    let children = [(); 2].map(|()| CompletableJob::child_of(&parent));
    parent.cancel_children_with(Exception::msg("why"));
    for child in children {
        let cancellation = child.ensure_active().unwrap_err();
        assert_eq!(cancellation.cause().unwrap().to_string(), "why");
    }
    assert!(parent.is_active());
}

#[test]
fn ids_are_distinct_steady_and_never_zero() {
    let jobs = [(); 3].map(|()| CompletableJob::new());
    let ids: Vec<_> = jobs.iter().map(|job| job.id()).collect();
    assert_eq!(HashSet::<&u64>::from_iter(ids.iter().chain(&[0])).len(), 4);
    assert!(jobs.iter().map(|job| job.id()).eq(ids));
}

#[test]
fn jobs_and_handles_print_as_in_kotlin() {
    let handle = CompletableJob::new().invoke_on_completion(|_| ());
    assert!(format!("{handle:?}").contains("JobImpl{Active}"), "{handle:?}");
    let context = Context::new().plus(NonCancellable);
    assert_eq!(format!("{:?}", context.get::<Job>().unwrap()), "NonCancellable");
}
