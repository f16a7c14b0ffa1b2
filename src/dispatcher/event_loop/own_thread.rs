//! Event loops that have a thread to themselves, including the shared timer thread.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use super::{EventLoop, Lane, LoopHandle, Ringers, Wake};
use crate::dispatcher::refused_thread;
use crate::exception::Result;
use crate::stack::GrowingStack;
use crate::sys::{Arc, AtomicBool, lazy_global, thread};
use crate::time::Clock;

lazy_global! {
    /// The shared timer thread. The stack is empty for as long as the system refuses to start it.
    static TIMER_THREAD: GrowingStack<OwnThread> = {
        let started = GrowingStack::new();
        OwnThread::spawn_timer_thread().into_iter().for_each(|thread| started.push(thread));
        started
    };
}

#[cfg(jt_checked)]
pub(in crate::dispatcher) fn end_timer_thread() {
    crate::sys::LazyGlobal::get(&TIMER_THREAD)
        .inspect(|started| started.newest_first().for_each(OwnThread::end));
}

/// A loop on the real clock, with a thread that runs it until this is dropped.
pub(in crate::dispatcher) struct OwnThread {
    pub(in crate::dispatcher) handle: LoopHandle,
    unwanted: Arc<AtomicBool>,
}

impl OwnThread {
    pub(in crate::dispatcher) fn spawn(name: String) -> io::Result<Self> {
        Self::spawn_with(name, None)
    }

    fn spawn_timer_thread() -> io::Result<Self> {
        Self::spawn_with("jobtree-timer".to_owned(), Some(Ringers::new()))
    }

    fn spawn_with(name: String, ringers: Option<Ringers>) -> io::Result<Self> {
        let mut event_loop = EventLoop::new(Clock::Real, None);
        event_loop.can_be_shared = ringers.is_some();
        event_loop.ringers = ringers.map(RefCell::new);
        let port = event_loop.port.clone();
        let unwanted = Arc::new(AtomicBool::new(false));
        let done = unwanted.clone();
        let run = move || {
            let event_loop = Rc::new(event_loop);
            event_loop.run_until(|| done.load(Relaxed), |_| None);
            // Whatever is still queued here belongs to coroutines that outlived their
            // `run_blocking`.
            event_loop.finish();
        };
        let wake = Wake::Unpark(thread::Builder::new().name(name).spawn(run)?.thread().clone());
        Ok(Self { handle: LoopHandle { port, wake, lane: Lane::PLAIN }, unwanted })
    }

    fn end(&self) {
        // ORDERING: Relaxed, as the wake publishes it.
        // MUTANT: thread-woken-before-told-to-end
        self.unwanted.store(true, Relaxed);
        // MUTANT: thread-woken-before-told-to-end
        self.handle.wake();
    }
}

impl Drop for OwnThread {
    fn drop(&mut self) {
        self.end();
    }
}

impl LoopHandle {
    /// The thread that keeps time for all dispatchers which have no loop (`DISP-2`). If the system
    /// has refused it so far, each call tries again.
    #[inline]
    pub(in crate::dispatcher) fn timer_thread() -> Result<&'static LoopHandle> {
        let started = TIMER_THREAD.newest_first().next();
        started.map_or_else(Self::start_timer_thread, |thread| Ok(&thread.handle))
    }

    #[cold]
    fn start_timer_thread() -> Result<&'static LoopHandle> {
        let fresh = OwnThread::spawn_timer_thread().map_err(|error| refused_thread(&error))?;
        Ok(&TIMER_THREAD.push_if_empty(fresh).handle)
    }
}
