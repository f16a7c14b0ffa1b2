//! A dispatcher with a thread of its own.

use std::io;

use super::event_loop::{LoopHandle, OwnThread};
use super::{Backend, Dispatcher, Placement, Runnable, Simulation, TimerUse};
use crate::exception::Result;

struct SingleThread {
    name: String,
    thread: OwnThread,
}

impl Backend for SingleThread {
    fn name(&self) -> &str {
        &self.name
    }

    fn dispatch(&self, task: Runnable, _: Placement) -> Result<()> {
        // The loop is open for as long as we exist.
        drop(self.thread.handle.post(task));
        Ok(())
    }

    fn timers(&self, _: TimerUse) -> Option<LoopHandle> {
        Some(self.thread.handle.clone())
    }

    fn is_running_here(&self) -> bool {
        self.thread.handle.is_running_here()
    }

    /// One thread needs no limit (`DISP-8`).
    fn view(&self, own: &Dispatcher, _: usize, _: &str) -> Dispatcher {
        own.clone()
    }
}

impl Dispatcher {
    /// Starts a thread called `name`, which runs tasks and timers in order.
    ///
    /// The thread ends once no clone of the dispatcher, and no job that runs on it, is left.
    /// In virtual time it is simulated. Fails if the system refuses the thread, or `name` has a NUL.
    pub fn single_thread(name: impl Into<String>) -> io::Result<Self> {
        let name = name.into();
        if name.contains('\0') {
            let message = format!("the thread name {name:?} must not contain a NUL");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        if let Some(simulated) = Simulation::with_current(|it| it.ordered_dispatcher(&name)) {
            return Ok(simulated);
        }
        let thread = OwnThread::spawn(name.clone())?;
        Ok(Self::from_backend(SingleThread { name, thread }))
    }
}
