//! The program's semaphores and mutexes.
//!
//! The library's have no owner and name no holder. So the host notes who has each permit, for Kotlin's
//! owners (`LOCK-3`) and for the report of a hang.

use std::sync::Mutex;

use jobtree_eval::{Cell, Ending, Position, Value};
use jobtree_spec::coroutine::{Landmark, Stuck};
use jobtree_spec::job::JobId;

use super::runtime::sync::Semaphore;
use super::{Host, Served, lock, runtime};

pub struct Lock {
    semaphore: Semaphore,
    landmark: Landmark,
    /// Those that hold a permit, and then those that wait for one, oldest first.
    claims: Mutex<Vec<Claim>>,
}

struct Claim {
    /// The coroutine or scope that asked, if one did.
    job: Option<u32>,
    owner: Value,
    is_held: bool,
}

impl Lock {
    fn claim(&self, job: Option<u32>, owner: Value, is_held: bool) {
        let mut claims = lock(&self.claims);
        let place = if is_held { claims.partition_point(|it| it.is_held) } else { claims.len() };
        claims.insert(place, Claim { job, owner, is_held });
    }

    /// Removes the claim of `job`, and says whether a permit had gone to it.
    fn withdraw(&self, job: Option<u32>) -> bool {
        let mut claims = lock(&self.claims);
        claims
            .iter()
            .rposition(|it| it.job == job)
            .is_some_and(|place| claims.remove(place).is_held)
    }
}

impl Host {
    pub(super) fn new_semaphore(
        &self,
        (free, limit): (i32, i32),
        is_mutex: bool,
        at: Position,
    ) -> Served<Value> {
        let semaphore = Semaphore::with_limit(free as usize, limit as usize);
        let landmark = Landmark { kind: if is_mutex { "Mutex" } else { "Semaphore" }, at };
        Ok(Value::Cell(Cell(self.locks.add(Lock {
            semaphore,
            landmark,
            claims: Mutex::default(),
        })?)))
    }

    fn running_job(&self) -> Option<u32> {
        runtime::current_context().job().and_then(|job| self.jobs.find(job))
    }

    pub(super) fn try_acquire(&self, Cell(id): Cell, owner: Value) -> Served<bool> {
        let it = self.locks.get(id)?;
        let is_taken = it.semaphore.try_acquire().map(|permit| permit.forget()).is_some();
        if is_taken {
            it.claim(self.running_job(), owner, true);
        }
        Ok(is_taken)
    }

    pub(super) async fn acquire(&self, id: Cell, owner: Value) -> Served<Value> {
        if !self.try_acquire(id, owner.clone())? {
            let (it, job) = (self.locks.get(id.0)?, self.running_job());
            it.claim(job, owner.clone(), false);
            let acquired = it.semaphore.acquire().await.map(|permit| permit.forget());
            let was_served = it.withdraw(job);
            match acquired {
                Ok(()) => it.claim(job, owner, true),
                Err(_) if was_served => self.note_heir(&it)?,
                Err(_) => {}
            }
            acquired?;
        }
        Ok(Ending::Done(Value::Unit).into())
    }

    pub(super) fn release_permit(&self, Cell(id): Cell) -> Served<bool> {
        let (it, job) = (self.locks.get(id)?, self.running_job());
        {
            let mut claims = lock(&it.claims);
            let held = claims.partition_point(|it| it.is_held);
            if held > 0 {
                let own = claims[..held].iter().position(|it| it.job == job);
                claims.remove(own.unwrap_or(0));
            }
        }
        // First, as an Unconfined waiter runs inside the release.
        self.note_heir(&it)?;
        Ok(it.semaphore.release().is_ok())
    }

    /// Notes that a permit goes to the oldest waiter that is not cancelled (`LOCK-1`).
    fn note_heir(&self, it: &Lock) -> Served<()> {
        for skipped in 0.. {
            let Some(job) =
                lock(&it.claims).iter().filter(|it| !it.is_held).nth(skipped).map(|it| it.job)
            else {
                break;
            };
            if job.map(|job| self.jobs.get(job)).transpose()?.is_none_or(|it| it.job.is_active()) {
                let mut claims = lock(&it.claims);
                let held = claims.partition_point(|it| it.is_held);
                if let Some(place) = claims[held..].iter().position(|it| it.job == job) {
                    claims[held..=held + place].rotate_right(1);
                    claims[held].is_held = true;
                }
                break;
            }
        }
        Ok(())
    }

    pub(super) fn why_locked(&self, Cell(id): Cell) -> Option<Stuck> {
        let it = self.locks.get(id).ok()?;
        let takers =
            Vec::from_iter(lock(&it.claims).iter().filter(|it| it.is_held).filter_map(|it| it.job));
        Some(Stuck::for_permit(
            it.landmark,
            takers.into_iter().filter_map(|it| self.holder(it)).collect(),
        ))
    }

    /// Who has the permit that `taker` took. A scope that has returned has left it to its caller.
    fn holder(&self, taker: u32) -> Option<JobId> {
        let mut record = self.jobs.get(taker).ok()?;
        while let Some((caller, _)) =
            record.caller.get().filter(|_| record.job.is_completed() && !record.job.is_cancelled())
        {
            record = caller.clone();
        }
        self.jobs.find(&record.job).map(JobId)
    }

    pub(super) fn free_permits(&self, Cell(id): Cell) -> Served<usize> {
        Ok(self.locks.get(id)?.semaphore.available_permits())
    }

    pub(super) fn owners(&self, Cell(id): Cell) -> Served<Value> {
        self.shared_step();
        let it = self.locks.get(id)?;
        Ok(Value::list(
            lock(&it.claims).iter().take_while(|it| it.is_held).map(|it| it.owner.clone()),
        ))
    }
}
