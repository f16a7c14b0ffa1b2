//! Passes each step of the real scheduler to the spec's judge, as it happens.
//!
//! A recorded history would be part of each state of a search, and keep equal states apart. The
//! judge holds only the model's state, which mostly follows from the scheduler's own. Telling it is
//! no step, and nothing that it holds steers a thread.

use std::cell::RefCell;

use jobtree_checked::scheduling as real;
use jobtree_checked::sys::thread::{self, Thread};
use jobtree_engines::{Violation, monitor};
use jobtree_harness::applied;
use jobtree_spec::scheduler::{Census, Event, Judge, Kind, Order};
use jobtree_spec::search::Broken;

/// It judges nothing before [`Self::start`] or after [`Self::stop`].
#[derive(Default)]
pub(super) struct Monitor(RefCell<Option<Judge>>);

impl Monitor {
    pub fn start(&self, judge: Judge) {
        self.0.replace(Some(judge));
    }

    pub fn stop(&self) {
        self.0.take();
    }

    /// An event that the scheduler reports.
    pub fn hear(&self, event: real::Event<'_>) {
        self.ask(|judge, thread| judge.follow(thread, translate(event), applied));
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
            let answer = self.0.borrow_mut().as_mut().map_or(Ok(()), |it| question(it, thread));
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
