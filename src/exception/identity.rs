//! What makes two handles the same exception.
//!
//! Most often that is one allocation. But an *alias* is another allocation that counts as its
//! original: a cancellation inside a user's error, or a copy that keeps a cycle from forming. The
//! original may be freed first and its address used again, so an alias also holds a serial number.

use std::hash::{Hash, Hasher};
use std::sync::atomic::Ordering::Relaxed;

use super::Exception;
use crate::sys::{Arc, AtomicU64, global};

global! {
    static LAST_SERIAL: AtomicU64 = AtomicU64::new(0);
}

pub(super) enum Identity {
    /// Not an alias. The serial number is zero until the exception has one.
    Original(AtomicU64),
    Alias {
        address: usize,
        serial: u64,
    },
}

impl Identity {
    pub(super) fn fresh() -> Self {
        Self::Original(AtomicU64::new(0))
    }

    pub(super) fn alias_of(original: &Exception) -> Self {
        if let Self::Original(serial) = &original.0.identity {
            // ORDERING: Relaxed. Whatever hands the alias to another thread publishes this too.
            let fresh = LAST_SERIAL.fetch_add(1, Relaxed) + 1;
            let _ = serial.compare_exchange(0, fresh, Relaxed, Relaxed);
        }
        Self::Alias { address: original.original_address(), serial: original.serial() }
    }
}

impl Exception {
    /// Where this very handle points, which for an alias is not its original.
    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    fn original_address(&self) -> usize {
        match self.0.identity {
            Identity::Original(_) => self.address(),
            Identity::Alias { address, .. } => address,
        }
    }

    fn serial(&self) -> u64 {
        match &self.0.identity {
            Identity::Original(serial) => serial.load(Relaxed),
            Identity::Alias { serial, .. } => *serial,
        }
    }
}

impl PartialEq for Exception {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || self.original_address() == other.original_address()
                && self.serial() == other.serial()
    }
}

impl Eq for Exception {}

impl Hash for Exception {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.original_address().hash(state);
    }
}
