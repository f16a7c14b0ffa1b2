//! What a thread does when it has lost a race for a word that is in heavy use.

use std::cell::Cell;
use std::time::Duration;

use crate::sys::{Instant, thread_local};

const SPINS: bool = !cfg!(jt_checked);
const FEWEST_SPINS: u32 = 16;
const MOST_SPINS: u32 = 2048;
/// A thread that loses again within this time is contending, and was not merely unlucky.
const SOON: Duration = Duration::from_micros(50);

thread_local! {
    /// When this thread last gave way, and for how many spins.
    static LAST: Cell<Option<(Instant, u32)>> = const { Cell::new(None) };
}

/// Lets the winner go on alone for a moment, which doubles with each loss that follows soon. Two threads
/// that took turns would pass the word's cache line back and forth at each step.
#[cold]
pub(super) fn give_way() {
    if SPINS {
        let recent = LAST.get().filter(|&(then, _)| Instant::now() < then + SOON);
        let spins = recent.map_or(FEWEST_SPINS, |(_, spins)| (2 * spins).min(MOST_SPINS));
        (0..spins).for_each(|_| std::hint::spin_loop());
        LAST.set(Some((Instant::now(), spins)));
    }
}
