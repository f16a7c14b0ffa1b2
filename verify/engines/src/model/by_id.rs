//! A table with an entry for each object.

use std::ops::{Index, IndexMut};

use crate::clock::MAX_THREADS;
use crate::step::ObjectId;

/// An id is the number of a *lane*, and then so many bits of index in that lane.
const INDEX_BITS: u32 = 24;

/// Lane 0 numbers objects in order of creation. In a search of states, thread `t` numbers its own in
/// lane `t + 1`, so that their ids do not depend on how many the other threads have made.
#[derive(Default)]
pub struct ById<T>([Vec<T>; MAX_THREADS + 1]);

#[inline]
fn split(id: ObjectId) -> (usize, usize) {
    ((id >> INDEX_BITS) % (MAX_THREADS + 1), id % (1 << INDEX_BITS))
}

/// A number below 128 that few objects share.
#[inline]
pub fn scatter(id: ObjectId) -> u32 {
    let (lane, index) = split(id);
    ((index + 75 * lane) % 128) as u32
}

impl<T> ById<T> {
    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(Vec::clear);
    }

    /// The id that [`Self::push`] gives next in this lane.
    #[inline]
    pub fn next_id(&self, lane: usize) -> ObjectId {
        lane << INDEX_BITS | self.0[lane].len()
    }

    #[inline]
    pub fn push(&mut self, lane: usize, entry: T) -> ObjectId {
        assert!(self.0[lane].len() < 1 << INDEX_BITS, "the execution makes too many objects");
        let id = self.next_id(lane);
        self.0[lane].push(entry);
        id
    }

    #[inline]
    pub fn contains(&self, id: ObjectId) -> bool {
        let (lane, index) = split(id);
        index < self.0[lane].len()
    }

    /// The entry, which is made if need be, along with any before it in its lane.
    #[inline]
    pub fn get_or_default(&mut self, id: ObjectId) -> &mut T
    where
        T: Default,
    {
        let (lane, index) = split(id);
        if self.0[lane].len() <= index {
            self.0[lane].resize_with(index + 1, T::default);
        }
        &mut self.0[lane][index]
    }

    /// The entries of one lane, from `first` on.
    pub fn starting_at(&mut self, first: ObjectId) -> &mut [T] {
        let (lane, index) = split(first);
        &mut self.0[lane][index..]
    }

    /// Each lane's first id, and its entries.
    pub fn lanes(&self) -> impl Iterator<Item = (ObjectId, &[T])> {
        self.0.iter().enumerate().map(|(lane, entries)| (lane << INDEX_BITS, &entries[..]))
    }
}

impl<T> Index<ObjectId> for ById<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: ObjectId) -> &T {
        let (lane, index) = split(id);
        &self.0[lane][index]
    }
}

impl<T> IndexMut<ObjectId> for ById<T> {
    #[inline]
    fn index_mut(&mut self, id: ObjectId) -> &mut T {
        let (lane, index) = split(id);
        &mut self.0[lane][index]
    }
}
