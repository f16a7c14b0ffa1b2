//! The memory of whatever a job can list (a child, a listener, a cause), and who keeps it alive.
//!
//! ```text
//! Block ┌──────────────────────────────────────────────┬──────┬─────────┐
//!       │ Node: status, vtable, list, older, newer, …  │ head │ payload │
//!       └──────────────────────────────────────────────┴──────┴─────────┘
//!          ▲ Job, Entry, Shared: a reference, which keeps the payload
//!          ▲ Met, Dead, Alarm: these keep only the memory, with the node and the head
//! ```
//!
//! 1. A node is the start of a block that [`Block::allocate`] made, and its vtable is that block's.
//! 2. The payload lives while the node has a reference or is `LINKED`. A reference is added only to a
//!    node that has one or is `LINKED`, and `LINKED` is never set again. So exactly one thread sees
//!    the moment when both are gone, and gets the node's [`Unreachable`].
//! 3. The memory lives while the node has a share of it (`MEMORY`), and whoever gives up the last
//!    share frees it. That drops no payload, so it runs no user code, and may be done under a pin.
//! 4. `ARMED` owns a reference, which passes to whoever clears that bit.
//!
//! Each operation takes effect at its one update of the status word.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit, offset_of};
use std::ops::Deref;
use std::ptr::{self, NonNull};

use super::list::{List, Unlisted};
use super::listener::{Listener, Trigger};
use super::record::JobLayout;
use super::status::{ALARM, ARMED, IN_USE, LINKED, LISTED, MEMORY, REFERENCE, Status};
use super::{Job, teardown};
use crate::cell::Pointer;
use crate::exception::Exception;
use crate::sys::{self, AtomicPtr, UnsafeCell};

pub(super) type Link = Option<NonNull<Node>>;

/// The node that is at `address` now. An exchange compares only addresses, so the pointer that it
/// stores may have been made for an earlier node there, and must not be followed as it is.
#[inline]
pub(super) fn link(address: usize) -> Link {
    NonNull::new(ptr::with_exposed_provenance_mut(address))
}

pub(super) struct Node {
    pub(super) status: Status,
    vtable: &'static Vtable,
    /// The list that it was made for. For a job, that is its parent's.
    pub(super) list: Option<NonNull<List>>,
    pub(super) older: AtomicPtr<Node>,
    pub(super) newer: AtomicPtr<Node>,
    pub(super) next_dead: UnsafeCell<Link>,
}

/// The alignment leaves four bits of a node's address for the phase in the head of a list.
#[repr(C, align(16))]
pub(super) struct Block<Head, Payload> {
    node: Node,
    /// Lives as long as the memory, so readers of a list may look at it.
    head: Head,
    payload: ManuallyDrop<Payload>,
}

/// The memory of a block that has yet to be filled. It is freed if making the payload panics.
struct Room<B>(NonNull<MaybeUninit<B>>);

impl<B> Drop for Room<B> {
    fn drop(&mut self) {
        // SAFETY: invariant 3: nobody has a share of it yet.
        unsafe { sys::free(self.0) }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Class {
    Job(&'static JobLayout),
    Listener(Trigger, unsafe fn(NonNull<Node>) -> NonNull<dyn Listener>),
    /// The parent of the job that lists it waits for that job (`JOB-7`).
    WaitingParent,
    Cause,
}

pub(super) struct Vtable {
    class: Class,
    drop_payload: unsafe fn(NonNull<Node>),
    free: unsafe fn(NonNull<Node>),
}

impl<Head, Payload> Block<Head, Payload> {
    pub(super) const PAYLOAD_OFFSET: usize = offset_of!(Self, payload);

    pub(super) const fn vtable(class: Class) -> Vtable {
        Vtable {
            class,
            // SAFETY: invariants 1 and 2: the holder of the `Unreachable` calls this, once.
            drop_payload: |node| unsafe { Self::payload(node).drop_in_place() },
            // SAFETY: invariants 1 and 3: the holder of the last share calls this.
            free: |node| unsafe { sys::free(node.cast::<Self>()) },
        }
    }

    /// Makes a node whose status has the bits of `status`. If it is for a list, it is `LINKED` and
    /// `LISTED` from the start.
    ///
    /// The payload is made once there is room for it, so that a large one is not copied.
    ///
    /// # Safety
    /// `vtable` is [`Self::vtable`] of a class that fits this block type (invariant 1).
    #[inline(always)]
    pub(super) unsafe fn allocate<'j>(
        vtable: &'static Vtable,
        (status, list): (u64, Option<&'j List>),
        head: Head,
        payload: impl FnOnce() -> Payload,
    ) -> (NonNull<Node>, Option<Unlisted<'j>>) {
        let room = Room(sys::allocate(MaybeUninit::<Self>::uninit()));
        let block = room.0.cast::<Self>();
        let node = Node {
            status: Status::new(status | IN_USE | list.map_or(0, |_| LINKED | LISTED)),
            vtable,
            list: list.map(List::as_pointer),
            older: AtomicPtr::new(ptr::null_mut()),
            newer: AtomicPtr::new(ptr::null_mut()),
            next_dead: UnsafeCell::new(None),
        };
        // SAFETY: invariant 3: the memory is ours, and holds nothing yet.
        unsafe { block.write(Self { node, head, payload: ManuallyDrop::new(payload()) }) };
        std::mem::forget(room);
        // For `link`.
        block.expose_provenance();
        // SAFETY: invariants 2 and 3: the node is new, and has the bits that stand for this list.
        (block.cast(), list.map(|list| unsafe { Unlisted::new(list, block.cast()) }))
    }

    /// # Safety
    /// `node` has a share of its memory for `'a` (invariant 3), and its block has this `Head`.
    #[inline]
    pub(super) unsafe fn head<'a>(node: NonNull<Node>) -> &'a Head {
        // SAFETY: invariant 1, and `repr(C)` puts the head at an offset that no payload affects.
        unsafe { node.byte_add(offset_of!(Self, head)).cast().as_ref() }
    }

    /// # Safety
    /// `node` has a share of its memory (invariant 3), and starts a block of this type.
    #[inline]
    pub(super) unsafe fn payload(node: NonNull<Node>) -> NonNull<Payload> {
        // SAFETY: invariant 1: the offset lies within the block.
        unsafe { node.byte_add(Self::PAYLOAD_OFFSET).cast() }
    }
}

impl Node {
    #[inline]
    pub(super) fn class(&self) -> Class {
        self.vtable.class
    }

    /// Gives up a share of the memory.
    ///
    /// # Safety
    /// The share is the caller's, and the caller does not use the node again (invariant 3).
    #[inline]
    pub(super) unsafe fn give_up_memory(node: NonNull<Node>, share: u64) {
        // SAFETY: invariant 3: our share keeps the node alive up to the update, and the last frees it.
        unsafe {
            let free = node.as_ref().vtable.free;
            if node.as_ref().status.change(|it| (it & MEMORY != share).then(|| it - share)).is_err()
            {
                free(node);
            }
        }
    }
}

/// A node that has no reference and is not `LINKED`. Its payload is the holder's to drop.
#[must_use = "the node leaks unless it is destroyed"]
pub(super) struct Unreachable {
    node: NonNull<Node>,
    /// Its last status with a reference or `LINKED`.
    pub(super) status: u64,
}

impl Unreachable {
    /// # Safety
    /// The caller is the thread of invariant 2.
    #[inline]
    pub(super) unsafe fn new(node: NonNull<Node>, status: u64) -> Self {
        Self { node, status }
    }

    #[inline]
    pub(super) fn as_pointer(&self) -> NonNull<Node> {
        self.node
    }

    #[inline]
    pub(super) fn node(&self) -> &Node {
        // SAFETY: invariant 3: `IN_USE` is ours.
        unsafe { self.node.as_ref() }
    }

    /// Drops the payload, and all that a job lists.
    pub(super) fn destroy(self) {
        teardown::destroy(self);
    }

    /// For a node that is no job, and so has no list.
    pub(super) fn free(self) {
        assert!(!matches!(self.node().class(), Class::Job(_)));
        // SAFETY: invariant 3: `IN_USE` is ours.
        unsafe { Node::give_up_memory(self.drop_payload(), IN_USE) }
    }

    /// Leaves the caller with the share `IN_USE`.
    #[inline]
    pub(super) fn drop_payload(self) -> NonNull<Node> {
        // A destructor that panics must not abandon what this thread owes other jobs. The panic
        // hook has shown it already.
        // SAFETY: invariant 2: the payload is ours to drop.
        drop(Exception::catch(|| unsafe { (self.node().vtable.drop_payload)(self.node) }));
        self.node
    }
}

/// A reference to a listener, or to the entry of a waiting parent.
pub(super) struct Entry(NonNull<Node>);

// SAFETY: invariant 2: an entry gives only shared access to its listener, which is `Send + Sync`.
unsafe impl Send for Entry {}
// SAFETY: invariant 2, as for `Send`.
unsafe impl Sync for Entry {}

// SAFETY: invariant 2: the pointer carries the entry's reference.
unsafe impl Pointer for Entry {
    #[inline]
    fn into_raw(self) -> NonNull<()> {
        ManuallyDrop::new(self).as_raw()
    }

    #[inline]
    unsafe fn from_raw(raw: NonNull<()>) -> Self {
        Self(raw.cast())
    }
}

impl Entry {
    #[inline]
    pub(super) fn as_raw(&self) -> NonNull<()> {
        self.0.cast()
    }

    #[inline]
    pub(super) fn node(&self) -> &Node {
        // SAFETY: invariant 2: the entry is a reference.
        unsafe { self.0.as_ref() }
    }

    /// `None` for a waiting parent.
    #[inline]
    pub(super) fn listener(&self) -> Option<&dyn Listener> {
        let Class::Listener(_, listener) = self.node().class() else { return None };
        // SAFETY: invariants 1 and 2: the reference keeps the payload.
        Some(unsafe { listener(self.0).as_ref() })
    }
}

impl Clone for Entry {
    #[inline]
    fn clone(&self) -> Self {
        self.node().status.retain();
        Self(self.0)
    }
}

impl Drop for Entry {
    #[inline]
    fn drop(&mut self) {
        let Some(seen) = self.node().status.release_unless_last() else { return };
        // A list may add a reference to a node that is linked, until the count is down.
        let is_unreachable = |it: u64| it & LINKED == 0 && it / REFERENCE == 1;
        let release = |it| (!is_unreachable(it)).then(|| it - REFERENCE);
        if is_unreachable(seen) || self.node().status.change_with_references(release).is_err() {
            // SAFETY: invariant 2: ours is the only reference, and no other can be added.
            unsafe { Unreachable::new(self.0, seen) }.destroy();
        }
    }
}

/// A counted reference to a listener, which lives in its node.
pub(crate) struct Shared<L> {
    entry: Entry,
    listener: PhantomData<fn(L) -> L>,
}

impl<L: Listener> Shared<L> {
    const ON_CANCELLING: Vtable = Self::vtable(Trigger::Cancelling);
    const ON_FINAL: Vtable = Self::vtable(Trigger::Final);

    const fn vtable(trigger: Trigger) -> Vtable {
        // SAFETY: invariant 1: this vtable is used only for blocks of this type.
        Block::<(), L>::vtable(Class::Listener(trigger, |it| unsafe {
            Block::<(), L>::payload(it)
        }))
    }

    /// Makes a listener with `N` references. If it is for a list, the caller must push it next.
    #[inline(always)]
    pub(super) fn allocate<const N: usize>(
        trigger: Trigger,
        list: Option<&List>,
        listener: impl FnOnce() -> L,
    ) -> ([Self; N], Option<Unlisted<'_>>) {
        let vtable = match trigger {
            Trigger::Cancelling => &Self::ON_CANCELLING,
            Trigger::Final => &Self::ON_FINAL,
        };
        // SAFETY: invariant 1: the vtable is this block type's.
        let (node, unlisted) =
            unsafe { Block::allocate(vtable, (N as u64 * REFERENCE, list), (), listener) };
        ([node; N].map(|node| Self { entry: Entry(node), listener: PhantomData }), unlisted)
    }

    /// Makes the listener a timer. It has never been one before.
    pub(crate) fn arm(&self) -> [Alarm; 2] {
        // SAFETY: invariant 2: we have a reference.
        unsafe { Alarm::arm(self.entry.0) }
    }
}

impl<L> Shared<L> {
    pub(super) fn entry(&self) -> &Entry {
        &self.entry
    }

    pub(super) fn into_entry(self) -> Entry {
        self.entry
    }
}

impl<L> Clone for Shared<L> {
    fn clone(&self) -> Self {
        Self { entry: self.entry.clone(), listener: PhantomData }
    }
}

impl<L> Deref for Shared<L> {
    type Target = L;

    #[inline]
    fn deref(&self) -> &L {
        // SAFETY: invariants 1 and 2: `allocate` made a block of this type, and we keep its payload.
        unsafe { Block::<(), L>::payload(self.entry.0).as_ref() }
    }
}

/// One of the two handles of a scope or a wait that is its own timer: its setter's, or its loop's.
///
/// Once the timer has rung or been cancelled, a handle keeps only memory, and no value of the user's.
pub(crate) struct Alarm(NonNull<Node>);

// SAFETY: invariant 4: a handle gives access only to the status, and to a reference that is `Send`.
unsafe impl Send for Alarm {}
// SAFETY: invariant 4, as for `Send`.
unsafe impl Sync for Alarm {}

/// The scope or wait behind an [`Alarm`]. To drop this is to cancel its timer.
pub(crate) struct Disarmed(Result<Job, Entry>);

impl Alarm {
    /// # Safety
    /// The caller has a reference to `node`, which is a job or a listener (invariant 2).
    pub(super) unsafe fn arm(node: NonNull<Node>) -> [Self; 2] {
        let is_new = |status| status & (ARMED | (3 * ALARM)) == 0;
        let arm = |it| is_new(it).then_some(it + ARMED + REFERENCE + 2 * ALARM);
        // SAFETY: invariant 2, which the caller vouches for.
        let armed = unsafe { node.as_ref() }.status.change_with_references(arm);
        armed.expect("a node is one timer at a time");
        [Self(node), Self(node)]
    }

    fn node(&self) -> &Node {
        // SAFETY: invariant 3: the handle is a share of the memory.
        unsafe { self.0.as_ref() }
    }

    /// When ringing races with cancelling, exactly one of the two gets `Some`.
    #[inline]
    pub(crate) fn take(&self) -> Option<Disarmed> {
        let disarm = |it| (it & ARMED != 0).then_some(it & !ARMED);
        // MUTANT: timer-spin-lock
        // MUTANT: timer-taken-twice
        self.node().status.change(disarm).ok()?;
        Some(Disarmed(match self.node().class() {
            // SAFETY: invariant 4: we have cleared `ARMED`.
            Class::Job(_) => Ok(unsafe { Job::from_raw(self.0.cast()) }),
            _ => Err(Entry(self.0)),
        }))
    }

    pub(crate) fn is_armed(&self) -> bool {
        self.node().status.peek() & ARMED != 0
    }
}

impl Drop for Alarm {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: invariant 3: the handle is this share.
        unsafe { Node::give_up_memory(self.0, ALARM) }
    }
}

impl Disarmed {
    /// Says that the time is up, or with `Err`, that it never will be. It does not unwind.
    pub(crate) fn ring(self, time_is_up: crate::Result<()>) {
        match &self.0 {
            Ok(scope) => scope.role().ring(scope, time_is_up),
            Err(wait) => wait.listener().into_iter().for_each(|it| it.ring(time_is_up.clone())),
        }
    }
}
