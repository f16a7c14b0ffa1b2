//! The header of whatever a job can list (a child, a listener, a cause), and its lifetime.
//!
//! A node is the first field of a [`Block`], so a child job and its list node are one allocation.
//! One word says who still needs it:
//!
//! | Bits | Meaning |
//! |---|---|
//! | `LINKED` | the child is attached, or the listener armed. The list may hand out new references |
//! | `LISTED` | the list, or a pinned reader of it, may still touch the memory |
//! | `FILLED` | the payload has not been dropped |
//! | `AWAITED` | the parent waits for this child, ahead of all that the child lists (`JOB-7`) |
//! | the rest | the number of references |
//!
//! 1. The payload is dropped when no reference is left and `LINKED` is clear. `LINKED` is never set
//!    again, so exactly one thread sees that moment.
//! 2. The memory is freed by whoever clears the last of `LISTED` and `FILLED`. `LISTED` may be
//!    cleared under a pin, but freeing drops no payload, so no user code runs there.

use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::listener::{Listener, Trigger};
use super::role::Role;
use crate::exception::Exception;
use crate::sys::{self, AtomicPtr, AtomicUsize, UnsafeCell};

const LINKED: usize = 0b0001;
const LISTED: usize = 0b0010;
const FILLED: usize = 0b0100;
const AWAITED: usize = 0b1000;
const REFERENCE: usize = 0b10000;

pub(super) type Link = Option<NonNull<Node>>;

/// The node that is at `address` now. A CAS compares only addresses, so the pointer that it stores
/// may have been made for an earlier node there, and must not be followed as it is.
#[inline]
pub(super) fn link(address: usize) -> Link {
    NonNull::new(ptr::with_exposed_provenance_mut(address))
}

pub(super) struct Node {
    owners: AtomicUsize,
    vtable: &'static Vtable,
    /// The list proper. Once the node is listed, only the list's claim holder writes it.
    pub(super) older: AtomicPtr<Node>,
    /// The way back. Only the list's claim holder writes it.
    pub(super) newer: AtomicPtr<Node>,
    /// Chains dead nodes that wait for the claim holder.
    pub(super) next_dead: UnsafeCell<Link>,
}

/// The alignment leaves four bits of a node's address for [`super::state::State`].
#[repr(C, align(16))]
pub(super) struct Block<Head, Payload> {
    node: Node,
    /// Lives as long as the memory, so pinned readers may look at it. It has no destructor of note.
    head: Head,
    payload: ManuallyDrop<Payload>,
}

#[derive(Clone, Copy)]
pub(super) enum Class {
    Job(unsafe fn(NonNull<Node>) -> NonNull<dyn Role>),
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

/// Who owns a node at first. A number counts the caller's references.
#[derive(Clone, Copy)]
pub(super) enum Owners {
    Caller(usize),
    /// It is about to be pushed. If that is refused, the maker calls [`Node::discard`].
    List,
    /// It is about to be pushed. If that is refused, the maker calls [`Node::mark_refused`].
    CallerAndList(usize),
}

/// What the one who has unlinked a node learns.
#[derive(Clone, Copy)]
pub(super) struct Unlinked {
    /// The caller now has the duty to finish the parent.
    pub(super) was_awaited: bool,
}

/// What giving up a reference came to.
#[must_use]
pub(super) enum Released {
    OthersRemain,
    /// That was the last, but the list keeps the node. It must not be touched again.
    OnlyLinked,
    /// That was the last. The caller must [`Node::destroy`] it.
    Unreachable(Unreachable),
}

/// Proof that a node's payload is the holder's to drop.
pub(super) struct Unreachable {
    pub(super) node: NonNull<Node>,
    listed: bool,
}

impl<Head, Payload> Block<Head, Payload> {
    pub(super) const fn vtable(class: Class) -> Vtable {
        Vtable {
            class,
            // SAFETY: `Node::destroy` calls this once, on a node of this block type.
            drop_payload: |node| unsafe { Self::payload(node).drop_in_place() },
            // SAFETY: as above; `allocate` made the block.
            free: |node| unsafe { sys::free(node.cast::<Self>()) },
        }
    }

    /// The payload is made once there is room for it, so that a large one is not copied. If that
    /// panics, the room is leaked.
    ///
    /// # Safety
    /// `vtable` is [`Self::vtable`] of a class that fits this block type.
    #[inline(always)]
    pub(super) unsafe fn allocate(
        vtable: &'static Vtable,
        owners: Owners,
        head: Head,
        payload: impl FnOnce() -> Payload,
    ) -> NonNull<Node> {
        let owners = match owners {
            Owners::Caller(references) => references * REFERENCE,
            Owners::List => LINKED | LISTED,
            Owners::CallerAndList(references) => (references * REFERENCE) | LINKED | LISTED,
        };
        let block = sys::allocate(MaybeUninit::<Self>::uninit()).cast::<Self>();
        let node = Node {
            owners: AtomicUsize::new(owners | FILLED),
            vtable,
            older: AtomicPtr::new(ptr::null_mut()),
            newer: AtomicPtr::new(ptr::null_mut()),
            next_dead: UnsafeCell::new(None),
        };
        // SAFETY: the block is ours, and holds nothing yet.
        unsafe { block.write(Self { node, head, payload: ManuallyDrop::new(payload()) }) };
        // For `link`.
        block.expose_provenance();
        block.cast()
    }

    /// # Safety
    /// `node` is allocated, and starts a block with this `Head`. Its `Payload` may differ.
    pub(super) unsafe fn head<'a>(node: NonNull<Node>) -> &'a Head {
        // SAFETY: `repr(C)` puts the head at an offset that the payload does not affect.
        unsafe { node.byte_add(std::mem::offset_of!(Self, head)).cast().as_ref() }
    }

    /// # Safety
    /// `node` is allocated, and starts a block of this type.
    pub(super) unsafe fn payload(node: NonNull<Node>) -> NonNull<Payload> {
        // SAFETY: the offset lies within the block.
        unsafe { node.byte_add(std::mem::offset_of!(Self, payload)).cast() }
    }
}

impl Node {
    pub(super) fn class(&self) -> Class {
        self.vtable.class
    }

    /// Adds a reference. The caller has one.
    #[inline]
    pub(super) fn retain(&self) {
        sys::count_up(&self.owners, REFERENCE);
    }

    /// Adds a reference to a node met in a list, unless it has been unlinked.
    ///
    /// If it had none, `before_revival` has run by then, and the result is `Some(true)`.
    pub(super) fn retain_if_linked(&self, mut before_revival: impl FnMut()) -> Option<bool> {
        // ORDERING: Acquire pairs with `unlink`, so whoever skips a child sees it final.
        let mut seen = self.owners.load(Acquire);
        while seen & LINKED != 0 {
            let revives = seen < REFERENCE;
            if revives {
                before_revival();
            }
            // ORDERING: Release pairs with `unlink` and the last `release`, which must see the
            // parent's count raised by `before_revival` before they lower it again. Only load
            // buffering could break that, which RC11 forbids. A failure acquires as above.
            // MUTANT: child-revived
            match self.owners.compare_exchange(seen, seen + REFERENCE, Release, Acquire) {
                Ok(_) => return Some(revives),
                Err(current) => seen = current,
            }
        }
        None
    }

    /// Gives up a reference.
    ///
    /// # Safety
    /// The caller has one, and does not use it again.
    #[inline]
    pub(super) unsafe fn release(node: NonNull<Node>) -> Released {
        // SAFETY: the reference keeps the node alive up to the subtraction.
        let owners = unsafe { &node.as_ref().owners };
        // ORDERING: AcqRel, so that every use of the payload happens before its destruction.
        match sys::count_down(owners, REFERENCE, AcqRel) {
            None => Released::OthersRemain,
            Some(last) if last & LINKED != 0 => Released::OnlyLinked,
            Some(last) => Released::Unreachable(Unreachable { node, listed: last & LISTED != 0 }),
        }
    }

    pub(super) fn is_linked(&self) -> bool {
        self.owners.load(Relaxed) & LINKED != 0
    }

    /// The opposite of [`Self::is_linked`]. If it is true, the caller sees what came before `unlink`.
    pub(super) fn has_left(&self) -> bool {
        // ORDERING: Acquire pairs with `unlink`, so a parent that skips a child sees what its handlers did.
        // MUTANT: child-has-left
        self.owners.load(Acquire) & LINKED == 0
    }

    /// Clears `LINKED`. The caller has a reference; the one who gets `Some` buries the node.
    #[inline]
    pub(super) fn unlink(&self) -> Option<Unlinked> {
        // ORDERING: Release shows why the node is dead to `retain_if_linked`, and to the Acquire of
        // a loser here. That Acquire also pairs with a revival, and with `AWAITED`.
        let before = self.owners.fetch_and(!(LINKED | AWAITED), AcqRel);
        (before & LINKED != 0).then_some(Unlinked { was_awaited: before & AWAITED != 0 })
    }

    /// Hands the duty to finish the parent to whoever unlinks this child. False if that is too late.
    #[inline]
    pub(super) fn await_if_linked(&self) -> bool {
        let mark = |seen| (seen & LINKED != 0).then_some(seen | AWAITED);
        // ORDERING: Release pairs with `unlink`, whose caller may publish a value that was put after
        // the parent's state changed. After a failure, `retain_if_linked` acquires the child's end.
        // MUTANT: child-awaited
        // MUTANT: parent-marks-detached-child
        self.owners.fetch_update(Release, Relaxed, mark).is_ok()
    }

    /// Takes back the list's share of a node that was never pushed, and so is not shared yet.
    pub(super) fn mark_refused(&self) {
        self.owners.fetch_and(!(LINKED | LISTED), Relaxed);
    }

    /// Destroys a node that was made for a list, and never pushed.
    ///
    /// # Safety
    /// Nobody else knows the node.
    pub(super) unsafe fn discard(node: NonNull<Node>) {
        Self::destroy(Unreachable { node, listed: false });
    }

    /// Takes the list's share of a node away, because the job that lists it is being destroyed.
    ///
    /// # Safety
    /// The node is linked, and nobody can read that list any more.
    pub(super) unsafe fn orphan(node: NonNull<Node>) -> Option<Unreachable> {
        // SAFETY: `LISTED` keeps the node alive up to the update.
        let owners = unsafe { &node.as_ref().owners };
        // ORDERING: AcqRel, as in `release`.
        let before = owners.fetch_and(!(LINKED | LISTED | AWAITED), AcqRel);
        (before < REFERENCE).then_some(Unreachable { node, listed: false })
    }

    /// Drops the payload now, and the memory as soon as the list lets go of it.
    #[inline]
    pub(super) fn destroy(Unreachable { node, listed }: Unreachable) {
        // SAFETY: `FILLED` keeps the node alive, and the proof makes the payload ours.
        let vtable = unsafe { node.as_ref().vtable };
        // A destructor that panics must not abandon what this thread owes other jobs. The panic
        // hook has shown it already.
        // SAFETY: as above.
        drop(Exception::catch(|| unsafe { (vtable.drop_payload)(node) }));
        if listed {
            // SAFETY: `FILLED` is ours to clear.
            unsafe { Self::give_up_memory(node, FILLED) }
        } else {
            // SAFETY: we are the last owner.
            unsafe { (vtable.free)(node) }
        }
    }

    /// Ends the list's share of the memory, once no reader can be looking at it.
    ///
    /// # Safety
    /// The caller has taken the node out of its list. Unless it `has_reader`, nobody can meet it.
    #[inline]
    pub(super) unsafe fn retire(node: NonNull<Node>, has_reader: bool) {
        // SAFETY: `LISTED` is ours to clear. Freeing runs no user code.
        let give_up = move || unsafe { Self::give_up_memory(node, LISTED) };
        // SAFETY: readers of a list are pinned.
        // MUTANT: node-freed-before-grace-period
        if has_reader { unsafe { sys::pin().defer(give_up) } } else { give_up() }
    }

    #[inline]
    unsafe fn give_up_memory(node: NonNull<Node>, share: usize) {
        // SAFETY: the caller's share keeps the node alive up to the update, and the last one frees it.
        unsafe {
            let free = node.as_ref().vtable.free;
            // ORDERING: AcqRel, so that the other owner's last use happens before the free.
            if node.as_ref().owners.fetch_sub(share, AcqRel) == share {
                free(node);
            }
        }
    }
}
