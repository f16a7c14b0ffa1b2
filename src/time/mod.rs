//! Clocks and timers. Event loops hold them, and coroutines set them.

mod clock;
mod timer;

pub(crate) use clock::{Clock, Moment};
pub(crate) use timer::{Timer, TimerHeap, abandonment};
