//! The passing of time, as the source of a wait.

use std::time::Duration;

use super::{Purpose, Source, Suspension};
use crate::dispatcher::{SetTimer, TimerUse};
use crate::exception::Result;
use crate::job::{Resumer, Shared};
use crate::turn::current;

/// Gives [`Purpose::elapsed`] after this long. A wait is its own timer, so it has at most one of these.
pub(crate) struct Elapsed(pub(crate) Duration);

impl<P: Purpose> Source<P> for Elapsed {
    type Registration = Option<SetTimer>;

    fn register(self, suspension: &Shared<Suspension<P>>) -> Option<SetTimer> {
        current::with_dispatcher(|it| it.set_timer(P::TIMER, self.0, suspension.arm()))
    }
}

pub(super) fn ring<P: Purpose>(suspension: &Suspension<P>, time_is_up: Result<()>) {
    match (time_is_up, suspension.purpose.elapsed()) {
        (Ok(()), Some(value)) if P::TIMER == TimerUse::Delay => {
            suspension.try_fill(Ok(value), Resumer::Timer)
        }
        (Ok(()), Some(value)) => suspension.try_fill(Ok(value), Resumer::Library),
        (Err(cause), _) => suspension.try_fill(Err(cause), Resumer::Library),
        (Ok(()), None) => unreachable!("only a wait that has a value for it is given a timer"),
    }
}
