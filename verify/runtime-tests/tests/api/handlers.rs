//! `RUST-14`: a parent waits for its children's handlers, and finishes even if one panics.

use crate::support::*;
use jobtree::*;

#[test]
fn a_bodiless_childs_handler_that_panics_does_not_strand_its_parent() {
    let (result, reports) = run_reporting(async |_| {
        let parent = CompletableJob::new();
        CompletableJob::child_of(&parent).invoke_on_completion(|_| panic!("in a handler"));
        parent.cancel();
        Ok(parent.phase())
    });
    assert_eq!(result, Ok(Phase::Cancelled));
    assert_eq!(reports, ["Exception in completion handler for job"]);
}

/// A handler that lingers, so that a parent which did not wait for it would get ahead.
fn slow_handler(log: &Log) -> impl FnOnce(Option<&Exception>) + Send + use<> {
    let log = log.clone();
    move |_| {
        std::thread::sleep(ms(30));
        log.add("the handler has run");
    }
}

#[test]
fn run_blocking_returns_after_a_handler_that_was_added_while_it_waited() {
    let log = Log::default();
    let handler = slow_handler(&log);
    let result = run_blocking(async |scope| {
        scope.with(Dispatcher::default()).launch(async |child| {
            delay(ms(10)).await?;
            child.job().unwrap().invoke_on_completion(handler);
            Ok(())
        });
        Ok(())
    });
    assert_eq!((result, log.take()), (Ok(()), vec!["the handler has run".into()]));
}

#[test]
fn run_blocking_returns_after_a_handler_that_another_threads_cancel_runs() {
    let log = Log::default();
    let result = run_blocking(async |scope| {
        let child = scope.launch(|_| await_cancellation());
        yield_now().await?;
        child.invoke_on_cancelling(slow_handler(&log));
        std::thread::spawn(move || child.cancel());
        Ok(())
    });
    assert_eq!((result, log.take()), (Ok(()), vec!["the handler has run".into()]));
}
