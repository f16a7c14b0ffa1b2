//! A job's ordered list of children, listeners and causes.
//!
//! It is singly linked from the newest node, whose address shares the state word, so adding a node
//! and checking the phase are one CAS. Readers pin and follow `older`.
//!
//! Removal needs the way back. Those links are written by whoever holds the list's *claim*, which
//! nobody waits for: a thread that finds it taken leaves its dead node there and returns. So each
//! removal takes amortised constant time, and at rest the list holds no dead node.
//!
//! The holder lets go after each batch, and frees the batch before it looks again. A thread that
//! keeps leaving dead nodes therefore soon inherits them, and cannot hold another captive.

use std::iter::successors;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::node::{Link, Node, link};
use super::state::{Stage, State, StateWord};
use crate::sync::{AtomicPtr, AtomicUsize, Guard, UnsafeCell};

/// The other bits of the claim are the address of the newest dead node that waits, or zero.
const CLAIMED: usize = 1;

pub(super) struct List {
    pub(super) state: StateWord,
    claim: AtomicUsize,
    /// This node and all older ones are *indexed*: their `newer` link is set. The claim guards it.
    newest_indexed: UnsafeCell<Link>,
    /// No indexed node older than this one can satisfy [`List::oldest`]. Null: no indexed node can.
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

impl<'a> Nodes<'a> {
    /// # Safety
    /// `first` was in a list at some time since `_guard` was made.
    pub(super) unsafe fn from(first: Link, _guard: &'a Guard) -> Self {
        Self { next: first, protection: PhantomData }
    }
}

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
    successors(newest, |node| unsafe { node.as_ref().next_dead.with(|next| *next) })
}

fn raw(link: Link) -> *mut Node {
    link.map_or(ptr::null_mut(), NonNull::as_ptr)
}

impl List {
    pub(super) fn new(stage: Stage) -> Self {
        Self {
            state: StateWord::new(stage),
            claim: AtomicUsize::new(0),
            newest_indexed: UnsafeCell::new(None),
            candidate: AtomicPtr::new(ptr::null_mut()),
        }
    }

    pub(super) fn newest_first<'a>(&'a self, guard: &'a Guard) -> Nodes<'a> {
        // SAFETY: the state is read under the guard.
        unsafe { Nodes::from(self.state.load().newest(), guard) }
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
    pub(super) unsafe fn bury(&self, node: NonNull<Node>) {
        let mut seen = 0;
        loop {
            let next = if seen & CLAIMED == 0 { CLAIMED } else { node.addr().get() | CLAIMED };
            // ORDERING: Acquire as in `try_claim`. Release publishes `next_dead` to a later holder.
            match self.claim.compare_exchange(seen, next, AcqRel, Relaxed) {
                // SAFETY: we hold the claim, and the chain is ours.
                Ok(_) if next == CLAIMED => return unsafe { self.use_claim(Some(node), || ()) },
                Ok(_) => return,
                Err(current) => seen = current,
            }
            // SAFETY: only the burier writes this link, and before it hands the node over.
            unsafe { node.as_ref().next_dead.with_mut(|next| *next = link(seen & !CLAIMED)) };
        }
    }

    /// The oldest node that is `wanted`, or else a state that lists no node which was not considered.
    ///
    /// A node that is once not wanted must stay so. Then all calls together take linear time, but
    /// for the nodes that a stalled claim holder leaves to be read again.
    pub(super) fn oldest(
        &self,
        guard: &Guard,
        wanted: impl Fn(NonNull<Node>) -> bool,
    ) -> Result<NonNull<Node>, State> {
        // SAFETY: a removed node's `newer` was listed when it was removed, so the guard covers it.
        let newer = |node: &NonNull<Node>| follow(unsafe { &node.as_ref().newer });
        let oldest_indexed = || successors(follow(&self.candidate), newer).find(|&it| wanted(it));
        if self.try_claim(0) {
            // SAFETY: we hold the claim, and read the state under it.
            return unsafe {
                self.use_claim(None, || {
                    let state = self.state.load();
                    self.extend_index_to(state.newest());
                    let found = oldest_indexed();
                    point(&self.candidate, found);
                    found.ok_or(state)
                })
            };
        }
        if let Some(found) = oldest_indexed() {
            return Ok(found);
        }
        let state = self.state.load();
        // SAFETY: the state was read under the guard.
        let nodes = unsafe { Nodes::from(state.newest(), guard) };
        nodes.filter(|&node| wanted(node)).last().ok_or(state)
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
    unsafe fn use_claim<T>(&self, mut dead: Link, read: impl FnOnce() -> T) -> T {
        let result = read();
        loop {
            // SAFETY: the claim and the chain are ours.
            unsafe { dead_nodes(dead).for_each(|node| self.remove(node)) };
            // ORDERING: Release pairs with `try_claim` and `bury`.
            let left = self.claim.fetch_and(!CLAIMED, Release) & !CLAIMED;
            // SAFETY: we have just taken them out of the list.
            unsafe { dead_nodes(dead).for_each(|node| Node::retire(node)) };
            if left == 0 || !self.try_claim(left) {
                return result;
            }
            dead = link(left);
        }
    }

    /// Hands over every node.
    ///
    /// # Safety
    /// Nobody else can reach the list, and it is not used again.
    pub(super) unsafe fn drain(&self) -> Nodes<'_> {
        Nodes { next: self.state.load().newest(), protection: PhantomData }
    }
}

/// Both methods need the claim. As only its holder removes nodes, listed ones stay allocated.
impl List {
    /// Sets the way back for the nodes pushed since the last call.
    unsafe fn extend_index_to(&self, newest: Link) {
        // SAFETY: the claim guards the cell, and the nodes are listed.
        unsafe {
            let indexed = self.newest_indexed.with_mut(|cell| cell.replace(newest));
            let (mut oldest_added, mut next) = (None, newest);
            while let Some(node) = next.filter(|_| next != indexed) {
                (oldest_added, next) = (next, older(node));
                next.inspect(|older| point(&older.as_ref().newer, Some(node)));
            }
            if oldest_added.is_some() && follow(&self.candidate).is_none() {
                point(&self.candidate, oldest_added);
            }
        }
    }

    unsafe fn remove(&self, node: NonNull<Node>) {
        // SAFETY: the claim guards the cell, and the node and its neighbours are listed.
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
                if seen.newest() == Some(node)
                    && self.state.replace(seen, seen.with_newest(older)).is_ok()
                {
                    self.newest_indexed.with_mut(|cell| *cell = older);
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
