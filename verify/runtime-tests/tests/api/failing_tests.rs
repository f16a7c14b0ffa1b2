//! `RUST-13`: a test in virtual time fails when something in it failed.

use crate::support::*;
use jobtree::*;

#[test]
fn a_run_returns_the_failure_of_a_supervised_child() {
    let result = VirtualTime::new().run(|_| {
        supervisor_scope(async |scope| {
            scope.launch(async |_| panic!("an assertion"));
            scope.spawn(async |_| fail::<()>("never awaited"));
            Ok(())
        })
    });
    let expected = "Panic: an assertion\n  suppressed Failure: never awaited";
    assert_eq!(without_locations(&result.unwrap_err()), expected);
}

#[test]
fn a_failure_on_a_real_thread_reaches_the_test() {
    let elsewhere = Dispatcher::from_executor("thread", |task| {
        std::thread::spawn(|| task.run()).join().unwrap();
        Ok(())
    });
    let result = VirtualTime::new().run(async |_| {
        Scope::global().with(elsewhere).launch(async |_| fail("boom"));
        Ok(())
    });
    assert_eq!(message(result), "boom");
}

#[test]
fn a_call_without_a_result_panics_with_the_failure() {
    let calls: [fn(VirtualTime); 3] =
        [|time| time.run_until_idle(), |time| time.advance(ms(1)), drop];
    for call in calls {
        let time = VirtualTime::new();
        Scope::global().with(Dispatcher::unconfined()).launch(async |_| fail("boom"));
        let panic = message(Exception::catch(|| call(time)));
        assert!(panic.contains("no handler took its failure:\nFailure: boom"), "{panic}");
    }
}

#[test]
fn a_failure_that_a_handler_took_fails_nothing() {
    let (time, log) = (VirtualTime::new(), Log::default());
    Scope::global().with(log.handler()).launch(async |_| fail("boom"));
    assert_eq!(time.run(|_| delay(ms(1))), Ok(()));
    assert_eq!(log.take(), ["Failure: boom"]);
}

#[test]
fn a_stall_shows_the_failure_behind_it() {
    let result = VirtualTime::new().run(async |scope| {
        scope.launch(|_| std::future::pending());
        scope.launch(async |_| fail("boom"));
        Ok(())
    });
    let stall = result.unwrap_err();
    let failures = stall.downcast_ref::<Stalled>().unwrap().failures();
    assert_eq!(Vec::from_iter(failures.iter().map(Exception::to_string)), ["boom"]);
    assert!(format!("{stall:?}").contains("boom"), "{stall:?}");
}

#[test]
fn a_failure_that_a_stuck_coroutine_still_holds_fails_the_test_at_its_end() {
    let time = VirtualTime::new();
    Scope::global().launch(async |scope| {
        scope.launch(async |_| fail("boom"));
        std::future::pending().await
    });
    time.run_until_idle();
    assert!(message(Exception::catch(|| drop(time))).contains("Failure: boom"));
}

#[test]
fn a_failure_that_a_stuck_scope_still_holds_fails_the_test_at_its_end() {
    let time = VirtualTime::new();
    Scope::global().launch(|_| {
        coroutine_scope(async |scope| {
            scope.start(Start::Atomic).launch(|_| std::future::pending());
            fail("boom")
        })
    });
    time.run_until_idle();
    assert!(message(Exception::catch(|| drop(time))).contains("Failure: boom"));
}

#[test]
fn a_delay_that_the_end_of_the_clock_cuts_short_fails_nothing() {
    let time = VirtualTime::new();
    let job = Scope::global().with(Dispatcher::unconfined()).launch(|_| delay(ms(100)));
    assert_eq!(Exception::catch(|| drop(time)), Ok(()));
    assert!(job.is_completed() && job.is_cancelled());
}

#[test]
fn a_context_keeps_its_test_on_the_thread_of_another() {
    let time = VirtualTime::new();
    let context = time.run(async |_| Ok(current_context())).unwrap();
    let other_test = move || {
        let own_time = VirtualTime::new();
        let scope = Scope::new(
            context + Job::clone(&CompletableJob::supervisor()) + Dispatcher::unconfined(),
        );
        scope.launch(async |_| fail("boom"));
        Exception::catch(|| drop(own_time))
    };
    assert_eq!(std::thread::spawn(other_test).join().unwrap(), Ok(()));
    assert!(message(Exception::catch(|| drop(time))).contains("Failure: boom"));
}
