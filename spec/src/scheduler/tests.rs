use std::collections::HashSet;

use super::check::Protocol;
use super::{Bounds, KotlinPool, Pool, Summary, model_check};
use crate::Law;
use crate::search::{Broken, Counts, Order, Search};

const SMALL: Bounds = Bounds { core: 1, max: 2, tasks: 2, shutdown: false, refusals: 0 };

fn check_all(start: impl Protocol) -> Result<Counts, Broken> {
    model_check(start, u64::MAX)
}

#[test]
fn every_law_of_the_protocol_fires() {
    let counts = check_all(Pool::empty(Bounds { shutdown: true, refusals: 1, ..SMALL })).unwrap();
    use Law::*;
    let fired: Vec<_> = counts.fired.into_keys().collect();
    assert_eq!(fired, [Sched1, Sched6, Sched7, Sched8, Sched9, Sched10, Sched11]);
    assert!(counts.at_rest > 0);
}

#[test]
fn kotlins_order_loses_a_wake_up_and_ours_does_not() {
    let broken = check_all(KotlinPool::empty(SMALL)).unwrap_err();
    assert_eq!(broken.message, "a CPU task is queued, a permit is free, and no worker will look");
    assert_eq!(broken.visited, 23_736);
    // Worker 1 keeps the permit until the woken worker 2 has tried for it for the last time.
    let end = broken.trace[broken.trace.len() - 6..].join(" ");
    assert!(end.starts_with("(2, TakePermit) (1, GiveBackToPark) (2, Search)"), "{end}");
    assert_eq!(check_all(Pool::empty(SMALL)).map(|counts| counts.states), Ok(2679));
}

/// The states, steps and distinct summaries of a machine, with no law to stop the search.
fn size<P: Protocol>(start: P) -> (usize, usize, usize) {
    let mut search = Search::new(Order::DepthFirst);
    search.start(start, [()]);
    while let Some((state, ())) = search.next_move() {
        for (.., next) in search[state].successors().unwrap() {
            search.reach(state, (), next, [()]);
        }
    }
    let summaries: HashSet<_> = search.states().iter().map(P::summary).collect();
    (search.states().len(), search.graph.edges.iter().flatten().count(), summaries.len())
}

/// A machine that could do less would keep every law, so only its size shows the loss.
#[test]
fn the_machines_keep_their_sizes() {
    let wide = Bounds { core: 2, max: 3, ..SMALL };
    let troubled = Bounds { shutdown: true, refusals: 1, ..SMALL };
    assert_eq!(
        [wide, troubled].map(Pool::empty).map(size),
        [(6985, 19416, 45), (251699, 994649, 239)]
    );
    let counts = check_all(Pool::empty(SMALL)).unwrap();
    assert_eq!((counts.at_rest, counts.fired[&Law::Sched8]), (1, 2145));
    let two_cores = Bounds { core: 2, tasks: 1, ..SMALL };
    assert_eq!(
        [SMALL, two_cores].map(KotlinPool::empty).map(size),
        [(32042, 163402, 48), (1301, 4984, 18)]
    );
}

/// Goes from each state to the next, and from the last back to state `back_to` if there is one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Chain {
    at: u8,
    back_to: u8,
}

impl Protocol for Chain {
    type Step = ();

    fn bounds(&self) -> Bounds {
        SMALL
    }

    fn successors(&self) -> Result<Vec<((), Law, Self)>, Broken> {
        let next = if self.at < 3 { self.at + 1 } else { self.back_to };
        Ok(Vec::from_iter((next <= 3).then_some(((), Law::Sched8, Chain { at: next, ..*self }))))
    }

    fn summary(&self) -> Summary {
        Summary::default()
    }
}

#[test]
fn a_cycle_is_a_broken_law() {
    assert_eq!(check_all(Chain { at: 0, back_to: 4 }).map(|it| it.states), Ok(4));
    for back_to in 0..=3 {
        let broken = check_all(Chain { at: 0, back_to }).unwrap_err();
        assert_eq!(
            (&*broken.message, broken.visited, broken.trace.len()),
            ("workers can stay busy for ever without a task", 4, back_to.into())
        );
    }
}

#[test]
fn each_law_rejects_a_state_that_breaks_it() {
    let rest = Summary::default();
    let (closed, refused) = (Summary { closed: true, ..rest }, Summary { refused: true, ..rest });
    let (cpu, blocking) = (Some("a CPU task is queued"), Some("a blocking task is queued"));
    for (state, is_last, complaint) in [
        (Summary { running: [2, 0], active: 1, ..rest }, false, Some("more CPU tasks run")),
        (Summary { running: [1, 1], asleep: 1, ..rest }, false, Some("there are too many")),
        (Summary { queued: [0, 1], ..closed }, false, Some("a task is neither")),
        (Summary { asleep: 1, ..closed }, false, Some("a worker sleeps on")),
        (Summary { queued: [1, 0], running: [0, 1], ..rest }, false, cpu),
        (Summary { queued: [1, 0], running: [1, 0], ..rest }, false, None),
        (Summary { queued: [0, 1], running: [1, 0], ..rest }, false, blocking),
        (Summary { queued: [1, 1], running: [0, 2], ..rest }, false, None),
        (Summary { queued: [0, 1], running: [1, 0], ..refused }, false, None),
        (Summary { queued: [0, 1], running: [1, 0], asleep: 1, ..refused }, false, blocking),
        (Summary { queued: [0, 1], ..refused }, false, blocking),
        (Summary { active: 1, ..rest }, true, Some("a thread has no step")),
        (Summary { asleep: 2, ..rest }, false, None),
        (Summary { asleep: 2, ..rest }, true, Some("a spare worker")),
    ] {
        let message = state.check(SMALL, is_last).err().map(|broken| broken.message);
        let agrees =
            message.as_ref().zip(complaint).is_none_or(|(said, due)| said.starts_with(due));
        assert!(agrees && message.is_some() == complaint.is_some(), "{state:?}: {message:?}");
    }
}
