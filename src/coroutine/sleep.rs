//! A sleep that holds its thread, on the real clock or a virtual one.

use std::time::Duration;

use crate::dispatcher::Simulation;

/// Holds this thread for at least `time`, as [`std::thread::sleep`] does.
///
/// In [`VirtualTime`](crate::VirtualTime) it holds one of the threads that the caller's dispatcher
/// would have, and runs all other work meanwhile. Should some of that block too, this call cannot
/// return before that one.
pub fn sleep_blocking(time: Duration) {
    match Simulation::current() {
        Some(simulation) => simulation.sleep(time),
        None => crate::sys::thread::sleep(time),
    }
}
