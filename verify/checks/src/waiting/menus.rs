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

/// Starts in which no channel is closed, and no job is cancelled.
fn undisturbed(menu: Menu) -> Menu {
    Menu { starts_closed: false, starts_cancelled: false, ..menu }
}

/// Leaves out the observers and the drops of handles.
fn only_changes(menu: Menu) -> Menu {
    Menu { has_every_op: false, ..menu }
}

fn with_just(waiters: usize, menu: Menu) -> Menu {
    Menu { waiters: waiters..=waiters, ..menu }
}

/// With a limit of one it is a mutex's.
fn semaphore(semantics: Semantics, limit: usize, most_waiters: usize) -> Menu {
    menu(Objects::semaphore(semantics, limit, limit), vec![Wait::One(Acquire)], most_waiters)
}

pub fn semaphores(tier: Tier) -> Vec<Menu> {
    match tier {
        Tier::Quick => vec![semaphore(Rust, 1, 1)],
        Tier::Default => vec![
            semaphore(Rust, 1, 2),
            with_just(3, undisturbed(semaphore(Rust, 1, 3))),
            semaphore(Rust, 2, 1),
            semaphore(Kotlin, 1, 1),
        ],
        Tier::Deep => vec![semaphore(Rust, 1, 3), semaphore(Rust, 2, 3), semaphore(Kotlin, 1, 3)],
    }
}

/// Kotlin has no stream, and no send that owns its element.
fn channel(semantics: Semantics, kind: (usize, Overflow), most_waiters: usize) -> Menu {
    let waits = match semantics {
        Kotlin => vec![Wait::One(Send(0, 0)), Wait::One(Receive(0))],
        Rust => vec![Wait::OwningSend(0, 0), Wait::One(Receive(0)), Wait::Stream(0)],
    };
    // One element more than the capacity needs a reservation, which only a waiter has.
    let most_buffered = kind.0.clamp(1, 2);
    Menu { most_buffered, ..menu(Objects::channels(semantics, &[kind]), waits, most_waiters) }
}

fn under_both(kinds: &[(usize, Overflow)], most_waiters: usize) -> impl Iterator<Item = Menu> {
    kinds.iter().flat_map(move |&kind| BOTH.map(|semantics| channel(semantics, kind, most_waiters)))
}

/// A rendezvous with so many waiters, of which none is a stream.
fn crowded(waiters: usize) -> impl Iterator<Item = Menu> {
    under_both(&[RENDEZVOUS], waiters).map(move |mut menu| {
        menu.waiting.truncate(2);
        menu.starting.truncate(2);
        with_just(waiters, only_changes(menu))
    })
}

pub fn channels(tier: Tier) -> Vec<Menu> {
    let larger = |menu: Menu| Menu { most_buffered: menu.most_buffered + 1, ..menu };
    match tier {
        Tier::Quick => under_both(&[RENDEZVOUS], 1).map(undisturbed).map(only_changes).collect(),
        Tier::Default => under_both(&[RENDEZVOUS], 1)
            .chain(under_both(&KINDS[1..], 0))
            .chain(
                under_both(&KINDS[1..3], 1).map(|it| with_just(1, only_changes(undisturbed(it)))),
            )
            .chain(crowded(2).map(undisturbed))
            .collect(),
        Tier::Deep => under_both(&KINDS, 2).map(larger).chain(crowded(3)).collect(),
    }
}

/// Two channels, and selects that receive from both, send to both, or also wait for a job or a time.
pub fn selects(tier: Tier) -> Vec<Menu> {
    let of = |semantics| {
        let select = |clauses: &[_]| Wait::Select(clauses.into());
        let (receives, sends) =
            (select(&[Receive(0), Receive(1)]), select(&[Send(1, 0), Send(0, 0)]));
        let timed = select(&[Receive(0), Send(1, 0), Join, Timeout]);
        let kinds = [RENDEZVOUS, tier.pick(RENDEZVOUS, RENDEZVOUS, HOLDS_ONE)];
        let waiting = vec![timed, sends.clone(), receives.clone()];
        let all = only_changes(menu(Objects::channels(semantics, &kinds), waiting.clone(), 1));
        match tier {
            Tier::Quick => {
                let (waiting, starting) = (waiting[..1].into(), Vec::new());
                Menu { waiting, starting, most_buffered: 0, ..undisturbed(all) }
            }
            Tier::Default => {
                Menu { starting: vec![sends, receives], most_buffered: 1, ..undisturbed(all) }
            }
            Tier::Deep => {
                let others = [select(&[Send(0, 0), Join]), select(&[Send(0, 0), Receive(0)])];
                Menu { starting: [[sends, receives], others].concat(), most_buffered: 1, ..all }
            }
        }
    };
    BOTH.map(of).into()
}

/// Weak memory has several times the states, so each tier takes about what the one below it does.
pub fn under_weak_memory(tier: Tier) -> Vec<Menu> {
    let small = |menu| only_changes(undisturbed(menu));
    match tier {
        Tier::Quick => vec![undisturbed(semaphore(Rust, 1, 1)), small(channel(Rust, HOLDS_ONE, 0))],
        Tier::Default => [semaphore(Rust, 1, 1), undisturbed(channel(Rust, HOLDS_ONE, 0))]
            .into_iter()
            .chain(channels(Tier::Quick))
            .chain(selects(Tier::Quick))
            .collect(),
        Tier::Deep => {
            [semaphores, channels, selects].iter().flat_map(|it| it(Tier::Default)).collect()
        }
    }
}
