//! The memory model: the values of atomics, and happens-before as C++ defines it.
//!
//! Every search uses it, so every search finds data races, and frees that are not ordered after
//! every use. A load reads the latest write unless the driver proposes an older one. Coherence is
//! enforced here, so a driver may propose any.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Release, SeqCst};

use crate::clock::{Clock, MAX_THREADS, View};
use crate::step::ObjectId;
use crate::trace::Site;

// These objects have no value. Steps name them so that uses of the machine's own state conflict.
/// The numbering of threads.
pub const SPAWNS: ObjectId = 0;
/// The pins and the garbage.
pub const EPOCH: ObjectId = 1;
/// The virtual clock.
pub const TIME: ObjectId = 2;
/// The addresses that can be reused.
pub const HEAP: ObjectId = 3;

/// The entry of a clock that counts `SeqCst` accesses, and belongs to no thread.
const SEQUENTIAL: usize = MAX_THREADS;

/// What an atomic or cell holds. Its state is kept in [`Memory`], and outlives it to catch late uses.
#[derive(Clone, Copy, Debug)]
pub struct Handle {
    index: u32,
    /// The [`Memory::stamp`] of the execution that made it.
    stamp: u32,
}

impl Handle {
    pub fn id(self) -> ObjectId {
        self.index as usize
    }
}

/// The state of an atomic or a cell.
#[derive(Default)]
pub struct Object {
    /// An atomic's latest value.
    pub value: u64,
    /// The view that a thread gains by acquiring `value`.
    released: View,
    /// When it was made or, for a cell, last written.
    written: Clock,
    /// When each thread last used it.
    used: Clock,
    pub made_at: Option<Site>,
    pub dropped: bool,
    /// Whether it counts the references of an `Arc`, and so must be dropped by the end.
    pub is_arc: bool,
    /// The accesses to a cell that are in progress.
    readers: u16,
    writing: bool,
}

/// One write to an atomic, kept so that a later load can still read it.
#[derive(Clone)]
struct Write {
    value: u64,
    released: View,
    /// When each thread first wrote or read it. A thread that has reached one of these times cannot
    /// read an older write.
    seen: Clock,
}

#[derive(Default)]
struct ThreadViews {
    current: View,
    /// The view at the last release fence, which later relaxed writes release.
    fenced: View,
    /// What relaxed reads have seen, which the next acquire fence acquires.
    unacquired: View,
}

#[derive(Default)]
pub struct Memory {
    pub objects: Vec<Object>,
    threads: Vec<ThreadViews>,
    /// By object, its writes since [`Self::keep_writes`], oldest first. Empty for any other object.
    writes: Vec<Vec<Write>>,
    /// What `SeqCst` fences have made visible, and the number of `SeqCst` accesses.
    sequential: Clock,
    /// Tells the handles of this execution from those of earlier ones, and from freed memory.
    stamp: u32,
}

/// Why an access is illegal.
pub enum Fault {
    /// The handle is not of this execution.
    UnknownHandle,
    UseAfterFree,
    /// A data race with this thread's write to a cell, or with its making of the object.
    RacesWithWrite(usize),
    /// A data race with any use by this thread.
    RacesWithUse(usize),
    /// Another access to the cell has not ended.
    Overlap,
}

/// Whether an access can go on beside others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// Any atomic operation, or a read of a cell.
    Shared,
    /// A drop, or a write to a cell.
    Exclusive,
}

/// How a write relates to the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteKind {
    Store,
    /// A read-modify-write, which continues the release sequence of the write that it reads.
    Update,
    /// An update that acquires nothing. The searches try only one order of steps that commute, so
    /// that order must not hide a data race which the other has.
    CommutingUpdate,
}

impl Memory {
    /// Leaves only thread 0 and the machine's own objects.
    pub fn reset(&mut self) {
        self.objects.clear();
        self.objects.resize_with(HEAP + 1, Object::default);
        self.threads.clear();
        self.add_thread(View::default());
        self.forget_writes();
        self.sequential = Clock::default();
        // A large stride, so that freed memory is unlikely to hold the stamp by chance.
        self.stamp = self.stamp.wrapping_add(0x9e37_79b9);
    }

    pub fn add_thread(&mut self, mut inherited: View) {
        inherited.tick(self.threads.len());
        self.threads.push(ThreadViews { current: inherited, ..ThreadViews::default() });
    }

    pub fn view(&mut self, thread: usize) -> &mut View {
        &mut self.threads[thread].current
    }

    /// The thread's view, for another to acquire. What the thread does next is not in it.
    pub fn release(&mut self, thread: usize) -> View {
        let view = *self.view(thread);
        self.view(thread).tick(thread);
        view
    }

    /// Makes an atomic or a cell.
    pub fn create(&mut self, thread: usize, value: u64, site: Site) -> Handle {
        let index = self.objects.len() as u32;
        let mut written = Clock::default();
        written[thread] = self.view(thread).happened[thread];
        self.objects.push(Object { value, written, made_at: Some(site), ..Object::default() });
        Handle { index, stamp: self.stamp }
    }

    /// Makes an object that, like [`SPAWNS`], stands for some of the machine's own state.
    pub fn create_internal(&mut self) -> ObjectId {
        self.objects.push(Object::default());
        self.objects.len() - 1
    }

    /// Orders the making of the objects from `first` on before every thread.
    pub fn backdate(&mut self, first: ObjectId) {
        self.objects[first..].iter_mut().for_each(|object| object.written = Clock::default());
    }

    pub fn owns(&self, handle: Handle) -> bool {
        handle.stamp == self.stamp && handle.id() < self.objects.len()
    }

    #[inline]
    pub fn check_alive(&self, handle: Handle) -> Result<(), Fault> {
        match self.owns(handle) {
            false => Err(Fault::UnknownHandle),
            true if self.objects[handle.id()].dropped => Err(Fault::UseAfterFree),
            true => Ok(()),
        }
    }

    /// Notes an access, and checks that every access which conflicts with it happened before.
    #[inline]
    pub fn access(&mut self, thread: usize, id: ObjectId, sharing: Sharing) -> Result<(), Fault> {
        let (happened, object) = (&self.threads[thread].current.happened, &mut self.objects[id]);
        object.used[thread] = happened[thread];
        if let Some(writer) = object.written.ahead_of(happened) {
            return Err(Fault::RacesWithWrite(writer));
        }
        if sharing == Sharing::Exclusive {
            if let Some(user) = object.used.ahead_of(happened) {
                return Err(Fault::RacesWithUse(user));
            }
            object.written[thread] = happened[thread];
        }
        Ok(())
    }

    /// Starts an access to a cell, which lasts until [`Self::leave_cell`].
    pub fn enter_cell(&mut self, id: ObjectId, sharing: Sharing) -> Result<(), Fault> {
        let (cell, writes) = (&mut self.objects[id], sharing == Sharing::Exclusive);
        if cell.writing || (writes && cell.readers > 0) {
            return Err(Fault::Overlap);
        }
        cell.writing = writes;
        cell.readers += u16::from(!writes);
        Ok(())
    }

    pub fn leave_cell(&mut self, id: ObjectId, sharing: Sharing) {
        let cell = &mut self.objects[id];
        cell.writing = false;
        cell.readers -= u16::from(sharing == Sharing::Shared);
    }

    /// Keeps an atomic's writes, from its latest on, so that loads can read old ones.
    pub fn keep_writes(&mut self, id: ObjectId) {
        let Object { value, released, .. } = self.objects[id];
        self.writes.resize(self.writes.len().max(id + 1), Vec::new());
        self.writes[id] = vec![Write { value, released, seen: Clock::default() }];
    }

    /// How many of an atomic's writes are kept.
    pub fn kept_writes(&self, id: ObjectId) -> usize {
        self.writes.get(id).map_or(0, Vec::len)
    }

    /// Stops keeping writes. For when one thread is left, and has seen them all.
    pub fn forget_writes(&mut self) {
        self.writes.clear();
    }

    /// Reads an atomic's latest write, or else the kept write at the index `proposed`. If coherence
    /// forbids that one, it reads the oldest that is allowed.
    #[inline]
    pub fn read(
        &mut self,
        thread: usize,
        id: ObjectId,
        order: Ordering,
        proposed: Option<usize>,
    ) -> u64 {
        let Object { mut value, mut released, .. } = self.objects[id];
        if let Some(latest) = self.kept_writes(id).checked_sub(1) {
            let mut visible = self.view(thread).visible;
            if order == SeqCst {
                visible.join(&self.sequential);
            }
            let writes = &mut self.writes[id];
            let known = writes.iter().rposition(|write| write.seen.any_reached_by(&visible));
            let write = &mut writes[proposed.unwrap_or(latest).max(known.unwrap_or(0))];
            write.mark_seen(thread, &visible, order, &mut self.sequential);
            (value, released) = (write.value, write.released);
        }
        self.acquire(thread, &released, order);
        value
    }

    #[inline]
    pub fn write(
        &mut self,
        thread: usize,
        id: ObjectId,
        value: u64,
        kind: WriteKind,
        order: Ordering,
    ) {
        let mut released = View::default();
        if kind != WriteKind::Store {
            released = self.objects[id].released;
        }
        if kind == WriteKind::Update {
            self.acquire(thread, &released, order);
        }
        let view = self.release(thread);
        released.join(if releases(order) { &view } else { &self.threads[thread].fenced });
        (self.objects[id].value, self.objects[id].released) = (value, released);
        if self.kept_writes(id) > 0 {
            let write = self.writes[id].push_mut(Write { value, released, seen: Clock::default() });
            write.mark_seen(thread, &view.visible, order, &mut self.sequential);
        }
    }

    /// Acquires all that was released to an atomic, as the last owner of an `Arc` does.
    pub fn acquire_latest(&mut self, thread: usize, id: ObjectId) {
        self.threads[thread].current.join(&self.objects[id].released);
    }

    pub fn fence(&mut self, thread: usize, order: Ordering) {
        let ThreadViews { current, unacquired, .. } = &mut self.threads[thread];
        if acquires(order) {
            current.join(unacquired);
        }
        if order == SeqCst {
            current.visible.join(&self.sequential);
            self.sequential = current.visible;
        }
        if releases(order) {
            self.threads[thread].fenced = self.release(thread);
        }
    }

    fn acquire(&mut self, thread: usize, released: &View, order: Ordering) {
        let ThreadViews { current, unacquired, .. } = &mut self.threads[thread];
        if acquires(order) { current } else { unacquired }.join(released);
    }
}

impl Write {
    fn mark_seen(&mut self, thread: usize, now: &Clock, order: Ordering, sequential: &mut Clock) {
        if self.seen[thread] == 0 {
            self.seen[thread] = now[thread];
        }
        if order == SeqCst && self.seen[SEQUENTIAL] == 0 {
            sequential.tick(SEQUENTIAL);
            self.seen[SEQUENTIAL] = sequential[SEQUENTIAL];
        }
    }
}

fn acquires(order: Ordering) -> bool {
    matches!(order, Acquire | AcqRel | SeqCst)
}

fn releases(order: Ordering) -> bool {
    matches!(order, Release | AcqRel | SeqCst)
}
