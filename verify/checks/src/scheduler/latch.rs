//! How the tasks of a scenario wait for each other.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use jobtree_checked::sys::AtomicUsize;
use jobtree_checked::sys::thread::{self, Thread};

/// Opens once it has had so many arrivals. Its count is changed by Relaxed updates: the searches see
/// them, and they order nothing.
pub(super) struct Latch {
    left: AtomicUsize,
    /// The searches cannot see this lock. It is used only straight after a step on `left`, which
    /// they see.
    waiters: Mutex<Vec<Thread>>,
}

impl Latch {
    pub fn new(count: usize) -> Self {
        Self { left: AtomicUsize::new(count), waiters: Mutex::default() }
    }

    pub fn arrive(&self) {
        if self.left.fetch_sub(1, Relaxed) == 1 {
            let waiters =
                std::mem::take(&mut *self.waiters.lock().expect("it is never held for long"));
            waiters.iter().for_each(Thread::unpark);
        }
    }

    pub fn wait(&self) {
        let is_shut = || self.left.fetch_add(0, Relaxed) > 0;
        if is_shut() {
            self.waiters.lock().expect("it is never held for long").push(thread::current());
            thread::park();
            while is_shut() {
                thread::park();
            }
        }
    }
}
