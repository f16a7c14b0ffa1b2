//! `RUST-11` and `SCHED-11` when the system refuses threads. It replaces the C library's call for
//! the whole process, so it is one test in a binary of its own.

#![cfg(all(target_os = "linux", target_env = "gnu"))]
#![expect(unsafe_code, reason = "it stands in for `pthread_create`")]

mod support;

use std::ffi::{c_char, c_int, c_void};
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::support::*;
use jobtree::*;

/// How many more threads the system will start.
static ALLOWED: AtomicUsize = AtomicUsize::new(usize::MAX);

type Pointer = *mut c_void;

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(id: Pointer, how: Pointer, run: Pointer, it: Pointer) -> c_int {
    unsafe extern "C" {
        fn dlsym(handle: Pointer, name: *const c_char) -> Pointer;
    }
    const EAGAIN: c_int = 11;
    const RTLD_NEXT: Pointer = -1isize as Pointer;
    if ALLOWED.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err() {
        return EAGAIN;
    }
    // SAFETY: the next definition is the C library's, which has this signature.
    unsafe {
        let real: unsafe extern "C" fn(Pointer, Pointer, Pointer, Pointer) -> c_int =
            std::mem::transmute(dlsym(RTLD_NEXT, c"pthread_create".as_ptr()));
        real(id, how, run, it)
    }
}

fn with_threads<T>(allowed: usize, code: impl FnOnce() -> T) -> T {
    ALLOWED.store(allowed, SeqCst);
    let result = code();
    ALLOWED.store(usize::MAX, SeqCst);
    result
}

#[track_caller]
fn assert_refused<T>(result: Result<T>) {
    let failure = result.err().expect("it should have failed");
    assert!(failure.to_string().starts_with("The system refused to start a thread: "), "{failure}");
    assert_eq!(failure.kind(), ExceptionKind::Failure);
    assert_eq!(failure.downcast_ref().map(io::Error::kind), Some(io::ErrorKind::WouldBlock));
}

#[test]
fn a_refused_thread_fails_the_call_that_needed_it_and_no_later_use() {
    with_watchdog(|| {
        each_use_of_the_timer_thread_fails();
        with_one_thread_the_timers_fire();
        a_coroutine_without_a_worker_fails();
        assert!(with_threads(0, || Dispatcher::single_thread("single")).is_err());
    });
}

fn shared_delay() -> Result<()> {
    run_blocking_with(Dispatcher::unconfined(), async |_| delay(ms(1)).await)
}

fn each_use_of_the_timer_thread_fails() {
    with_threads(0, || {
        assert_refused(shared_delay());
        let endless = async |_| await_cancellation::<()>().await;
        assert_refused(run_blocking(async |_| with_timeout_or_none(ms(1), endless).await));
        let stuck = async |_| std::future::pending::<Result<()>>().await;
        assert_refused(run_blocking(async |_| with_timeout(ms(1), stuck).await));
        let outlives = async |_| delay(ms(60_000)).await;
        let orphan = run_blocking(async |scope| Ok(scope.with(NonCancellable).spawn(outlives)));
        assert_refused(orphan.unwrap().result().unwrap());
    });
}

fn with_one_thread_the_timers_fire() {
    assert_eq!(with_threads(1, shared_delay), Ok(()));
    assert_eq!(shared_delay(), Ok(()));
}

fn a_coroutine_without_a_worker_fails() {
    let views: [fn(&ThreadPool) -> Dispatcher; 3] =
        [ThreadPool::dispatcher, ThreadPool::blocking_dispatcher, |pool| {
            pool.blocking_dispatcher().limited_parallelism(1)
        }];
    for view in views {
        let dispatcher = view(&ThreadPool::builder().build());
        let launch = || {
            run_blocking(async |scope| Ok(scope.with(&dispatcher).launch(async |_| Ok(())).phase()))
        };
        assert_refused(with_threads(0, launch));
        assert_eq!(with_threads(0, || Semantics::Kotlin.apply(launch)), Ok(Phase::Cancelled));
        assert_eq!(run_blocking_with(&dispatcher, async |_| Ok(7)), Ok(7));
    }
}
