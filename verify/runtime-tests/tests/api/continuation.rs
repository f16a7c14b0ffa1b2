//! `suspend_cancellable`, and the races between a resume, a cancel and a drop.

use std::sync::mpsc;

use crate::support::*;
use jobtree::*;

/// Starts a coroutine that suspends on a callback, and logs its clean-up and what it gets.
fn suspended(log: &Log) -> (Job, Continuation<u8>) {
    let (sender, continuations) = mpsc::channel();
    let log = log.clone();
    let job = Scope::global().start(Start::Undispatched).launch(async move |_| {
        let log_too = log.clone();
        let result = suspend_cancellable(move |continuation| {
            sender.send(continuation).unwrap();
            move || log_too.add("called off")
        });
        log.add(format!("{:?}", result.await.map_err(|thrown| thrown.to_string())));
        Ok(())
    });
    (job, continuations.recv().unwrap())
}

#[test]
fn a_resume_delivers_its_value_and_calls_nothing_off() {
    let (time, log) = (VirtualTime::new(), Log::default());
    assert!(suspended(&log).1.resume(Ok(7)));
    time.run_until_idle();
    assert_eq!(log.take(), ["Ok(7)"]);
}

#[test]
fn a_cancel_calls_the_work_off_inside_the_call_and_a_later_resume_loses() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let (job, continuation) = suspended(&log);
    job.cancel();
    assert_eq!(log.take(), ["called off"]);
    assert!(!continuation.resume(Ok(7)));
    time.run_until_idle();
    assert_eq!(log.take(), ["Err(\"launch was cancelled\")"]);
}

fn resumed_and_then_cancelled(semantics: Semantics) -> Vec<String> {
    let (time, log) = (VirtualTime::new(), Log::default());
    for result in [Ok(7), fail("boom")] {
        let (job, continuation) = semantics.apply(|| suspended(&log));
        assert!(continuation.resume(result));
        job.cancel();
    }
    time.run_until_idle();
    log.take()
}

#[test]
fn a_cancel_replaces_neither_a_queued_value_nor_a_queued_exception() {
    assert_eq!(resumed_and_then_cancelled(Semantics::Rust), ["Ok(7)", "Err(\"boom\")"]);
}

#[test]
fn under_kotlins_semantics_a_cancel_replaces_the_value_and_calls_the_work_off() {
    let expected = ["called off", "Err(\"StandaloneCoroutine was cancelled\")", "Err(\"boom\")"];
    assert_eq!(resumed_and_then_cancelled(Semantics::Kotlin), expected);
}

#[test]
fn dropping_the_continuation_ends_the_wait() {
    let (time, log) = (VirtualTime::new(), Log::default());
    drop(suspended(&log).1);
    time.run_until_idle();
    assert_eq!(log.take(), ["Err(\"The continuation was dropped\")"]);
}

#[test]
fn a_resume_before_the_suspension_needs_no_dispatch() {
    let log = Log::default();
    let result = VirtualTime::new().run(async |scope| {
        let log_too = log.clone();
        scope.launch(async move |_| {
            log_too.add("sibling");
            Ok(())
        });
        let value = suspend_cancellable(|continuation| {
            continuation.resume(Ok(7));
            || panic!("there is nothing to call off")
        });
        log.add(value.await?);
        Ok(())
    });
    assert_eq!((result, log.take()), (Ok(()), vec!["7".into(), "sibling".into()]));
}

#[test]
fn a_cancelled_caller_begins_the_work_and_calls_it_off() {
    let log = Log::default();
    let result = VirtualTime::new().run(async |scope| {
        scope.cancel();
        suspend_cancellable(|_: Continuation<()>| {
            log.add("begun");
            let log = log.clone();
            move || log.add("called off")
        })
        .await
    });
    assert_eq!(message(result), "run_blocking was cancelled");
    assert_eq!(log.take(), ["begun", "called off"]);
}

#[test]
fn dropping_the_future_calls_the_work_off() {
    let (log, mut kept) = (Log::default(), None);
    let result = VirtualTime::new().run(async |_| {
        let log = log.clone();
        let wait = suspend_cancellable(|continuation: Continuation<()>| {
            kept = Some(continuation);
            move || log.add("called off")
        });
        ::tokio::select! { biased; result = wait => result, result = delay(ms(1)) => result }
    });
    assert_eq!((result, log.take()), (Ok(()), vec!["called off".into()]));
    assert!(!kept.unwrap().resume(Ok(())));
}
