//! The completion of jobs, as a source: `join`, `await` and `awaitAll`.

use std::rc::Rc;

use super::{
    Attempt, Awaited, Cancellation, Resumption, Source, Step, Ticket, Touch, Wait, source,
};
use crate::Law;
use crate::coroutine::state::Work;
use crate::coroutine::transition::{Transition, call};
use crate::coroutine::{Event, Stuck, World};
use crate::job::{Exception, JobId, Op, Phase, Trigger};
use jobtree_eval::{Answer, Value};

#[derive(Debug, PartialEq, Eq, Hash)]
enum Completion {
    /// `CAN-6`: ends when the job is final, and ignores how the job ended.
    Join(JobId),
    /// Gives the job's result.
    Await(JobId),
    /// `CAN-11`: gives the first exception, or else all the values.
    AwaitAll(Rc<[JobId]>),
}

impl Transition<'_, '_> {
    /// `CAN-11`: joins one job after another.
    pub fn join(&mut self, waiter: JobId, jobs: impl DoubleEndedIterator<Item = JobId>) {
        let join = |job| Work::Attempt(waiter, Completion::Join(job).into_wait());
        self.do_next(jobs.map(join).chain([Work::Answer(Ok(Value::Unit))]));
    }

    pub fn await_one(&mut self, waiter: JobId, job: JobId) {
        self.do_next([Work::Attempt(waiter, Completion::Await(job).into_wait())]);
    }

    /// `CAN-6`: with no jobs, `awaitAll` returns even to a cancelled caller.
    pub fn await_all(&mut self, waiter: JobId, jobs: Rc<[JobId]>) {
        if jobs.is_empty() {
            return self.answer(Ok(Value::list([])));
        }
        self.begin(waiter, Completion::AwaitAll(jobs).into_wait());
    }

    fn results_of(&mut self, jobs: &[JobId]) -> Answer {
        jobs.iter().map(|&job| self.result_of(job)).collect::<Result<Vec<_>, _>>().map(Value::list)
    }
}

impl Completion {
    fn into_wait(self) -> Wait {
        let shows_cause_of = if let Completion::Await(job) = self { Some(job) } else { None };
        Wait::cancellable(Cancellation { shows_cause_of }, [source(self)])
    }

    fn jobs(&self) -> &[JobId] {
        match self {
            Completion::Join(job) | Completion::Await(job) => std::slice::from_ref(job),
            Completion::AwaitAll(jobs) => jobs,
        }
    }

    fn call(&self) -> &'static str {
        match self {
            Completion::Join(_) => "join",
            Completion::Await(_) => "await",
            Completion::AwaitAll(_) => "awaitAll",
        }
    }

    fn is_over(&self, world: &World) -> bool {
        self.jobs().iter().all(|&job| world.tree[job].phase.is_final())
    }

    /// Each job, with the ticket that its listener holds.
    fn parts(&self, ticket: Ticket) -> impl Iterator<Item = (Ticket, JobId)> {
        (0..).zip(self.jobs()).map(move |(part, &job)| (Ticket { part, ..ticket }, job))
    }
}

impl Source for Completion {
    fn describe(&self) -> Awaited {
        let of = |job| Awaited { job: Some(job), ..Awaited::plain(format!("{} of ", self.call())) };
        let results = self.jobs().to_vec();
        match *self {
            Completion::Join(job) => of(job),
            Completion::Await(job) => Awaited { results, ..of(job) },
            Completion::AwaitAll(_) => {
                Awaited { results, law: Some(Law::Can11), ..Awaited::plain(self.call()) }
            }
        }
    }

    fn why_stuck(&self, world: &World, _: JobId) -> Option<Stuck> {
        (!self.is_over(world)).then(|| Stuck::in_call(self.call(), self.jobs().to_vec()))
    }

    fn touches(&self, step: Step, world: &World, _: JobId) -> Touch<'_> {
        let (is_join, is_single) = (matches!(self, Completion::Join(_)), self.jobs().len() == 1);
        match step {
            Step::Attempt if world.tree[self.jobs()[0]].phase == Phase::New => Touch::Anything,
            // Waiting for a job that is final ends as not waiting would, unless `await` is cancelled.
            Step::Attempt if is_join || self.is_over(world) => Touch::Nothing,
            Step::Attempt => Touch::WaiterCancellation,
            Step::Register if is_single && self.is_over(world) => Touch::Slot,
            Step::Signal if is_single => Touch::Slot,
            Step::Register | Step::Pend | Step::Signal => Touch::Anything,
            Step::Resume if !is_join && world.tree.has_safeguards() => Touch::Results(self.jobs()),
            Step::Resume | Step::Withdraw => Touch::Nothing,
        }
    }

    /// `CAN-6`: of a final job, `await` gives the result even to a cancelled caller, and `join` does not
    /// return to one. `JOB-2`: both start a New job.
    fn attempt(&self, transition: &mut Transition, waiter: JobId) -> Attempt {
        let job = self.jobs()[0];
        match transition.world.tree[job].phase {
            Phase::New => return Attempt::MustWait(Some(call(Op::Start(job)))),
            phase if !phase.is_final() => return Attempt::MustWait(None),
            // MUTANT: spec-await-checks-cancellation
            _ if *self == Completion::Await(job) => {
                transition.apply_if_cancelled(waiter, Law::Can6);
                transition.emit(None, |_| Event::Fetched(job));
                let result = transition.result_of(job);
                transition.answer(result);
            }
            _ => transition.do_next([Work::EnsureActive(waiter)]),
        }
        Attempt::Done
    }

    /// `CAN-11`: `awaitAll` starts each job just before it listens to that job.
    fn registration(&self, ticket: Ticket) -> Vec<Work> {
        let start = |job| matches!(self, Completion::AwaitAll(_)).then(|| call(Op::Start(job)));
        let steps = |(ticket, job)| start(job).into_iter().chain([Work::Register(ticket)]);
        self.parts(ticket).flat_map(steps).collect()
    }

    fn register(&self, transition: &mut Transition, ticket: Ticket) {
        transition.listen(ticket, self.jobs()[ticket.part as usize], Trigger::Completion);
    }

    fn signal(&self, transition: &mut Transition, ticket: Ticket, exception: Option<Exception>) {
        let answer = match self {
            Completion::Join(_) => Ok(Value::Unit),
            Completion::Await(job) => transition.result_of(*job),
            Completion::AwaitAll(jobs) => {
                let thrown =
                    exception.filter(|_| !transition.keeps_value(jobs[ticket.part as usize]));
                if thrown.is_none() && transition.count_signal(ticket) < jobs.len() {
                    return;
                }
                transition.apply(Law::Can11);
                match thrown {
                    Some(thrown) => Err(transition.object_of(thrown)),
                    None => transition.results_of(jobs),
                }
            }
        };
        transition.fill(ticket, answer, Resumption::PROMPT);
    }

    /// `CAN-6`: a waiter that is cancelled leaves the jobs alone.
    fn withdraw(&self, transition: &mut Transition, ticket: Ticket, has_won: bool) -> bool {
        if !has_won {
            transition.apply(Law::Can6);
        }
        let mut has_all = true;
        for (ticket, job) in self.parts(ticket) {
            has_all &= transition.stop_listening(ticket, job);
        }
        has_all
    }

    /// `RUST-9`: a wait that was cut short gives what is there by the time its waiter runs. `await` gives
    /// the result of a final job, and `awaitAll` gives all the values in place of a cancellation.
    fn salvage(&self, transition: &mut Transition, thrown: Exception) -> Option<Answer> {
        match self {
            _ if !transition.has_safeguards() || !self.is_over(transition.world) => None,
            Completion::Await(job) => {
                transition.apply(Law::Rust9);
                Some(transition.result_of(*job))
            }
            Completion::AwaitAll(jobs) if !thrown.is_failure() => {
                transition.results_of(jobs).ok().map(Ok)
            }
            _ => None,
        }
    }
}
