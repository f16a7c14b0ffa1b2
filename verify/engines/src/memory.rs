//! Atomics and cells: their values, and happens-before as the C++ model defines it.
//!
//! Both engines use this, so both find data races and frees that are not ordered after every use.
//! loom only proposes which write a load reads; coherence is enforced here.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Release, SeqCst};

use crate::Site;
use crate::clock::{Clock, MAX_THREADS, View};
use crate::driver::Driver;
use crate::execution::Execution;
use crate::step::{Access, ObjectId};
use crate::trace::{What, place};

/// Stands for the numbering of threads.
pub const SPAWNS: ObjectId = 0;
/// Stands for the pins and the garbage.
pub const EPOCH: ObjectId = 1;
/// Stands for the virtual clock.
pub const TIME: ObjectId = 2;
/// Stands for the addresses that can be reused.
pub const HEAP: ObjectId = 3;

/// The lane of a clock that counts `SeqCst` accesses.
const SEQUENTIAL: usize = MAX_THREADS;

/// What an atomic or cell holds in place of its state, which must outlive it to catch late uses.
#[derive(Clone, Copy, Debug)]
pub struct Handle {
    index: u32,
    execution: u32,
}

impl Handle {
    pub fn id(self) -> ObjectId {
        self.index as usize
    }
}

#[derive(Default)]
pub struct Object {
    pub value: u64,
    /// What an acquiring read of `value` takes in.
    released: View,
    /// When it was made or, for a cell, last written.
    written: Clock,
    /// When each thread last used it.
    used: Clock,
    pub made_at: Option<Site>,
    pub dead: bool,
    /// It counts the references of an `Arc`, and so must be dead at the end.
    pub is_arc: bool,
    /// The accesses to a cell that are in progress.
    readers: u16,
    writing: bool,
}

/// One write to an atomic, kept under loom for stale loads.
pub struct Write {
    value: u64,
    released: View,
    /// When each thread first wrote or read it. Whoever knows of that cannot read an older write.
    seen: Clock,
}

#[derive(Default)]
pub struct Memory {
    pub objects: Vec<Object>,
    execution: u32,
    /// What `SeqCst` fences have made visible, and the number of `SeqCst` accesses.
    sequential: Clock,
}

impl Memory {
    pub fn reset(&mut self) {
        self.objects.clear();
        self.objects.resize_with(HEAP + 1, Object::default);
        // A wide step, so that freed memory is unlikely to hold the number by chance.
        self.execution = self.execution.wrapping_add(0x9e37_79b9);
        self.sequential = Clock::default();
    }

    pub fn add_internal(&mut self) -> ObjectId {
        self.objects.push(Object::default());
        self.objects.len() - 1
    }

    /// Makes the objects from `first` on seem older than every thread.
    pub fn backdate(&mut self, first: ObjectId) {
        self.objects[first..].iter_mut().for_each(|object| object.written = Clock::default());
    }

    pub fn owns(&self, handle: Handle) -> bool {
        handle.execution == self.execution && handle.id() < self.objects.len()
    }

    /// The latest write to an atomic, as the start of its history.
    pub fn first_write(&self, object: ObjectId) -> Write {
        let Object { value, released, .. } = self.objects[object];
        Write { value, released, seen: Clock::default() }
    }
}

fn acquires(order: Ordering) -> bool {
    matches!(order, Acquire | AcqRel | SeqCst)
}

fn releases(order: Ordering) -> bool {
    matches!(order, Release | AcqRel | SeqCst)
}

/// How a write relates to the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writing {
    Store,
    /// It reads that write, and carries on its release sequence.
    Update,
    /// An update that acquires nothing. The searches try only one order of steps that commute, so
    /// that order must not hide a data race which the other has.
    Commuting,
}

/// An atomic operation's name, ordering and place.
#[derive(Clone, Copy)]
pub struct Operation {
    pub name: &'static str,
    pub order: Ordering,
    pub site: Option<Site>,
}

impl Execution {
    pub fn create(&mut self, value: u64, site: Site) -> Handle {
        let index = self.memory.objects.len() as u32;
        let mut written = Clock::default();
        written[self.current] = self.time();
        self.memory.objects.push(Object {
            value,
            written,
            made_at: Some(site),
            ..Object::default()
        });
        Handle { index, execution: self.memory.execution }
    }

    fn time(&self) -> u16 {
        self.threads[self.current].view.happened[self.current]
    }

    /// Checks that the object is alive, and that its making or last plain write happened before.
    #[inline]
    pub fn access(&mut self, handle: Handle, name: &'static str, site: Option<Site>) -> ObjectId {
        if !self.memory.owns(handle) {
            self.fail(format!("{}: its memory was freed, or it is a static", describe(name, site)));
        }
        let (id, me, solo) = (handle.id(), self.current, self.is_solo());
        let happened = &self.threads[me].view.happened;
        let object = &mut self.memory.objects[id];
        if object.dead {
            self.fail_on(id, "use after free", name, site, "");
        }
        if !solo {
            object.used[me] = happened[me];
            if let Some(writer) = object.written.ahead_of(happened) {
                self.fail_on(id, "data race", name, site, &unordered("a write", writer));
            }
        }
        id
    }

    /// As [`Self::access`], and every other use must have happened before.
    fn access_alone(&mut self, handle: Handle, name: &'static str, site: Option<Site>) -> ObjectId {
        let id = self.access(handle, name, site);
        if !self.is_solo() {
            let happened = self.me().view.happened;
            if let Some(user) = self.memory.objects[id].used.ahead_of(&happened) {
                self.fail_on(id, "data race", name, site, &unordered("a use", user));
            }
            self.memory.objects[id].written[self.current] = self.time();
        }
        id
    }

    #[cold]
    fn fail_on(
        &mut self,
        id: ObjectId,
        fault: &str,
        name: &'static str,
        site: Option<Site>,
        why: &str,
    ) -> ! {
        self.note(site, What::Object(name, id));
        let made_at = self.memory.objects[id].made_at.map_or(String::new(), place);
        self.fail(format!("{fault}: {} of #{id}, made at {made_at}{why}", describe(name, site)))
    }

    pub fn destroy(&mut self, handle: Handle) {
        if self.memory.owns(handle) {
            let id = self.access_alone(handle, "drop", None);
            self.memory.objects[id].dead = true;
        }
    }

    pub fn enter_cell(&mut self, handle: Handle, write: bool, site: Site) {
        let name = if write { "write" } else { "read" };
        let id = self.use_cell(handle, write, site);
        let cell = &mut self.memory.objects[id];
        if cell.writing || (write && cell.readers > 0) {
            self.fail_on(
                id,
                "data race",
                name,
                Some(site),
                ", while another access is in progress",
            );
        }
        cell.writing = write;
        cell.readers += u16::from(!write);
        self.note(Some(site), What::Object(name, id));
    }

    pub fn leave_cell(&mut self, handle: Handle, write: bool, site: Site) {
        let id = self.use_cell(handle, write, site);
        let cell = &mut self.memory.objects[id];
        cell.writing = false;
        cell.readers -= u16::from(!write);
    }

    fn use_cell(&mut self, handle: Handle, write: bool, site: Site) -> ObjectId {
        match write {
            true => self.access_alone(handle, "write", Some(site)),
            false => self.access(handle, "read", Some(site)),
        }
    }

    /// Reads an atomic that [`Self::access`] has checked.
    #[inline]
    pub fn read(&mut self, id: ObjectId, operation: Operation) -> u64 {
        let Object { value, released, .. } = self.memory.objects[id];
        if self.is_solo() {
            return value;
        }
        let (value, released) = self.read_history(id, operation.order).unwrap_or((value, released));
        self.acquire(&released, operation.order);
        self.touch(id, Access::Read);
        let Operation { name, order, site } = operation;
        self.note(site, What::Atomic { name, object: id, order, old: value, new: None });
        value
    }

    /// Under loom, the write that it proposed, or else the oldest one that coherence allows.
    fn read_history(&mut self, id: ObjectId, order: Ordering) -> Option<(u64, View)> {
        let Driver::Loom(loom) = &mut self.driver else { return None };
        let (writes, proposed) = loom.history(id)?;
        let mut visible = self.threads[self.current].view.visible;
        if order == SeqCst {
            visible.join(&self.memory.sequential);
        }
        let known = writes.iter().rposition(|write| write.seen.any_reached_by(&visible));
        let write = &mut writes[proposed.max(known.unwrap_or(0))];
        see(write, self.current, &visible, order, &mut self.memory.sequential);
        Some((write.value, write.released))
    }

    fn acquire(&mut self, released: &View, order: Ordering) {
        let me = self.me();
        if acquires(order) { &mut me.view } else { &mut me.unacquired }.join(released);
    }

    /// Writes an atomic that [`Self::access`] has checked.
    #[inline]
    pub fn write(&mut self, id: ObjectId, value: u64, how: Writing, operation: Operation) {
        let old = std::mem::replace(&mut self.memory.objects[id].value, value);
        if self.is_solo() {
            return;
        }
        let Operation { name, order, site } = operation;
        let mut released = View::default();
        if how != Writing::Store {
            released = self.memory.objects[id].released;
        }
        if how == Writing::Update {
            self.acquire(&released, order);
        }
        let view = self.release();
        released.join(if releases(order) { &view } else { &self.threads[self.current].fenced });
        self.memory.objects[id].released = released;
        if let Driver::Loom(loom) = &mut self.driver
            && let Some((writes, _)) = loom.history(id)
        {
            let mut write = Write { value, released, seen: Clock::default() };
            see(&mut write, self.current, &view.visible, order, &mut self.memory.sequential);
            writes.push(write);
        }
        self.touch(id, Access::Write);
        self.note(site, What::Atomic { name, object: id, order, old, new: Some(value) });
    }

    /// Takes in all that was released to an atomic, as the last owner of an `Arc` does.
    pub fn acquire_latest(&mut self, id: ObjectId) {
        let released = self.memory.objects[id].released;
        self.acquire(&released, Acquire);
    }

    pub fn fence(&mut self, order: Ordering) {
        let me = &mut self.threads[self.current];
        if acquires(order) {
            me.view.join(&me.unacquired);
        }
        if order == SeqCst {
            me.view.visible.join(&self.memory.sequential);
            self.memory.sequential = me.view.visible;
        }
        if releases(order) {
            self.me().fenced = self.release();
        }
    }
}

fn see(write: &mut Write, thread: usize, visible: &Clock, order: Ordering, sequential: &mut Clock) {
    if write.seen[thread] == 0 {
        write.seen[thread] = visible[thread];
    }
    if order == SeqCst && write.seen[SEQUENTIAL] == 0 {
        sequential.tick(SEQUENTIAL);
        write.seen[SEQUENTIAL] = sequential[SEQUENTIAL];
    }
}

fn describe(name: &str, site: Option<Site>) -> String {
    site.map_or(name.to_owned(), |site| format!("{name} at {}", place(site)))
}

fn unordered(what: &str, thread: usize) -> String {
    format!(", is not ordered after {what} by thread {thread}")
}
