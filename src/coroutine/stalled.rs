//! The error of a run in virtual time that can never finish.

use std::error::Error;
use std::fmt;

use super::Dump;
use crate::exception::{Exception, SeenSet};
use crate::job::Job;

/// The error of a run in virtual time that can never finish: nothing is ready, and no timer is set.
#[derive(Clone, Debug)]
pub struct Stalled {
    dump: Dump,
    failures: Vec<Exception>,
}

impl Stalled {
    pub(super) fn beneath(root: &Job) -> Exception {
        let dump = root.dump();
        let mut seen = SeenSet::default();
        let all = dump.entries().iter().flat_map(|entry| entry.job.failures());
        let failures: Vec<_> = all.filter(|failure| seen.insert(failure.clone())).collect();
        failures.iter().for_each(Exception::mark_delivered);
        failures.first().inspect(|first| root.note_delivery(first));
        let cause = failures.first().cloned();
        Exception::failure_at(root.location(), Self { dump, failures }, cause)
    }

    /// The root and the jobs beneath it, as they stood.
    pub fn dump(&self) -> &Dump {
        &self.dump
    }

    /// The failures that those jobs hold, and cannot pass on until they finish (`RUST-13`).
    pub fn failures(&self) -> &[Exception] {
        &self.failures
    }
}

impl fmt::Display for Stalled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "nothing can run, and these jobs are not final:\n{}", self.dump)?;
        self.failures
            .iter()
            .try_for_each(|failure| writeln!(f, "they hold up a failure: {failure}"))
    }
}

impl Error for Stalled {}
