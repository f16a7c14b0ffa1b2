//! A sleep that holds its thread, on the real clock or a virtual one.

use std::time::Duration;

use crate::dispatcher::Simulation;

/// Holds this thread for `time`, as [`std::thread::sleep`] does. In
/// [`VirtualTime`](crate::VirtualTime) it holds the
/// caller's dispatcher, if that has one thread, and runs the others meanwhile. Should one of those
/// sleep too, this call cannot return before that one.
pub fn sleep_blocking(time: Duration) {
    match Simulation::current() {
        Some(simulation) => simulation.sleep(time),
        None => crate::sync::thread::sleep(time),
    }
}
