//! The writes to one atomic, and which of them coherence lets a thread read.

use crate::clock::{Clock, View};

/// One write in an atomic's modification order.
#[derive(Default)]
pub struct Write {
    pub value: u64,
    /// The view that a thread gains by acquiring this write.
    pub released: View,
    /// Whether it is a read-modify-write, so that nothing may come between it and the write before.
    pub is_update: bool,
    pub writer: usize,
    /// When each thread first wrote or read it. The first write of a list has no writer's time.
    pub seen: Clock,
    /// The `SeqCst` fences that happen before this write.
    pub fences_before: Clock,
    /// The `SeqCst` fences that happen before this write or before a read of it.
    pub fences_before_use: Clock,
    /// The `SeqCst` accesses that made or read this write.
    pub seq_cst_uses: Clock,
    pub is_seq_cst: bool,
}

impl Write {
    /// Whether it was made or read before `clock`.
    #[inline]
    pub fn is_known_to(&self, clock: &Clock) -> bool {
        self.seen.any_reached_by(clock)
    }

    pub fn happens_before(&self, clock: &Clock) -> bool {
        (1..=clock[self.writer]).contains(&self.seen[self.writer])
    }
}

/// The index of the newest write that was made or read before `clock`. A thread that has reached
/// `clock` can read no older write, and its own writes come after this one.
#[inline]
pub fn newest_known(writes: &[Write], clock: &Clock) -> usize {
    writes.iter().rposition(|write| write.is_known_to(clock)).unwrap_or(0)
}
