//! Which laws a scenario's judge really evaluated, which may be fewer than its check names.
//!
//! A search runs on threads of its own, and a process runs one scenario at a time. So the record
//! belongs to the process.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use jobtree_spec::Law;

static APPLIED: [AtomicBool; Law::ALL.len()] = [const { AtomicBool::new(false) }; Law::ALL.len()];

/// Notes that the running scenario was held to `law`. Call it where the condition is evaluated, and
/// only if that could have failed. The engines do not count it as a step.
pub fn applied(law: Law) {
    APPLIED[law as usize].store(true, Relaxed);
}

/// The ids of the laws that were noted since the last call.
pub(crate) fn take() -> Vec<String> {
    let laws = Law::ALL.iter().filter(|&&law| APPLIED[law as usize].swap(false, Relaxed));
    laws.map(ToString::to_string).collect()
}
