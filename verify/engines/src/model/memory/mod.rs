//! The memory model: the values of atomics, and happens-before as C++ defines it.
//!
//! Every search uses it, so every search finds data races, and frees that are not ordered after
//! every use. A load reads the latest write unless the driver proposes an older one. Coherence is
//! enforced here, so a driver may propose any. Under [`Rc11`], an access instead picks one of the
//! [`Memory::choices`].

pub mod key;

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Release, SeqCst};

use super::by_id::ById;
use super::rc11::{Candidate, Message, Rc11};
use super::touched::Touched;
use crate::clock::{Clock, MAX_THREADS, View};
use crate::step::{Features, ObjectId};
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
    /// The view that a thread gains by acquiring `value`, in two parts. Only an access to the whole word
    /// gains the second.
    released: View,
    released_by_counts: View,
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

impl Object {
    #[inline]
    fn released_to(&self, part: Part) -> View {
        let mut released = self.released;
        if part == Part::Whole {
            released.join(&self.released_by_counts);
        }
        released
    }
}

/// Which bits of a word an access uses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// Those below this unit of a reference count. Such an access commutes with a change to the count,
    /// and so acquires nothing from one.
    Flags(u64),
}

impl Part {
    #[inline]
    pub fn of(self, word: u64) -> u64 {
        if let Self::Flags(unit) = self { word % unit } else { word }
    }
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
    pub objects: ById<Object>,
    /// If so, the id of an object does not depend on how many other threads have made, and
    /// [`Self::touched`] is kept.
    pub is_searched_by_states: bool,
    /// In a search of states, what has been accessed since the search last took this.
    pub touched: Touched,
    /// Those that the execution has used while it had several threads.
    pub features: Features,
    threads: Vec<ThreadViews>,
    /// The views that threads have put aside for borrowed ones, oldest first.
    own_views: Vec<(usize, View)>,
    /// By object, its writes since [`Self::keep_writes`], oldest first. Empty for any other object.
    writes: Vec<Vec<Write>>,
    /// What `SeqCst` fences have made visible, and the number of `SeqCst` accesses.
    sequential: Clock,
    /// Tells the handles of this execution from those of earlier ones, and from freed memory.
    stamp: u32,
    /// Takes the place of `writes` and `sequential` in a search under RC11.
    rc11: Option<Box<Rc11>>,
    /// Whether a read, in any execution so far, returned a write other than the newest.
    pub has_read_stale: bool,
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
    Update(Part),
    /// An update that acquires nothing. The searches try only one order of steps that commute, so
    /// that order must not hide a data race which the other has.
    CommutingUpdate,
}

/// What an access to an atomic does, given the value that it finds.
#[derive(Clone, Copy)]
pub struct Effect {
    pub order: Ordering,
    pub write: Option<(u64, WriteKind)>,
}

impl Effect {
    pub fn reads(self) -> bool {
        !matches!(self.write, Some((_, WriteKind::Store)))
    }
}

impl Memory {
    #[inline]
    pub fn is_rc11(&self) -> bool {
        self.rc11.is_some()
    }

    /// Leaves only thread 0 and the machine's own objects.
    pub fn reset(&mut self, is_rc11: bool) {
        self.rc11 = is_rc11.then(Box::default);
        self.objects.clear();
        self.objects.get_or_default(HEAP);
        (self.is_searched_by_states, self.features) = (false, Features::default());
        self.threads.clear();
        self.own_views.clear();
        self.add_thread(View::default());
        self.forget_writes();
        self.sequential = Clock::default();
        // Random, so that neither freed memory nor a handle of another search is likely to hold it.
        self.stamp = fastrand::u32(1..);
    }

    pub fn add_thread(&mut self, mut inherited: View) {
        inherited.tick(self.threads.len());
        self.threads.push(ThreadViews { current: inherited, ..ThreadViews::default() });
    }

    pub fn happened(&self, thread: usize) -> Clock {
        self.threads[thread].current.happened
    }

    /// The thread's view, for it to synchronise by other means than an access to an atomic.
    #[inline]
    pub fn view(&mut self, thread: usize) -> &mut View {
        self.note_other_event(thread);
        &mut self.threads[thread].current
    }

    /// Tells RC11 that a thread does something other than pick one of an atomic's writes.
    #[inline]
    pub fn note_other_event(&mut self, thread: usize) {
        if let Some(rc11) = &mut self.rc11 {
            rc11.other_event(thread, self.threads[thread].current.happened[thread]);
        }
    }

    /// The thread's view, for another to acquire. What the thread does next is not in it.
    pub fn release(&mut self, thread: usize) -> View {
        self.note_other_event(thread);
        self.threads[thread].release(thread)
    }

    /// Gives a thread another view, until [`Self::return_view`]. Its own time runs on.
    pub fn borrow_view(&mut self, thread: usize, view: View) {
        let own = self.swap_view(thread, view);
        self.own_views.push((thread, own));
    }

    pub fn return_view(&mut self, thread: usize) {
        let index =
            self.own_views.iter().rposition(|it| it.0 == thread).expect("it has borrowed one");
        let (_, own) = self.own_views.remove(index);
        self.swap_view(thread, own);
    }

    fn swap_view(&mut self, thread: usize, view: View) -> View {
        let view = self.at_own_time(thread, view);
        std::mem::replace(self.view(thread), view)
    }

    fn at_own_time(&self, thread: usize, mut view: View) -> View {
        let now = self.happened(thread)[thread];
        (view.happened[thread], view.visible[thread]) = (now, now);
        view
    }

    #[inline]
    fn lane(&self, thread: usize) -> usize {
        if self.is_searched_by_states { thread + 1 } else { 0 }
    }

    /// The id of the next object that a thread makes.
    pub fn next_id(&self, thread: usize) -> ObjectId {
        self.objects.next_id(self.lane(thread))
    }

    #[inline]
    fn add(&mut self, thread: usize, object: Object) -> ObjectId {
        self.objects.push(self.lane(thread), object)
    }

    /// Makes an atomic or a cell.
    pub fn create(&mut self, thread: usize, value: u64, site: Site) -> Handle {
        let mut written = Clock::default();
        written[thread] = self.view(thread).happened[thread];
        let object = Object { value, written, made_at: Some(site), ..Object::default() };
        Handle { index: self.add(thread, object) as u32, stamp: self.stamp }
    }

    /// Makes an object that, like [`SPAWNS`], stands for some of the machine's own state.
    pub fn create_internal(&mut self, thread: usize) -> ObjectId {
        self.add(thread, Object::default())
    }

    /// Orders the making of the objects that a thread has made, from `first` on, before every thread.
    pub fn backdate(&mut self, first: ObjectId) {
        self.objects.starting_at(first).iter_mut().for_each(|it| it.written = Clock::default());
    }

    /// The counts of the `Arc`s that have not been dropped.
    pub fn live_arcs(&self) -> impl Iterator<Item = &Object> {
        self.objects.lanes().flat_map(|lane| lane.1).filter(|it| it.is_arc && !it.dropped)
    }

    #[inline]
    pub fn owns(&self, handle: Handle) -> bool {
        handle.stamp == self.stamp && self.objects.contains(handle.id())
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
        if self.is_searched_by_states {
            self.touched.add(id, sharing == Sharing::Exclusive);
        }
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
    pub fn enter_cell(
        &mut self,
        thread: usize,
        id: ObjectId,
        sharing: Sharing,
    ) -> Result<(), Fault> {
        self.note_other_event(thread);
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
        let (value, released) = (self.objects[id].value, self.objects[id].released_to(Part::Whole));
        self.writes.resize(self.writes.len().max(id + 1), Vec::new());
        self.writes[id] = vec![Write { value, released, seen: Clock::default() }];
    }

    /// How many of an atomic's writes are kept.
    pub fn kept_writes(&self, id: ObjectId) -> usize {
        self.kept(id).len()
    }

    /// The values that a load of an atomic could read now.
    pub fn readable_values(
        &self,
        thread: usize,
        id: ObjectId,
        order: Ordering,
    ) -> impl Iterator<Item = u64> {
        let readable = self.kept(id).iter().skip(self.oldest_readable(thread, id, order));
        readable.map(|write| write.value).chain([self.objects[id].value])
    }

    fn kept(&self, id: ObjectId) -> &[Write] {
        self.writes.get(id).map_or(&[], Vec::as_slice)
    }

    /// Stops keeping writes. For when one thread is left, and has seen them all.
    pub fn forget_writes(&mut self) {
        self.writes.clear();
        if let Some(rc11) = &mut self.rc11 {
            **rc11 = Rc11::default();
        }
    }

    fn visible_to_load(&self, thread: usize, order: Ordering) -> Clock {
        let mut visible = self.threads[thread].current.visible;
        if order == SeqCst {
            visible.join(&self.sequential);
        }
        visible
    }

    /// The index of the oldest kept write that coherence lets a load read.
    pub fn oldest_readable(&self, thread: usize, id: ObjectId, order: Ordering) -> usize {
        let visible = self.visible_to_load(thread, order);
        self.kept(id).iter().rposition(|write| write.seen.any_reached_by(&visible)).unwrap_or(0)
    }

    /// Reads an atomic's latest write, or else the kept write at the index `proposed`. If coherence
    /// forbids that one, it reads the oldest that is allowed.
    #[inline]
    pub fn read(
        &mut self,
        thread: usize,
        id: ObjectId,
        (order, part): (Ordering, Part),
        proposed: Option<usize>,
    ) -> u64 {
        let (mut value, mut released) =
            (self.objects[id].value, self.objects[id].released_to(part));
        if let Some(latest) = self.kept_writes(id).checked_sub(1) {
            let visible = self.visible_to_load(thread, order);
            let index = proposed.unwrap_or(latest).max(self.oldest_readable(thread, id, order));
            self.has_read_stale |= index < latest;
            let write = &mut self.writes[id][index];
            write.mark_seen(thread, &visible, order, &mut self.sequential);
            (value, released) = (write.value, write.released);
        }
        self.threads[thread].acquire(&released, order);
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
        let (object, views) = (&mut self.objects[id], &mut self.threads[thread]);
        match kind {
            WriteKind::Store => (object.released, object.released_by_counts) = Default::default(),
            WriteKind::Update(part) => views.acquire(&object.released_to(part), order),
            WriteKind::CommutingUpdate => {}
        }
        let view = views.release(thread);
        let released = match kind {
            WriteKind::CommutingUpdate => &mut object.released_by_counts,
            _ => &mut object.released,
        };
        released.join(if releases(order) { &view } else { &views.fenced });
        object.value = value;
        if self.kept_writes(id) > 0 {
            let released = self.objects[id].released_to(Part::Whole);
            let write = self.writes[id].push_mut(Write { value, released, seen: Clock::default() });
            write.mark_seen(thread, &view.visible, order, &mut self.sequential);
        }
    }

    /// Under RC11, each write that an access can pick, newest first, as its index and value.
    pub fn choices(
        &mut self,
        thread: usize,
        id: ObjectId,
        effect: &dyn Fn(u64) -> Effect,
    ) -> impl Iterator<Item = (usize, u64)> {
        let (Object { value, released, .. }, view) =
            (&self.objects[id], self.threads[thread].current);
        let rc11 = self.rc11.as_deref_mut().expect("the search is under RC11");
        let newest = Message { value: *value, released: *released };
        rc11.begin_access(thread, &view, id, newest).rev().filter_map(move |index| {
            let Message { value, released } = rc11.message(index);
            let (effect, mut happened) = (effect(value), view.happened);
            if effect.reads() && acquires(effect.order) {
                happened.join(&released.happened);
            }
            rc11.allows(&candidate(thread, id, index, effect, happened)).then_some((index, value))
        })
    }

    /// Under RC11, makes an access that picks the write at `index`, one of its [`Self::choices`].
    pub fn perform(&mut self, thread: usize, id: ObjectId, index: usize, effect: Effect) {
        let rc11 = self.rc11.as_deref_mut().expect("the search is under RC11");
        let (views, mut released) = (&mut self.threads[thread], View::default());
        self.features.seq_cst_accesses |= effect.order == SeqCst;
        if effect.reads() {
            released = rc11.message(index).released;
            views.acquire(&released, effect.order);
        }
        let access = candidate(thread, id, index, effect, views.current.happened);
        let Some((value, _)) = effect.write else {
            if access.is_seq_cst {
                views.current.tick(thread);
            }
            return rc11.read(&access);
        };
        let view = views.release(thread);
        released.join(if releases(effect.order) { &view } else { &views.fenced });
        if rc11.write(&access, Message { value, released }, effect.reads()) {
            (self.objects[id].value, self.objects[id].released) = (value, released);
        }
    }

    /// Acquires all that was released to an atomic, as the last owner of an `Arc` does.
    pub fn acquire_latest(&mut self, thread: usize, id: ObjectId) {
        let released = self.objects[id].released_to(Part::Whole);
        self.view(thread).join(&released);
    }

    pub fn fence(&mut self, thread: usize, order: Ordering) {
        self.features.fences = true;
        self.note_other_event(thread);
        let ThreadViews { current, unacquired, .. } = &mut self.threads[thread];
        if acquires(order) {
            current.join(unacquired);
        }
        match &mut self.rc11 {
            _ if order != SeqCst => {}
            Some(rc11) => rc11.seq_cst_fence(thread, current.happened),
            None => {
                current.visible.join(&self.sequential);
                self.sequential = current.visible;
            }
        }
        if releases(order) {
            self.threads[thread].fenced = self.release(thread);
        }
    }
}

impl ThreadViews {
    fn acquire(&mut self, released: &View, order: Ordering) {
        if acquires(order) { &mut self.current } else { &mut self.unacquired }.join(released);
    }

    fn release(&mut self, thread: usize) -> View {
        let view = self.current;
        self.current.tick(thread);
        view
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

fn candidate(
    thread: usize,
    object: ObjectId,
    index: usize,
    effect: Effect,
    happened: Clock,
) -> Candidate {
    let (writes, is_seq_cst) = (effect.write.is_some(), effect.order == SeqCst);
    Candidate { thread, object, index, writes, is_seq_cst, happened }
}

fn acquires(order: Ordering) -> bool {
    matches!(order, Acquire | AcqRel | SeqCst)
}

fn releases(order: Ordering) -> bool {
    matches!(order, Release | AcqRel | SeqCst)
}
