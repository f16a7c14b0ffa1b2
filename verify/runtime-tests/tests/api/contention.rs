//! What other threads and other crates can do to a job's list.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use crate::support::*;
use jobtree::*;

/// This would hang if the thread that unlinks dead nodes could be kept at that for ever by another
/// thread's removals, or if finding the next unfinished child read the whole list each time.
#[test]
fn a_parent_finishes_while_another_thread_churns_its_list() {
    with_watchdog(|| {
        let parent = CompletableJob::new();
        let children: Vec<_> = (0..400_000).map(|_| CompletableJob::child_of(&parent)).collect();
        parent.complete();
        let churning = AtomicBool::new(false);
        thread::scope(|threads| {
            threads.spawn(|| {
                while !parent.is_completed() {
                    parent.invoke_on_completion(|_| ()).dispose();
                    churning.store(true, Relaxed);
                }
            });
            eventually("the churn begins", || churning.load(Relaxed));
            assert!(children.iter().all(CompletableJob::complete));
        });
        assert_eq!(parent.phase(), Phase::Completed);
    });
}

#[test]
fn another_crate_s_garbage_is_never_collected_inside_a_job() {
    let log = Log::default();
    let (guard, garbage) = (crossbeam_epoch::pin(), log.on_drop("collected"));
    guard.defer(|| drop(garbage));
    guard.flush();
    drop(guard);
    let job = CompletableJob::new();
    (0..10_000).for_each(|_| job.invoke_on_completion(|_| ()).dispose());
    assert_eq!(log.take(), [""; 0]);
}
