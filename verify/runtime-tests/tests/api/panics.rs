//! `RUST-1`: a panic in user code, even in a destructor, becomes a failure and leaves no job stuck.

use crate::support::*;
use jobtree::*;

fn panics_on_drop() -> OnDrop {
    OnDrop(Some(Box::new(|| panic!("in a destructor"))))
}

#[test]
fn a_panic_in_a_body_cancels_its_siblings_and_comes_out_as_a_failure() {
    let mut sibling = None;
    let result = VirtualTime::new().run(async |scope| {
        sibling = Some(scope.launch(async |_| await_cancellation().await));
        scope.launch(async |_| panic!("index {} is out of range", 3));
        Ok(())
    });
    let thrown = result.unwrap_err();
    assert_eq!(format!("{thrown:?}"), "Panic: index 3 is out of range");
    assert_eq!(sibling.unwrap().exception().unwrap().cause(), Some(&thrown));
}

#[test]
fn a_panic_in_a_scope_is_returned_to_its_caller() {
    let result = VirtualTime::new().run(async |_| {
        let thrown = coroutine_scope::<(), _>(async |scope| {
            scope.launch(async |_| await_cancellation().await);
            yield_now().await?;
            panic!("boom")
        });
        Ok((thrown.await.unwrap_err().kind(), is_active()))
    });
    assert_eq!(result, Ok((ExceptionKind::Panic, true)));
}

#[test]
fn a_panic_while_a_skipped_body_is_dropped_fails_the_job() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let panics_on_drop = panics_on_drop();
    let job = Scope::global().with(log.handler()).launch(async |_| {
        drop(panics_on_drop);
        Ok(())
    });
    job.cancel();
    time.run_until_idle();
    assert_eq!(log.take(), ["Panic: in a destructor"]);
}

#[test]
fn a_panic_while_a_lazy_body_or_a_result_is_dropped_strands_nobody() {
    let log = Log::default();
    let result = VirtualTime::new().run(async |scope| {
        let (in_body, in_result) = (panics_on_drop(), panics_on_drop());
        scope
            .with(log.handler())
            .start(Start::Lazy)
            .launch(async |_| {
                drop(in_body);
                Ok(())
            })
            .cancel();
        scope.spawn(async |_| Ok(in_result));
        Ok(7)
    });
    assert_eq!(result, Ok(7));
    assert_eq!(log.take(), ["Panic: in a destructor"]);
}

#[test]
fn a_panic_in_a_completion_handler_stops_no_other() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let job = Scope::global().with(log.handler()).launch(async |_| Ok(()));
    let log_too = log.clone();
    job.invoke_on_completion(|_| panic!("first"));
    job.invoke_on_completion(move |_| log_too.add("second"));
    time.run_until_idle();
    let wrapper = "CompletionHandlerFailed: Exception in completion handler for launch";
    assert_eq!(log.take(), ["second", wrapper]);
    assert_eq!(job.phase(), Phase::Completed);
}

#[test]
fn a_panic_in_an_exception_handler_goes_to_the_last_resort_whose_own_panic_is_ignored() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let handler = ExceptionHandler::new(|_, _| panic!("in the handler"));
    let job = Scope::global().with(handler).launch(async |_| fail("boom"));
    let log_too = log.clone();
    let last_resort = move |thrown| {
        log_too.add(without_locations(&thrown));
        panic!("in the last resort")
    };
    with_last_resort(last_resort, || time.run_until_idle());
    let expected = "\
ExceptionHandlerFailed: Exception while trying to handle coroutine exception
  suppressed Failure: boom
  caused by Panic: in the handler";
    assert_eq!(log.take(), [expected]);
    assert_eq!(job.phase(), Phase::Cancelled);
}

/// An error whose destructor panics.
#[derive(Debug)]
struct PanicsOnDrop;

impl Drop for PanicsOnDrop {
    fn drop(&mut self) {
        panic!("in the error's destructor");
    }
}

impl std::fmt::Display for PanicsOnDrop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("panicking")
    }
}

impl std::error::Error for PanicsOnDrop {}

/// If `run_blocking` unwound, its job could still poll the body, which was on the unwound stack.
#[test]
fn a_panic_while_a_payload_is_dropped_does_not_unwind_run_blocking() {
    let result = run_blocking(async |scope| {
        scope.launch(async |_| std::panic::panic_any(PanicsOnDrop));
        await_cancellation::<()>().await
    });
    assert_eq!(result.unwrap_err().kind(), ExceptionKind::Panic);
}

#[test]
fn a_panic_while_an_error_is_dropped_strands_nobody() {
    let throws_on_drop = || OnDrop(Some(Box::new(|| Exception::new(PanicsOnDrop).raise())));
    let result = run_blocking(async |scope| {
        let in_body = throws_on_drop();
        let lazy = scope.start(Start::Lazy).launch(async |_| {
            drop(in_body);
            Ok(())
        });
        lazy.cancel();
        Ok(lazy.phase())
    });
    assert_eq!(result, Ok(Phase::Cancelled));
}

// Rust leaks a function's result if the destructor of one of its locals panics. The tests below check
// that the library leaks nothing in that way.

#[test]
fn a_stall_is_freed_when_the_stalled_body_s_destructor_panics() {
    let (time, log) = (VirtualTime::new(), Log::default());
    let kept_by_the_dump = log.on_drop("freed");
    let handler = ExceptionHandler::new(move |_, _| _ = &kept_by_the_dump);
    let stall = async |scope: Scope| {
        let _panicking = panics_on_drop();
        scope.with(handler).launch(async |_| await_cancellation().await).join().await
    };
    assert!(Exception::catch(|| run_blocking(stall)).is_err());
    time.run_until_idle();
    drop(time);
    assert_eq!(log.take(), ["freed"]);
}

#[test]
fn a_value_is_dropped_when_the_destructor_of_its_future_panics() {
    let log = Log::default();
    let panicking = |line| {
        let (mut value, panics_on_drop) = (Some(log.on_drop(line)), panics_on_drop());
        std::future::poll_fn(move |_| {
            let _ = &panics_on_drop;
            std::task::Poll::Ready(Ok(value.take()))
        })
    };
    assert!(run_blocking(|_| panicking("root")).is_err());
    assert!(run_blocking(async |_| coroutine_scope(|_| panicking("scope")).await).is_err());
    assert!(run_blocking(async |_| cancellable(panicking("foreign")).await).is_err());
    assert_eq!(log.take(), ["root", "scope", "foreign"]);
}

/// An error that holds a guard.
struct Holding(#[allow(dead_code, reason = "it is there to be dropped")] OnDrop);

impl std::fmt::Debug for Holding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("holding")
    }
}

impl std::fmt::Display for Holding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Holding {}

#[test]
fn a_cancellation_is_freed_when_the_destructor_of_what_it_replaces_panics() {
    let log = Log::default();
    for case in ["resume", "scope", "block"] {
        let reason =
            Exception::from_parts(ExceptionKind::Cancellation, Holding(log.on_drop(case)), None);
        let body = async |scope: Scope| {
            let (root, panicking) = (scope.job().unwrap().clone(), panics_on_drop());
            let cancel = move || root.cancel_with(reason);
            match case {
                "resume" => {
                    suspend_cancellable(|continuation| {
                        continuation.resume(Ok(panicking));
                        cancel();
                        || ()
                    })
                    .await
                }
                "scope" => {
                    coroutine_scope(async |_| {
                        cancel();
                        Ok(panicking)
                    })
                    .await
                }
                _ => {
                    cancel();
                    with_context(Name::new("never entered"), async |_| Ok(panicking)).await
                }
            }
        };
        // Only Kotlin's semantics replace a value.
        let result = Semantics::Kotlin.apply(|| VirtualTime::new().run(body));
        assert_eq!(result.err().map(|it| it.kind()), Some(ExceptionKind::Panic), "{case}");
    }
    assert_eq!(log.take(), ["resume", "scope", "block"]);
}
