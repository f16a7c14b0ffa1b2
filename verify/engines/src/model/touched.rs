//! Small sets of objects, for telling which uses a later access could race with.

use super::by_id::scatter;
use crate::step::ObjectId;

/// The objects that some accesses were to. It may also hold a few that they were not to.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Touched {
    used: u128,
    used_exclusively: u128,
}

impl Touched {
    pub const ALL: Self = Self { used: u128::MAX, used_exclusively: u128::MAX };

    #[inline]
    pub fn add(&mut self, id: ObjectId, is_exclusive: bool) {
        let used = 1 << scatter(id);
        self.join(Self { used, used_exclusively: if is_exclusive { used } else { 0 } });
    }

    #[inline]
    pub fn join(&mut self, other: Self) {
        self.used |= other.used;
        self.used_exclusively |= other.used_exclusively;
    }

    #[inline]
    pub fn has_used(&self, id: ObjectId) -> bool {
        self.used >> scatter(id) & 1 == 1
    }

    #[inline]
    pub fn has_used_exclusively(&self, id: ObjectId) -> bool {
        self.used_exclusively >> scatter(id) & 1 == 1
    }
}
