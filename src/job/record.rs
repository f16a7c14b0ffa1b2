//! A job's memory, and the counted handle to it.
//!
//! Any job of an unfinished tree can affect any other, so the tree lives while a handle to any of
//! its jobs does. Yet parents and children must not keep each other alive. So a list holds no
//! reference to a child, and an attached child holds one to its parent exactly while the child has
//! references itself. When a root loses its last reference, nothing can reach the tree (`RUST-2`).

use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::AcqRel;

use super::list::{List, Oldest};
use super::marks::Marks;
use super::node::{Block, Class, Link, Node, Owners, Released, Vtable};
use super::role::{JobKind, Role};
use super::state::{Stage, State};
use super::teardown::destroy_tree;
use super::waiting;
use crate::exception::Exception;
use crate::semantics::{Safeguard, Semantics};
use crate::sys::{AtomicBool, AtomicPtr, AtomicU64, UnsafeCell};

/// A handle to a unit of work with a life cycle, a parent and children.
///
/// Clones refer to the same job, and `==` compares identity. Dropping a handle cancels nothing.
/// No method takes a lock, and each flag is read with one load.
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

// SAFETY: roles and listeners are `Send + Sync`, and the record is shared only as its fields say.
unsafe impl Send for Job {}
// SAFETY: as above.
unsafe impl Sync for Job {}

pub(super) struct Record {
    pub(super) list: List,
    /// Spares readers a search of the list. Null for a moment after the first cause is recorded, and
    /// the job's own node if that cause is `inherited`.
    pub(super) first_cause: AtomicPtr<Node>,
    /// A first cause that has no node. See [`Job::cancel_leaf`]. It is dropped with the payload.
    pub(super) inherited: UnsafeCell<ManuallyDrop<Option<Exception>>>,
    /// The cause that won, or none for the first. Written between sealing and the final state.
    pub(super) final_cause: UnsafeCell<Link>,
    /// May be followed only as [`Job::parent_while_attached`] and [`Job::parent_for_offer`] do.
    parent: Link,
    /// See [`Job::parent_for_offer`].
    parent_half_released: AtomicBool,
    /// Zero until somebody asks.
    pub(super) id: AtomicU64,
    pub(super) kind: JobKind,
    pub(super) lazy: bool,
    /// Whether a child's failure counts as handled once it is recorded here (`EXC-4`).
    pub(super) takes_failures: bool,
    pub(super) semantics: Semantics,
    /// Whether it is a timeout scope that may drop bodies, or lies beneath one (`RUST-12`).
    pub(super) is_timed: bool,
    pub(super) marks: Marks,
}

/// What a job that has left its parent's list is left with.
pub(super) struct Detached {
    pub(super) parent: Job,
    /// The caller must go on to finish the parent, before it tells any listener (`JOB-7`).
    pub(super) parent_is_due: bool,
}

struct JobVtable<R>(PhantomData<R>);

impl<R: Role> JobVtable<R> {
    const VTABLE: Vtable = Block::<Record, R>::vtable(Class::Job(|node| {
        // SAFETY: this vtable is used only for blocks of this type.
        unsafe { Block::<Record, R>::payload(node) }
    }));
}

impl Record {
    /// # Safety
    /// `node` is of class `Job`, and stays allocated for `'a`.
    pub(super) unsafe fn of<'a>(node: NonNull<Node>) -> &'a Record {
        // SAFETY: the caller's promise.
        unsafe { Block::<Record, ()>::head(node) }
    }
}

/// # Safety
/// `node` is of class `Job`, and its payload is not dropped during `'a`.
#[inline]
pub(super) unsafe fn role_of<'a>(node: NonNull<Node>) -> &'a dyn Role {
    // SAFETY: the caller's promise.
    unsafe {
        let Class::Job(role) = node.as_ref().class() else { unreachable!("a job's node is a job") };
        role(node).as_ref()
    }
}

impl Job {
    /// Makes a job with `N` handles, which costs less than cloning one. If it has a parent, the
    /// caller must [`Self::enlist`] it next.
    #[inline(always)]
    pub(super) fn allocate<const N: usize, R: Role>(
        kind: JobKind,
        lazy: bool,
        parent: Option<&Job>,
        role: impl FnOnce() -> R,
    ) -> [Job; N] {
        let inherits = matches!(kind, JobKind::Bare | JobKind::Supervisor);
        let semantics = parent.map_or_else(Semantics::current, Job::semantics);
        // Kotlin has a bare job under a supervisor accept a failure that then goes nowhere (`EXC-8b`).
        let accepts = |up: &Job| {
            up.record().takes_failures
                && !(up.kind().is_supervisor() && semantics.has(Safeguard::ReportLostFailures))
        };
        let is_timeout = kind == JobKind::Timeout && semantics.has(Safeguard::BoundTimeouts);
        let record = Record {
            list: List::new(if lazy { Stage::New } else { Stage::Running }),
            first_cause: AtomicPtr::new(ptr::null_mut()),
            inherited: UnsafeCell::new(ManuallyDrop::new(None)),
            final_cause: UnsafeCell::new(None),
            parent: parent.map(|parent| parent.node),
            parent_half_released: AtomicBool::new(false),
            id: AtomicU64::new(0),
            kind,
            lazy,
            takes_failures: !inherits || parent.is_some_and(accepts),
            semantics,
            is_timed: is_timeout || parent.is_some_and(Job::is_timed),
            marks: Marks::new(),
        };
        let owners = if parent.is_some() { Owners::CallerAndList(N) } else { Owners::Caller(N) };
        // SAFETY: the vtable is this block type's.
        let node = unsafe { Block::allocate(&JobVtable::<R>::VTABLE, owners, record, role) };
        [node; N].map(|node| Job { node })
    }

    /// Lists the job under `parent`, unless that is sealed, and returns the parent's state at that
    /// moment. The insertion and the check are one CAS, as is sealing, so attach is linearizable
    /// against completion.
    ///
    /// # Safety
    /// [`Self::allocate`] has just made the job for this parent, and nothing else has used it.
    #[inline]
    pub(super) unsafe fn enlist(&self, parent: &Job) -> State {
        let share_of_parent = parent.clone();
        let sealed = |state: State| state.stage() >= Stage::Sealed;
        // SAFETY: the node is new, and counts the list among its owners.
        match unsafe { parent.list().push_unless(self.node, sealed) } {
            Ok(state) => {
                mem::forget(share_of_parent);
                state
            }
            Err(state) => {
                self.node().mark_refused();
                state
            }
        }
    }

    /// Whether `child` seems to be a child of this job, and not the last thing that it has listed.
    #[inline]
    pub(crate) fn has_listed_since(&self, child: &Job) -> bool {
        self.is_parent_of(child) && self.state().newest() != Some(child.node)
    }

    /// Whether `child` was made under this job, or under a freed one that had its address.
    #[inline]
    pub(crate) fn is_parent_of(&self, child: &Job) -> bool {
        child.record().parent == Some(self.node)
    }

    fn node(&self) -> &Node {
        // SAFETY: the handle is a reference.
        unsafe { self.node.as_ref() }
    }

    #[inline]
    pub(super) fn record(&self) -> &Record {
        // SAFETY: the handle is a reference to a job.
        unsafe { Record::of(self.node) }
    }

    #[inline]
    pub(super) fn list(&self) -> &List {
        &self.record().list
    }

    #[inline]
    pub(super) fn state(&self) -> State {
        self.list().state.load()
    }

    #[inline]
    pub(crate) fn role(&self) -> &dyn Role {
        // SAFETY: the handle keeps the payload from being dropped.
        unsafe { role_of(self.node) }
    }

    #[inline]
    pub(super) fn marks(&self) -> &Marks {
        &self.record().marks
    }

    /// A handle to `node`, if that is a child which is still attached.
    ///
    /// # Safety
    /// The node was met in this job's list, by a reader or claim holder that still is one.
    pub(super) unsafe fn child_at(&self, node: NonNull<Node>) -> Option<Job> {
        // SAFETY: that keeps it allocated.
        let header = unsafe { node.as_ref() };
        let Class::Job(_) = header.class() else { return None };
        // The share is taken first: once revived, the child can detach and give it back at any time.
        let mut share_of_parent = None;
        let revived = header.retain_if_linked(|| {
            share_of_parent.get_or_insert_with(|| self.clone());
        })?;
        // MUTANT: revived-child-forgets-parent
        if revived {
            mem::forget(share_of_parent);
        }
        Some(Job { node })
    }

    /// The parent, if attached.
    ///
    /// # Safety
    /// The job's share of its parent is not given back during the call.
    pub(super) unsafe fn parent_while_attached(&self) -> Option<Job> {
        let node = self.record().parent.filter(|_| self.node().is_linked())?;
        Some(Job::clone(&ManuallyDrop::new(Job { node })))
    }

    /// The parent, for the thread that has to offer it the job's first cause.
    ///
    /// Meanwhile another thread may finish the job. So when such an offer is due, the child's share
    /// of its parent is given back by whichever comes second: this call or [`Self::detach`].
    ///
    /// # Safety
    /// Called once, and only if `detach` is told that an offer is due.
    pub(super) unsafe fn parent_for_offer(&self) -> Option<Job> {
        // SAFETY: the share cannot be given back before our half is released.
        let parent = unsafe { self.parent_while_attached() };
        if self.release_half_of_parent() {
            drop(self.record().parent.map(|node| Job { node }));
        }
        parent
    }

    /// Whether the other half was released already.
    fn release_half_of_parent(&self) -> bool {
        // ORDERING: AcqRel, so that the first caller raises the parent's count before the second
        // lowers it, perhaps to zero. Only load buffering could break that, which RC11 forbids.
        // MUTANT: parent-half-released
        self.record().parent_half_released.swap(true, AcqRel)
    }

    /// Takes a final job out of its parent's list. If the parent was waiting for it by a mark, that
    /// wait moves on to the next child here, if it can.
    ///
    /// # Safety
    /// Called once, by the thread that made the job final. See [`Self::parent_for_offer`].
    #[inline]
    pub(super) unsafe fn detach(&self, offer_is_due: bool) -> Option<Detached> {
        let (node, unlinked) =
            self.record().parent.and_then(|up| Some((up, self.node().unlink()?)))?;
        // We have a reference, so the child had a share of its parent. It is ours now.
        let parent = Job { node };
        // SAFETY: our `unlink` succeeded, and the nodes that are met stay allocated meanwhile.
        let parent_is_due = unsafe {
            if unlinked.was_awaited {
                let wanted = |node| waiting::is_unfinished_job(node);
                let pass_on = |oldest: Oldest| oldest.is_ok_and(|next| waiting::mark(next));
                parent.list().bury_and_with_oldest(self.node, wanted, pass_on) != Some(true)
            } else {
                parent.list().bury(self.node);
                false
            }
        };
        if offer_is_due {
            let share_for_offer = parent.clone();
            if !self.release_half_of_parent() {
                mem::forget(share_for_offer);
            }
        }
        Some(Detached { parent, parent_is_due })
    }

    pub(crate) fn as_raw(&self) -> NonNull<()> {
        self.node.cast()
    }

    pub(crate) fn into_raw(self) -> NonNull<()> {
        ManuallyDrop::new(self).as_raw()
    }

    /// # Safety
    /// `raw` came from a handle, whose reference this takes over.
    pub(crate) unsafe fn from_raw(raw: NonNull<()>) -> Job {
        Job { node: raw.cast() }
    }
}

impl Clone for Job {
    #[inline]
    fn clone(&self) -> Self {
        self.node().retain();
        Job { node: self.node }
    }
}

impl Drop for Job {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the handle is a reference, and is not used again.
        let (parent, released) = unsafe { release(self.node) };
        if !matches!(released, Released::OthersRemain) {
            after_last_reference(parent, released);
        }
    }
}

/// Gives up a reference to a job, and also returns its parent, which cannot be read afterwards.
///
/// # Safety
/// As for [`Node::release`].
#[inline]
unsafe fn release(job: NonNull<Node>) -> (Link, Released) {
    // SAFETY: the caller's promise.
    unsafe { (Record::of(job).parent, Node::release(job)) }
}

fn after_last_reference(mut parent: Link, mut released: Released) {
    while let (Some(node), Released::OnlyLinked) = (parent, &released) {
        // SAFETY: an attached child that has lost its last reference had a share of its parent.
        (parent, released) = unsafe { release(node) };
    }
    if let Released::Unreachable(root) = released {
        destroy_tree(root);
    }
}
