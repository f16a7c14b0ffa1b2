//! Judges an execution as it goes.

use crate::execution::with;
use crate::report::Violation;
use crate::rewind::{self, tidily};

/// Calls `judge`, and fails the execution at once if that finds a violation. This is no step, and
/// `judge` must use no checked primitive.
///
/// A recorded history keeps apart all states that were reached by different histories. A judge that
/// is told of each event as it comes need remember only what it will ask about later.
#[inline]
pub fn monitor(judge: impl FnOnce() -> Result<(), Violation>) {
    tidily(|| {
        with(|execution| {
            rewind::for_thread(judge).unwrap_or_else(|violation| execution.fail_with(violation));
        });
    });
}
