//! What each tier makes its pairs of.

use jobtree_harness::Tier;
use jobtree_spec::job::Semantics::{self, Kotlin, Rust};
use jobtree_spec::waiting::Clause::{Acquire, Join, Receive, Send, Timeout};
use jobtree_spec::waiting::check::Calls::{self, All, Endings, Transfers};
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
        calls: All,
    }
}

/// These calls, from the starts in which no channel is closed and no job is cancelled.
fn undisturbed(calls: Calls, menu: Menu) -> Menu {
    Menu { starts_closed: false, starts_cancelled: false, calls, ..menu }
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
            with_just(3, undisturbed(All, semaphore(Rust, 1, 3))),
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

/// Just so many waiters, of which none is a stream.
fn crowded(kinds: &[(usize, Overflow)], waiters: usize) -> impl Iterator<Item = Menu> {
    under_both(kinds, waiters).map(move |mut menu| {
        menu.waiting.truncate(2);
        menu.starting.truncate(2);
        with_just(waiters, menu)
    })
}

pub fn channels(tier: Tier) -> Vec<Menu> {
    let one_waiter = |kind, calls| {
        BOTH.map(|semantics| with_just(1, undisturbed(calls, channel(semantics, kind, 1))))
    };
    let fuller = |menu: Menu| Menu { most_buffered: menu.most_buffered + 1, ..menu };
    match tier {
        Tier::Quick => under_both(&[RENDEZVOUS], 1).map(|it| undisturbed(Endings, it)).collect(),
        Tier::Default => under_both(&[RENDEZVOUS], 1)
            .chain(under_both(&KINDS[1..], 0))
            .chain(one_waiter(HOLDS_ONE, Endings))
            .chain(KINDS[2..].iter().flat_map(|&kind| one_waiter(kind, Transfers)))
            .chain(crowded(&[RENDEZVOUS], 2).map(|it| undisturbed(Transfers, it)))
            .collect(),
        Tier::Deep => under_both(&KINDS, 1)
            .map(fuller)
            .chain(crowded(&KINDS[..2], 2).map(|it| Menu { calls: Endings, ..it }))
            .chain(crowded(&KINDS[..2], 3).map(|it| undisturbed(Transfers, it)))
            .collect(),
    }
}

/// Two channels, and selects that receive from both, send to both, or also wait for a job or a time.
pub fn selects(tier: Tier) -> Vec<Menu> {
    let select = |clauses: &[_]| Wait::Select(clauses.into());
    let (receives, sends) = (select(&[Receive(0), Receive(1)]), select(&[Send(1, 0), Send(0, 0)]));
    let waiting =
        [select(&[Receive(0), Send(1, 0), Join, Timeout]), sends.clone(), receives.clone()];
    let of = |semantics| {
        let menu = |second, starting: &[Wait]| Menu {
            waiting: waiting.to_vec(),
            most_buffered: 1,
            calls: Endings,
            ..menu(Objects::channels(semantics, &[RENDEZVOUS, second]), starting.to_vec(), 1)
        };
        let plain = |starting| undisturbed(Endings, menu(RENDEZVOUS, starting));
        let both = [sends.clone(), receives.clone()];
        let others =
            [sends.clone(), select(&[Send(0, 0), Join]), select(&[Send(0, 0), Receive(0)])];
        match tier {
            Tier::Quick => vec![Menu { most_buffered: 0, calls: Transfers, ..plain(&[]) }],
            // Two selects that meet beside a third have over a million states.
            Tier::Default => vec![with_just(0, plain(&both)), with_just(1, plain(&both[..1]))],
            Tier::Deep => vec![plain(&both), menu(HOLDS_ONE, &others)],
        }
    };
    BOTH.into_iter().flat_map(of).collect()
}

/// Weak memory has several times the states, so each tier takes about what the one below it does.
pub fn under_weak_memory(tier: Tier) -> Vec<Menu> {
    let (mutex, buffer) = (semaphore(Rust, 1, 1), channel(Rust, HOLDS_ONE, 0));
    match tier {
        Tier::Quick => vec![undisturbed(All, mutex), undisturbed(Endings, buffer)],
        Tier::Default => [
            mutex,
            undisturbed(All, buffer),
            undisturbed(Endings, channel(Kotlin, RENDEZVOUS, 1)),
            undisturbed(Transfers, channel(Rust, RENDEZVOUS, 1)),
        ]
        .into_iter()
        .chain(selects(Tier::Quick))
        .collect(),
        Tier::Deep => {
            [semaphores(Tier::Default), channels(Tier::Default), selects(Tier::Quick)].concat()
        }
    }
}
