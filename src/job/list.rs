//! A job's ordered list of children, listeners and causes.
//!
//! It is singly linked from the newest node, whose address shares the state word, so adding a node
//! and checking the phase are one CAS. Readers pin and follow `older`.
//!
//! Removal needs the way back. Those links belong to whoever holds the list's *claim*, which nobody
//! waits for: a thread that finds it taken leaves its dead node with the holder and returns. So
//! each removal takes amortised constant time, and at rest the list holds no dead node.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::node::{Link, Node};
use super::state::{Stage, State, StateWord};
use crate::sync::{AtomicPtr, Guard, UnsafeCell};

const FREE: *mut Node = ptr::null_mut();
/// Any other value is the newest of the dead nodes left with the holder.
const CLAIMED: *mut Node = ptr::without_provenance_mut(1);

pub(super) struct List {
    pub(super) state: StateWord,
    claim: AtomicPtr<Node>,
    index: UnsafeCell<Index>,
}

/// What the claim holder knows.
#[derive(Default)]
struct Index {
    /// This node and all older ones have their `newer` link set.
    newest: Link,
    /// No indexed node older than this one can satisfy [`List::oldest`]. `None`: no indexed node can.
    candidate: Link,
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
    // ORDERING: Acquire pairs with the Release in `Index::remove`, so that a parent which no longer
    // meets a child sees all that the child did (`MEM-2`).
    // SAFETY: the caller's promise.
    NonNull::new(unsafe { node.as_ref() }.older.load(Acquire))
}

fn raw(link: Link) -> *mut Node {
    link.map_or(ptr::null_mut(), NonNull::as_ptr)
}

impl List {
    pub(super) fn new(stage: Stage) -> Self {
        Self {
            state: StateWord::new(stage),
            claim: AtomicPtr::new(FREE),
            index: UnsafeCell::new(Index::default()),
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
        while let Err(seen) = self.try_claim() {
            let earlier = NonNull::new(seen).filter(|_| seen != CLAIMED);
            // SAFETY: only the burier writes this link, and before it hands the node over.
            unsafe { node.as_ref().next_dead.with_mut(|next| *next = earlier) };
            // ORDERING: Release pairs with the swap in `release_claim` and publishes that link.
            if self.claim.compare_exchange(seen, node.as_ptr(), Release, Relaxed).is_ok() {
                return;
            }
        }
        // SAFETY: we hold the claim, and the node is listed.
        unsafe {
            self.index.with_mut(|index| (*index).remove(&self.state, node));
            self.release_claim();
        }
    }

    /// The oldest node that is `wanted`, and a state that lists no node which was not considered.
    ///
    /// A node that is once not wanted must stay so. Then all calls together take linear time.
    /// Only while another thread holds the claim does a call read the whole list.
    pub(super) fn oldest(
        &self,
        guard: &Guard,
        wanted: impl Fn(NonNull<Node>) -> bool,
    ) -> (State, Link) {
        if self.try_claim().is_err() {
            let state = self.state.load();
            // SAFETY: the state was read under the guard.
            let nodes = unsafe { Nodes::from(state.newest(), guard) };
            return (state, nodes.filter(|&node| wanted(node)).last());
        }
        let state = self.state.load();
        // SAFETY: we hold the claim, and read the state under it.
        unsafe {
            let found = self.index.with_mut(|index| {
                (*index).extend_to(state.newest());
                (*index).advance_to(wanted)
            });
            self.release_claim();
            (state, found)
        }
    }

    fn try_claim(&self) -> Result<(), *mut Node> {
        // ORDERING: Acquire pairs with the Release in `release_claim`, and guards the index.
        self.claim.compare_exchange(FREE, CLAIMED, Acquire, Relaxed).map(drop)
    }

    /// Removes what others left meanwhile, then lets go.
    unsafe fn release_claim(&self) {
        // ORDERING: Release pairs with `try_claim`.
        while self.claim.compare_exchange(CLAIMED, FREE, Release, Relaxed).is_err() {
            // ORDERING: Acquire pairs with the hand-over in `bury`.
            let mut dead = NonNull::new(self.claim.swap(CLAIMED, Acquire));
            while let Some(node) = dead {
                // SAFETY: the caller holds the claim, and the node stays listed until we remove it.
                unsafe {
                    dead = node.as_ref().next_dead.with(|next| *next);
                    self.index.with_mut(|index| (*index).remove(&self.state, node));
                }
            }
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

/// Every method needs the claim. As only its holder removes nodes, listed ones stay allocated.
impl Index {
    unsafe fn newer(node: NonNull<Node>) -> Link {
        // SAFETY: the claim guards `newer`.
        unsafe { node.as_ref().newer.with(|newer| *newer) }
    }

    unsafe fn set_newer(node: NonNull<Node>, to: Link) {
        // SAFETY: the claim guards `newer`.
        unsafe { node.as_ref().newer.with_mut(|newer| *newer = to) }
    }

    /// Sets the way back for the nodes pushed since the last call.
    unsafe fn extend_to(&mut self, newest: Link) {
        let mut oldest_added = None;
        let mut next = newest;
        while let Some(node) = next.filter(|_| next != self.newest) {
            oldest_added = next;
            // SAFETY: both nodes are listed.
            unsafe {
                next = older(node);
                next.inspect(|&older| Self::set_newer(older, Some(node)));
            }
        }
        self.newest = newest;
        self.candidate = self.candidate.or(oldest_added);
    }

    unsafe fn advance_to(&mut self, wanted: impl Fn(NonNull<Node>) -> bool) -> Link {
        while let Some(node) = self.candidate.filter(|&node| !wanted(node)) {
            // SAFETY: the candidate is listed.
            self.candidate = unsafe { Self::newer(node) };
        }
        self.candidate
    }

    unsafe fn remove(&mut self, state: &StateWord, node: NonNull<Node>) {
        // SAFETY: the node and its neighbours are listed.
        unsafe {
            let older = older(node);
            let newer = loop {
                if let Some(newer) = Self::newer(node) {
                    // ORDERING: Release pairs with `older`.
                    newer.as_ref().older.store(raw(older), Release);
                    break Some(newer);
                }
                let seen = state.load();
                self.extend_to(seen.newest());
                if self.newest == Some(node) && state.replace(seen, seen.with_newest(older)).is_ok()
                {
                    self.newest = older;
                    break None;
                }
            };
            older.inspect(|&older| Self::set_newer(older, newer));
            if self.candidate == Some(node) {
                self.candidate = newer;
            }
            Node::retire(node);
        }
    }
}
