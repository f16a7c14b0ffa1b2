//! What the names in a race stand for, in one execution on the runtime.
//!
//! The checkers do not see these tables, so looking up a name adds no step and orders no threads.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jobtree_checked::{CompletableDeferred, Deferred, Dispatcher, Exception, Job, Scope};

use super::{Running, Step};
use crate::coroutine::fixtures::{Executor, Notes, Untracked, failure, kind};

/// A handle to any kind of job.
pub trait Handle: AsRef<Job> + Any + Send + Sync {
    fn job(&self) -> &Job {
        self.as_ref()
    }
}

impl<T: AsRef<Job> + Any + Send + Sync> Handle for T {}

/// The tables of a race, and the scope that a step runs in.
#[derive(Clone)]
pub struct Env {
    tables: Arc<Tables>,
    pub scope: Arc<Scope>,
}

struct Tables {
    executors: BTreeMap<String, (Executor, Dispatcher)>,
    notes: BTreeMap<String, Notes>,
    jobs: Untracked<BTreeMap<&'static str, Arc<dyn Handle>>>,
    /// The cancellations that steps have made. Each is known by its message.
    named: Untracked<Vec<Exception>>,
    shared_failure: Exception,
}

impl Env {
    pub(super) fn new(executors: &BTreeSet<String>, notes: &BTreeSet<String>) -> Self {
        let executor = |name: &String| {
            let executor = Executor::new();
            (name.clone(), (executor.clone(), executor.dispatcher()))
        };
        let tables = Tables {
            executors: executors.iter().map(executor).collect(),
            notes: notes.iter().map(|name| (name.clone(), Notes::default())).collect(),
            jobs: Untracked::default(),
            named: Untracked::default(),
            shared_failure: failure(),
        };
        Self { tables: Arc::new(tables), scope: Arc::new(Scope::global()) }
    }

    pub fn run(&self, step: &Step) -> Running {
        (step.run)(self.clone())
    }

    /// `step` as the body of a coroutine or scope.
    pub(super) fn body(&self, step: Step) -> impl FnOnce(Scope) -> Running + use<> {
        let tables = self.tables.clone();
        move |scope| (step.run)(Env { tables, scope: Arc::new(scope) })
    }

    pub fn executor(&self, name: &str) -> &Executor {
        &self.tables.executors[name].0
    }

    pub(super) fn dispatcher(&self, name: &str) -> Dispatcher {
        self.tables.executors[name].1.clone()
    }

    pub fn notes(&self, name: &str) -> &Notes {
        &self.tables.notes[name]
    }

    pub fn shared_failure(&self) -> &Exception {
        &self.tables.shared_failure
    }

    pub fn keep(&self, name: &'static str, handle: impl Handle) {
        let replaced = self.tables.jobs.get().insert(name, Arc::new(handle));
        drop(replaced);
    }

    pub(super) fn take(&self, name: &str) -> Option<Arc<dyn Handle>> {
        self.tables.jobs.get().remove(name)
    }

    pub(super) fn drop_jobs(&self) {
        let jobs = std::mem::take(&mut *self.tables.jobs.get());
        drop(jobs);
    }

    pub fn handle(&self, name: &str) -> Arc<dyn Handle> {
        self.tables.jobs.get()[name].clone()
    }

    /// The handle, if it has this type.
    pub fn typed<T: Handle>(&self, name: &str) -> Option<Arc<T>> {
        (self.handle(name) as Arc<dyn Any + Send + Sync>).downcast().ok()
    }

    /// A new handle to a deferred of either kind.
    pub(super) fn deferred(&self, name: &str) -> Deferred<String> {
        match self.typed::<CompletableDeferred<String>>(name) {
            Some(completable) => Deferred::clone(&completable),
            None => Deferred::clone(&self.typed(name).expect("it is a deferred")),
        }
    }

    pub fn named_cancellation(&self, name: &'static str) -> Exception {
        let exception = Exception::cancellation(name);
        let kept = exception.clone();
        self.tables.named.get().push(kept);
        exception
    }

    /// The name of this very exception, or else its kind.
    pub fn describe(&self, exception: &Exception) -> String {
        let is_named = self.tables.named.get().contains(exception);
        if is_named { exception.to_string() } else { kind(exception).to_owned() }
    }
}
