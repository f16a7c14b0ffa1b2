//! jobtree's protocol in a model check, which offers each thread every event that there is.
//!
//! Threads have no names here, so states that differ only by swapping threads are equal.

use super::check::{Protocol, require};
use super::event::{Event, Order};
use super::protocol::{Pool, THREADS};
use super::thread::Step;
use super::{Bounds, Kind, Summary};
use crate::Law;
use crate::search::Broken;

impl Pool {
    /// Every event, with the values that it would have now. `vacant` is the place for a new thread.
    fn events(&self, vacant: usize) -> Vec<Event> {
        use Event::*;
        let (census, unfinished) = (self.census, self.unfinished_blocking);
        let mut events = vec![Read(census), Wrote(census), Queued, Took(None), Ended, Dropped];
        events.extend([ReadUnfinished(unfinished), WroteUnfinished(unfinished)]);
        events.extend([Announced, Started(vacant), Stacked, Left]);
        events.extend(self.latest_sleeper().map(Popped));
        for kind in Kind::ALL {
            events.extend([Took(Some(kind)), Looked(kind, true), Looked(kind, false), Began(kind)]);
            events.extend((self.bounds.tasks > 0).then_some(Submits(kind)));
        }
        for order in [Order::Compute, Order::Block, Order::Stop] {
            events.extend([Ordered(order), Woke(order)]);
        }
        events.extend((self.bounds.tasks > 0 && self.summarise().queued[0] > 0).then_some(Moves));
        events.extend(self.bounds.shutdown.then_some(ShutsDown));
        events.extend((self.bounds.refusals > 0).then_some(Refused));
        events
    }

    /// Counts an event against the bounds, and forgets which thread is which and what no longer matters.
    fn settle(mut self, event: Event, vacant: usize) -> Self {
        match event {
            Event::Submits(_) | Event::Moves => self.bounds.tasks -= 1,
            Event::ShutsDown => self.bounds.shutdown = false,
            Event::Refused => self.bounds.refusals -= 1,
            _ => {}
        }
        if self.census.closed {
            // No law now asks whether a thread was refused, and no more are reserved.
            let starting = self.threads.iter().filter(|thread| thread.next == Step::Start).count();
            (self.refused, self.bounds.refusals) =
                (false, self.bounds.refusals.min(starting as u8));
        }
        self.threads[..=vacant].sort_unstable_by(|a, b| b.cmp(a));
        self
    }
}

impl Protocol for Pool {
    type Step = Step;

    fn bounds(&self) -> Bounds {
        self.bounds
    }

    fn successors(&self) -> Result<Vec<(Step, Law, Self)>, Broken> {
        let vacant = self.threads.partition_point(|thread| thread.next != Step::Done);
        assert!(vacant < THREADS, "the bounds allow more than {THREADS} threads at a time");
        let pops = self.threads[..vacant].iter().any(|thread| thread.next == Step::PopSleeper);
        require(
            !pops || self.latest_sleeper().is_some(),
            Law::Sched7,
            "an order finds no sleeper",
        )?;
        let (events, mut successors, mut next) = (self.events(vacant), Vec::new(), *self);
        // Equal threads have equal successors.
        for who in (0..=vacant).filter(|&it| it == 0 || self.threads[it] != self.threads[it - 1]) {
            for &event in &events {
                if self.is_up_to_date(who, event) && next.step(who, event) && next != *self {
                    let (step, law) = (self.threads[who].next, self.law(who, event));
                    successors.push((step, law, next.settle(event, vacant)));
                    next = *self;
                }
            }
        }
        Ok(successors)
    }

    fn follows_time_out(step: &Step) -> bool {
        *step == Step::SeeIfStillSpare
    }

    fn summary(&self) -> Summary {
        self.summarise()
    }
}
