//! Parts of a state that its copies share.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashSet};

/// A value that is copied only when it is changed, and hashed only once. Equality still compares contents.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shared<T>(Rc<(T, Cell<Option<u64>>)>);

impl<T: Clone> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Rc::new((value, Cell::new(None))))
    }

    pub fn edit(&mut self) -> &mut T {
        let (value, hash) = Rc::make_mut(&mut self.0);
        hash.set(None);
        value
    }
}

impl<T: Clone + Eq + Hash> Shared<T> {
    /// Replaces a value that nothing else shares with an equal one from `pool`, or else adds it to
    /// the pool.
    #[allow(clippy::mutable_key_type, reason = "the cell only remembers the hash")]
    pub fn join(&mut self, pool: &mut FxHashSet<Self>) {
        if Rc::strong_count(&self.0) > 1 {
            return;
        }
        match pool.get(self) {
            Some(equal) => *self = equal.clone(),
            None => drop(pool.insert(self.clone())),
        }
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.0
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl<T: Eq> Eq for Shared<T> {}

impl<T: Hash> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (value, known) = &*self.0;
        let hash = known.get().unwrap_or_else(|| FxBuildHasher.hash_one(value));
        known.set(Some(hash));
        state.write_u64(hash);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[allow(clippy::mutable_key_type, reason = "the cell only remembers the hash")]
    fn equal_parts_that_join_a_pool_become_one() {
        let (mut parts, mut pool) = ([7, 7, 8].map(Shared::new), FxHashSet::default());
        parts.iter_mut().for_each(|part| part.join(&mut pool));
        assert_eq!(
            parts.each_ref().map(|part| Rc::ptr_eq(&part.0, &parts[0].0)),
            [true, true, false]
        );
        *parts[1].edit() += 2;
        assert_eq!(parts.map(|part| *part), [7, 9, 8]);
    }
}
