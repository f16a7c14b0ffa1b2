//! In virtual time, a task that blocks holds one of the threads that its dispatcher would have.

use std::time::Duration;

use crate::support::*;
use jobtree::*;

const SLEEP: Duration = ms(100);

fn sleep() -> Result<()> {
    sleep_blocking(SLEEP);
    Ok(())
}

fn block_on_delay() -> Result<()> {
    run_blocking(async |_| delay(SLEEP).await)
}

/// How long `count` tasks take that each `block`, given to the dispatchers round-robin.
fn time_for(count: usize, block: fn() -> Result<()>, on: fn() -> Vec<Dispatcher>) -> Duration {
    with_watchdog(move || {
        let time = VirtualTime::new();
        let result = time.run(async |scope| {
            for dispatcher in on().iter().cycle().take(count) {
                scope.with(dispatcher).launch(async move |_| block());
            }
            Ok(())
        });
        result.map(|()| time.elapsed()).unwrap()
    })
}

#[test]
fn as_many_block_at_once_as_the_limit_allows() {
    for block in [sleep, block_on_delay] {
        assert_eq!(time_for(8, block, || vec![Dispatcher::io().limited_parallelism(4)]), 2 * SLEEP);
        assert_eq!(
            time_for(9, block, || vec![Dispatcher::default().limited_parallelism(4)]),
            3 * SLEEP
        );
        assert_eq!(time_for(3, block, || vec![Dispatcher::io().limited_parallelism(1)]), 3 * SLEEP);
        assert_eq!(time_for(2_000, block, || vec![Dispatcher::io()]), 32 * SLEEP);
    }
}

#[test]
fn thousands_block_at_once_on_a_small_stack() {
    for block in [sleep, block_on_delay] {
        assert_eq!(time_for(2_000, block, || vec![Dispatcher::default()]), SLEEP);
        assert_eq!(
            time_for(2_000, block, || vec![Dispatcher::io().limited_parallelism(2_000)]),
            SLEEP
        );
    }
}

#[test]
fn a_view_of_a_view_keeps_to_both_limits() {
    let two_threes_in_four = || {
        let four = Dispatcher::io().limited_parallelism(4);
        vec![four.limited_parallelism(3), four.limited_parallelism(3)]
    };
    assert_eq!(time_for(12, sleep, two_threes_in_four), 3 * SLEEP);
    let two_in_four = || vec![Dispatcher::io().limited_parallelism(4).limited_parallelism(2)];
    assert_eq!(time_for(12, sleep, two_in_four), 6 * SLEEP);
}

/// If the work grew as the square of the number of sleepers, this would time out.
#[test]
fn many_sleep_one_after_another_on_one_thread() {
    let single = || vec![Dispatcher::single_thread("single").unwrap()];
    assert_eq!(time_for(100_000, sleep, single), 100_000 * SLEEP);
}

#[test]
fn tasks_that_wait_for_a_thread_keep_their_order() {
    for seed in 0..20 {
        let (time, log) = (VirtualTime::shuffled(seed), Log::default());
        let scope = Scope::new(Dispatcher::io().limited_parallelism(3).limited_parallelism(2));
        for number in 0..9 {
            let log = log.clone();
            scope.launch(async move |_| {
                log.add(number);
                sleep()
            });
        }
        time.run_until_idle();
        assert_eq!((log.take().concat(), time.elapsed()), ("012345678".to_owned(), 5 * SLEEP));
    }
}

#[test]
fn a_deadlock_over_the_last_thread_is_a_stall() {
    let time = VirtualTime::new();
    let result = run_blocking_with(Dispatcher::io().limited_parallelism(1), async |scope| {
        let behind = scope.spawn(async |_| Ok(()));
        run_blocking(async |_| behind.await)
    });
    assert!(result.unwrap_err().is::<Stalled>());
    drop(time);
}

#[test]
fn a_short_sleep_inside_a_long_one_makes_no_timer_late() {
    let woke_after = VirtualTime::new().run(async |scope| {
        let start = now();
        let timer = scope.spawn(async move |_| delay(SLEEP / 2).await.map(|()| now() - start));
        for time in [SLEEP, SLEEP / 10] {
            scope.with(Dispatcher::io()).launch(async move |_| {
                sleep_blocking(time);
                Ok(())
            });
        }
        timer.await
    });
    assert_eq!(woke_after, Ok(SLEEP / 2));
}
