//! A program's semaphores and mutexes (`LOCK-n`).

use super::{Resumption, Ticket};
use crate::Law;
use crate::coroutine::transition::Transition;
use crate::coroutine::{CodeId, Form, Landmark, Model, Stuck, World};
use crate::job::{JobId, Phase};
use crate::waiting::{Released, Semaphore};
use jobtree_eval::{Cell, Ending, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Lock {
    /// Each waiter comes with the owner that it locks for.
    semaphore: Semaphore<(Ticket, Value)>,
    /// Who took each permit that is out, and for which owner. In Kotlin any code may release a permit,
    /// so only explanations ask for the job.
    holders: Vec<(Option<JobId>, Value)>,
    landmark: Landmark,
}

impl Lock {
    fn hold(&mut self, holder: Option<JobId>, owner: Value) {
        self.holders.insert(self.holders.partition_point(|(it, _)| *it <= holder), (holder, owner));
    }
}

impl Model<'_> {
    /// The coroutine whose code `job` is part of: itself, unless it is a scope.
    fn coroutine_of(&self, job: JobId) -> JobId {
        self.callers(job).last().expect("it starts with the job")
    }

    fn callers(&self, job: JobId) -> impl Iterator<Item = JobId> {
        std::iter::successors(Some(job), |&job| {
            match (self.origin(job).form, self.origin(job).made_by()) {
                (Form::Scope(_), CodeId::Body(caller)) => Some(caller),
                _ => None,
            }
        })
    }

    /// Who has the permit that `taker` took. A scope that has returned has left it to its caller.
    pub(in crate::coroutine) fn holder(&self, world: &World, taker: JobId) -> JobId {
        let has_returned =
            |job: JobId| world.tree[job].phase.is_final() && !world.tree[job].phase.is_cancelled();
        self.callers(taker)
            .find(|&job| !has_returned(job))
            .unwrap_or_else(|| self.coroutine_of(taker))
    }

    /// Each permit that a job took, and that was not released before that job was cancelled or failed.
    pub fn lost_permits(&self, world: &World) -> Vec<(Landmark, JobId)> {
        let holders = |lock: &Lock| {
            Vec::from_iter(lock.holders.iter().filter_map(|it| Some((lock.landmark, it.0?))))
        };
        let all = world
            .objects::<Lock>()
            .flat_map(holders)
            .map(|(it, job)| (it, self.holder(world, job)));
        all.filter(|&(_, job)| world.tree[job].phase == Phase::Cancelled).collect()
    }
}

impl World {
    pub(super) fn why_locked(&self, Cell(id): Cell) -> Stuck {
        let lock = self.object::<Lock>(id);
        Stuck::for_permit(lock.landmark, lock.holders.iter().filter_map(|it| it.0).collect())
    }

    pub(super) fn has_free_permit(&self, Cell(id): Cell) -> bool {
        self.object::<Lock>(id).semaphore.free() > 0
    }
}

impl Transition<'_, '_> {
    pub fn new_semaphore(&mut self, free: i32, limit: i32, is_mutex: bool) {
        let at = self.position();
        let landmark = Landmark { kind: if is_mutex { "Mutex" } else { "Semaphore" }, at };
        let semaphore = Semaphore::new(free as usize, limit as usize);
        let id = self.new_object(Lock { semaphore, holders: Vec::new(), landmark });
        self.answer(Ok(Value::Cell(Cell(id))));
    }

    fn lock(&mut self, Cell(id): Cell) -> &mut Lock {
        self.world.object_mut(id)
    }

    /// The job whose body this thread is running.
    pub(super) fn running_job(&self) -> Option<JobId> {
        if let CodeId::Body(job) = self.thread.code()?.id() { Some(job) } else { None }
    }

    pub(super) fn try_acquire(&mut self, id: Cell, owner: Value) -> bool {
        self.apply(Law::Lock1);
        if !self.world.has_free_permit(id) {
            return false;
        }
        let holder = self.running_job();
        let lock = self.lock(id);
        lock.hold(holder, owner);
        lock.semaphore.try_acquire()
    }

    pub(super) fn wait_for_permit(&mut self, id: Cell, ticket: Ticket, owner: Value) {
        self.lock(id).semaphore.wait((ticket, owner));
    }

    pub(super) fn stop_waiting_for_permit(&mut self, id: Cell, ticket: Ticket, owner: Value) {
        self.lock(id).semaphore.withdraw(&(ticket, owner));
    }

    /// Tells `answer` whether the semaphore was below its limit, before a waiter is resumed.
    pub(super) fn release(&mut self, id: Cell, answer: impl FnOnce(&mut Self, bool)) {
        let coroutine = |job: Option<JobId>| job.map(|job| self.model.coroutine_of(job));
        let releaser = coroutine(self.running_job());
        let holders = &self.world.object::<Lock>(id.0).holders;
        let own = holders.iter().position(|it| coroutine(it.0) == releaser);
        let lock = self.lock(id);
        let released = lock.semaphore.release();
        if released != Released::Surplus && !lock.holders.is_empty() {
            lock.holders.remove(own.unwrap_or(0));
        }
        self.apply(if released == Released::Surplus { Law::Lock4 } else { Law::Lock1 });
        answer(self, released != Released::Surplus);
        if let Released::To((ticket, owner)) = released {
            self.lock(id).hold(Some(ticket.waiter), owner);
            self.fill(ticket, Ok(Ending::Done(Value::Unit).into()), Resumption::PROMPT);
        }
    }

    pub(super) fn free_permits(&self, Cell(id): Cell) -> Value {
        Value::Int(self.world.object::<Lock>(id).semaphore.free() as i32)
    }

    pub(super) fn owners(&mut self, Cell(id): Cell) -> Value {
        self.apply(Law::Lock3);
        Value::list(self.world.object::<Lock>(id).holders.iter().map(|it| it.1.clone()))
    }
}
