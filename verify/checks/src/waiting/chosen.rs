//! Races of three threads, or of several calls on a thread, for the parts that no pair reaches.

use jobtree_spec::job::Semantics::{self, Kotlin, Rust};
use jobtree_spec::waiting::Clause::{self, Acquire, Join, Receive, Send, Timeout};
use jobtree_spec::waiting::Op::{
    Cancel, CancelChannel, Close, Drop, DropReceiver, DropSender, EndJob, FreePermits, IsClosed,
    Len, Poll, ReceiveWouldWait, Release, Resume, Ring, Start, TryAcquire, TryReceive, TrySend,
};
use jobtree_spec::waiting::check::Scenario;
use jobtree_spec::waiting::{Item, Objects, Op, Overflow, Wait, WaiterId};

use self::Size::{Huge, Large, Medium, Small};
use super::menus::{HOLDS_ONE, RENDEZVOUS, UNLIMITED};

/// How many states a race has under sequential consistency. Weak memory has about ten times as many.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    /// Hundreds.
    Small,
    /// A few thousand.
    Medium,
    /// Up to about 150,000.
    Large,
    /// Three threads that all change one queue.
    Huge,
}

/// A race, and what it is about.
pub struct Race {
    pub title: &'static str,
    pub size: Size,
    pub scenario: Scenario,
}

/// The objects and the set-up that some races share.
struct Setup(Vec<Objects>, Vec<Op>);

impl Setup {
    fn race(&self, title: &'static str, size: Size, threads: &[&[Op]]) -> Vec<Race> {
        let threads = Vec::from_iter(threads.iter().map(|ops| ops.to_vec()));
        let scenario = |objects: &Objects| Scenario {
            objects: objects.clone(),
            setup: self.1.clone(),
            threads: threads.clone(),
        };
        self.0.iter().map(|it| Race { title, size, scenario: scenario(it) }).collect()
    }
}

const BOTH: &[Semantics] = &[Kotlin, Rust];

fn channels(semantics: &[Semantics], kinds: &[(usize, Overflow)], setup: &[Op]) -> Setup {
    Setup(semantics.iter().map(|&it| Objects::channels(it, kinds)).collect(), setup.to_vec())
}

/// A semaphore with no free permit, and so many waiters.
fn queue_of(waiters: WaiterId) -> Setup {
    Setup(vec![Objects::semaphore(Rust, 0, 2)], (0..waiters).map(acquire).collect())
}

fn acquire(waiter: WaiterId) -> Op {
    Start(waiter, Wait::One(Acquire))
}

fn send(waiter: WaiterId, item: Item) -> Op {
    Start(waiter, Wait::One(Send(0, item)))
}

fn receive(waiter: WaiterId) -> Op {
    Start(waiter, Wait::One(Receive(0)))
}

fn select(waiter: WaiterId, clauses: &[Clause]) -> Op {
    Start(waiter, Wait::Select(clauses.to_vec()))
}

pub fn races() -> Vec<Race> {
    let mut races = Vec::from_iter(
        [lists(), permits(), offers(), senders(), buffers(), wakes(), selects(), meeting_selects()]
            .into_iter()
            .flatten()
            .flatten(),
    );
    races.sort_by_key(|race| race.size);
    races
}

/// The semaphore has the same list of waiters as a channel, and takes fewer steps around it.
#[rustfmt::skip]
fn lists() -> Vec<Vec<Race>> {
    vec![
        queue_of(3).race("the middle leaves as the oldest are served", Large, &[&[Drop(1)], &[Release, Release]]),
        queue_of(3).race("the middle leaves as its neighbours do", Large, &[&[Drop(1)], &[Drop(2), Drop(0)]]),
        queue_of(2).race("the newest leaves as others join", Large, &[&[Drop(1)], &[acquire(2), acquire(3)]]),
        queue_of(1).race("a join stalls as the newest leaves again", Large, &[&[acquire(1)], &[acquire(2), Drop(2)]]),
        queue_of(2).race("a reader stalls as the end changes twice", Large, &[&[acquire(2)], &[Drop(1), acquire(3), Drop(3)]]),
        Setup(queue_of(1).0, vec![acquire(0), acquire(1), Drop(1), acquire(1)])
            .race("a reader stalls as an end comes back", Large, &[&[Release], &[Drop(1), acquire(2)]]),
        channels(&[Rust], &[RENDEZVOUS], &[receive(0), receive(1), Drop(1), receive(1)])
            .race("a look stalls as an end comes back", Small, &[&[Len(0)], &[Drop(1), receive(2)]]),
        channels(&[Rust], &[RENDEZVOUS], &[receive(0), receive(1)])
            .race("a look stalls as its link is changed twice", Medium, &[&[Len(0)], &[receive(2), Drop(1), Drop(2)]]),
        queue_of(2).race("a release stalls as the queue empties and fills", Large, &[&[Release], &[Drop(0), Drop(1), acquire(2)]]),
        queue_of(3).race("two neighbours leave as the oldest is served", Huge, &[&[Drop(1)], &[Drop(2)], &[Release]]),
        queue_of(2).race("the newest leaves, one joins and one is served", Huge, &[&[Drop(1)], &[acquire(2)], &[Release]]),
    ]
}

#[rustfmt::skip]
fn permits() -> Vec<Vec<Race>> {
    vec![
        queue_of(2).race("a cancelled waiter runs as it is served", Medium, &[&[Cancel(0), Poll(0)], &[Release]]),
        queue_of(1).race("nobody overtakes a waiter", Small, &[&[Release, FreePermits], &[TryAcquire, Poll(0)]]),
        queue_of(0).race("a waiter joins and leaves as permits come", Small, &[&[acquire(0), Drop(0)], &[Release, TryAcquire]]),
        queue_of(1).race("two releases meet a drop", Large, &[&[Release], &[Release], &[Drop(0)]]),
        queue_of(1).race("a release meets a cancel and a poll", Medium, &[&[Release], &[Cancel(0)], &[Poll(0)]]),
    ]
}

#[rustfmt::skip]
fn offers() -> Vec<Vec<Race>> {
    let waiting = channels(BOTH, &[RENDEZVOUS], &[receive(0)]);
    let reserved = |wait| channels(&[Rust], &[RENDEZVOUS], &[receive(0), TrySend(0, 0), Start(1, wait)]);
    let (receiver, stream) = (reserved(Wait::One(Receive(0))), reserved(Wait::Stream(0)));
    vec![
        waiting.race("a second offer comes after the receiver has run", Medium, &[&[TrySend(0, 0)], &[TrySend(0, 1), Poll(0)]]),
        waiting.race("a second offer comes after the receiver has gone", Medium, &[&[TrySend(0, 0)], &[TrySend(0, 1), Drop(0)]]),
        waiting.race("an offer stalls as its receiver is replaced", Small, &[&[TrySend(0, 0)], &[Drop(0), receive(1)]]),
        waiting.race("an offer meets a cancel of its receiver, which runs", Small, &[&[TrySend(0, 0)], &[Cancel(0), Poll(0)]]),
        waiting.race("an offer meets a close", Medium, &[&[TrySend(0, 0)], &[Close(0, None), Poll(0)]]),
        waiting.race("an offer meets a cancel of the channel", Medium, &[&[TrySend(0, 0)], &[CancelChannel(0, 1), Poll(0)]]),
        receiver.race("an offer meets a close that leaves its receiver waiting", Large, &[&[TrySend(0, 1)], &[Close(0, None), Poll(1)]]),
        stream.race("an offer meets a close that leaves its stream waiting", Large, &[&[TrySend(0, 1)], &[Close(0, None), TryReceive(0)]]),
        receiver.race("an offer meets a reservation that is passed on", Large, &[&[TrySend(0, 1)], &[Drop(0), Poll(1)]]),
        channels(BOTH, &[RENDEZVOUS], &[DropSender(0, 1), receive(0)])
            .race("the last sender goes as its receiver is cancelled and runs", Small, &[&[DropSender(0, 0)], &[Cancel(0), Poll(0)]]),
        channels(BOTH, &[RENDEZVOUS], &[receive(0), receive(1)])
            .race("a close tells two receivers as one is offered an element", Large, &[&[TrySend(0, 0)], &[Close(0, None)]]),
        waiting.race("two offers meet a cancel of their receiver", Huge, &[&[TrySend(0, 0)], &[TrySend(0, 1)], &[Cancel(0)]]),
        waiting.race("an offer, a close and a drop", Huge, &[&[TrySend(0, 0)], &[Close(0, None)], &[Drop(0)]]),
    ]
}

#[rustfmt::skip]
fn senders() -> Vec<Vec<Race>> {
    let full = channels(BOTH, &[HOLDS_ONE], &[TrySend(0, 0), send(0, 1)]);
    let behind = channels(&[Rust], &[RENDEZVOUS], &[receive(0), TrySend(0, 0), send(1, 1)]);
    let empty = channels(BOTH, &[RENDEZVOUS], &[]);
    vec![
        full.race("room is made as its sender is cancelled and runs", Small, &[&[TryReceive(0)], &[Cancel(0), Poll(0)]]),
        full.race("nobody overtakes a sender", Medium, &[&[TryReceive(0)], &[TrySend(0, 2), Poll(0)]]),
        full.race("a cancel of the channel meets a look and its sender", Medium, &[&[CancelChannel(0, 1)], &[IsClosed(0), Poll(0)]]),
        full.race("a cancel of the channel meets a close and a receive", Large, &[&[CancelChannel(0, 1)], &[Close(0, None), TryReceive(0)]]),
        behind.race("a receive passes a reservation that is used", Medium, &[&[TryReceive(0)], &[Poll(1), Poll(0)]]),
        behind.race("a receive passes a reservation that is given back", Large, &[&[TryReceive(0)], &[Drop(0), TryReceive(0)]]),
        empty.race("a sender is seen, and cancelled before it suspends", Small, &[&[send(0, 0)], &[ReceiveWouldWait(0), Cancel(0)]]),
        channels(BOTH, &[RENDEZVOUS], &[send(0, 0), send(1, 1)])
            .race("a cancel fails two senders as one is received from", Large, &[&[TryReceive(0)], &[CancelChannel(0, 1)]]),
        full.race("a receive, a cancel of the channel and of its sender", Huge, &[&[TryReceive(0)], &[CancelChannel(0, 1)], &[Cancel(0)]]),
    ]
}

#[rustfmt::skip]
fn buffers() -> Vec<Vec<Race>> {
    let holding = |count| channels(&[Rust], &[UNLIMITED], &Vec::from_iter((0..count).map(|it| TrySend(0, it))));
    let conflated = channels(&[Rust], &[(1, Overflow::DropOldest)], &[TrySend(0, 0)]);
    vec![
        holding(2).race("a receive stalls as its nodes are freed", Small, &[&[TryReceive(0)], &[TryReceive(0), TryReceive(0), TrySend(0, 2)]]),
        holding(1).race("a send stalls as the buffer empties and fills", Small, &[&[TrySend(0, 1)], &[TryReceive(0), TrySend(0, 2), TrySend(0, 3)]]),
        holding(0).race("two sends meet two receives", Small, &[&[TrySend(0, 0), TrySend(0, 1)], &[TryReceive(0), TryReceive(0)]]),
        holding(2).race("a look stalls as its version is replaced", Small, &[&[Len(0)], &[TryReceive(0), TryReceive(0)]]),
        conflated.race("a receive stalls as its element is displaced", Small, &[&[TryReceive(0)], &[TrySend(0, 1), TrySend(0, 2)]]),
        holding(0).race("the last senders go after a send", Small, &[&[TrySend(0, 0), DropSender(0, 0)], &[DropSender(0, 1)]]),
        holding(2).race("the last receivers go after a receive", Small, &[&[TryReceive(0), DropReceiver(0, 0)], &[DropReceiver(0, 1)]]),
        holding(2).race("two readers stall on one version", Medium, &[&[Len(0)], &[TryReceive(0)], &[TryReceive(0)]]),
        holding(1).race("two sends meet a receive", Huge, &[&[TrySend(0, 1)], &[TrySend(0, 2)], &[TryReceive(0)]]),
    ]
}

/// A waiter that is polled because it was woken must be ready.
#[rustfmt::skip]
fn wakes() -> Vec<Vec<Race>> {
    let waiting = |op| channels(BOTH, &[RENDEZVOUS], &[op]);
    vec![
        queue_of(1).race("a release wakes", Small, &[&[Release], &[Resume(0)]]),
        waiting(receive(0)).race("a send wakes", Small, &[&[TrySend(0, 0)], &[Resume(0)]]),
        waiting(receive(0)).race("a close wakes", Small, &[&[Close(0, Some(1))], &[Resume(0)]]),
        waiting(send(0, 0)).race("a receive wakes", Small, &[&[TryReceive(0)], &[Resume(0)]]),
        waiting(send(0, 0)).race("a cancel wakes", Small, &[&[Cancel(0)], &[Resume(0)]]),
        waiting(send(0, 0)).race("a cancel of the channel wakes", Small, &[&[CancelChannel(0, 1)], &[Resume(0)]]),
    ]
}

#[rustfmt::skip]
fn selects() -> Vec<Vec<Race>> {
    let two = |setup: &[Op]| channels(BOTH, &[RENDEZVOUS, RENDEZVOUS], setup);
    let timed = two(&[select(0, &[Receive(0), Join, Timeout])]);
    vec![
        two(&[]).race("a select is served as its next clause becomes ready", Small, &[&[select(0, &[Receive(0), Receive(1)])], &[Close(1, None), TrySend(0, 0)]]),
        two(&[select(0, &[Receive(0), Receive(1)])]).race("two offers meet a select, which runs", Small, &[&[TrySend(0, 0)], &[TrySend(1, 1), Poll(0)]]),
        timed.race("a timeout meets an offer, and the select runs", Small, &[&[Ring], &[TrySend(0, 0), Poll(0)]]),
        timed.race("a timeout, an offer and a job's end", Small, &[&[Ring], &[TrySend(0, 0)], &[EndJob]]),
    ]
}

#[rustfmt::skip]
pub fn meeting_selects() -> Vec<Vec<Race>> {
    let two = channels(BOTH, &[RENDEZVOUS, RENDEZVOUS], &[]);
    vec![
        two.race("two selects meet in opposite orders", Large, &[&[select(0, &[Receive(0), Receive(1)])], &[select(1, &[Send(1, 0), Send(0, 1)])]]),
        two.race("two selects each send what the other receives", Large, &[&[select(0, &[Send(0, 0), Receive(1)])], &[select(1, &[Send(1, 1), Receive(0)])]]),
    ]
}
