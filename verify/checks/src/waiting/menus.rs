//! What each tier makes its pairs of.

use jobtree_harness::Tier;
use jobtree_spec::job::Semantics::{self, Kotlin, Rust};
use jobtree_spec::waiting::Clause::{Acquire, Join, Receive, Send, Timeout};
use jobtree_spec::waiting::check::Menu;
use jobtree_spec::waiting::{Objects, Overflow, Wait};

const BOTH: [Semantics; 2] = [Kotlin, Rust];
pub const RENDEZVOUS: (usize, Overflow) = (0, Overflow::Wait);
pub const HOLDS_ONE: (usize, Overflow) = (1, Overflow::Wait);
pub const UNLIMITED: (usize, Overflow) = (usize::MAX, Overflow::Wait);
const KINDS: [(usize, Overflow); 6] = [
    RENDEZVOUS,
    HOLDS_ONE,
    (2, Overflow::Wait),
    UNLIMITED,
    (1, Overflow::DropOldest),
    (1, Overflow::DropLatest),
];

fn menu(objects: Objects, waits: Vec<Wait>, most_waiters: usize) -> Menu {
    Menu {
        objects,
        waiting: waits.clone(),
        starting: waits,
        waiters: 0..=most_waiters,
        most_buffered: 2,
        starts_closed: true,
        starts_cancelled: true,
        has_every_op: true,
    }
}

/// A mutex's semaphore, and one of two permits.
pub fn semaphores(most_waiters: usize) -> Vec<Menu> {
    let of = |semantics, limit| {
        menu(Objects::semaphore(semantics, limit, limit), vec![Wait::One(Acquire)], most_waiters)
    };
    vec![of(Rust, 1), of(Rust, 2), of(Kotlin, 1)]
}

/// Kotlin has no stream, and no send that owns its element.
fn channel(semantics: Semantics, kind: (usize, Overflow), most_waiters: usize) -> Menu {
    let waits = match semantics {
        Kotlin => vec![Wait::One(Send(0, 0)), Wait::One(Receive(0))],
        Rust => vec![Wait::OwningSend(0, 0), Wait::One(Receive(0)), Wait::Stream(0)],
    };
    menu(Objects::channels(semantics, &[kind]), waits, most_waiters)
}

fn under_both(kinds: &[(usize, Overflow)], most_waiters: usize) -> Vec<Menu> {
    let both = |&kind| BOTH.map(|semantics| channel(semantics, kind, most_waiters));
    kinds.iter().flat_map(both).collect()
}

pub fn channels(tier: Tier) -> Vec<Menu> {
    match tier {
        Tier::Quick => under_both(&KINDS[..1], 1),
        Tier::Default => under_both(&KINDS, 1),
        Tier::Deep => under_both(&KINDS, 2),
    }
}

pub fn selects(_tier: Tier) -> Vec<Menu> {
    let of = |semantics| {
        let starting = [[Receive(0), Receive(1)], [Send(1, 0), Send(0, 0)], [Send(0, 0), Join]];
        let starting = starting.map(|clauses| Wait::Select(clauses.into())).to_vec();
        let timed = Wait::Select(vec![Receive(0), Send(1, 0), Timeout]);
        Menu {
            waiting: [starting.clone(), vec![timed]].concat(),
            most_buffered: 1,
            starts_closed: false,
            has_every_op: false,
            ..menu(Objects::channels(semantics, &[RENDEZVOUS, HOLDS_ONE]), starting, 1)
        }
    };
    BOTH.map(of).into()
}
