//! Calls that wait, which neither the Job nor a queue has. Their own tests cover the rest.

use std::convert::Infallible;

use super::{Event, Machine, Mismatch, judge};
use crate::Law;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Semaphore {
    permits: i8,
}

const ACQUIRE: i8 = -1;
const RELEASE: i8 = 1;

impl Machine for Semaphore {
    /// The change to the permits.
    type Op = i8;
    type Reply = &'static str;
    type Callback = Infallible;
    type Thrown = Infallible;
    /// The change, until it is made.
    type Call = Option<i8>;

    fn begin(&self, &change: &i8) -> Option<Option<i8>> {
        Some(Some(change))
    }

    fn choices(&self, call: &Option<i8>) -> usize {
        call.is_some_and(|change| self.permits + change >= 0).into()
    }

    fn step(&mut self, call: &mut Option<i8>, _: usize) -> (Law, Option<Infallible>) {
        self.permits += call.take().unwrap();
        (Law::Sched1, None)
    }

    fn reply(&self, call: &Option<i8>) -> Option<&'static str> {
        call.is_none().then_some("returns")
    }

    fn blame(&self, _: &Mismatch<Self>) -> Law {
        Law::Sched1
    }
}

#[test]
fn a_call_waits_exactly_as_long_as_the_machines_does() {
    let (waits, wakes) = ((0, Event::Call(ACQUIRE)), (0, Event::Return("returns")));
    let (releases, released) = ((1, Event::Call(RELEASE)), (1, Event::Return("returns")));
    let verdict = |events: &[&_]| {
        let events = Vec::from_iter(events.iter().copied().cloned());
        judge(Semaphore { permits: 0 }, &events, |_, _| true).map_err(|it| it.to_string())
    };
    assert_eq!(verdict(&[&waits]), Ok(Vec::new()));
    let in_order = vec![(1, Law::Sched1), (0, Law::Sched1)];
    assert_eq!(verdict(&[&waits, &releases, &wakes, &released]), Ok(in_order));
    let early = verdict(&[&waits, &wakes, &releases, &released]).unwrap_err();
    assert!(early.ends_with("thread 0, in -1, returns, which the spec cannot do there"), "{early}");
    let lost = verdict(&[&waits, &releases, &released]).unwrap_err();
    assert!(lost.ends_with("thread 0, in -1, stops where the spec returns"), "{lost}");
}
