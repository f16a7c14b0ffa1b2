//! A job's ordered list of children, listeners and causes.
//!
//! It is singly linked from the newest node, whose address shares the state word, so adding a node
//! and checking the phase are one CAS. Readers follow `older`.
//!
//! Removal needs the way back. Those links are written by whoever holds the list's *claim*, which
//! nobody waits for: a thread that finds it taken leaves its dead node there and returns. So each
//! removal takes amortised constant time, and at rest the list holds no dead node.
//!
//! The holder lets go after each batch, and frees the batch before it looks again. A thread that
//! keeps leaving dead nodes therefore soon inherits them, and cannot hold another captive.
//!
//! A reader without the claim counts itself, and pins. If the holder finds no reader once it has
//! removed a batch, that is out of reach at once. Otherwise it waits for a grace period.

use std::iter::successors;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::node::{Link, Node, link};
use super::state::{Stage, State, StateWord};
use crate::sys::{self, AtomicPtr, AtomicUsize, Guard};

/// The other bits of the claim are the address of the newest dead node that waits, or zero.
const CLAIMED: usize = 1;

pub(super) struct List {
    pub(super) state: StateWord,
    claim: AtomicUsize,
    /// One more than there are [`Reader`]s, since a count must not rise from zero.
    readers: AtomicUsize,
    /// A node is *indexed* once a claim holder has set the `newer` link of each older one. No indexed
    /// node older than this one can satisfy [`List::with_oldest`]. Null: no indexed node can.
    candidate: AtomicPtr<Node>,
}

/// The nodes from one to the oldest. It meets every node that stays listed while it runs.
pub(super) struct Nodes<'a> {
    next: Link,
    protection: PhantomData<&'a ()>,
}

impl Iterator for Nodes<'_> {
    type Item = NonNull<Node>;

    fn next(&mut self) -> Link {
        let node = self.next?;
        // SAFETY: whatever the lifetime stands for keeps each reachable node allocated.
        self.next = unsafe { older(node) };
        Some(node)
    }
}

/// While it lives, each node that is in the list, or has been since it was made, stays allocated.
pub(super) struct Reader<'a> {
    list: &'a List,
    _pin: Guard,
}

impl Reader<'_> {
    /// The list's state, and its nodes from the newest.
    pub(super) fn snapshot(&self) -> (State, Nodes<'_>) {
        let state = self.list.state.load();
        (state, Nodes { next: state.newest(), protection: PhantomData })
    }

    pub(super) fn newest_first(&self) -> Nodes<'_> {
        self.snapshot().1
    }

    /// # Safety
    /// The node is in the list.
    pub(super) unsafe fn older_than(&self, node: NonNull<Node>) -> Nodes<'_> {
        // SAFETY: the caller's promise.
        Nodes { next: unsafe { older(node) }, protection: PhantomData }
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        // ORDERING: Release pairs with `has_reader`, so that this reader's use comes before a free.
        // MUTANT: reader-leaves-early
        sys::count_down(&self.list.readers, 1, Release);
    }
}

/// The oldest node that is wanted, or else a state that lists no node which was not considered.
pub(super) type Oldest = Result<NonNull<Node>, State>;

/// # Safety
/// The node is allocated.
pub(super) unsafe fn older(node: NonNull<Node>) -> Link {
    // ORDERING: Acquire pairs with the Release in `List::remove`, so that a parent which no longer
    // meets a child sees all that the child did (`MEM-2`).
    // SAFETY: the caller's promise.
    link(unsafe { node.as_ref() }.older.load(Acquire).addr())
}

/// Reads a `newer` link or the candidate.
fn follow(index_link: &AtomicPtr<Node>) -> Link {
    // ORDERING: Acquire pairs with `point`, so that a reader without the claim sees the node.
    NonNull::new(index_link.load(Acquire))
}

fn point(index_link: &AtomicPtr<Node>, to: Link) {
    // ORDERING: Release pairs with `follow`.
    index_link.store(raw(to), Release);
}

/// # Safety
/// The nodes chained from `newest` are the caller's, and each stays allocated until it is yielded.
unsafe fn dead_nodes(newest: Link) -> impl Iterator<Item = NonNull<Node>> {
    // SAFETY: the caller's promise. `successors` reads a node's link before it yields the node.
    let next = |node: &NonNull<Node>| unsafe { node.as_ref().next_dead.with(|next| *next) };
    successors(newest, move |node| link(raw(next(node)).addr()))
}

fn raw(link: Link) -> *mut Node {
    link.map_or(ptr::null_mut(), NonNull::as_ptr)
}

impl List {
    pub(super) fn new(stage: Stage) -> Self {
        Self {
            state: StateWord::new(stage),
            claim: AtomicUsize::new(0),
            readers: AtomicUsize::new(1),
            candidate: AtomicPtr::new(ptr::null_mut()),
        }
    }

    pub(super) fn read(&self) -> Reader<'_> {
        sys::count_up(&self.readers, 1);
        // ORDERING: Acquire pairs with `has_reader`, so no node is met that was taken for unread.
        // It reads this thread's count or a later one, which go on from that release.
        // MUTANT: reader-leaves-early
        self.readers.load(Acquire);
        Reader { list: self, _pin: sys::pin() }
    }

    /// If not, every later reader sees what this thread has removed.
    #[inline]
    fn has_reader(&self) -> bool {
        // ORDERING: an exchange, so that a reader counts itself before it or after it. Acquire
        // pairs with those that have left, and Release with those to come.
        self.readers.compare_exchange(1, 1, AcqRel, Relaxed).is_err()
    }

    /// Adds `node` and moves from `seen` to the flags of `next`, in one step.
    ///
    /// # Safety
    /// The node is not shared yet, and counts the list among its owners.
    pub(super) unsafe fn try_push(
        &self,
        seen: State,
        next: State,
        node: NonNull<Node>,
    ) -> Result<(), State> {
        // SAFETY: the caller's promise.
        unsafe { node.as_ref() }.older.store(raw(seen.newest()), Relaxed);
        self.state.replace(seen, next.with_newest(Some(node)))
    }

    /// Adds `node` unless the state is one that `refuses`. Either way, returns the state that decided.
    ///
    /// # Safety
    /// As for [`Self::try_push`].
    pub(super) unsafe fn push_unless(
        &self,
        node: NonNull<Node>,
        refuses: impl Fn(State) -> bool,
    ) -> Result<State, State> {
        let mut seen = self.state.load();
        while !refuses(seen) {
            // SAFETY: the caller's promise.
            match unsafe { self.try_push(seen, seen, node) } {
                Ok(()) => return Ok(seen),
                Err(current) => seen = current,
            }
        }
        Err(seen)
    }

    /// Takes a dead node out of the list, or leaves that to the claim holder.
    ///
    /// # Safety
    /// The node is in this list, and the caller is the one whose [`Node::unlink`] succeeded.
    #[inline]
    pub(super) unsafe fn bury(&self, node: NonNull<Node>) {
        // SAFETY: the caller's promise.
        unsafe { self.bury_and(node, || ()) };
    }

    /// As [`Self::bury`]. If that takes the claim, it also does as [`Self::with_oldest`].
    ///
    /// # Safety
    /// As for [`Self::bury`].
    #[inline]
    pub(super) unsafe fn bury_and_with_oldest<T>(
        &self,
        node: NonNull<Node>,
        wanted: impl Fn(NonNull<Node>) -> bool,
        act: impl FnOnce(Oldest) -> T,
    ) -> Option<T> {
        // SAFETY: the caller's promise. The closure runs under the claim.
        unsafe { self.bury_and(node, || act(self.oldest_under_claim(wanted))) }
    }

    #[inline]
    unsafe fn bury_and<T>(&self, node: NonNull<Node>, read: impl FnOnce() -> T) -> Option<T> {
        let mut seen = 0;
        loop {
            let next = if seen & CLAIMED == 0 { CLAIMED } else { node.addr().get() | CLAIMED };
            // ORDERING: Acquire as in `try_claim`. Release publishes `next_dead` to a later holder.
            match self.claim.compare_exchange(seen, next, AcqRel, Relaxed) {
                Ok(_) if next == CLAIMED => {
                    // SAFETY: we hold the claim, and the chain is ours.
                    return Some(unsafe { self.use_claim(Some(node), read) });
                }
                Ok(_) => return None,
                Err(current) => seen = current,
            }
            // SAFETY: only the burier writes this link, and before it hands the node over.
            // MUTANT: second-dead-node-forgotten
            unsafe { node.as_ref().next_dead.with_mut(|next| *next = link(seen & !CLAIMED)) };
        }
    }

    /// Finds the oldest node that is `wanted`. No listed node is freed until `act` returns, so no
    /// address is reused either. Neither closure may run user code.
    ///
    /// A node that is once not wanted must stay so. Then all calls together take linear time, but
    /// for the nodes that a stalled claim holder leaves to be read again.
    pub(super) fn with_oldest<T>(
        &self,
        wanted: impl Fn(NonNull<Node>) -> bool,
        act: impl FnOnce(Oldest) -> T,
    ) -> T {
        // MUTANT: list-spin-lock
        if self.try_claim(0) {
            // SAFETY: we hold the claim.
            return unsafe { self.use_claim(None, || act(self.oldest_under_claim(wanted))) };
        }
        let reader = self.read();
        // SAFETY: we are a reader.
        act(unsafe { self.oldest_indexed(&wanted) }.map(Ok).unwrap_or_else(|| {
            let (state, nodes) = reader.snapshot();
            nodes.filter(|&node| wanted(node)).last().ok_or(state)
        }))
    }

    /// # Safety
    /// The caller is a [`Reader`], or holds the claim.
    #[inline]
    unsafe fn oldest_indexed(&self, wanted: impl Fn(NonNull<Node>) -> bool) -> Link {
        let mut node = follow(&self.candidate)?;
        while !wanted(node) {
            // SAFETY: a removed node's `newer` was listed when it was removed.
            node = follow(unsafe { &node.as_ref().newer })?;
        }
        Some(node)
    }

    /// Takes the claim, and the dead nodes that wait, if its word is `expected`.
    fn try_claim(&self, expected: usize) -> bool {
        // ORDERING: Acquire pairs with the Release in `use_claim` and `bury`. It guards the index.
        self.claim.compare_exchange(expected, CLAIMED, Acquire, Relaxed).is_ok()
    }

    /// Runs `read`, removes the `dead` chain and lets go. Then does as much for what others left
    /// meanwhile, unless one of them has taken over.
    ///
    /// # Safety
    /// The caller holds the claim, and took the chain with it.
    #[inline]
    unsafe fn use_claim<T>(&self, mut dead: Link, read: impl FnOnce() -> T) -> T {
        let result = read();
        loop {
            // SAFETY: the claim and the chain are ours.
            unsafe { dead_nodes(dead).for_each(|node| self.remove(node)) };
            // ORDERING: Release pairs with `try_claim` and `bury`.
            let left = self.claim.fetch_sub(CLAIMED, Release) - CLAIMED;
            let has_reader = dead.is_some() && self.has_reader();
            // SAFETY: we have just taken them out of the list.
            unsafe { dead_nodes(dead).for_each(|node| Node::retire(node, has_reader)) };
            // MUTANT: r5-dead-nodes-pile-up
            if left == 0 || !self.try_claim(left) {
                return result;
            }
            dead = link(left);
        }
    }

    /// The state, and every node, which it hands over.
    ///
    /// # Safety
    /// Nobody else can reach the list, and it is not used again.
    pub(super) unsafe fn drain(&self) -> (State, Nodes<'_>) {
        let state = self.state.load();
        (state, Nodes { next: state.newest(), protection: PhantomData })
    }
}

/// These methods need the claim. As only its holder removes nodes, listed ones stay allocated.
impl List {
    #[inline]
    unsafe fn oldest_under_claim(&self, wanted: impl Fn(NonNull<Node>) -> bool) -> Oldest {
        let state = self.state.load();
        // SAFETY: the caller holds the claim, and the state was read under it.
        let found = unsafe {
            self.extend_index_to(state.newest());
            self.oldest_indexed(wanted)
        };
        point(&self.candidate, found);
        found.ok_or(state)
    }

    /// Sets the way back for the nodes pushed since the last call.
    #[inline]
    unsafe fn extend_index_to(&self, newest: Link) {
        let Some(mut node) = newest else { return };
        // SAFETY: the nodes are listed.
        while let Some((next, way_back)) = unsafe { older(node).map(|it| (it, &it.as_ref().newer)) }
            && follow(way_back).is_none()
        {
            point(way_back, Some(node));
            node = next;
        }
        if follow(&self.candidate).is_none() {
            point(&self.candidate, Some(node));
        }
    }

    unsafe fn remove(&self, node: NonNull<Node>) {
        // SAFETY: the node and its neighbours are listed.
        unsafe {
            let older = older(node);
            let newer = loop {
                if let Some(newer) = follow(&node.as_ref().newer) {
                    // ORDERING: Release pairs with `older`.
                    newer.as_ref().older.store(raw(older), Release);
                    break Some(newer);
                }
                let seen = self.state.load();
                self.extend_index_to(seen.newest());
                // MUTANT: r5-removal-unlists-newcomer
                if seen.newest() == Some(node)
                    && self.state.replace(seen, seen.with_newest(older)).is_ok()
                {
                    break None;
                }
            };
            older.inspect(|older| point(&older.as_ref().newer, newer));
            if follow(&self.candidate) == Some(node) {
                point(&self.candidate, newer);
            }
        }
    }
}
