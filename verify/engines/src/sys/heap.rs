//! Allocation that is checked for leaks, double frees and uses after a free.

use std::alloc::Layout;
use std::panic::Location;
use std::ptr::NonNull;

use crate::execution::{step_on, with};
use crate::model::memory::HEAP;
use crate::rewind::tidily;
use crate::step::Access;
use crate::trace::{Action, Site, file_and_line};

/// Moves `value` to the heap. An execution that does not free it fails.
#[track_caller]
pub fn allocate<T>(value: T) -> NonNull<T> {
    let site = Location::caller();
    let pointer = tidily(|| allocate_block(layout::<T>(), site)).cast();
    // SAFETY: the block holds no value, and is large and aligned enough.
    unsafe { pointer.write(value) };
    pointer
}

/// Drops what [`allocate`] made. Any later use of its atomics or cells fails the execution.
///
/// # Safety
/// `pointer` came from `allocate::<T>`, and nobody uses it again.
#[track_caller]
pub unsafe fn free<T>(pointer: NonNull<T>) {
    let site = Location::caller();
    tidily(|| free_block(pointer.cast(), layout::<T>(), site));
    // SAFETY: `free_block` found the block allocated, so it holds the `T` that `allocate` wrote.
    unsafe { pointer.drop_in_place() };
    tidily(|| offer_for_reuse(pointer.cast()));
}

/// How many blocks [`allocate`] has made that are not freed yet. Ask only while no other thread runs.
pub fn live_allocations() -> usize {
    with(|execution| execution.heap.leaks().count())
}

/// The extra byte gives values of no size an address of their own.
fn layout<T>() -> Layout {
    Layout::new::<(T, u8)>()
}

/// If addresses are reused, which thread gets which depends on the schedule. So allocating and
/// freeing are then steps.
fn reuses_addresses() -> bool {
    with(|execution| execution.options.reuses_addresses)
}

fn allocate_block(layout: Layout, site: Site) -> NonNull<u8> {
    if reuses_addresses() {
        step_on(HEAP, Access::Write, |_| ());
    }
    with(|execution| {
        let start = execution.heap.allocate(layout, site);
        execution.log(Some(site), Action::Address("allocate", start.addr().get()));
        start
    })
}

fn free_block(start: NonNull<u8>, layout: Layout, site: Site) {
    with(|execution| {
        execution.log(Some(site), Action::Address("free", start.addr().get()));
        let freed = execution.heap.free(start, layout);
        freed.unwrap_or_else(|fault| execution.fail(format!("{fault} at {}", file_and_line(site))));
    });
}

fn offer_for_reuse(start: NonNull<u8>) {
    if reuses_addresses() {
        step_on(HEAP, Access::Write, |execution| execution.heap.offer_for_reuse(start));
    }
}
