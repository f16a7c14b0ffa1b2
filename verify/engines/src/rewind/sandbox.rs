//! Runs threads on their own stacks and arenas, and saves and restores those.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;

use corosensei::stack::{DefaultStack, Stack};

use super::allocator::{FREED_OUTSIDE, OVERFLOWED, OWNED, Selection};
use super::arena::{ARENAS, Arena, Region, is_in_a_region};
use super::journal::{Bookmark, Journal, Span};
use super::switch::{self, IS_SUPPORTED, switch};
use crate::clock::MAX_THREADS;

/// Room for the code under test, a judge and a panic. Pages that are not used cost nothing.
const STACK_SIZE: usize = 1 << 20;
/// How much of a stack is zeroed below its pointer, before its thread takes a step.
const SCRUBBED: usize = 2048;
const MODEL: usize = ARENAS - 1;

/// A stack pointer for each thread. It is null if the thread has not started, or has ended.
type StackPointers = [*mut u8; MAX_THREADS];

thread_local! {
    /// The memory of the last sandbox, which is kept for the next.
    static IDLE: Cell<Option<(Region, Vec<DefaultStack>)>> = const { Cell::new(None) };
    /// The stack pointer of the code that resumed the running thread. Null if none is running.
    static HOST: Cell<*mut u8> = const { Cell::new(ptr::null_mut()) };
    /// The stack pointer of the thread that switched back last. Null if it has ended.
    static GUEST: Cell<*mut u8> = const { Cell::new(ptr::null_mut()) };
    /// What a thread that is starting is to call, and its number.
    static START: Cell<(fn(usize), usize)> = const { Cell::new((drop, 0)) };
    /// Where the thread that was resumed last allocates, and where the model does.
    static THREAD_ARENA: Cell<Option<Arena>> = const { Cell::new(None) };
    static MODEL_ARENA: Cell<Option<Arena>> = const { Cell::new(None) };
}

/// An OS thread has at most one at a time.
pub struct Sandbox {
    /// `None` once it is being dropped.
    region: Option<Region>,
    stacks: Vec<DefaultStack>,
    pointers: StackPointers,
    journal: Journal,
    /// What a thread runs, given its number. It must not unwind.
    run: fn(usize),
}

/// The state of a sandbox at one moment.
#[derive(Default)]
pub struct Snapshot {
    pointers: StackPointers,
    bookmark: Bookmark,
}

impl Sandbox {
    /// Fails with the reason why there can be none.
    pub fn new(run: fn(usize)) -> Result<Self, &'static str> {
        if !IS_SUPPORTED {
            return Err("this processor is not supported");
        }
        assert!(OWNED.get().is_none(), "sandboxes do not nest");
        let (region, stacks) = IDLE.take().unwrap_or_else(|| (Region::new(), Vec::new()));
        OWNED.set(Some(region.arena(MODEL)));
        MODEL_ARENA.set(OWNED.get());
        OVERFLOWED.set(false);
        let (pointers, journal) = Default::default();
        let sandbox = Self { region: Some(region), stacks, pointers, journal, run };
        let mut probe = call_out(|| std::hint::black_box(Box::new(0_u8)));
        match is_in_a_region(&raw mut *probe) {
            true => Ok(sandbox),
            false => Err("the global allocator is not `Rewindable`"),
        }
    }

    /// Starts or resumes a thread, and returns when it pauses or ends.
    pub fn resume(&mut self, thread: usize) {
        while self.stacks.len() <= thread {
            self.stacks.push(DefaultStack::new(STACK_SIZE).expect("memory for a stack"));
        }
        let mut pointer = self.pointers[thread];
        if pointer.is_null() {
            START.set((self.run, thread));
            // SAFETY: invariant 3: a stack with no saved pointer is unused.
            pointer = unsafe { switch::prepare(self.base(thread), start) };
        }
        // SAFETY: invariant 3: nothing below the pointer is in use. A guard page ends the stack.
        unsafe { pointer.sub(SCRUBBED).write_bytes(0, SCRUBBED) };
        THREAD_ARENA.set(MODEL_ARENA.get().map(|_| self.arena(thread)));
        let _selection = Selection::of(THREAD_ARENA.get());
        switch::scrub();
        // SAFETY: invariant 3: the pointer is from `prepare`, or was saved by `switch`.
        unsafe { switch(HOST.with(Cell::as_ptr), pointer) };
        HOST.set(ptr::null_mut());
        self.pointers[thread] = GUEST.replace(ptr::null_mut());
    }

    /// Whether a thread has started and not ended.
    pub fn is_paused(&self, thread: usize) -> bool {
        !self.pointers[thread].is_null()
    }

    pub fn stack_pointer(&self, thread: usize) -> usize {
        self.pointers[thread].addr()
    }

    /// Call this before the first snapshot. Until then, the threads may free memory from outside.
    pub fn seal(&mut self) {
        FREED_OUTSIDE.set(false);
    }

    /// From now on nothing is allocated in the sandbox, and no snapshot may be restored.
    pub fn unseal(&mut self) {
        MODEL_ARENA.set(None);
    }

    /// Fails with the reason if the threads have done something that a snapshot cannot undo.
    pub fn check(&self) -> Result<(), &'static str> {
        if OVERFLOWED.get() {
            Err("a thread allocates too much")
        } else if FREED_OUTSIDE.get() {
            Err("a thread frees memory from before its execution")
        } else if std::thread::panicking() {
            // std counts the panics of an OS thread, in memory of its own.
            Err("a thread takes a step as it unwinds")
        } else {
            Ok(())
        }
    }

    /// Takes in what has changed. Returns a hash of the threads' stacks and arenas, and where each
    /// stack ends.
    pub fn observe(&mut self) -> (u128, StackPointers) {
        let region = self.region.as_ref().expect("it has not been dropped");
        let arenas = (0..ARENAS).flat_map(|index| region.arena(index).spans(index != MODEL));
        let stacks = self.stacks.iter().zip(self.pointers).map(|(stack, pointer)| {
            let origin = ptr::with_exposed_provenance_mut::<u8>(stack.base().get());
            let length = if pointer.is_null() { 0 } else { origin.addr() - pointer.addr() };
            Span { origin, grows_down: true, length, is_hashed: true }
        });
        // SAFETY: invariant 4: no thread is running. Stacks and arenas consist of whole lines.
        unsafe { self.journal.update(arenas.chain(stacks)) };
        (self.journal.hash(), self.pointers)
    }

    /// Saves the state that was last observed.
    pub fn save(&self, snapshot: &mut Snapshot) {
        snapshot.pointers = self.pointers;
        self.journal.mark(&mut snapshot.bookmark);
    }

    /// Snapshots that were saved after this one lose their meaning.
    ///
    /// # Safety
    /// The snapshot is of this sandbox, which is still sealed and has not changed since it was last
    /// observed or restored. Nothing in the sandbox is borrowed from outside.
    pub unsafe fn restore(&mut self, snapshot: &Snapshot) {
        self.check().expect("the threads have stayed in the sandbox");
        self.pointers = snapshot.pointers;
        // SAFETY: invariants 4 and 5: no thread is running, and all that they use goes back together.
        unsafe { self.journal.rewind(&snapshot.bookmark) };
    }

    fn base(&self, thread: usize) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.stacks[thread].base().get())
    }

    fn arena(&self, index: usize) -> Arena {
        self.region.as_ref().expect("it has not been dropped").arena(index)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        [&OWNED, &THREAD_ARENA, &MODEL_ARENA].into_iter().for_each(|arena| arena.set(None));
        let stacks = std::mem::take(&mut self.stacks);
        IDLE.set(self.region.take().filter(Region::is_empty).map(|region| (region, stacks)));
    }
}

extern "C" fn start() -> ! {
    let (run, thread) = START.get();
    run(thread);
    // SAFETY: invariants 3 and 4: the code that resumed this thread is paused in `switch`.
    unsafe { switch(&mut ptr::null_mut(), HOST.get()) };
    unreachable!("a thread that has ended is not resumed")
}

/// Pauses the running thread until it is resumed.
#[inline]
pub fn pause() {
    assert!(!HOST.get().is_null(), "only a thread of a sandbox pauses");
    // SAFETY: invariants 3 and 4: the code that resumed this thread is paused in `switch`.
    unsafe { switch(GUEST.with(Cell::as_ptr), HOST.get()) };
}

/// Runs `work` on the model: in its arena, and off the thread's stack, so as to leave no trace there.
pub fn call_out<R, F: FnOnce() -> R>(work: F) -> R {
    extern "C" fn run<R, F: FnOnce() -> R>(
        (work, result): &mut (Option<F>, Option<std::thread::Result<R>>),
    ) {
        let host = HOST.replace(ptr::null_mut());
        // Nothing can unwind from one stack to another.
        *result = work.take().map(|work| catch_unwind(AssertUnwindSafe(|| on_model(work))));
        HOST.set(host);
    }
    if HOST.get().is_null() {
        return on_model(work);
    }
    let mut call = (Some(work), None);
    // SAFETY: invariants 3 and 4: the code that resumed this thread is paused in `switch`.
    unsafe { switch::call_on(&mut call, run::<R, F>, HOST.get()) };
    call.1.expect("the call was made").unwrap_or_else(|payload| resume_unwind(payload))
}

#[inline]
fn on_model<R>(work: impl FnOnce() -> R) -> R {
    let _selection = Selection::of(MODEL_ARENA.get());
    work()
}

/// Calls a primitive that is not inlined. In a sandbox, it clears the stack below the caller before and after, so that
/// the primitive's frames neither hold what earlier calls left there, nor leave anything to later ones.
#[inline(always)]
pub fn tidily<R>(primitive: impl FnOnce() -> R) -> R {
    let scrub = || {
        if !HOST.get().is_null() {
            switch::scrub();
        }
    };
    scrub();
    let result = primitive();
    scrub();
    result
}

/// Inside [`call_out`], makes something that the thread will own, and that so belongs in its arena.
#[inline]
pub fn for_thread<R>(make: impl FnOnce() -> R) -> R {
    let _selection = Selection::of(THREAD_ARENA.get());
    make()
}
