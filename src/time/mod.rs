//! Clocks and timers. Event loops hold them, and coroutines set them.

mod clock;
#[expect(unsafe_code, reason = "whoever wins a timer moves its alarm out")]
mod timer;

pub(crate) use clock::{Clock, Moment};
pub(crate) use timer::{Alarm, Timer, TimerHeap, abandonment};
