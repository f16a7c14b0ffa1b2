//! Main belongs to the whole process, so all its tests run as one, in a binary of its own (`DISP-6`).

mod support;

use std::sync::mpsc;
use std::thread;

use crate::support::*;
use jobtree::*;

#[test]
fn main_from_before_its_loop_to_after() {
    with_watchdog(|| {
        a_missing_main_fails_the_coroutine_and_the_builder();
        let main = MainLoop::install().unwrap();
        assert_eq!(message(MainLoop::install()), "a MainLoop is installed already");
        coroutines_come_back_to_the_main_thread(&main);
        immediate_runs_in_place_but_its_yield_queues(&main);
        run_blocking_on_main_runs_none_of_mains_tasks(&main);
        dropping_the_loop_abandons_its_coroutines(main);
        a_hook_drives_main_from_another_loop();
        a_run_of_quick_timeouts_wakes_the_loop_once();
        a_nested_loop_runs_the_tasks_that_wait_in_order();
    });
}

fn a_missing_main_fails_the_coroutine_and_the_builder() {
    let log = Log::default();
    let scope = Scope::new(Dispatcher::main() + log.handler());
    let thrown = message(Exception::catch(|| scope.launch(async |_| Ok(()))));
    assert_eq!(thrown, "there is no Main dispatcher: call MainLoop::install first");
    assert_eq!(log.take(), [format!("Failure: {thrown}")]);
}

/// Unlike the loop of another `run_blocking`, Main's is not shared (`DISP-9`).
fn run_blocking_on_main_runs_none_of_mains_tasks(main: &MainLoop) {
    let outer = Scope::new(Dispatcher::main()).spawn(async |scope| {
        let queued = scope.launch(async |_| Ok(()));
        run_blocking(|_| delay(ms(1)))?;
        Ok(queued.is_completed())
    });
    main.run_until(&outer);
    assert_eq!(outer.result(), Some(Ok(false)));
}

fn coroutines_come_back_to_the_main_thread(main: &MainLoop) {
    let here = || thread::current().id();
    let visits = Scope::global().spawn(async move |_| {
        let visit = async move |_| {
            with_context(Dispatcher::io(), async |_| Ok(())).await?;
            let after_io = here();
            delay(ms(1)).await?;
            Ok([after_io, here()])
        };
        let queued = with_context(Dispatcher::main(), visit).await?;
        Ok([queued, with_context(Dispatcher::main_immediate(), visit).await?])
    });
    main.run_until(&visits);
    assert_eq!(visits.result(), Some(Ok([[here(); 2]; 2])));
}

fn immediate_runs_in_place_but_its_yield_queues(main: &MainLoop) {
    let (log, parent) = (Log::default(), CompletableJob::new());
    for (name, dispatcher) in
        [("queued", Dispatcher::main()), ("now", Dispatcher::main_immediate())]
    {
        let log = log.clone();
        Scope::new(&parent).with(dispatcher).launch(async move |_| {
            log.add(format!("{name} 1"));
            yield_now().await?;
            log.add(format!("{name} 2"));
            Ok(())
        });
    }
    assert_eq!(log.take(), ["now 1"]);
    parent.complete();
    main.run_until(&parent);
    assert_eq!(log.take(), ["queued 1", "now 2", "queued 2"]);
}

fn dropping_the_loop_abandons_its_coroutines(main: MainLoop) {
    let scope = Scope::new(Dispatcher::main());
    let delayed = scope.launch(async |_| delay(ms(3_600_000)).await);
    assert!(main.run_pending().unwrap() > ms(3_000_000));
    let queued = scope.launch(async |_| Ok(()));
    drop(main);
    let late = scope.launch(async |_| Ok(()));
    assert_eq!([delayed, queued, late].map(|job| job.phase()), [Phase::Cancelled; 3]);
    assert!(scope.is_active());
}

fn a_hook_drives_main_from_another_loop() {
    let (wake, events) = mpsc::channel();
    let main = MainLoop::install_with_hook(move || wake.send(()).unwrap()).unwrap();
    let result = Scope::global().with(Dispatcher::main()).spawn(async |_| {
        delay(ms(5)).await?;
        with_context(Dispatcher::default(), async |_| delay(ms(5)).await).await?;
        Ok(thread::current().id())
    });
    let mut timeout = None;
    while !result.is_completed() {
        let _ = events.recv_timeout(timeout.unwrap_or(std::time::Duration::MAX));
        timeout = main.run_pending();
    }
    assert_eq!(result.result(), Some(Ok(thread::current().id())));
}

fn a_run_of_quick_timeouts_wakes_the_loop_once() {
    let (wake, events) = mpsc::channel();
    let main = MainLoop::install_with_hook(move || wake.send(()).unwrap()).unwrap();
    let scope = Scope::new(Dispatcher::main());
    for _ in 0..10 {
        scope.start(Start::Undispatched).launch(|_| with_timeout(ms(3_600_000), async |_| Ok(())));
        assert!(main.run_pending().is_some());
    }
    assert_eq!(events.try_iter().count(), 1);
}

/// A task runs the loop inside itself, as a modal dialog does.
fn a_nested_loop_runs_the_tasks_that_wait_in_order() {
    thread_local! {
        static MAIN: MainLoop = MainLoop::install().unwrap();
    }

    let (scope, log) = (Scope::new(Dispatcher::main()), Log::default());
    let post = {
        let (scope, log) = (scope.clone(), log.clone());
        move |line| {
            let log = log.clone();
            scope.launch(async move |_| {
                log.add(line);
                Ok(())
            })
        }
    };
    MAIN.with(|main| {
        let (post_later, log) = (post.clone(), log.clone());
        scope.launch(async move |_| {
            post_later("second");
            assert_eq!(MAIN.with(MainLoop::run_pending), None);
            log.add("the nested loop ended");
            Ok(())
        });
        post("first");
        assert_eq!(main.run_pending(), None);
    });
    assert_eq!(log.take(), ["first", "second", "the nested loop ended"]);
}
