//! Runs a scenario on the checked build, and asks the spec whether its history is possible.

mod driver;

use std::fmt;
use std::ptr::NonNull;
use std::sync::Mutex;

use jobtree_checked as runtime;
use jobtree_checked::sys::{self, AtomicBool, UnsafeCell};
use jobtree_checked::{Job, JobKind, as_body_of, inspect};
use jobtree_engines::{History, Options, Recorder, Violation, race};
use jobtree_harness::{Case, applied};
use jobtree_spec::machine::{self, Event, EventOf};
use jobtree_spec::waiting::check::Scenario;
use jobtree_spec::waiting::{Item, Op, Reply, Undelivered, World};
use rustc_hash::FxHashSet;

use self::driver::Driver;
use crate::searches::search_suffix;

/// An element whose number is on the checked heap. So the engines fail an execution that leaks one,
/// drops one twice, or hands one over without a happens-before edge.
struct Parcel(NonNull<UnsafeCell<Item>>);

// SAFETY: a parcel owns the cell that it points to.
unsafe impl Send for Parcel {}

impl Parcel {
    fn new(item: Item) -> Self {
        let cell = sys::allocate(UnsafeCell::new(0));
        // SAFETY: the cell has just been allocated, and nobody else has it.
        unsafe { cell.as_ref().with_mut(|number| *number = item) };
        Self(cell)
    }

    fn open(self) -> Item {
        // SAFETY: the parcel owns the cell. If the runtime has copied the parcel, the checked heap
        // still has the memory, and reports it.
        unsafe { self.0.as_ref().with(|number| *number) }
    }
}

impl Drop for Parcel {
    fn drop(&mut self) {
        // SAFETY: the parcel owns the cell, and is not used after its drop.
        unsafe { sys::free(self.0) }
    }
}

/// A job whose body is whatever a thread runs in it.
struct Body(Job);

impl Body {
    fn new() -> Self {
        Self(inspect::scripted_job(0, JobKind::Launch, None, false, drop))
    }

    fn run<T>(&self, code: impl FnOnce() -> T) -> T {
        as_body_of(&self.0, code)
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}

/// An event, as a trace shows it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Line(EventOf<World>);

impl fmt::Debug for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.to_string();
        let rest = ["calls ", "returns "].iter().find_map(|verb| text.strip_prefix(verb));
        f.write_str(rest.unwrap_or(&text))
    }
}

fn record_call(op: &Op, call: impl FnOnce() -> Reply) -> Reply {
    Recorder::new().call(Line(Event::Call(op.clone())));
    let reply = call();
    Recorder::new().ret(Line(Event::Return(reply.clone())));
    reply
}

fn record_hook(item: Item) {
    Recorder::new().event(Line(Event::Callback(Undelivered(item))));
}

/// The case that runs `scenario` under a search. `title` says what a chosen race is about.
pub fn case(title: &str, scenario: Scenario, options: &Options) -> Case {
    let colon = if title.is_empty() { "" } else { ": " };
    let name = format!("{title}{colon}{scenario}{}", search_suffix(options));
    let allowed = Mutex::new(FxHashSet::default());
    Case::threads(name, options.clone(), move || {
        let history = execute(&scenario);
        let mut allowed = allowed.lock().expect("a failed execution holds no lock");
        if !allowed.contains(&history) {
            judge(&scenario, &history)?;
            allowed.insert(history);
        }
        Ok(())
    })
}

fn execute(scenario: &Scenario) -> History<Line> {
    let driver =
        Driver::new(&scenario.objects, scenario.waiters(), &Vec::from_iter(scenario.ops()));
    let call_all = |ops: &[Op]| ops.iter().for_each(|op| _ = driver.call(op));
    call_all(&scenario.setup);
    race(scenario.threads.len(), |thread| call_all(&scenario.threads[thread]));
    driver.finish(scenario.ops().flat_map(Op::items).max().map_or(0, |highest| highest + 1));
    Recorder::new().history()
}

fn judge(scenario: &Scenario, history: &History<Line>) -> Result<(), Violation> {
    let events = Vec::from_iter(history.entries().iter().map(|it| (it.thread, it.value.0.clone())));
    let start = World::new(&scenario.objects, scenario.waiters());
    let steps =
        machine::judge(start, &events, |earlier, later| history.precedes(earlier, later))
            .map_err(|impossible| Violation::new(impossible.law.id(), impossible.to_string()))?;
    // Thread 0's set-up and finish do not count: with them, every row would apply every law.
    steps.into_iter().filter(|&(thread, _)| thread > 0).for_each(|(_, law)| applied(law));
    Ok(())
}
