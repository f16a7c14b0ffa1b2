//! Runs a search on another OS thread, and abandons that thread if the search fails.
//!
//! Unwinding out of a failed execution would run destructors on broken state, could be caught by
//! the code under test, and can abort the process. So nothing unwinds: the thread sends its report
//! and sleeps for good, and what it holds is leaked.

use std::cell::Cell;
use std::sync::mpsc::{self, Sender};

use crate::report::{Report, Statistics};

/// Sends searches to an OS thread that runs them. The thread ends when this is dropped.
type SearchThread = Sender<Box<dyn FnOnce() + Send>>;

enum Ending {
    Finished((Report, Statistics)),
    Abandoned((Report, Statistics)),
}

thread_local! {
    /// On the caller's thread. It is kept for the next search, as most take less time than starting one.
    static IDLE_THREAD: Cell<Option<SearchThread>> = const { Cell::new(None) };
    /// On the search's thread.
    static TO_CALLER: Cell<Option<Sender<Ending>>> = const { Cell::new(None) };
}

/// Waits for `search` to return its report, or to [`abandon`] its thread with one.
pub fn run(search: impl FnOnce() -> (Report, Statistics) + Send + 'static) -> (Report, Statistics) {
    let (sender, receiver) = mpsc::channel();
    let thread = IDLE_THREAD.take().unwrap_or_else(start_thread);
    let search = Box::new(move || {
        TO_CALLER.set(Some(sender));
        send(Ending::Finished(search()));
    });
    thread.send(search).expect("an idle thread waits for a search");
    match receiver.recv().expect("a search always reports") {
        Ending::Finished(report) => {
            IDLE_THREAD.set(Some(thread));
            report
        }
        Ending::Abandoned(report) => report,
    }
}

/// Ends the search that is running on this thread, without unwinding.
pub fn abandon(report: (Report, Statistics)) -> ! {
    send(Ending::Abandoned(report));
    loop {
        std::thread::park();
    }
}

fn start_thread() -> SearchThread {
    let (thread, searches): (SearchThread, _) = mpsc::channel();
    std::thread::spawn(move || searches.into_iter().for_each(|search| search()));
    thread
}

fn send(ending: Ending) {
    let sender = TO_CALLER.take().expect("a search reports once");
    sender.send(ending).expect("the caller waits for the report");
}
