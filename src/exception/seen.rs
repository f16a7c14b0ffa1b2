//! A set for telling the first sight of an exception from later ones.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasherDefault, DefaultHasher, Hash};

/// A map whose keys are addresses, or hash as those. Nobody can choose such keys, so the hasher
/// needs no random seed, which would keep the checkers from seeing that two states are equal.
pub(super) type AddressMap<K, V> = HashMap<K, V, BuildHasherDefault<DefaultHasher>>;

/// Holds exceptions, references to them or their addresses. It drops them oldest first, and not in
/// an order that depends on their addresses, so that the checkers can repeat a run.
pub(crate) struct SeenSet<T>(AddressMap<T, usize>);

impl<T: Eq + Hash> SeenSet<T> {
    /// Returns whether `member` is new.
    pub(crate) fn insert(&mut self, member: T) -> bool {
        let arrival = self.0.len();
        match self.0.entry(member) {
            Entry::Vacant(place) => _ = place.insert(arrival),
            Entry::Occupied(_) => return false,
        }
        true
    }

    pub(crate) fn contains(&self, member: &T) -> bool {
        self.0.contains_key(member)
    }
}

impl<T> Default for SeenSet<T> {
    fn default() -> Self {
        Self(AddressMap::default())
    }
}

impl<T: Eq + Hash> Extend<T> for SeenSet<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, members: I) {
        members.into_iter().for_each(|member| _ = self.insert(member));
    }
}

impl<T> Drop for SeenSet<T> {
    fn drop(&mut self) {
        if std::mem::needs_drop::<T>() {
            Vec::from_iter(self.0.drain()).sort_unstable_by_key(|&(_, arrival)| arrival);
        }
    }
}
