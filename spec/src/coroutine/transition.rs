//! One step: running the program's code, and carrying out what the Job machine asks for.

use super::names::{HandlerRole, Site};
use super::shared::Shared;
use super::state::{Check, Code, Resume, Then, Thread, Work};
use super::{Choice, CodeId, Entry, Event, Log, Model, ThreadId, World};
use crate::Law;
use crate::job::{self, Call, Effect, Exception, HandlerId, JobId, Op, Phase, Reply};
use jobtree_eval::{self as eval, Answer, Fault, FaultKind, Machine, Position, Value};

/// The most instructions in one step, so that a loop that makes no request still lets other threads step.
const SLICE: u64 = 1_000;
/// About how many instructions cost as much as a step.
const INSTRUCTIONS_PER_STEP: u64 = 16;

/// A step under way. The rules are its methods.
pub(super) struct Transition<'a, 'p> {
    pub model: &'a mut Model<'p>,
    pub world: &'a mut World,
    pub log: &'a mut Log,
    /// The thread that steps, taken out of the world until the step is over. Empty for a step of the clock.
    pub thread: Thread,
    pub id: Option<ThreadId>,
    /// Threads to start once the step is over. They wait because the stepping thread may end, and
    /// free its id.
    pub spawned: Vec<(ThreadId, Work)>,
}

/// Takes the step that `choice` names.
pub(super) fn take(
    model: &mut Model,
    world: &mut World,
    choice: Choice,
    log: &mut Log,
) -> Result<(), Fault> {
    log.effort += 1;
    let (thread, spawned) = (Thread::default(), Vec::new());
    let mut transition = Transition { model, world, log, thread, id: None, spawned };
    match choice {
        Choice::Thread(id, task) => transition.step_thread(id, task as usize)?,
        Choice::Tick => transition.tick(transition.world.dispatchers.timers[0].left),
        Choice::Millisecond => transition.tick(1),
        Choice::Timer(index) => transition.go_off_early(index as usize),
    }
    for (mut id, work) in transition.spawned {
        while let (Some(_), ThreadId::Pool(_, number) | ThreadId::Worker(_, number)) =
            (world.thread_index(id), &mut id)
        {
            *number += 1;
        }
        assert!(world.thread_index(id).is_none(), "the name is free");
        let index = world.threads.partition_point(|(other, _)| *other < id);
        world.threads.insert(index, (id, Shared::new(Thread::new(work))));
    }
    Ok(())
}

impl Transition<'_, '_> {
    fn step_thread(&mut self, id: ThreadId, task: usize) -> Result<(), Fault> {
        let index = self.world.thread_index(id).expect("the choice names a thread");
        self.id = Some(id);
        self.thread = std::mem::take(self.world.threads[index].1.edit());
        match self.thread.stack.pop().expect("a thread has work") {
            Work::Evaluate(code) => self.evaluate(code)?,
            Work::Access(request) => self.access(*request, task),
            Work::EnterRoot(root) => self.enter_root(root.0, root.1, root.2),
            Work::Call(call, then) => self.step_call(call, then),
            Work::Exit(thrown) => self.exit(thrown)?,
            Work::EnsureActive(job) => self.ensure_active(job),
            Work::Open(scope, block) => self.open(scope, block),
            Work::Enter(scope) => self.enter(scope),
            Work::Return { scope, in_place } => self.return_from(scope, in_place),
            Work::Block { root, entry: entry @ eval::Entry::Test { .. }, .. } => {
                self.run_test(root, entry, task)
            }
            Work::Block { root, entry, closed } => self.block(root, entry, closed, task),
            Work::EnterNested(root) => self.enter_nested(root.0, root.1),
            Work::ShareLoop(root) => self.share_loop(root, task),
            Work::LeaveLoopIfFinal(root) => self.leave_loop_if_final(root),
            Work::Attempt(job, wait) => self.attempt(job, wait),
            Work::Begin(job, wait) => self.begin(job, wait),
            Work::Register(ticket) => self.register(ticket),
            Work::Suspend(job) => self.suspend(job),
            Work::CallHook(call) => self.call_hook(*call),
            Work::OpenLatch(latch) => self.open_latch(latch),
            Work::RunTask(job) => self.run_task(job),
            Work::Yield(job) => self.yield_now(job),
            Work::Dispatch(resume, unqueued) => self.dispatch(resume, unqueued),
            Work::Resume(resume) => self.resume(resume),
            Work::Loop => self.unconfined_loop(),
            Work::Drain(queue_id, run) => self.drain(queue_id, run, task),
            Work::Redispatch(queue_id) => self.start_worker(queue_id),
            Work::SetTimer(time, action) => self.set_timer(time, action),
            Work::FireTimer(action, _) => self.fire_timer(action),
            Work::Report(job, exception) => self.report(job, exception),
            Work::LastResort(exception) => self.last_resort(exception)?,
            Work::EndIfCancelled(job, thrown) => self.end_if_cancelled(job, thrown),
            Work::AnnounceCancel(job) => self.world.tree.edit().edit(job).notes.is_doomed = true,
            Work::SpreadTimeout(job, timeout) => self.spread_timeout(job, timeout),
            Work::Answer(_)
            | Work::AnswerUnlessThrown(..)
            | Work::Entered(_)
            | Work::EndOfWait { .. }
            | Work::Asleep => {
                unreachable!("it takes no step")
            }
        }
        self.pass_on_results();
        if self.thread.stack.is_empty() {
            self.world.threads.remove(index);
        } else {
            *self.world.threads[index].1.edit() = std::mem::take(&mut self.thread);
        }
        Ok(())
    }

    /// Does the work that takes no step, since it only moves results along the thread's own stack.
    fn pass_on_results(&mut self) {
        let is_over = |work: &mut Work| match work {
            Work::Call(call, _) => call.reply().is_some(),
            work => {
                matches!(work, Work::Answer(_) | Work::AnswerUnlessThrown(..) | Work::Entered(_))
            }
        };
        while let Some(work) = self.thread.stack.pop_if(is_over) {
            match work {
                Work::Call(call, then) => self.conclude(call.reply().expect("it is over"), then),
                Work::Answer(answer) => self.answer(answer),
                Work::AnswerUnlessThrown(answer, thrown) => {
                    self.answer_unless_thrown(answer, thrown)
                }
                _ => {}
            }
        }
    }

    /// Puts `work`, in the order given, ahead of the thread's other work.
    pub fn do_next(&mut self, work: impl IntoIterator<Item = Work, IntoIter: DoubleEndedIterator>) {
        self.thread.stack.extend(work.into_iter().rev());
    }

    /// Counts an application of `law`.
    pub fn apply(&mut self, law: Law) {
        self.log.fired[law as usize] += 1;
    }

    pub fn apply_if_cancelled(&mut self, job: JobId, law: Law) {
        if self.world.tree[job].phase.is_cancelled() {
            self.apply(law);
        }
    }

    /// Applies `law`, if there is one, and records the event.
    pub fn emit(&mut self, law: impl Into<Option<Law>>, event: impl FnOnce(&Self) -> Event) {
        let law = law.into();
        law.into_iter().for_each(|law| self.apply(law));
        self.record(law, event);
    }

    /// Records an event if the log keeps events, and does not count its law.
    pub fn record(&mut self, law: Option<Law>, event: impl FnOnce(&Self) -> Event) {
        if self.log.entries.is_some() {
            let place = |code: &Code| (code.id(), code.machine.position(self.model.program));
            let code = self.thread.code().map(place);
            let entry = Entry { thread: self.id, code, law, event: event(self) };
            self.log.entries.get_or_insert_default().push(entry);
        }
    }

    /// An answer, with its exception under the Job machine's name.
    pub fn with_identity(&self, answer: &Answer) -> Result<Value, Exception> {
        answer.clone().map_err(|exception| self.model.names.identity(&exception))
    }
}

/// The program's code.
impl Transition<'_, '_> {
    fn evaluate(&mut self, code: Shared<Code>) -> Result<(), Fault> {
        let (program, code_id) = (self.model.program, code.id());
        let watched =
            self.log.entries.is_some().then(|| code.machine.coming_throws(program, SLICE));
        self.do_next([Work::Evaluate(code)]);
        for throw in watched.into_iter().flatten() {
            let exception = self.model.names.identity(&throw.exception);
            self.emit(None, |_| Event::Thrown(exception, throw.at, throw.landing));
        }
        let mut fuel = SLICE;
        let step = self.code().machine.run(program, &mut fuel);
        self.log.effort += (SLICE - fuel) / INSTRUCTIONS_PER_STEP;
        match step {
            Ok(eval::Step::Request(request)) => return self.serve(request),
            Ok(eval::Step::Done(answer)) => self.code_ended(code_id, answer),
            Err(fault) if fault.kind == FaultKind::OutOfFuel => {}
            Err(fault) => return Err(fault),
        }
        Ok(())
    }

    fn code_ended(&mut self, code_id: CodeId, answer: Answer) {
        if let CodeId::Body(job) = code_id {
            self.emit(None, |this| Event::Ended(job, this.with_identity(&answer)));
        }
        self.thread.stack.pop();
        match (code_id, self.with_identity(&answer).err()) {
            (CodeId::Main, thrown) => self.do_next([Work::Exit(thrown)]),
            (CodeId::Body(job), _) => self.body_ended(job, answer),
            (CodeId::Handler(_), Some(thrown)) => match self.thread.stack.last_mut() {
                Some(Work::Call(call, _)) => call.throw(thrown),
                _ => unreachable!("a handler runs inside a call"),
            },
            (CodeId::ExceptionHandler(job, given), Some(thrown)) => {
                self.handler_failed(job, given, thrown);
            }
            (CodeId::Hook(.., on_throw), Some(thrown)) => self.hook_failed(on_throw, thrown),
            (CodeId::Dispatch(..), Some(_)) => unreachable!("the prelude stops the program first"),
            (_, None) => {}
        }
    }

    /// The code on top of the stack.
    pub fn code(&mut self) -> &mut Code {
        match self.thread.stack.last_mut() {
            Some(Work::Evaluate(code)) => code.edit(),
            _ => unreachable!("code is on top"),
        }
    }

    pub fn position(&mut self) -> Position {
        let program = self.model.program;
        self.code().machine.position(program)
    }

    /// A name for the next thing that the code on top makes.
    pub fn fresh_site(&mut self) -> Site {
        let site = &mut self.code().site;
        site.made += 1;
        *site
    }

    /// Answers the request of the code on top.
    pub fn answer(&mut self, answer: Answer) {
        self.code().machine.resume(answer);
    }

    /// Takes a coroutine's code off this thread, with what is left of its call of the library.
    pub fn park(&mut self, job: JobId) {
        let code = self.thread.stack.iter().rposition(|work| matches!(work, Work::Evaluate(_)));
        self.world.edit(job).parked = self.thread.stack.split_off(code.expect("it is running"));
    }

    /// Drops the rest of the library's call that is under way, and has that call throw.
    pub fn throw(&mut self, exception: Exception) {
        while self.thread.stack.pop_if(|work| !matches!(work, Work::Evaluate(_))).is_some() {}
        let exception = self.object_of(exception);
        self.answer(Err(exception));
    }
}

/// The Job machine.
impl Transition<'_, '_> {
    fn step_call(&mut self, mut call: Call, then: Then) {
        if self.makes_list_for(&call) {
            return self.do_next([Work::Call(call, then)]);
        }
        let had_ended = matches!(then, Then::Complete(job, _) if self.world.tree[job].ended);
        let step = self.step_tree(&mut call);
        let then = match then {
            // `JOB-9`: only the call that ends the body gives the value.
            Then::Complete(job, value) => {
                if !had_ended {
                    self.emit(None, |_| Event::Ended(job, Ok(value.clone())));
                    self.world.edit(job).result = Some(Ok(value));
                }
                Then::Reply
            }
            then => then,
        };
        while self.world.tree.is_amid_step(&call) {
            self.step_tree(&mut call);
        }
        self.do_next([Work::Call(call, then)]);
        self.carry_out(step);
    }

    /// `JOB-3`: gives a job the list that it needs before `call` can go on, if there is such a job.
    pub fn makes_list_for(&mut self, call: &Call) -> bool {
        let job = self.world.tree.needs_list(call.upcoming());
        job.inspect(|&job| self.world.tree.edit().give_list(job)).is_some()
    }

    /// Does an operation that has only one step.
    pub fn at_once(&mut self, mut call: Call) {
        let step = self.step_tree(&mut call);
        self.carry_out(step);
    }

    fn step_tree(&mut self, call: &mut Call) -> job::Step {
        let (made, new_parent) = match *call.upcoming() {
            job::Work::Create(job, recipe) => (Some(job), recipe.parent),
            _ => (None, None),
        };
        let step = self.world.tree.edit().step(call).expect("the call has work");
        if let Some(job) = made.filter(|&job| self.model.origin(job).form.has_hidden_handler()) {
            self.world.tree.edit().give_list(job);
        }
        self.count(step, new_parent);
        if let Some(effect) = step.effect {
            self.record(Some(step.law), |_| Event::Tree(step.job, effect));
        }
        if self.log.entries.is_some() {
            self.record_phase(step);
        }
        step
    }

    /// Counts the law of a step of the Job machine. Nearly every job takes steps of the laws named
    /// here, so those count only where they make a difference.
    fn count(&mut self, job::Step { job, law, effect }: job::Step, new_parent: Option<JobId>) {
        let tree = &self.world.tree;
        let state = &tree[job];
        let matters = match law {
            Law::Job2 | Law::Job6 | Law::Job7 => effect.is_some(),
            Law::Job3 => false,
            Law::Job4 => new_parent.is_some_and(|it| tree[it].phase != Phase::Active),
            Law::Job9 => !state.kind.is_coroutine(),
            Law::Exc1 => state.causes.len() > 1,
            Law::Exc3 => !state.ended || state.children().next().is_some(),
            _ => true,
        };
        if matters {
            self.apply(law);
        }
        match (law, effect) {
            (_, Some(Effect::Waits(_))) => self.apply(Law::Job3),
            (Law::Exc2, _) => self.apply(Law::Exc1),
            _ => {}
        }
    }

    fn record_phase(&mut self, job::Step { job, law, .. }: job::Step) {
        let phase = self.world.tree[job].phase;
        if self.log.phases.insert(job, phase) == Some(phase) {
            return;
        }
        self.record(Some(law), |_| Event::Became(job, phase));
        if phase == Phase::Cancelled
            && let Some(winner) = self.world.tree[job].final_exception()
        {
            let losers = self.world.tree[job].causes.clone().into_iter();
            for loser in losers.filter(|&cause| cause.is_failure() && cause != winner) {
                self.record(Some(Law::Exc2), |_| Event::Suppressed(winner, loser));
            }
        }
    }

    fn carry_out(&mut self, job::Step { job, effect, .. }: job::Step) {
        match effect {
            Some(Effect::StartBody) => {
                self.do_next([Work::Dispatch(Resume::start(job, Check::Value), Check::Value)]);
            }
            Some(Effect::Fire(handler, cause)) => self.fire(handler, cause),
            Some(Effect::Report(exception)) => self.do_next([Work::Report(job, exception)]),
            Some(Effect::ResumeCaller { in_place }) => {
                // The call that ended the body is over. Left on the stack, it would lie under the caller's
                // code, and a loop of scopes would never repeat a state.
                let is_over = |work: &mut Work| matches!(work, Work::Call(call, Then::BodyEnded(_)) if call.reply().is_some());
                self.thread.stack.pop_if(is_over);
                self.do_next([Work::Return { scope: job, in_place }]);
            }
            _ => {}
        }
    }

    fn fire(&mut self, handler: HandlerId, cause: Option<Exception>) {
        match self.model.names.role_of(handler).clone() {
            HandlerRole::Program(_, _, closure) => {
                let cause = cause.map(|cause| self.object_of(cause));
                let machine = Machine::call(self.model.program, closure, [Value::from(cause)]);
                self.do_next([Work::Evaluate(Code::new(machine, CodeId::Handler(handler)))]);
            }
            HandlerRole::Listener(ticket) => self.signal(ticket, cause),
        }
    }

    /// Acts on the reply of a call on the Job tree.
    fn conclude(&mut self, reply: &Reply, then: Then) {
        match (reply, then) {
            (&Reply::Threw(exception), Then::BodyEnded(job)) => self.end_failed(job, exception),
            (&Reply::Threw(exception), _) => self.throw(exception),
            (&Reply::Bool(answer), Then::Reply) => self.answer(Ok(Value::Bool(answer))),
            (Reply::Jobs(jobs), Then::Reply) => {
                let jobs = jobs.iter().map(|&job| Value::Job(self.model.names.handle(job)));
                self.answer(Ok(Value::list(jobs)));
            }
            (Reply::Jobs(children), Then::CancelChildren { parent, cause, from }) => {
                self.cancel_children(parent, cause, from, children)
            }
            _ => {}
        }
    }

    /// The work of `job.cancel(cause)`.
    pub fn cancel(&mut self, job: JobId, cause: Option<Exception>) -> Work {
        let cause = cause.unwrap_or_else(|| self.was_cancelled(job, None));
        call(Op::Cancel(job, cause))
    }
}

/// The work of an operation whose reply nobody wants.
pub(super) fn call(op: Op) -> Work {
    Work::Call(Call::new(op), Then::Continue)
}
