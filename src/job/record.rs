//! A job's memory, the counted handle to it, and how it keeps its parent alive.
//!
//! ```text
//! parent: Node │ Record ──► List ──► … ──► child: Node │ Record │ role
//!           ▲                │  ▲                  │
//!           └──── owner ─────┘  └────── list ──────┘     no link here is counted
//! ```
//!
//! Any job of an unfinished tree can affect any other, so the tree lives while a handle to any of its
//! jobs does. Yet threads that run siblings should not all write their parent's count. So a child
//! relies on its parent's other references for as long as there are any.
//!
//! 1. A `Job` is a reference to a node of class `Job`, whose head is a [`Record`].
//! 2. A job's list is set at most once, and is freed with the job's memory.
//! 3. The state is in the status word until `HAS_LIST` is set, and after that in the head of the list,
//!    or still in the status word if that head is unset.
//! 4. The cell for a cancellation is written by whoever sets `CELL_TAKEN`, before that thread sets
//!    `HAS_CAUSE` in the status word. It is read only after that.
//! 5. A linked child that has a reference has a parent that has one. To keep it so, whoever is about
//!    to drop a job's last reference first sets `HELD_BY_CHILDREN`, and gives each such child a
//!    reference (`HOLDS_PARENT`). Later children get one as they attach, and any child gets one as it is
//!    revived through the list. A child gives its reference back with its own last, or as it is unlinked.
//!    So when a root loses its last reference, nothing can reach the tree (`RUST-2`).
//!
//! A job with no list changes at an update of its status word, and one with a list at an exchange of
//! its head. A child attaches at the exchange that pushes it, and leaves at the update that unlinks it.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::hint::unreachable_unchecked;
use std::mem::{self, ManuallyDrop, offset_of};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::list::{Dead, DeadNode, List, Met, Unlisted};
use super::marks::{Mark, Marks};
use super::node::{Alarm, Block, Class, Entry, Node, Unreachable, Vtable};
use super::role::{Onset, Parts, Role, Traits};
use super::state::{Stage, State};
use super::status::*;
use super::{burial, teardown};
use crate::cell::{Handoff, Held, Pointer};
use crate::exception::Exception;
use crate::semantics::Safeguard;
use crate::sys::{self, AtomicPtr, UnsafeCell};

/// A handle to a unit of work with a life cycle, a parent and children.
///
/// Clones refer to the same job, and `==` compares identity. Dropping a handle cancels nothing.
/// No method takes a lock, and reading a flag writes nothing.
///
/// ```
/// use jobtree::{Phase, await_cancellation, run_blocking, yield_now};
///
/// run_blocking(async |scope| {
///     let job = scope.launch(async |_| await_cancellation().await);
///     yield_now().await?; // lets it start
///     job.cancel();
///     assert_eq!(job.phase(), Phase::Cancelling); // its body has yet to end (`CAN-1`)
///     job.join().await?;
///     assert_eq!(job.phase(), Phase::Cancelled);
///     Ok(())
/// })?;
/// # jobtree::Result::<()>::Ok(())
/// ```
pub struct Job {
    node: NonNull<Node>,
}

// SAFETY: invariants 1 and 4: a role is `Send + Sync`, and the record's one cell has one writer.
unsafe impl Send for Job {}
// SAFETY: invariants 1 and 4, as for `Send`.
unsafe impl Sync for Job {}

// SAFETY: invariant 1: the pointer carries the handle's reference.
unsafe impl Pointer for Job {
    #[inline]
    fn into_raw(self) -> NonNull<()> {
        ManuallyDrop::new(self).as_raw()
    }

    #[inline]
    unsafe fn from_raw(raw: NonNull<()>) -> Job {
        Job { node: raw.cast() }
    }
}

pub(super) struct Record {
    list: AtomicPtr<List>,
    /// The first cause of a job that had no list, and so needed no node. It goes with the payload.
    cancellation: UnsafeCell<ManuallyDrop<Option<Exception>>>,
    /// A wait of the body that is older than every entry, and so needs no place in the list.
    pub(super) lone_wait: Handoff<Entry>,
    pub(super) marks: Marks,
    pub(super) traits: Traits,
}

impl Record {
    /// # Safety
    /// `node` is of class `Job`, and has a share of its memory for `'a` (invariant 1).
    #[inline]
    unsafe fn of<'a>(node: NonNull<Node>) -> &'a Record {
        // SAFETY: invariant 1, which the caller vouches for.
        unsafe { Block::<Record, ()>::head(node) }
    }

    #[inline]
    fn list(&self) -> Option<&List> {
        // ORDERING: Acquire pairs with `Job::unused_list`, and shows the list.
        // SAFETY: invariant 2.
        unsafe { self.list.load(Acquire).as_ref() }
    }

    /// `node` is this record's.
    #[inline]
    fn state(&self, node: &Node) -> State<'_> {
        // A status word that has been left behind was still the state at some moment of this call.
        self.list().and_then(List::state).unwrap_or_else(|| State::of_status(node.status.load()))
    }

    /// Whether a handler of the user's may be listed in a state that the caller has seen. If so, the
    /// job's parent waits until it has run (`RUST-14`).
    #[inline]
    pub(super) fn has_handler(&self) -> bool {
        self.traits.semantics.has(Safeguard::WaitForHandlers)
            && self.marks.peek().has(Mark::HasHandler)
    }
}

impl Drop for Record {
    #[inline]
    fn drop(&mut self) {
        if let Some(list) = NonNull::new(*self.list.get_mut()) {
            // SAFETY: invariant 2.
            unsafe { sys::free(list) }
        }
    }
}

/// How to find the [`Parts`] in the block of a job.
pub(super) struct JobLayout {
    role: unsafe fn(NonNull<Node>) -> NonNull<dyn Role>,
    /// The type of each part, and its offset in the block.
    header: (TypeId, usize),
    outlet: (TypeId, usize),
}

impl<H: Any, O: Any, B> Parts<H, O, B>
where
    Self: Role,
{
    const LAYOUT: JobLayout = JobLayout {
        // SAFETY: invariant 1: this layout is used only for blocks of this type.
        role: |node| unsafe { Block::<Record, Self>::payload(node) },
        header: (
            TypeId::of::<H>(),
            Block::<Record, Self>::PAYLOAD_OFFSET + offset_of!(Self, header),
        ),
        outlet: (
            TypeId::of::<O>(),
            Block::<Record, Self>::PAYLOAD_OFFSET + offset_of!(Self, outlet),
        ),
    };
    const VTABLE: Vtable = Block::<Record, Self>::vtable(Class::Job(&Self::LAYOUT));
}

/// # Safety
/// `node` is of class `Job`, and has a share of its memory (invariant 1).
#[inline]
unsafe fn layout_of(node: NonNull<Node>) -> &'static JobLayout {
    // SAFETY: invariant 1, which the caller vouches for.
    unsafe {
        let Class::Job(layout) = node.as_ref().class() else { unreachable_unchecked() };
        layout
    }
}

/// # Safety
/// `node` is of class `Job`, and its payload is not dropped during `'a` (invariant 1).
#[inline]
unsafe fn role_of<'a>(node: NonNull<Node>) -> &'a dyn Role {
    // SAFETY: invariant 1, which the caller vouches for.
    unsafe { (layout_of(node).role)(node).as_ref() }
}

/// `N` handles to a new job. Unlike an array of them, it stays in a register.
pub(super) struct Handles<const N: usize>(ManuallyDrop<Job>);

impl<const N: usize> Handles<N> {
    #[inline(always)]
    pub(super) fn job(&self) -> &Job {
        &self.0
    }

    #[inline(always)]
    pub(super) fn split(self) -> [Job; N] {
        let node = ManuallyDrop::new(self).0.node;
        std::array::from_fn(|_| Job { node })
    }
}

impl<const N: usize> Drop for Handles<N> {
    fn drop(&mut self) {
        (0..N).for_each(|_| drop(Job { node: self.0.node }));
    }
}

/// The job's own memory and state.
impl Job {
    /// Makes a job with `N` handles, which costs less than cloning one. Its first turn is counted as
    /// queued. If it is for a parent's list, the caller must push it next.
    #[inline(always)]
    pub(super) fn allocate<const N: usize, H: Any, O: Any, B>(
        traits: Traits,
        list: Option<&List>,
        role: impl FnOnce() -> Parts<H, O, B>,
    ) -> (Handles<N>, Option<Unlisted<'_>>)
    where
        Parts<H, O, B>: Role,
    {
        let record = Record {
            list: AtomicPtr::new(ptr::null_mut()),
            cancellation: UnsafeCell::new(ManuallyDrop::new(None)),
            lone_wait: Handoff::new(),
            marks: Marks::new(),
            traits,
        };
        let stage = if traits.onset == Onset::Lazy { Stage::New } else { Stage::Running };
        let status = (N as u64 * REFERENCE) | QUEUED | stage as u64;
        // SAFETY: invariant 1: the vtable is this block type's.
        let (node, unlisted) =
            unsafe { Block::allocate(&Parts::<H, O, B>::VTABLE, (status, list), record, role) };
        (Handles(ManuallyDrop::new(Job { node })), unlisted)
    }

    #[inline]
    fn node(&self) -> &Node {
        // SAFETY: invariant 1.
        unsafe { self.node.as_ref() }
    }

    #[inline]
    pub(super) fn record(&self) -> &Record {
        // SAFETY: invariant 1.
        unsafe { Record::of(self.node) }
    }

    #[inline]
    pub(crate) fn role(&self) -> &dyn Role {
        // SAFETY: invariant 1: the handle keeps the payload.
        unsafe { role_of(self.node) }
    }

    /// The header of its [`Parts`], if that is an `H`.
    #[inline]
    pub(crate) fn header_as<H: Any>(&self) -> Option<&H> {
        self.part(|layout| &layout.header)
    }

    #[inline]
    pub(crate) fn outlet_as<O: Any>(&self) -> Option<&O> {
        self.part(|layout| &layout.outlet)
    }

    #[inline]
    fn part<P: Any>(&self, which: impl FnOnce(&JobLayout) -> &(TypeId, usize)) -> Option<&P> {
        // SAFETY: invariant 1: the layout is this block's, and the handle keeps the payload.
        unsafe {
            let &(type_id, offset) = which(layout_of(self.node));
            (type_id == TypeId::of::<P>()).then(|| self.node.byte_add(offset).cast().as_ref())
        }
    }

    #[inline]
    pub(crate) fn as_raw(&self) -> NonNull<()> {
        self.node.cast()
    }

    /// Makes the scope a timer. It has never been one before.
    pub(crate) fn arm(&self) -> [Alarm; 2] {
        // SAFETY: invariant 1.
        unsafe { Alarm::arm(self.node) }
    }

    #[inline]
    pub(super) fn state(&self) -> State<'_> {
        self.record().state(self.node())
    }

    /// The job's list, which need not hold its state yet.
    pub(super) fn unused_list(&self) -> &List {
        self.record().list().unwrap_or_else(|| {
            let fresh = List::allocate(self.node);
            // ORDERING: Release pairs with `Record::list`, and so does a loser's Acquire.
            let set = self.record().list.compare_exchange(
                ptr::null_mut(),
                fresh.as_ptr(),
                Release,
                Acquire,
            );
            // SAFETY: invariant 2. A list that lost the race was never shared.
            unsafe {
                set.map_or_else(
                    |winner| {
                        sys::free(fresh);
                        &*winner
                    },
                    |_| fresh.as_ref(),
                )
            }
        })
    }

    /// The job's list, which holds its state from now on, and a state that it has had (invariant 3).
    #[inline]
    pub(super) fn list(&self) -> (&List, State<'_>) {
        let in_use = self.record().list().and_then(|list| Some((list, list.state()?)));
        in_use.unwrap_or_else(|| self.move_state_to_list())
    }

    #[cold]
    fn move_state_to_list(&self) -> (&List, State<'_>) {
        let list = self.unused_list();
        // MUTANT: list-takes-stale-state
        let last = self.node().status.change(|it| Some(it | HAS_LIST)).unwrap_or_else(|it| it);
        (list, list.begin_at(last))
    }

    /// Moves from `seen` to `stage`, or returns the state that stands in the way.
    #[inline]
    pub(super) fn advance<'j>(&'j self, seen: State<'j>, stage: Stage) -> Result<(), State<'j>> {
        if let Some(list) = seen.list {
            return list.advance(seen, stage);
        }
        let is_current = |it: u64| it & (STAGE | HAS_CAUSE | HAS_LIST) == seen.word as u64;
        match self.node().status.change(|it| is_current(it).then_some(it & !STAGE | stage as u64)) {
            Ok(_) => Ok(()),
            Err(status) if status & HAS_LIST == 0 => Err(State::of_status(status)),
            Err(_) => Err(self.list().1),
        }
    }

    /// Gives a first cause to a job that is running and has no list. For any other job, and for the
    /// loser of a race, it changes no state and returns false.
    #[inline]
    pub(super) fn put_cancellation(&self, cancellation: &Exception) -> bool {
        let is_open = |it: u64| it & (STAGE | HAS_CAUSE | HAS_LIST) == Stage::Running as u64;
        // MUTANT: cancellation-cell-written-twice
        let take = |it| (is_open(it) && it & CELL_TAKEN == 0).then_some(it | CELL_TAKEN);
        self.node().status.change(take).is_ok() && {
            let cancellation = Some(cancellation.clone());
            // SAFETY: invariant 4: we have set `CELL_TAKEN`.
            self.record().cancellation.with_mut(|cell| unsafe { **cell = cancellation });
            self.node().status.change(|it| is_open(it).then_some(it | HAS_CAUSE)).is_ok()
        }
    }

    /// The first cause, if [`Self::put_cancellation`] gave it. `state` is one that this job has had.
    #[inline]
    pub(super) fn cancellation_in_cell(&self, state: State<'_>) -> Option<&Exception> {
        // The list took over the flag by an update, and `state` has acquired that.
        let in_status = || self.node().status.peek() & HAS_CAUSE != 0;
        (state.has_cause() && (state.list.is_none() || in_status())).then_some(())?;
        // SAFETY: invariant 4: we have seen `HAS_CAUSE`.
        self.record().cancellation.with(|cell| unsafe { (*cell).as_ref() })
    }

    /// As [`Self::cancellation_in_cell`], in the present state.
    #[inline]
    pub(crate) fn leaf_cancellation(&self) -> Option<&Exception> {
        self.cancellation_in_cell(State::of_status(self.node().status.load()))
    }

    /// Changes the turn's bits, and returns them as they were.
    #[inline(always)]
    pub(super) fn change_turn(&self, change: impl Fn(u64) -> u64) -> u64 {
        let next = |it: u64| Some(it & !TURN | change(it & TURN) & TURN);
        self.node().status.change(next).unwrap_or_else(|it| it) & TURN
    }

    /// As [`Self::change_turn`]. If `change` also says so, the same step makes a handle.
    #[inline(always)]
    pub(super) fn change_turn_and_clone(
        &self,
        change: impl Fn(u64) -> (u64, bool),
    ) -> (u64, Option<Job>) {
        let has_made_handle = Cell::new(false);
        let next = |it: u64| {
            let (turn, makes_handle) = change(it & TURN);
            has_made_handle.set(makes_handle);
            Some((it & !TURN | turn & TURN) + u64::from(makes_handle) * REFERENCE)
        };
        let status = &self.node().status;
        let before = status.change_with_references(next).unwrap_or_else(|it| it) & TURN;
        (before, has_made_handle.get().then(|| Job { node: self.node }))
    }

    #[inline]
    pub(super) fn turn(&self) -> u64 {
        self.node().status.peek() & TURN
    }
}

/// What a job that has left its parent's list is left with.
pub(super) struct Detached {
    /// Its reference to the parent, if it held one. It does if the parent waited for it.
    pub(super) parent: Option<Job>,
    /// The caller must go on to finish the parent, before it tells any listener (`JOB-7`).
    pub(super) parent_is_due: bool,
}

/// The job and its parent.
impl Job {
    /// Gives a child that has just been made for this job the reference that it may need (invariant 5).
    #[inline]
    pub(super) fn prepare_for(&self, child: &Job) {
        // The flag was set when the job had one reference, so before ours was made.
        // MUTANT: late-child-holds-no-parent
        if self.node().status.peek() & HELD_BY_CHILDREN != 0 {
            self.tie(child.node(), 0);
        }
    }

    /// For a child that this job has refused, and that may have been [prepared](Self::prepare_for).
    #[cold]
    pub(super) fn disown(&self, child: &Job) {
        assert!(self.is_parent_of(child));
        if child
            .node()
            .status
            .change(|it| {
                (it & (HOLDS_PARENT | LINKED) == HOLDS_PARENT).then_some(it & !HOLDS_PARENT)
            })
            .is_ok()
        {
            drop(Job { node: self.node });
        }
    }

    /// Whether `child` was made under this job, or under a freed one whose list had the same address.
    #[inline]
    pub(crate) fn is_parent_of(&self, child: &Job) -> bool {
        child.node().list.is_some_and(|list| list.as_ptr() == self.record().list.load(Relaxed))
    }

    /// The parent, if this job is attached to one throughout the call.
    pub(super) fn parent(&self) -> Option<Job> {
        let list = self.node().list?;
        let climb = |it| (it & (LINKED | CLIMBED) == LINKED).then_some(it | CLIMBED);
        let (Ok(status) | Err(status)) = self.node().status.change(climb);
        (status & LINKED != 0).then_some(())?;
        // SAFETY: invariant 3 of lists: with `CLIMBED` set, this job keeps the list as long as it lives.
        let (node, parent) = unsafe { (list.as_ref().owner, list.as_ref().owner.as_ref()) };
        // By invariant 5 it has a reference, unless this job has been unlinked meanwhile.
        parent
            .status
            .change_with_references(|it| (it >= REFERENCE).then(|| with_new_reference(it)))
            .ok()
            .map(|_| Job { node })
    }

    /// Adds `bits` to the status of a child, unless that is unlinked. If the child then has a
    /// reference, it also holds one to this job, except that a child which is merely cloned needs none.
    fn tie(&self, child: &Node, bits: u64) -> bool {
        assert!(child.list.is_some_and(|list| list.as_ptr() == self.record().list.load(Relaxed)));
        let add = |it| if bits == REFERENCE { with_new_reference(it) } else { it | bits };
        let is_owed = |it: u64| match bits {
            // MUTANT: revived-child-forgets-parent
            REFERENCE => it < REFERENCE,
            _ => it >= REFERENCE && it & HOLDS_PARENT == 0,
        };
        // It is made first: once it is the child's, the child can give it back at any time.
        let mut for_child = None;
        loop {
            let can_pay = for_child.is_some();
            let tie = |it| match is_owed(it) {
                _ if it & LINKED == 0 => None,
                true => can_pay.then(|| add(it) | HOLDS_PARENT),
                false => Some(add(it)),
            };
            match child.status.change_with_references(tie) {
                Ok(before) => {
                    mem::forget(for_child.take_if(|_| is_owed(before)));
                    return true;
                }
                Err(status) if status & LINKED == 0 => return false,
                Err(_) => for_child = Some(self.clone()),
            }
        }
    }

    /// The record of a node that was met in this job's list, if that is a child.
    #[inline]
    fn record_at<'r>(&self, met: Met<'r, '_>) -> Option<&'r Record> {
        let Class::Job(_) = met.node().class() else { return None };
        // SAFETY: invariant 1, and a node that is met keeps its memory.
        Some(unsafe { Record::of(met.as_pointer()) })
    }

    /// A handle to a node that was met in this job's list, if that is a child which is still attached.
    #[inline]
    pub(super) fn child_at(&self, met: Met<'_, '_>) -> Option<Job> {
        self.record_at(met)?;
        self.tie(met.node(), REFERENCE).then(|| Job { node: met.as_pointer() })
    }

    /// Whether this job has to wait for a node that was met in its list.
    #[inline]
    pub(super) fn waits_for(&self, met: Met<'_, '_>) -> bool {
        let Some(record) = self.record_at(met) else { return false };
        // A parent that skips a child which has left sees what its handlers did.
        let status = met.node().status.load();
        let state = || {
            if status & HAS_LIST == 0 { State::of_status(status) } else { record.state(met.node()) }
        };
        // MUTANT: parent-skips-final-child
        status & LINKED != 0 && (state().stage() != Stage::Final || record.has_handler())
    }

    /// Hands the duty to finish this job to a child that needs no node for it. False if it is not one.
    #[inline]
    pub(super) fn mark_as_awaited(&self, met: Met<'_, '_>) -> bool {
        let Some(record) = self.record_at(met) else { return false };
        let state = record.state(met.node());
        // The wait counts as made at that load. Whatever the child lists afterwards comes later.
        // MUTANT: parent-overtakes-handler
        let lists_nothing = state.stage() != Stage::Final && state.lists_nothing();
        // MUTANT: parent-marks-detached-child
        (lists_nothing || record.has_handler()) && self.tie(met.node(), AWAITED)
    }

    /// Has `child` hold this job until it leaves, so that it can go on to finish this job.
    pub(super) fn be_held_by(&self, child: &Job) {
        self.tie(child.node(), 0);
    }

    /// Takes a final job out of its parent's list.
    pub(super) fn detach(&self) -> Detached {
        self.node().list.map_or(Detached::NO_PARENT, |_| {
            self.unlink_if(Some).expect("this change never declines")
        })
    }

    /// Takes a job with no list from its running body straight to the final state, and out of its
    /// parent's list. It does so only if it `needs_cause` or not, as the job has one or not.
    #[inline(never)]
    pub(super) fn end_unlisted(&self, needs_cause: bool) -> Option<Detached> {
        let cause = if needs_cause { HAS_CAUSE } else { 0 };
        self.unlink_if(move |it| {
            let is_running = it & (STAGE | HAS_LIST | cause) == Stage::Running as u64 | cause;
            is_running.then_some(it & !STAGE | Stage::Final as u64 | BODY_GONE)
        })
    }

    /// Unlinks the job in the same step as `change`, unless that declines.
    #[inline(always)]
    fn unlink_if(&self, change: impl Fn(u64) -> Option<u64>) -> Option<Detached> {
        let unlink = |it| Some(change(it)? & !(LINKED | AWAITED | HOLDS_PARENT));
        let before = self.node().status.change(unlink).ok()?;
        let Some(list) = self.node().list.filter(|_| before & LINKED != 0) else {
            return Some(Detached::NO_PARENT);
        };
        let parent = (before & HOLDS_PARENT != 0).then(|| {
            // SAFETY: invariant 5: the reference that the child held is ours now, and keeps the list.
            Job { node: unsafe { list.as_ref() }.owner }
        });
        // SAFETY: invariant 4 of lists: we have cleared `LINKED`.
        burial::bury(unsafe { DeadNode::new(self.node, before) });
        Some(Detached { parent, parent_is_due: before & AWAITED != 0 })
    }

    /// Gives up what may be the last reference. Returns the one that the job held to its parent.
    #[inline(never)]
    fn release_last(&self) -> Option<ManuallyDrop<Job>> {
        let is_last = |it: u64| it / REFERENCE == 1;
        let has_borrowers = |it: u64| it & (HAS_LIST | HELD_BY_CHILDREN) == HAS_LIST;
        let release = |it: u64| match is_last(it) {
            // MUTANT: children-outlive-parent
            true if has_borrowers(it) => Some(it | HELD_BY_CHILDREN),
            true => Some((it - REFERENCE) & !HOLDS_PARENT),
            false => Some(it - REFERENCE),
        };
        let (node, parent_list) = (self.node, self.node().list);
        loop {
            let before = self
                .node()
                .status
                .change_with_references(release)
                .ok()
                .filter(|&it| is_last(it))?;
            if release(before).is_some_and(is_last) {
                self.be_held_by_children();
            } else if before & LINKED == 0 {
                // SAFETY: invariant 2 of nodes: we have removed the last reference.
                unsafe { Unreachable::new(node, before) }.destroy();
                return None;
            } else {
                let list = parent_list.filter(|_| before & HOLDS_PARENT != 0)?;
                // SAFETY: invariant 5: the reference that the child held is ours now, and keeps the list.
                return Some(ManuallyDrop::new(Job { node: unsafe { list.as_ref() }.owner }));
            }
        }
    }

    fn be_held_by_children(&self) {
        let (list, state) = self.list();
        if !state.lists_nothing() {
            let reading = list.read();
            let children = reading.snapshot().1.filter(|&met| self.record_at(met).is_some());
            children.for_each(|child| _ = self.tie(child.node(), 0));
        }
    }
}

impl Detached {
    pub(super) const NO_PARENT: Self = Self { parent: None, parent_is_due: false };
}

impl Clone for Job {
    #[inline]
    fn clone(&self) -> Self {
        self.node().status.retain();
        Job { node: self.node }
    }
}

impl Drop for Job {
    #[inline]
    fn drop(&mut self) {
        if let Some(status) = self.node().status.release_unless_last() {
            release_seeming_last(ManuallyDrop::new(Job { node: self.node }), status);
        }
    }
}

#[inline(never)]
fn release_seeming_last(mut job: ManuallyDrop<Job>, status: u64) {
    if status & (LINKED | HAS_LIST) == 0 {
        // SAFETY: invariant 2 of nodes: neither a parent nor a child can add a reference.
        return teardown::destroy(unsafe { Unreachable::new(job.node, status) });
    }
    while let Some(parent) = job.release_last() {
        job = parent;
    }
}

/// A job that nothing can reach any more.
#[must_use = "the job leaks unless it is freed"]
pub(super) struct Remains(Unreachable);

impl Remains {
    /// Gives the node back if it is no job.
    #[inline]
    pub(super) fn of(node: Unreachable) -> Result<Self, Unreachable> {
        if let Class::Job(_) = node.node().class() { Ok(Self(node)) } else { Err(node) }
    }

    #[inline]
    pub(super) fn record(&self) -> &Record {
        // SAFETY: invariant 1, and the memory is ours.
        unsafe { Record::of(self.0.as_pointer()) }
    }

    pub(super) fn role(&self) -> &dyn Role {
        // SAFETY: invariant 1, and the payload is ours.
        unsafe { role_of(self.0.as_pointer()) }
    }

    /// The job's last state, if it had a list.
    #[inline]
    pub(super) fn listed_state(&self) -> Option<State<'_>> {
        (self.0.status & HAS_LIST != 0).then(|| self.record().state(self.0.node()))
    }

    /// Unlinks all that it lists. Returns those nodes that this has made unreachable, newest first.
    pub(super) fn orphan_all(&mut self) -> Vec<Unreachable> {
        let Some(list) = self.record().list() else { return Vec::new() };
        let (reading, mut orphans, mut all_dead) = (list.read(), Vec::new(), None::<Dead>);
        // SAFETY: invariant 5 of lists: `&mut self` shows that nobody has borrowed a cause.
        for (dead, orphan) in reading.snapshot().1.filter_map(|met| unsafe { met.orphan() }) {
            orphans.extend(orphan);
            match &mut all_dead {
                Some(all) => all.add(dead),
                none => *none = Some(Dead::of(dead)),
            }
        }
        drop(reading);
        drop(all_dead);
        orphans
    }

    /// Drops the payload now, and the memory once no list needs it. All that it lists is dead.
    #[inline]
    pub(super) fn free(self) {
        let (record, status, parent_list) = (self.record(), self.0.status, self.0.node().list);
        if let Held::Pointer(()) = record.lone_wait.peek() {
            drop(record.lone_wait.swap(Held::Closed));
        }
        if status & CELL_TAKEN != 0 {
            // SAFETY: invariant 4: the cell is read only through a reference, and none is left.
            let cancellation = record.cancellation.with_mut(|cell| unsafe { (*cell).take() });
            cancellation.into_iter().for_each(Exception::give_back);
        }
        let list = record.list().map(List::as_pointer);
        let node = self.0.drop_payload();
        // SAFETY: invariant 3 of lists: the share `IN_USE` is ours, and so is the count of a climber.
        unsafe {
            // MUTANT: climber-loses-list
            if let Some(parent_list) = parent_list.filter(|_| status & CLIMBED != 0) {
                List::release_climber(parent_list);
            }
            match list {
                Some(list) => List::abandon(list),
                None => Node::give_up_memory(node, IN_USE),
            }
        }
    }
}
