//! Probes and global handlers belong to the whole process, so they have a binary of their own.
//! Each test runs in virtual time, on one thread, and so sees only its own events.

mod support;

use std::sync::Once;

use crate::support::*;
use jobtree::*;

thread_local! {
    static EVENTS: Log = Log::default();
}

fn note(line: String) {
    EVENTS.with(|events| events.add(line));
}

fn events_of(semantics: Semantics, body: impl AsyncFnOnce(Scope) -> Result<()>) -> Vec<String> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        add_probe(|event| {
            let (what, job) = match event {
                Event::Created(job) => ("created", job),
                Event::Resumed(job) => ("resumed", job),
                Event::Suspended(job) => ("suspended", job),
                Event::Completed(job) => ("completed", job),
                Event::FailureDropped(failure) => return note(format!("dropped {failure}")),
                _ => return,
            };
            job.name().inspect(|name| note(format!("{what} {name}")));
        });
        for name in ["first", "second"] {
            add_global_handler(ExceptionHandler::new(move |_, it| note(format!("{name} {it}"))));
        }
        set_last_resort(|thrown| note(format!("last resort {thrown}")));
    });
    // Under Rust's semantics the clock would take the place of the last resort.
    let time = Semantics::Kotlin.apply(VirtualTime::new);
    semantics.apply(|| time.run(async |scope| body(scope).await)).unwrap();
    time.run_until_idle();
    EVENTS.with(Log::take)
}

#[test]
fn a_probe_follows_a_coroutine_through_its_turns() {
    let events = events_of(Semantics::Rust, async |scope| {
        let a = scope.with(Name::new("a")).launch(async |_| delay(ms(1)).await);
        let b = scope.with(Name::new("b")).start(Start::Lazy).launch(async |_| Ok(()));
        b.cancel();
        assert!(b.id() > a.id());
        Ok(())
    });
    let expected =
        "created a, created b, completed b, resumed a, suspended a, resumed a, completed a";
    assert_eq!(events.join(", "), expected);
}

#[test]
fn a_failure_without_a_handler_passes_the_global_ones_on_its_way_to_the_last_resort() {
    let events = events_of(Semantics::Rust, async |_| {
        Scope::global().launch(async |_| fail("x")).join().await
    });
    assert_eq!(events, ["first x", "second x", "last resort x"]);
}

/// The events of a program that takes each of Kotlin's ways to lose a failure (`EXC-8`).
fn each_way_to_lose_a_failure(semantics: Semantics) -> Vec<String> {
    events_of(semantics, async |scope| {
        Scope::global().spawn(async |_| fail::<()>("a: never awaited")).join().await?;

        let supervisor = CompletableJob::supervisor_child_of(scope.job().unwrap());
        let bare = CompletableJob::child_of(&supervisor);
        scope.with(bare).launch(async |_| fail("b: accepted by a bare job")).join().await?;
        supervisor.complete();

        let caller = Scope::global().with(Dispatcher::unconfined()).launch(async |caller| {
            coroutine_scope(async |scope| {
                scope.with(Dispatcher::io()).launch(async move |_| {
                    caller.cancel();
                    fail("c: overtaken by a cancellation")
                });
                Ok(())
            })
            .await
        });
        caller.join().await?;
        drop(caller);

        assert!(!supervisor.complete_exceptionally(Exception::msg("e: too late")));

        let late = scope.launch(async |scope| {
            scope.cancel();
            suspend_cancellable(|continuation| {
                continuation.resume(fail("f: the slot was filled"));
                || ()
            })
            .await
        });
        late.join().await
    })
}

#[test]
fn under_rusts_semantics_each_such_failure_reaches_the_last_resort_or_a_caller() {
    let events = each_way_to_lose_a_failure(Semantics::Rust);
    assert!(!events.iter().any(|line| line.starts_with("dropped")), "{events:?}");
    let reported = events.iter().filter_map(|line| line.strip_prefix("last resort "));
    assert_eq!(String::from_iter(reported.map(|line| &line[..1])), "abcef");
}

#[test]
fn under_kotlins_semantics_a_probe_is_told_of_each_lost_failure() {
    let events = each_way_to_lose_a_failure(Semantics::Kotlin);
    let cases: Vec<&str> = events.iter().map(|line| &line[..9]).collect();
    assert_eq!(
        cases,
        ["dropped a", "dropped b", "dropped c", "dropped e", "dropped f"],
        "{events:?}"
    );
}

#[test]
fn a_failure_that_reaches_anybody_is_not_dropped() {
    let events = events_of(Semantics::Kotlin, async |_| {
        let awaited_late = Scope::global().spawn(async |_| fail::<()>("awaited late"));
        delay(ms(5)).await?;
        assert!(awaited_late.await.is_err());

        let both = coroutine_scope(async |scope| {
            scope.launch(async |_| await_cancellation().await.or_else(|_| fail("suppressed")));
            scope.launch(async |_| fail("thrown at the caller"));
            Ok(())
        });
        assert_eq!(both.await.unwrap_err().suppressed().len(), 1);

        Scope::new(Log::default().handler()).launch(async |_| fail("handled")).join().await
    });
    assert_eq!(events, [""; 0]);
}
