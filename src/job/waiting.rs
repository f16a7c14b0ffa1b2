//! How a job whose body has ended waits for its children: for one at a time, oldest first (`JOB-3`).
//!
//! The wait takes its turn among that child's handlers (`JOB-7`). So it is a node in the child's
//! list, unless that is empty. Then it comes first, and a mark on the child is enough.
//!
//! Under Rust's semantics a child with handlers counts as unfinished until it has left the list, which
//! it does after they have run (`RUST-14`). The wait for such a child is a mark too.

use super::list::List;
use super::state::{Stage, State};
use super::{Job, burial};

enum Attempt<'j> {
    Sealed(State<'j>),
    Marked,
    WaitFor(Job),
    Again,
}

impl Job {
    /// Seals a job whose body has ended, or hands that duty to its oldest unfinished child.
    pub(super) fn seal_or_wait(&self) -> Option<State<'_>> {
        loop {
            let seen = self.state_without_kept_children();
            let attempt = match seen.list {
                Some(list) if !seen.lists_nothing() => self.seal_or_find_child(list),
                _ => self.try_seal(seen),
            };
            match attempt {
                Attempt::Sealed(state) => return Some(state),
                Attempt::Marked => return None,
                Attempt::WaitFor(child) if self.wait_in_list_of(&child) => return None,
                Attempt::WaitFor(_) | Attempt::Again => {}
            }
        }
    }

    /// The state, once this thread has removed the dead children that it kept.
    #[inline]
    pub(super) fn state_without_kept_children(&self) -> State<'_> {
        let seen = self.state();
        let has_buried = !seen.lists_nothing() && seen.list.is_some_and(burial::bury_kept_in);
        if has_buried { self.state() } else { seen }
    }

    fn seal_or_find_child<'j>(&'j self, list: &'j List) -> Attempt<'j> {
        // It also keeps the newest node's address from being reused before the seal.
        let reading = list.read();
        // MUTANT: seal-after-claim
        match reading.oldest(|met| self.waits_for(met)) {
            Ok(child) if self.mark_as_awaited(child) => Attempt::Marked,
            Ok(child) => self.child_at(child).map_or(Attempt::Again, Attempt::WaitFor),
            // MUTANT: r1-seal-misses-late-child
            Err(seen) => self.try_seal(seen),
        }
    }

    fn try_seal<'j>(&'j self, seen: State<'j>) -> Attempt<'j> {
        self.advance(seen, Stage::Sealed)
            .map_or(Attempt::Again, |()| Attempt::Sealed(seen.at(Stage::Sealed)))
    }

    /// Has whoever finishes `child` go on to finish this job. False if it is final already.
    fn wait_in_list_of(&self, child: &Job) -> bool {
        self.be_held_by(child);
        let (list, seen) = child.list();
        // MUTANT: parent-waits-for-final-child
        list.new_waiting_parent().push_unless(seen, |it| it.stage() == Stage::Final).is_ok()
    }
}
