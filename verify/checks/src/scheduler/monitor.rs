//! Passes each step of the real scheduler to the spec's judge, as it happens.
//!
//! A recorded history would be part of each state of a search, and keep equal states apart. The
//! judge holds only the model's state, which mostly follows from the scheduler's own. Telling it is
//! no step, and nothing that it holds steers a thread.

use std::cell::{Cell, RefCell};

use jobtree_checked::scheduling as real;
use jobtree_checked::sys::UnsafeCell;
use jobtree_checked::sys::thread::{self, Thread};
use jobtree_engines::{Violation, monitor};
use jobtree_harness::applied;
use jobtree_spec::scheduler::{Census, Event, Judge, Kind, Order};
use jobtree_spec::search::Broken;

/// As many as a [`Judge`] can follow.
const THREADS: usize = 7;

/// It judges nothing before [`Self::start`] or after [`Self::stop`].
#[derive(Default)]
pub(super) struct Monitor {
    judge: RefCell<Option<Judge>>,
    has_weak_memory: Cell<bool>,
    /// By thread, plain memory that a waker writes and its sleeper reads. The engines report a data
    /// race on it unless the wake-up orders the two.
    wake_ups: [UnsafeCell<()>; THREADS],
}

impl Monitor {
    pub fn start(&self, core: usize, max: usize, has_weak_memory: bool) {
        self.judge.replace(Some(Judge::new(core as u8, max as u8, has_weak_memory)));
        self.has_weak_memory.set(has_weak_memory);
    }

    pub fn stop(&self) {
        self.judge.take();
    }

    /// An event that the scheduler reports.
    pub fn hear(&self, event: real::Event<'_>) {
        self.ask(|judge, thread| judge.follow(thread, translate(event), applied));
        match event {
            _ if !self.has_weak_memory.get() => {}
            real::Event::Popped(sleeper) => self.wake_ups[number(sleeper)].with_mut(|_| ()),
            real::Event::Woke(_) => self.wake_ups[number(&thread::current())].with(|_| ()),
            _ => {}
        }
    }

    /// An event that a task or a caller reports.
    pub fn note(&self, event: Event) {
        self.ask(|judge, thread| judge.follow(thread, event, applied));
    }

    /// Makes a call of the scheduler, which begins with `event`.
    pub fn call(&self, event: Event, call: impl FnOnce()) {
        self.note(event);
        call();
        self.ask(|judge, thread| judge.follow_return(thread));
    }

    /// No other thread can run, even if time passes.
    pub fn note_rest(&self, has_keep_alive: bool) {
        self.ask(|judge, _| judge.follow_rest(has_keep_alive));
    }

    fn ask(&self, question: impl FnOnce(&mut Judge, usize) -> Result<(), Broken>) {
        let thread = number(&thread::current());
        monitor(|| {
            let answer = self.judge.borrow_mut().as_mut().map_or(Ok(()), |it| question(it, thread));
            answer.map_err(|broken| Violation::new(broken.law.id(), broken.message))
        });
    }
}

fn number(thread: &Thread) -> usize {
    thread.id().number()
}

fn translate(event: real::Event<'_>) -> Event {
    let small = |count: usize| u8::try_from(count).unwrap_or(u8::MAX);
    let census = |real::Census { permits, idle, workers, closed }| {
        let [permits, idle, workers] = [permits, idle, workers].map(small);
        Census { permits, idle, workers, closed }
    };
    let kind = |order| if order == real::Order::Compute { Kind::Cpu } else { Kind::Blocking };
    let order = |order| match order {
        real::Order::Compute => Order::Compute,
        real::Order::Block => Order::Block,
        real::Order::Stop => Order::Stop,
    };
    match event {
        real::Event::Read(read) => Event::Read(census(read)),
        real::Event::Wrote(written) => Event::Wrote(census(written)),
        real::Event::ReadUnfinished(count) => Event::ReadUnfinished(small(count)),
        real::Event::WroteUnfinished(count) => Event::WroteUnfinished(small(count)),
        real::Event::Announced => Event::Announced,
        real::Event::Moves => Event::Moves,
        real::Event::Took(taken) => Event::Took(taken.map(kind)),
        real::Event::Looked(wanted, saw) => Event::Looked(kind(wanted), saw),
        real::Event::Started(Some(worker)) => Event::Started(number(worker)),
        real::Event::Started(None) => Event::Refused,
        real::Event::Stacked => Event::Stacked,
        real::Event::Popped(sleeper) => Event::Popped(number(sleeper)),
        real::Event::Ordered(given) => Event::Ordered(order(given)),
        real::Event::Woke(given) => Event::Woke(order(given)),
        real::Event::Left => Event::Left,
    }
}
