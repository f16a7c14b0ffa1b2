//! Vector clocks and sets of threads.

use std::ops::{BitAnd, BitOr, Index, IndexMut, Sub};

/// The most threads in one execution, the first included. A clock has one more entry, which
/// the memory model uses.
pub const MAX_THREADS: usize = 7;

/// A vector clock: a time for each thread. Times start at 1, so 0 means none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Clock([u16; MAX_THREADS + 1]);

impl Clock {
    #[inline]
    pub fn join(&mut self, other: &Self) {
        self.0 = std::array::from_fn(|thread| self.0[thread].max(other.0[thread]));
    }

    pub fn tick(&mut self, thread: usize) {
        self.0[thread] = self.0[thread].checked_add(1).expect("the execution outran its clocks");
    }

    #[inline]
    pub fn meet(&mut self, other: &Self) {
        self.0 = std::array::from_fn(|thread| self.0[thread].min(other.0[thread]));
    }

    /// By how much each time is later than in `floor`.
    #[inline]
    pub fn above(&self, floor: &Self) -> Self {
        Self(std::array::from_fn(|thread| self.0[thread].saturating_sub(floor.0[thread])))
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.0.iter().fold(0, |bits, time| bits | time) == 0
    }

    /// The threads that have a time.
    #[inline]
    pub fn threads(&self) -> ThreadSet {
        (0..MAX_THREADS).filter(|&thread| self.0[thread] != 0).collect()
    }

    #[inline]
    pub fn to_bytes(self) -> [u8; 2 * (MAX_THREADS + 1)] {
        std::array::from_fn(|index| self.0[index / 2].to_ne_bytes()[index % 2])
    }

    /// A thread whose time is later in this clock than in `other`.
    pub fn ahead_of(&self, other: &Self) -> Option<usize> {
        (0..MAX_THREADS).find(|&thread| self.0[thread] > other.0[thread])
    }

    /// Whether `other` has reached any of this clock's times, leaving out those that are 0.
    #[inline]
    pub fn any_reached_by(&self, other: &Self) -> bool {
        // A time of 0 wraps round to one that nobody reaches.
        let reached = |thread: usize| u16::from(self.0[thread].wrapping_sub(1) < other.0[thread]);
        !Self(std::array::from_fn(reached)).is_zero()
    }
}

impl Index<usize> for Clock {
    type Output = u16;

    fn index(&self, thread: usize) -> &u16 {
        &self.0[thread]
    }
}

impl IndexMut<usize> for Clock {
    fn index_mut(&mut self, thread: usize) -> &mut u16 {
        &mut self.0[thread]
    }
}

/// How far a thread has synchronised with each other thread. A release passes it to an acquire.
#[derive(Clone, Copy, Debug, Default)]
pub struct View {
    /// Each thread's latest time that happens before now.
    pub happened: Clock,
    /// Each thread's latest time whose writes a load cannot miss. `SeqCst` fences and pins advance
    /// this without advancing `happened`.
    pub visible: Clock,
}

impl View {
    #[inline]
    pub fn join(&mut self, other: &Self) {
        self.happened.join(&other.happened);
        self.visible.join(&other.visible);
    }

    pub fn tick(&mut self, thread: usize) {
        self.happened.tick(thread);
        self.visible[thread] = self.happened[thread];
    }
}

/// A set of thread numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ThreadSet(u8);

impl ThreadSet {
    pub const NONE: Self = Self(0);

    pub fn only(thread: usize) -> Self {
        Self(1 << thread)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn contains(self, thread: usize) -> bool {
        self.0 & (1 << thread) != 0
    }

    pub fn insert(&mut self, thread: usize) {
        self.0 |= 1 << thread;
    }

    pub fn remove(&mut self, thread: usize) {
        self.0 &= !(1 << thread);
    }

    pub fn first(self) -> Option<usize> {
        (!self.is_empty()).then_some(self.0.trailing_zeros() as usize)
    }

    pub fn pop(&mut self) -> Option<usize> {
        self.first().inspect(|&thread| self.remove(thread))
    }

    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || self.pop())
    }
}

impl FromIterator<usize> for ThreadSet {
    fn from_iter<I: IntoIterator<Item = usize>>(threads: I) -> Self {
        threads.into_iter().fold(Self::NONE, |set, thread| set | Self::only(thread))
    }
}

impl BitAnd for ThreadSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for ThreadSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for ThreadSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
