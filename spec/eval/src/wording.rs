//! Messages and `toString` texts of kotlinx.coroutines, which both hosts need.

use super::address::{HASH, OBJECTS};
use super::text::duration;

/// The class of a test's job, as cancellations name it.
pub const TEST_SCOPE_CLASS: &str = "TestScopeImpl";
/// The message of the cancellation that a test gets when its real time is up.
pub const TEST_TIMED_OUT: &str = "The test timed out";
/// Why a host refuses a view of a test's dispatcher.
pub const NO_VIEW_OF_TEST: &str = "`limitedParallelism` on a test's dispatcher is not supported";

/// The text of an object that ends with its identity hash, as that of a job does.
pub fn object(description: &str) -> String {
    format!("{description}{HASH}")
}

/// The message of the wrapper round what completion handlers threw (`JOB-8`).
pub fn completion_handler_failed() -> String {
    format!("Exception in completion handler{OBJECTS}")
}

/// The message of the error for such a wrapper that comes out of a body's end (`JOB-8`).
pub fn fatal_error() -> String {
    format!("Fatal exception in coroutines machinery{OBJECTS}")
}

/// The text of a test's dispatcher.
pub fn test_dispatcher() -> String {
    format!(
        "StandardTestDispatcher[scheduler=kotlinx.coroutines.test.TestCoroutineScheduler{HASH}]"
    )
}

/// The text of a test's job.
pub fn test_scope(is_running: bool) -> String {
    format!("TestScope[test {}]", if is_running { "started" } else { "ended" })
}

/// The message of a timeout, in a coroutine with this name.
pub fn timeout(limit: i64, name: Option<&str>) -> String {
    format!("{} out waiting for {limit} ms", timed(name))
}

fn timed(name: Option<&str>) -> String {
    name.map_or("Timed".to_owned(), |name| format!("Coroutine \"{name}\" timed"))
}

/// The message of a timeout on a test's clock, in a coroutine with this name.
pub fn virtual_timeout(limit: i64, name: Option<&str>) -> String {
    format!(
        "{} out after {} of _virtual_ (kotlinx.coroutines.test) time. To use the real time, \
         wrap 'withTimeout' in 'withContext(Dispatchers.Default.limitedParallelism(1))'",
        timed(name),
        duration(limit)
    )
}

/// The message with which a test fails when its real time is up.
pub fn unfinished_test(timeout: i64, body_has_ended: bool, active_children: &[String]) -> String {
    let reason = match active_children {
        _ if !body_has_ended => "the test body did not run to completion".to_owned(),
        [] => "the test completed, but only after the timeout".to_owned(),
        children => format!(
            "there were active child jobs: [{}]. Use `TestScope.backgroundScope` to launch the \
             coroutines that need to be cancelled when the test body finishes",
            children.join(", ")
        ),
    };
    format!("After waiting for {}, {reason}", duration(timeout))
}

/// The message of a `select` that has two clauses on one channel or job.
pub fn same_object() -> String {
    format!("Cannot use select clauses on the same object: {OBJECTS}")
}

/// Stands for the end of a message that describes objects by their identity hashes.
pub fn objects() -> String {
    OBJECTS.to_string()
}

/// Why a host refuses a `runBlocking` or `runTest` inside a coroutine or a handler.
pub const NO_SHARED_LOOP: &str = "a nested `runBlocking` is supported only in a coroutine on the \
    loop of another, and with that loop, Default or IO as its dispatcher. A nested `runTest` is not supported";
