//! Hooks for debuggers, tracers and tests.

use crate::exception::{Exception, watch_dropped_failures};
use crate::job::{Job, Listener, Notice, Trigger};
use crate::stack::GrowingStack;
use crate::sys::global;

/// What a probe is told. The jobs are coroutines with turns of their own, so not inline scopes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// It is attached, and its body has not begun.
    Created(&'a Job),
    /// A turn begins on this thread. The first one counts too.
    Resumed(&'a Job),
    /// That turn has ended, and the body has not.
    Suspended(&'a Job),
    /// It is final.
    Completed(&'a Job),
    /// A failure was given to a job or a suspension, and no caller or handler got it (`EXC-8`).
    /// Only Kotlin's semantics allow that.
    ///
    /// This is certain, and so is told, only when the last handle to the failure goes. A final job
    /// holds one. A failure that a body itself discards never reaches the library.
    FailureDropped(&'a Exception),
}

type Probe = std::sync::Arc<dyn Fn(Event<'_>) + Send + Sync>;

global! {
    static PROBES: GrowingStack<Probe> = GrowingStack::new();
}

/// Has `probe` told of each later [`Event`], on any thread, for the life of the process.
///
/// It runs where the event happens, so it should be quick. Its panic is ignored. Until the first
/// is added, an event costs one load.
pub fn add_probe(probe: impl Fn(Event<'_>) + Send + Sync + 'static) {
    let probe: Probe = std::sync::Arc::new(probe);
    PROBES.push(probe.clone());
    watch_dropped_failures(Box::new(move |failure| probe(Event::FailureDropped(failure))));
}

#[inline]
pub(super) fn tell(event: Event<'_>) {
    for probe in PROBES.newest_first() {
        tell_one(probe, event);
    }
}

#[cold]
fn tell_one(probe: &Probe, event: Event<'_>) {
    drop(Exception::catch(|| probe(event)));
}

#[inline]
pub(super) fn created(job: &Job) {
    if PROBES.newest_first().next().is_some() {
        follow(job);
    }
}

#[cold]
fn follow(job: &Job) {
    struct OnFinal;

    impl Listener for OnFinal {
        fn notify(&self, notice: Notice<'_>) {
            tell(Event::Completed(notice.job));
        }
    }

    // So that ids rise in order of creation.
    job.id();
    tell(Event::Created(job));
    job.listen(Trigger::Final, OnFinal);
}
