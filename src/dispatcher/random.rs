//! Random choices, which in virtual time depend only on its seed.

use std::cell::Cell;

use super::Simulation;
use crate::sys::thread_local;

thread_local! {
    /// Choices need only be fair, so every thread may start from the same state.
    static STATE: Cell<u64> = const { Cell::new(0) };
}

pub(crate) fn random_below(bound: usize) -> usize {
    let draw = |cell: &Cell<u64>| {
        let mut state = cell.get();
        let drawn = splitmix(&mut state);
        cell.set(state);
        (drawn % bound as u64) as usize
    };
    Simulation::current().map_or_else(|| STATE.with(draw), |it| draw(&it.choices))
}

/// The SplitMix64 generator.
pub(super) fn splitmix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}
