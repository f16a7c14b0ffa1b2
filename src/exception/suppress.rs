//! Adds to an exception's suppressed list without ever forming a cycle, which would never be freed.
//!
//! An exception *holds* its cause, the exception that its error wraps as a source, and any others in
//! that error's fields. All are older than it and never change, so every cycle has to pass through a
//! suppressed list.
//!
//! 1. Before an exception enters a list, it and all that it holds are marked `is_suppressed`.
//! 2. An exception that is marked lists only fresh copies, which lead back to no original.
//!
//! In a cycle every owner of a list would be marked. Of the threads that added its links, the one
//! whose fence came last would then see its own list's owner marked, and add a copy. So there is no cycle, and no search for one.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::carrier::exceptions_printed_by;
use super::identity::Identity;
use super::seen::{AddressMap, SeenSet};
use super::{Exception, Inner, Payload};
use crate::sys;

impl Exception {
    /// The failures that lost to this one, in order of arrival (`EXC-2`).
    pub fn suppressed(&self) -> Vec<Exception> {
        self.0.suppressed.to_vec()
    }

    /// Appends to the suppressed list. An exception does not suppress itself.
    ///
    /// If this exception is itself suppressed, or is held by one that is, the list gets a copy of
    /// `other` as it is now. That is `==` to it, but has only the text of an error that holds an exception.
    ///
    /// To find the exceptions that the error in `other` holds, this calls its `source` and its `Debug`.
    pub fn add_suppressed(&self, other: Exception) {
        if *self == other {
            return;
        }
        // Whoever gets this exception gets `other` with it, so only this one is still owed to somebody.
        let other = other.delivered();
        let (mut unmarked, mut met) = (vec![other.clone()], SeenSet::default());
        while let Some(exception) = unmarked.pop() {
            exception.0.is_suppressed.store(true, Relaxed);
            let held = exception.cause().cloned().into_iter().chain(exception.wrapped());
            let held = held.chain(exception.held_beside_source());
            unmarked.extend(held.filter(|held| met.insert(held.address())));
        }
        // ORDERING: pairs with itself. Of two threads that each mark the other's exception, one sees the mark.
        sys::fence(SeqCst);
        // MUTANT: suppressed-exception-lists-original
        let may_lead_back = self.0.is_suppressed.load(Relaxed);
        self.0.suppressed.push(if may_lead_back { deep_copy(other, self) } else { other });
    }

    /// Whether `other` is in the suppressed list. Most failures were never suppressed anywhere, and
    /// need no search.
    pub(crate) fn suppresses(&self, other: &Exception) -> bool {
        other.0.is_suppressed.load(Relaxed)
            && self.0.suppressed.newest_first().any(|it| it == other)
    }

    /// The exceptions in the fields of its error, other than the one that the error wraps.
    fn held_beside_source(&self) -> Vec<Exception> {
        let mut held = self.0.error().map_or_else(Vec::new, |error| exceptions_printed_by(error));
        if let Some(wrapped) = self.wrapped() {
            held.retain(|it| it.address() != wrapped.address());
        }
        held
    }
}

/// Copies all that `root` leads to, each exception once, in constant stack (`RUST-7`).
///
/// Of the exceptions that are `==`, only the first keeps its list, and none that equals the `owner`
/// of the list that the copy is for. Otherwise each copy would hold all the earlier ones.
fn deep_copy(root: Exception, owner: &Exception) -> Exception {
    enum Step {
        Visit(Exception),
        /// Its cause and its suppressed list have been copied.
        Copy {
            original: Exception,
            cause: Option<Exception>,
            suppressed: Vec<Exception>,
            keeps_error: bool,
        },
    }

    // Originals are never removed from the graph, so no address here is used again meanwhile.
    let mut copies: AddressMap<usize, Exception> = AddressMap::default();
    let (mut order, mut listed) = (Vec::new(), SeenSet::default());
    listed.insert(owner.clone());
    let mut steps = vec![Step::Visit(root.clone())];
    while let Some(step) = steps.pop() {
        match step {
            Step::Visit(original) if copies.contains_key(&original.address()) => {}
            Step::Visit(original) => {
                let cause = original.cause().cloned().or_else(|| original.wrapped());
                let held = original.held_beside_source();
                // An error that holds an exception would lead back to the original.
                let keeps_error = held.is_empty() && original.wrapped().is_none();
                // The copy lists what the error held, which could not be reached from it otherwise.
                let suppressed = if listed.insert(original.clone()) {
                    held.into_iter().chain(original.suppressed()).collect()
                } else {
                    Vec::new()
                };
                let below: Vec<_> = cause.iter().chain(&suppressed).cloned().collect();
                steps.push(Step::Copy { original, cause, suppressed, keeps_error });
                steps.extend(below.into_iter().map(Step::Visit));
            }
            Step::Copy { original, cause, suppressed, keeps_error } => {
                let copy_of = |other: Exception| copies[&other.address()].clone();
                let copy = shallow_copy(&original, cause.map(copy_of), keeps_error);
                suppressed.into_iter().for_each(|other| copy.0.suppressed.push(copy_of(other)));
                copies.insert(original.address(), copy);
                order.push(original.address());
            }
        }
    }
    let copy = copies.remove(&root.address()).expect("the root was copied");
    // Handles go in a fixed order, so that the checkers can repeat a run.
    order.iter().for_each(|address| drop(copies.remove(address)));
    copy
}

fn shallow_copy(original: &Exception, cause: Option<Exception>, keeps_error: bool) -> Exception {
    let payload = if keeps_error {
        original.0.payload.clone()
    } else {
        Payload::of(Exception::catch(|| original.headline()).unwrap_or_default().into())
    };
    let mut copy = Inner::new(original.kind(), payload, cause, original.location());
    (copy.cancels, copy.identity) = (original.is_cancellation(), Identity::alias_of(original));
    copy.is_suppressed.store(true, Relaxed);
    Exception::around(copy)
}
