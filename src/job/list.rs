//! A job's ordered list of children, listeners and causes. A job gets it with its first entry.
//!
//! ```text
//! List  head: phase and ──► node ──older──► node ──older──► node      newest first
//!                                ◄──newer──      ◄──newer──  ▲
//!       candidate ───────────────────────────────────────────┘        where the search for a child goes on
//!       left_dead ──► node ──next_dead──► node                        dead, and still in the list above
//!       access: CLAIMED, DEAD_LEFT, ABANDONED, EMPTIED, users, readers
//! ```
//!
//! Adding a node and checking the phase are one exchange on `head`, at which the node is added.
//! A node leaves at the update that clears its `LINKED`, and is *dead* from then on. Taking it out
//! of the chain is done later, by whoever holds the list's *claim*. Nobody waits for the claim: a thread
//! that finds it taken leaves its dead nodes to the holder. So each removal takes amortised constant time.
//!
//! 1. Only the claim's holder removes a node, or writes `newer`, `candidate`, or the `older` of a
//!    listed node.
//! 2. A node keeps its share `LISTED` while it is in the chain. After its removal it keeps it for a
//!    grace period, if the list had a reader as the claim was let go. A reader is counted and pinned.
//!    So each node that the claim's holder or a reader meets stays allocated until that one leaves.
//! 3. A list is part of its job's memory. The job keeps its share `IN_USE` until it has `ABANDONED` the
//!    list, the list has been `EMPTIED`, and nobody is in it. So a node that is in the chain can
//!    always reach its list, even if the job has been destroyed.
//! 4. Whoever clears a listed node's `LINKED` gets its [`DeadNode`], and so owns its `next_dead`.
//! 5. A cause is unlinked only when its job is destroyed, so it lives as long as any handle to that.

use std::iter::successors;
use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::node::{Block, Class, Entry, Link, Node, Unreachable, Vtable, link};
use super::state::{PHASE, Stage, State};
use super::status::{
    AWAITED, CLIMBED, HAS_CAUSE, IN_USE, LINKED, LISTED, REFERENCE, STAGE, with_new_reference,
};
use crate::cell::Pointer;
use crate::exception::Exception;
use crate::sys::{self, AtomicPtr, AtomicU64, AtomicUsize, Guard};

/// The head of a list whose job still has its state in its status word. No stage has this number.
const UNSET: usize = STAGE as usize;

const CLAIMED: u64 = 1 << 0;
/// There is work for the claim's next holder.
const DEAD_LEFT: u64 = 1 << 1;
/// The job has been destroyed, so all its nodes are dead.
const ABANDONED: u64 = 1 << 2;
/// It is abandoned, and its last node has been removed.
const EMPTIED: u64 = 1 << 3;
/// Keeps the list allocated, and meets no node.
const USER: u64 = 1 << 4;
const READER: u64 = 1 << 40;

pub(super) struct List {
    head: AtomicUsize,
    access: Access,
    left_dead: AtomicPtr<Node>,
    /// A node is *indexed* once a claim holder has set the `newer` link of each older one. No indexed
    /// node older than this one can satisfy [`Reading::oldest`]. Null: no indexed node can.
    candidate: AtomicPtr<Node>,
    /// Spares readers a search. Null for a moment after the first cause is recorded, and for good if
    /// that cause has no node.
    first_cause: AtomicPtr<Node>,
    /// The cause that won, or null for the first. It is written between sealing and the final state.
    final_cause: AtomicPtr<Node>,
    /// The job's id, or zero until somebody asks.
    pub(super) id: AtomicU64,
    pub(super) owner: NonNull<Node>,
}

/// Who is in a list.
struct Access(AtomicU64);

impl Access {
    /// Returns the word as it was.
    #[inline]
    fn change(&self, change: impl Fn(u64) -> u64) -> u64 {
        // ORDERING: AcqRel pairs with itself. It passes the index from one claim holder to the next. A
        // reader's use of a node comes before its free, or else its removal before the reader's entry.
        self.0.fetch_update(AcqRel, Relaxed, |it| Some(change(it))).unwrap_or_else(|it| it)
    }
}

type CauseBlock = Block<(), Exception>;

static CAUSE: Vtable = CauseBlock::vtable(Class::Cause);
static WAITING_PARENT: Vtable = Block::<(), ()>::vtable(Class::WaitingParent);

fn raw(link: Link) -> *mut Node {
    link.map_or(ptr::null_mut(), NonNull::as_ptr)
}

/// Reads a `newer` link or the candidate.
#[inline]
fn follow(index_link: &AtomicPtr<Node>) -> Link {
    // ORDERING: Acquire pairs with `point`, so that a reader without the claim sees the node.
    NonNull::new(index_link.load(Acquire))
}

#[inline]
fn point(index_link: &AtomicPtr<Node>, to: Link) {
    // ORDERING: Release pairs with `follow`.
    index_link.store(raw(to), Release);
}

/// The state and the nodes of a list.
impl List {
    pub(super) fn allocate(owner: NonNull<Node>) -> NonNull<Self> {
        let null = || AtomicPtr::new(ptr::null_mut());
        let list = sys::allocate(Self {
            head: AtomicUsize::new(UNSET),
            access: Access(AtomicU64::new(0)),
            left_dead: null(),
            candidate: null(),
            first_cause: null(),
            final_cause: null(),
            id: AtomicU64::new(0),
            owner,
        });
        // For `as_pointer`.
        list.expose_provenance();
        list
    }

    /// Unlike a reference, the result may be kept, and used to free the list.
    #[inline]
    pub(super) fn as_pointer(&self) -> NonNull<Self> {
        let pointer = ptr::with_exposed_provenance_mut(ptr::from_ref(self).addr());
        NonNull::new(pointer).expect("a reference is not null")
    }

    /// `None` if the job's status word still holds its state.
    #[inline]
    pub(super) fn state(&self) -> Option<State<'_>> {
        // ORDERING: Acquire pairs with the Release in `exchange_head`.
        // MUTANT: state-loaded
        let word = self.head.load(Acquire);
        (word != UNSET).then_some(State { word, list: Some(self) })
    }

    /// Takes over the state that the job's status word was left with, and returns the present one.
    pub(super) fn begin_at(&self, status: u64) -> State<'_> {
        let word = State::of_status(status).word;
        self.exchange_head(UNSET, word).err().unwrap_or(State { word, list: Some(self) })
    }

    /// Every write of the head is an exchange, so all form one release sequence: whoever reads a
    /// state sees the nodes listed in it, and what came before each earlier transition (`MEM-1`).
    #[inline]
    fn exchange_head(&self, seen: usize, next: usize) -> Result<(), State<'_>> {
        // ORDERING: Release publishes the node or transition to `state`. Acquire, because `seen`
        // can recur after a push and a removal, whose writes the caller must then see too.
        // MUTANT: r6-relaxed-registration
        // MUTANT: state-replaced
        let exchanged = self.head.compare_exchange(seen, next, AcqRel, Acquire);
        exchanged.map(drop).map_err(|word| State { word, list: Some(self) })
    }

    /// Moves from `seen` to `stage`, or returns the state that stands in the way.
    #[inline]
    pub(super) fn advance(&self, seen: State<'_>, stage: Stage) -> Result<(), State<'_>> {
        self.exchange_head(seen.word, seen.at(stage).word)
    }

    pub(super) fn new_cause(&self, exception: Exception) -> Unlisted<'_> {
        // SAFETY: invariant 1 of nodes: the vtable is this block type's.
        let (_, unlisted) =
            unsafe { CauseBlock::allocate(&CAUSE, (0, Some(self)), (), || exception) };
        unlisted.expect("it is for a list")
    }

    pub(super) fn new_waiting_parent(&self) -> Unlisted<'_> {
        // SAFETY: invariant 1 of nodes: the vtable is this block type's.
        let (_, unlisted) = unsafe { Block::allocate(&WAITING_PARENT, (0, Some(self)), (), || ()) };
        unlisted.expect("it is for a list")
    }

    /// Takes the claim, or else becomes a reader.
    #[inline]
    pub(super) fn read(&self) -> Reading<'_> {
        // MUTANT: list-spin-lock
        let has_claim = self.enter(READER);
        Reading { list: self, pin: (!has_claim).then(sys::pin) }
    }
}

/// A node that was made for a list and has yet to be pushed. Dropping this takes it off that course.
#[must_use]
pub(super) struct Unlisted<'j> {
    list: &'j List,
    node: NonNull<Node>,
}

impl<'j> Unlisted<'j> {
    /// # Safety
    /// The node is new and for this list, and the result owns its `LINKED` and `LISTED` (invariant 2).
    #[inline]
    pub(super) unsafe fn new(list: &'j List, node: NonNull<Node>) -> Self {
        Self { list, node }
    }

    /// Adds the node and moves from `seen` to `phase`, in one step.
    #[inline]
    fn try_push(&self, seen: State<'_>, phase: usize) -> Result<(), State<'j>> {
        // SAFETY: invariant 2: `LISTED` is ours.
        unsafe { self.node.as_ref() }.older.store(raw(link(seen.word & !PHASE)), Relaxed);
        self.list.exchange_head(seen.word, self.node.addr().get() | phase)
    }

    /// Adds the node, unless the state is one that `refuses`. The list has had the state `seen`.
    /// Either way, returns the state that decided.
    #[inline]
    pub(super) fn push_unless(
        self,
        mut seen: State<'j>,
        refuses: impl Fn(State<'_>) -> bool,
    ) -> Result<State<'j>, State<'j>> {
        while !refuses(seen) {
            match self.try_push(seen, seen.word & PHASE) {
                Ok(()) => {
                    mem::forget(self);
                    return Ok(seen);
                }
                Err(current) => seen = current,
            }
        }
        Err(seen)
    }

    /// Records a cause and moves from `seen` to `stage`, in one step.
    pub(super) fn record(
        self,
        seen: State<'_>,
        stage: Stage,
    ) -> Result<Cause<'j>, (Self, State<'j>)> {
        // SAFETY: invariant 2: `LISTED` is ours.
        assert!(matches!(unsafe { self.node.as_ref() }.class(), Class::Cause));
        if let Err(current) = self.try_push(seen, stage as usize | HAS_CAUSE as usize) {
            return Err((self, current));
        }
        let Self { list, node } = *ManuallyDrop::new(self);
        if !seen.has_cause() {
            // ORDERING: Relaxed, as the push has published the node to `State::first_listed_cause`.
            list.first_cause.store(node.as_ptr(), Relaxed);
        }
        Ok(Cause { list, node })
    }
}

impl Drop for Unlisted<'_> {
    fn drop(&mut self) {
        // SAFETY: invariant 2: `LISTED` is ours up to this update.
        let before = unsafe { self.node.as_ref() }
            .status
            .change_with_references(|it| Some(it & !(LINKED | LISTED)));
        if let Ok(status @ ..REFERENCE) = before {
            // SAFETY: invariant 2 of nodes: it had no reference, and we have cleared `LINKED`.
            unsafe { Unreachable::new(self.node, status) }.destroy();
        }
    }
}

/// A cause in the list of a job.
#[derive(Clone, Copy)]
pub(super) struct Cause<'j> {
    list: &'j List,
    node: NonNull<Node>,
}

impl<'j> Cause<'j> {
    #[inline]
    pub(super) fn exception(self) -> &'j Exception {
        // SAFETY: invariant 5, and a cause does not change.
        unsafe { CauseBlock::payload(self.node).as_ref() }
    }

    /// Whether anything was listed before it, and still is.
    pub(super) fn has_older_node(self) -> bool {
        Met::new(self.list, self.node).older().is_some()
    }

    pub(super) fn list(self) -> &'j List {
        self.list
    }

    /// Makes it the job's final exception, for the thread that has sealed the job.
    pub(super) fn make_final(self) {
        // ORDERING: Relaxed, as the final state publishes it.
        self.list.final_cause.store(self.node.as_ptr(), Relaxed);
    }
}

impl<'j> State<'j> {
    /// The first cause, if this state has one and its node is known without a search.
    #[inline]
    pub(super) fn first_listed_cause(self) -> Option<Cause<'j>> {
        // ORDERING: Relaxed. The cause was pushed in the step that gave the state its cause, so
        // reading this state has acquired the node.
        let list = self.list.filter(|_| self.has_cause())?;
        Some(Cause { list, node: NonNull::new(list.first_cause.load(Relaxed))? })
    }

    /// The first cause, if it is the newest node, and so the only cause.
    #[inline]
    pub(super) fn only_listed_cause(self) -> Option<Cause<'j>> {
        self.first_listed_cause().filter(|first| first.node.addr().get() == self.word & !PHASE)
    }

    /// Whether nothing but a first cause is listed, if even that.
    #[inline]
    pub(super) fn lists_only_first_cause(self) -> bool {
        self.lists_nothing() || self.only_listed_cause().is_some_and(|it| !it.has_older_node())
    }

    /// The cause that was made final, if this state is sealed and there is one.
    #[inline]
    pub(super) fn final_listed_cause(self) -> Option<Cause<'j>> {
        // ORDERING: Relaxed. Every cause was pushed before the sealing, which this state has acquired.
        let list = self.list.filter(|_| self.stage() >= Stage::Sealed)?;
        Some(Cause { list, node: NonNull::new(list.final_cause.load(Relaxed))? })
    }
}

/// While it lives, each node that it meets stays allocated. No user code may run meanwhile.
pub(super) struct Reading<'j> {
    list: &'j List,
    /// `None` for the claim's holder.
    pin: Option<Guard>,
}

/// A node in a list. Its memory stays for `'r`, but its payload may be dropped at any time.
#[derive(Clone, Copy)]
pub(super) struct Met<'r, 'j> {
    list: &'j List,
    node: NonNull<Node>,
    reading: PhantomData<&'r ()>,
}

impl<'j> Reading<'j> {
    /// The list's state, and its nodes from the newest. They include each that stays listed meanwhile.
    #[inline]
    pub(super) fn snapshot(&self) -> (State<'j>, impl Iterator<Item = Met<'_, 'j>>) {
        let state = self.list.state().expect("only a list that is in use is read");
        (state, self.nodes_from(link(state.word & !PHASE)))
    }

    pub(super) fn older_than(&self, cause: Cause<'j>) -> impl Iterator<Item = Met<'_, 'j>> {
        assert!(ptr::eq(cause.list, self.list));
        self.nodes_from(Met::new(self.list, cause.node).older())
    }

    #[inline]
    fn nodes_from(&self, mut next: Link) -> impl Iterator<Item = Met<'_, 'j>> {
        std::iter::from_fn(move || {
            let met = Met::new(self.list, next?);
            next = met.older();
            Some(met)
        })
    }

    /// The oldest node that is `wanted`, or else a state that lists no node which was not considered.
    ///
    /// A node that is once not wanted may be passed over for good. So all calls together take linear time, but
    /// for the nodes that a stalled claim holder leaves to be read again.
    #[inline]
    pub(super) fn oldest(
        &self,
        wanted: impl Fn(Met<'_, 'j>) -> bool,
    ) -> Result<Met<'_, 'j>, State<'j>> {
        let list = self.list;
        let oldest_indexed = || {
            // Even a node that has been removed leads to one that was listed at that time.
            let mut met = Met::new(list, follow(&list.candidate)?);
            while !wanted(met) {
                met = Met::new(list, follow(&met.node().newer)?);
            }
            Some(met)
        };
        if self.pin.is_some() {
            return oldest_indexed().map(Ok).unwrap_or_else(|| {
                let (state, nodes) = self.snapshot();
                nodes.filter(|&met| wanted(met)).last().ok_or(state)
            });
        }
        let state = list.state().expect("only a list that is in use is read");
        // SAFETY: invariant 1: we hold the claim, and have read the state under it.
        unsafe { list.extend_index_to(link(state.word & !PHASE)) };
        let found = oldest_indexed();
        point(&list.candidate, found.map(|met| met.node));
        found.ok_or(state)
    }
}

impl Drop for Reading<'_> {
    #[inline]
    fn drop(&mut self) {
        let list = self.list.as_pointer();
        // SAFETY: invariant 3: `read` has entered the list, in the way that the pin shows.
        unsafe {
            if self.pin.is_some() { List::leave(list, READER, 0) } else { List::let_go(list, None) }
        }
    }
}

impl<'r, 'j> Met<'r, 'j> {
    /// Each caller has a cause, or got `node` from the list during a reading (invariant 2).
    #[inline]
    fn new(list: &'j List, node: NonNull<Node>) -> Self {
        Self { list, node, reading: PhantomData }
    }

    #[inline]
    pub(super) fn as_pointer(self) -> NonNull<Node> {
        self.node
    }

    #[inline]
    pub(super) fn node(self) -> &'r Node {
        // SAFETY: invariant 2.
        unsafe { self.node.as_ref() }
    }

    #[inline]
    fn older(self) -> Link {
        // ORDERING: Acquire pairs with the Release in `List::remove`. A cancel that finds nothing older
        // than its cause never enters the list, and must still see that each child has ended (`CAN-1`).
        link(self.node().older.load(Acquire).addr())
    }

    pub(super) fn cause(self) -> Option<Cause<'j>> {
        matches!(self.node().class(), Class::Cause)
            .then_some(Cause { list: self.list, node: self.node })
    }

    /// A reference to the node, if it is a listener or a waiting parent, and is still linked.
    pub(super) fn entry(self) -> Option<Entry> {
        let (Class::Listener(..) | Class::WaitingParent) = self.node().class() else { return None };
        self.node()
            .status
            .change_with_references(|it| (it & LINKED != 0).then(|| with_new_reference(it)))
            .ok()?;
        // SAFETY: invariant 2 of nodes: we have added this reference to a linked node.
        Some(unsafe { Entry::from_raw(self.node.cast()) })
    }

    /// Unlinks the node, unless it is dead. If it has no reference, its payload is the caller's too.
    ///
    /// # Safety
    /// The list's job is being destroyed, and the caller uses none of its causes after this (invariant 5).
    pub(super) unsafe fn orphan(self) -> Option<(DeadNode, Option<Unreachable>)> {
        let unlink = |it| (it & LINKED != 0).then_some(it & !(LINKED | AWAITED));
        let before = self.node().status.change_with_references(unlink).ok()?;
        // SAFETY: invariant 4, and invariant 2 of nodes: we have cleared `LINKED`.
        unsafe {
            Some((
                DeadNode::new(self.node, before),
                (before < REFERENCE).then(|| Unreachable::new(self.node, before)),
            ))
        }
    }
}

impl Entry {
    /// Takes the entry out of its list. Of all callers one gets `true`, and tells the listener.
    pub(super) fn unlink(&self) -> bool {
        let unlinked = self.node().status.change(|it| (it & LINKED != 0).then_some(it & !LINKED));
        // SAFETY: invariant 4: we have cleared `LINKED`.
        unlinked
            .map(|before| drop(Dead::of(unsafe { DeadNode::new(self.as_raw().cast(), before) })))
            .is_ok()
    }
}

/// A node that is dead, and still in the chain.
#[must_use = "it stays in its list unless it is added to a `Dead`"]
pub(super) struct DeadNode(NonNull<Node>);

impl DeadNode {
    /// # Safety
    /// The caller has just cleared the node's `LINKED`, and `before` was its status until then
    /// (invariant 4). If that is `CLIMBED`, the caller has a reference to the node, or its [`Unreachable`].
    #[inline]
    pub(super) unsafe fn new(node: NonNull<Node>, before: u64) -> Self {
        let dead = Self(node);
        // MUTANT: climber-loses-list
        if before & CLIMBED != 0 {
            // Whoever asked for the parent may still be on its way there. `List::release_climber`
            // gives this back.
            // SAFETY: invariant 3: the node is in the chain.
            unsafe { dead.list().as_ref() }.access.change(|it| it + USER);
        }
        dead
    }

    #[inline]
    fn node(&self) -> &Node {
        // SAFETY: invariant 2: the node is in the chain.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    fn list(&self) -> NonNull<List> {
        self.node().list.expect("a linked node has a list")
    }

    #[inline]
    pub(super) fn is_in(&self, list: NonNull<List>) -> bool {
        self.node().list == Some(list)
    }
}

/// Some dead nodes of one list. Dropping this removes them, or leaves them to the claim's holder.
pub(super) struct Dead {
    list: NonNull<List>,
    latest: NonNull<Node>,
    earliest: NonNull<Node>,
}

impl Dead {
    #[inline]
    pub(super) fn of(node: DeadNode) -> Self {
        Self { list: node.list(), latest: node.0, earliest: node.0 }
    }

    #[inline]
    pub(super) fn list(&self) -> NonNull<List> {
        self.list
    }

    /// # Panics
    /// If `later` is of another list.
    #[inline]
    pub(super) fn add(&mut self, later: DeadNode) {
        assert!(later.is_in(self.list));
        // SAFETY: invariant 4: the link is ours.
        later.node().next_dead.with_mut(|next| unsafe { *next = Some(self.latest) });
        self.latest = later.0;
    }
}

impl Drop for Dead {
    fn drop(&mut self) {
        // SAFETY: invariant 3: our nodes keep the list until we have entered it.
        let list = unsafe { self.list.as_ref() };
        if list.enter(USER) {
            // SAFETY: invariants 1 and 4: the claim and the nodes are ours.
            return unsafe { List::let_go(self.list, Some(self.latest)) };
        }
        let mut seen = ptr::null_mut();
        // ORDERING: Release pairs with the swap in `List::leave`, and hands over the nodes.
        while let Err(left) =
            list.left_dead.compare_exchange(seen, self.latest.as_ptr(), Release, Relaxed)
        {
            seen = left;
            // SAFETY: invariant 4: the link is ours until the exchange succeeds.
            // MUTANT: second-dead-node-forgotten
            unsafe { self.earliest.as_ref().next_dead.with_mut(|next| *next = link(left.addr())) };
        }
        // SAFETY: invariant 3: we have entered as a user.
        unsafe { List::leave(self.list, USER, DEAD_LEFT) }
    }
}

/// # Safety
/// The nodes chained from `latest` are the caller's (invariant 4), and each stays allocated until it
/// is yielded.
#[inline]
unsafe fn dead_nodes(latest: Link) -> impl Iterator<Item = NonNull<Node>> {
    // SAFETY: invariant 4. `successors` reads a node's link before it yields the node.
    let next = |node: &NonNull<Node>| unsafe { node.as_ref().next_dead.with(|next| *next) };
    successors(latest, move |node| link(raw(next(node)).addr()))
}

/// Entering and leaving. A list may be freed as a thread leaves it, so that takes a pointer.
impl List {
    /// Takes the claim and returns true, or else is counted as `otherwise`.
    #[inline]
    fn enter(&self, otherwise: u64) -> bool {
        let enter = |it| if it & CLAIMED == 0 { it | CLAIMED } else { it + otherwise };
        self.access.change(enter) & CLAIMED == 0
    }

    /// Removes the `dead` nodes and lets go of the claim.
    ///
    /// # Safety
    /// The claim and the nodes are the caller's (invariants 1 and 4).
    #[inline]
    unsafe fn let_go(list: NonNull<Self>, dead: Link) {
        // SAFETY: invariant 3: if there is more to do, we are still a user.
        unsafe {
            if let Some(news) = Self::remove_batch(list, dead) {
                Self::leave(list, USER, news);
            }
        }
    }

    /// Gives up `share`, sets `news`, and does the work that others have left, unless somebody has the claim.
    ///
    /// The claim is let go after each batch, and the batch is freed before the next look. So a thread
    /// that keeps leaving dead nodes soon inherits them, and cannot hold another captive.
    ///
    /// # Safety
    /// The caller is counted in the list as `share` (invariant 3).
    unsafe fn leave(list: NonNull<Self>, mut share: u64, mut news: u64) {
        loop {
            let left = |it: u64| (it - share) | news;
            let takes_over = |it: u64| it & (CLAIMED | DEAD_LEFT) == DEAD_LEFT;
            let next = |it| if takes_over(it) { it ^ (CLAIMED | DEAD_LEFT) } else { it };
            // SAFETY: invariant 3: our share keeps the list up to this update, and the claim after it.
            unsafe {
                let after = left(list.as_ref().access.change(|it| next(left(it))));
                if !takes_over(after) {
                    // Nobody can enter such a list, so only one update leaves it so.
                    if after == ABANDONED | EMPTIED {
                        Node::give_up_memory(list.as_ref().owner, IN_USE);
                    }
                    return;
                }
                // ORDERING: Acquire pairs with the drop of a `Dead`.
                let dead = list.as_ref().left_dead.swap(ptr::null_mut(), Acquire);
                let Some(more) = Self::remove_batch(list, link(dead.addr())) else { return };
                (share, news) = (USER, more);
            }
        }
    }

    /// Removes the nodes, lets go of the claim, and gives up their memory. If there is more to do, the
    /// caller has become a user, and must leave with the news that this returns.
    ///
    /// # Safety
    /// As for [`Self::let_go`].
    unsafe fn remove_batch(list: NonNull<Self>, dead: Link) -> Option<u64> {
        // MUTANT: r5-dead-nodes-pile-up
        let stays = |it: u64| it & (DEAD_LEFT | ABANDONED) != 0;
        // SAFETY: invariants 1 and 4, which the caller vouches for. By invariant 3 the claim keeps the
        // list up to the update, and our count after it.
        unsafe {
            dead_nodes(dead).for_each(|node| list.as_ref().remove(node));
            let before =
                list.as_ref().access.change(|it| it - CLAIMED + u64::from(stays(it)) * USER);
            for node in dead_nodes(dead) {
                // By invariant 2, only a pinned reader can still be on it.
                let give_up = move || Node::give_up_memory(node, LISTED);
                // MUTANT: node-freed-before-grace-period
                if before >= READER { sys::pin().defer(give_up) } else { give_up() }
            }
            stays(before).then(|| list.as_ref().news_of_emptying(before))
        }
    }

    /// `EMPTIED`, if that is due. Nothing is added to a list after `access` has shown it abandoned.
    fn news_of_emptying(&self, access: u64) -> u64 {
        // MUTANT: emptied-list-is-never-freed
        if access & ABANDONED != 0 && self.is_empty() { EMPTIED } else { 0 }
    }

    fn is_empty(&self) -> bool {
        self.state().is_none_or(State::lists_nothing)
    }

    /// Passes the job's share `IN_USE` to its list.
    ///
    /// # Safety
    /// The job's payload has been dropped, its nodes are dead, and the caller has that share (invariant 3).
    pub(super) unsafe fn abandon(list: NonNull<Self>) {
        // SAFETY: invariant 3: `IN_USE` keeps the list until we leave.
        unsafe {
            if list.as_ref().is_empty() {
                return Self::leave(list, 0, ABANDONED | EMPTIED);
            }
            // Either the last node's remover finds the list abandoned, or we then find it empty.
            list.as_ref().access.change(|it| (it + USER) | ABANDONED);
            Self::leave(list, USER, list.as_ref().news_of_emptying(ABANDONED));
        }
    }

    /// # Safety
    /// The caller is destroying a node of this list that was unlinked while `CLIMBED` (invariant 3).
    pub(super) unsafe fn release_climber(list: NonNull<Self>) {
        // SAFETY: invariant 3: `DeadNode::new` has counted that node as a user.
        unsafe { Self::leave(list, USER, 0) }
    }
}

/// These need the claim (invariant 1).
impl List {
    /// Sets the way back for the nodes pushed since the last call.
    #[inline]
    unsafe fn extend_index_to(&self, newest: Link) {
        let Some(mut met) = newest.map(|node| Met::new(self, node)) else { return };
        while let Some(older) = met.older().map(|node| Met::new(self, node))
            && follow(&older.node().newer).is_none()
        {
            point(&older.node().newer, Some(met.node));
            met = older;
        }
        if follow(&self.candidate).is_none() {
            point(&self.candidate, Some(met.node));
        }
    }

    /// Takes a dead node out of the chain.
    #[inline]
    unsafe fn remove(&self, node: NonNull<Node>) {
        let met = Met::new(self, node);
        let older = met.older();
        let newer = loop {
            if let Some(newer) = follow(&met.node().newer) {
                // ORDERING: Release pairs with `Met::older`.
                Met::new(self, newer).node().older.store(raw(older), Release);
                break Some(newer);
            }
            let seen = self.state().expect("it has a node").word;
            // MUTANT: r5-removal-unlists-newcomer
            if seen & !PHASE != node.addr().get() {
                // SAFETY: invariant 1, which the caller vouches for.
                unsafe { self.extend_index_to(link(seen & !PHASE)) };
            } else if self.exchange_head(seen, raw(older).addr() | seen & PHASE).is_ok() {
                break None;
            }
        };
        older.inspect(|&older| point(&Met::new(self, older).node().newer, newer));
        if follow(&self.candidate) == Some(node) {
            point(&self.candidate, newer);
        }
    }
}
