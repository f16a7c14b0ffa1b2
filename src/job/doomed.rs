//! The children that `cancel_children` cancels.

use std::collections::VecDeque;

use super::Job;
use super::marks::Mark;
use crate::semantics::Safeguard;

/// Gives the children that a job has now. Under Kotlin's semantics it goes on to later ones, as long
/// as the newest that it knows of stays attached (`JOB-4`).
pub(super) struct Doomed<'j> {
    parent: &'j Job,
    listed: VecDeque<Job>,
    /// The child that leads to later ones, if those are wanted.
    newest: Option<Job>,
}

impl<'j> Doomed<'j> {
    pub(super) fn children_of(parent: &'j Job) -> Self {
        let listed = VecDeque::from(parent.children());
        if parent.has(Safeguard::FailUnlessCancelled) {
            // A child may pass on a sibling's cancellation before its own has come. That is no failure.
            listed.iter().for_each(|child| child.marks().note(Mark::Doomed));
            return Self { parent, listed, newest: None };
        }
        // Kotlin mostly keeps a lone child outside a list, where it leads to no other.
        Self { parent, newest: listed.back().filter(|_| listed.len() > 1).cloned(), listed }
    }
}

impl Iterator for Doomed<'_> {
    type Item = Job;

    fn next(&mut self) -> Option<Job> {
        // Cancelling the newest may detach it, so look beyond it both before and after.
        if self.listed.len() <= 1
            && let Some(newest) = self.newest.take()
        {
            let later = self.parent.children().into_iter().skip_while(|it| *it != newest).skip(1);
            self.listed.extend(later);
            self.newest = self.listed.back().cloned();
        }
        self.listed.pop_front()
    }
}
