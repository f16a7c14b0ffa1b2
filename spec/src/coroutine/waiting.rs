//! Suspensions.
//!
//! A suspension listens to its own job, for a cancel, and then to whatever is to resume it. Others
//! may fill its slot at any point of that, and if one does, the coroutine never suspends.

use super::names::{Purpose, number};
use super::state::{Alarm, Check, Resume, Ticket, Wait, Work};
use super::turn::{Turn, call};
use super::{Event, Waiting};
use crate::Law;
use crate::job::{Call, Exception, HandlerId, JobId, Node, Op, Phase, Trigger};
use jobtree_eval::{Answer, Value};

/// How the thread that fills a slot gets the coroutine going.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Resumption {
    Dispatched,
    InPlace,
}

impl Turn<'_, '_> {
    /// `CAN-6`, `CAN-13`: a job that is not active throws.
    pub fn ensure_active(&mut self, job: JobId) {
        if !self.world.tree[job].phase.is_active() {
            self.apply(Law::Can6);
            let cancellation = self.cancellation_of(job);
            self.throw(cancellation);
        }
    }

    /// `CAN-6`: of a final job, `await` gives the result even to a cancelled caller, and `join` does not.
    /// `JOB-2`: both start a New one.
    pub fn look(&mut self, job: JobId, on: Waiting) {
        let target = on.inputs()[0];
        match self.world.tree[target].phase {
            Phase::New => self.next([call(Op::Start(target)), Work::Begin(job, on)]),
            phase if !phase.is_final() => self.begin(job, on),
            // MUTANT: spec-await-checks-cancellation
            _ if on == Waiting::Await(target) => {
                self.apply_if_cancelled(job, Law::Can6);
                self.tell(None, |_| Event::Fetched(target));
                let result = self.result_of(target);
                self.answer(result);
            }
            _ => self.next([Work::EnsureActive(job)]),
        }
    }

    /// `CAN-11`: `awaitAll` starts each input just before it listens to it.
    pub fn begin(&mut self, job: JobId, on: Waiting) {
        self.apply_if_cancelled(job, Law::Can6);
        self.tell(None, |_| Event::Waits(job, on.clone()));
        let mut work = vec![Work::Listen(job, None)];
        for (index, &input) in (0..).zip(on.inputs()) {
            work.extend(matches!(on, Waiting::AwaitAll(_)).then(|| call(Op::Start(input))));
            work.push(Work::Listen(job, Some(index)));
        }
        if let Waiting::Delay(time) = on {
            work.push(Work::Set(time, Alarm::Delay(self.ticket(job))));
        }
        work.push(Work::Suspend(job));
        work.extend(self.salvage_for(&on));
        self.next(work);
        let missing = on.inputs().len() as u32;
        self.world.edit(job).wait = Some(Wait { on, missing, slot: None });
    }

    /// `JOB-6`: a waiter is a handler like any other, and fires at once if its moment has passed.
    pub fn listen(&mut self, job: JobId, input: Option<u32>) {
        let ticket = self.ticket(job);
        let Some(wait) = self.world.open_wait(ticket) else { return };
        let (to, trigger) = match input {
            None => (job, Trigger::Cancelling),
            Some(index) => (wait.on.inputs()[index as usize], Trigger::Completion),
        };
        let handler = self.listener(ticket, input);
        self.at_once(Call::listen(to, handler, trigger));
    }

    /// `DISP-1`: a call whose slot is already filled goes on in place. A value is checked as if it had
    /// been queued (`CAN-4`), unless a scope gave it (`CAN-8`).
    pub fn suspend(&mut self, job: JobId) {
        let filled = self.world.edit(job).wait.take_if(|wait| wait.slot.is_some());
        self.park(job);
        if let Some(Wait { on, slot: answer, .. }) = filled {
            let check = if matches!(on, Waiting::Scope(_)) { Check::Nothing } else { Check::Value };
            self.next([Work::Resume(Resume { job, answer, check })]);
        }
    }

    /// Takes a coroutine's code off this thread, with what is left of its call.
    pub fn park(&mut self, job: JobId) {
        let code = self.thread.stack.iter().rposition(|work| matches!(work, Work::Evaluate(_)));
        self.world.edit(job).parked = self.thread.stack.split_off(code.expect("it is running"));
    }

    /// Goes on after a wait: in the program's code, or with the rest of the library's call.
    pub fn proceed(&mut self, answer: Answer) {
        match self.named(&answer) {
            Err(exception) => self.throw(exception),
            Ok(_) if !matches!(self.thread.stack.last(), Some(Work::Evaluate(_))) => {}
            Ok(_) => self.answer(answer),
        }
    }

    /// `CAN-1`: a cancel fills the slot. `CAN-12`: an `await` shows its target's cause, if there is one.
    pub fn cancel_wait(&mut self, ticket: Ticket) {
        let Some(wait) = self.world.open_wait(ticket) else { return };
        let shown = match wait.on {
            Waiting::Await(target) => self.world.tree[target].visible_cause(),
            _ => None,
        };
        let spares_target = !wait.on.inputs().is_empty();
        if let Waiting::Delay(_) = wait.on
            && !self.withdraw(Alarm::Delay(ticket))
        {
            self.world.edit(ticket.waiter).serial = ticket.serial + 1;
        }
        if spares_target {
            self.apply(Law::Can6);
        }
        self.apply(if shown.is_some() { Law::Can12 } else { Law::Can2 });
        let exception = shown.unwrap_or_else(|| self.cancellation_of(ticket.waiter));
        let answer = Err(self.held(exception));
        self.fill(ticket, answer, Resumption::Dispatched);
    }

    /// `CAN-6`: `join` ignores how its target ended. `CAN-11`: `awaitAll` ends at the first exception
    /// or the last value. `CAN-5`: a slot is filled only once.
    pub fn input_is_final(&mut self, ticket: Ticket, input: u32, exception: Option<Exception>) {
        let Some(Wait { on, missing, .. }) = self.world.open_wait(ticket).cloned() else {
            return self.apply(Law::Can5);
        };
        let exception = exception.filter(|_| !self.keeps_value(on.inputs()[input as usize]));
        let answer = match (on, exception) {
            (Waiting::Await(target), _) => self.result_of(target),
            (Waiting::AwaitAll(_), Some(exception)) => {
                self.apply(Law::Can11);
                Err(self.held(exception))
            }
            (Waiting::AwaitAll(_), None) if missing > 1 => {
                self.world.edit(ticket.waiter).wait.as_mut().expect("it is open").missing -= 1;
                return;
            }
            (Waiting::AwaitAll(inputs), None) => {
                self.apply(Law::Can11);
                let values = inputs.iter().map(|&input| self.result_of(input));
                values.collect::<Result<Vec<_>, _>>().map(Value::list)
            }
            _ => Ok(Value::Unit),
        };
        self.fill(ticket, answer, Resumption::Dispatched);
    }

    /// `CAN-5`: ends an open wait. Kotlin withdraws the other listeners in later steps, but nobody can
    /// tell, since they have nothing left to fill.
    pub fn fill(&mut self, ticket: Ticket, answer: Answer, resumption: Resumption) {
        let job = ticket.waiter;
        let mut wait = self.world.edit(job).wait.take().expect("the wait is open");
        let inputs = (0..).map(Some).zip(wait.on.inputs().iter().copied());
        for (input, to) in [(None, job)].into_iter().chain(inputs) {
            let handler = self.listener(ticket, input);
            let is_ours = |node: &Node| matches!(node, Node::Handler(id, _) if *id == handler);
            if !self.world.tree[to].nodes.iter().any(is_ours) {
                continue;
            }
            if self.world.tree[to].phase.is_final() {
                // It will still fire (`JOB-6`), and must not be taken for a later wait's.
                self.world.edit(job).serial = ticket.serial + 1;
            } else {
                self.at_once(Call::new(Op::Dispose(to, handler)));
            }
        }
        if self.world.coroutine(job).parked.is_empty() {
            wait.slot = Some(answer);
            self.world.edit(job).wait = Some(wait);
            return;
        }
        let resume = |check| Resume { job, answer: Some(answer), check };
        self.next([match resumption {
            Resumption::Dispatched => Work::Dispatch(resume(Check::Value), Check::Nothing),
            Resumption::InPlace => Work::Resume(resume(Check::Nothing)),
        }]);
    }

    fn ticket(&self, waiter: JobId) -> Ticket {
        Ticket { waiter, serial: self.world.coroutine(waiter).serial }
    }

    fn listener(&mut self, ticket: Ticket, input: Option<u32>) -> HandlerId {
        HandlerId(number(&mut self.model.names.handlers, Purpose::Wait(ticket, input)))
    }
}
