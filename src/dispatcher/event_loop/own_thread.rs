//! Loops that have a thread to themselves, and the one that keeps time.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use super::{EventLoop, Lane, LoopHandle, Wake};
use crate::sync::{Arc, AtomicBool, lazy_global, thread};
use crate::time::Clock;

lazy_global! {
    static TIMER_THREAD: OwnThread =
        OwnThread::spawn("jobtree-timer".to_owned()).expect("the timer thread could not be started");
}

#[cfg(jt_checked)]
pub(in crate::dispatcher) fn end_timer_thread() {
    crate::sync::LazyGlobal::get(&TIMER_THREAD).inspect(|thread| thread.end());
}

/// A loop on the real clock, with a thread that runs it until this is dropped.
pub(in crate::dispatcher) struct OwnThread {
    pub(in crate::dispatcher) handle: LoopHandle,
    unwanted: Arc<AtomicBool>,
}

impl OwnThread {
    pub(in crate::dispatcher) fn spawn(name: String) -> io::Result<Self> {
        let event_loop = EventLoop::new(Clock::Real, None);
        let port = event_loop.port.clone();
        let unwanted = Arc::new(AtomicBool::new(false));
        let done = unwanted.clone();
        let run = move || event_loop.run_until(|| done.load(Relaxed));
        let wake = Wake::Unpark(thread::Builder::new().name(name).spawn(run)?.thread().clone());
        Ok(Self { handle: LoopHandle { port, wake, lane: Lane::FIRST }, unwanted })
    }

    fn end(&self) {
        // ORDERING: Relaxed, as the wake publishes it.
        self.unwanted.store(true, Relaxed);
        self.handle.wake();
    }
}

impl Drop for OwnThread {
    fn drop(&mut self) {
        self.end();
    }
}

impl LoopHandle {
    /// The thread that keeps time for all dispatchers which have no loop (`DISP-2`).
    pub(in crate::dispatcher) fn timer_thread() -> &'static LoopHandle {
        &TIMER_THREAD.handle
    }

    /// Its loop closes only under the checkers, and then has no heir.
    pub(super) fn is_timer_thread(&self) -> bool {
        Arc::ptr_eq(&self.port, &Self::timer_thread().port)
    }
}
