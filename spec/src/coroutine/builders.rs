//! Making coroutines and scopes, and returning from them.

use super::names::{MadeDispatcher, Maker, dispatcher_in, job_in, number};
use super::shared::Shared;
use super::state::{Check, Code, Coroutine, Resume, Then, TimerAction, Work};
use super::transition::{Transition, call};
use super::wait::Resumption;
use super::{Awaited, CodeId, Event, Form, Origin, QueueId, ScopeForm, World};
use crate::Law;
use crate::job::{Call, Exception, JobId, Op, Recipe};
use jobtree_eval::{
    self as eval, Answer, Builder, Class, Closure, Context, Dispatcher, Element, Entry, Key,
    Machine, NewJob, Scope, Scoped, Start, Value,
};

/// Adds two contexts. `CTX-1`: for each key the right side wins. `CTX-2`: the right side's elements come
/// after the left's, and the dispatcher comes last.
pub fn plus(left: &Context, right: &Context) -> Context {
    let kept =
        left.elements().iter().filter(|element| right.under(&element.program_key()).is_none());
    let mut elements: Vec<_> = kept.chain(right.elements()).cloned().collect();
    elements.sort_by_key(|element| element.key() == Key::Dispatcher);
    elements.into_iter().collect()
}

pub(super) fn with(context: &Context, element: Element) -> Context {
    plus(context, &Context::from_iter([element]))
}

/// Whether the main thread stops taking new tasks, because its root is final.
pub(super) fn closes(world: &World, root: JobId, entry: Entry) -> bool {
    matches!(entry, Entry::Blocking | Entry::SuspendMain) && world.tree[root].phase.is_final()
}

/// Making jobs.
impl Transition<'_, '_> {
    pub fn name_job(&mut self, form: Form, context: Context) -> JobId {
        let origin = Origin { site: self.fresh_site(), at: self.position(), form, context };
        JobId(number(&mut self.model.names.jobs, origin))
    }

    /// Sets up a job and its body, and gives the work that puts it in the tree.
    pub fn make(&mut self, job: JobId, body: Option<Closure>, scope: Option<JobId>) -> Work {
        let origin = self.model.origin(job);
        let (form, parent) = (origin.form, origin.parent());
        let this = Value::Job(self.model.names.handle(job));
        let arguments = (!form.is_hidden()).then_some(this);
        let machine = body.map(|body| Machine::call(self.model.program, body, arguments));
        let code = machine.map(|machine| Work::Evaluate(Code::new(machine, CodeId::Body(job))));
        let coroutine = Coroutine { parked: Vec::from_iter(code), ..Coroutine::default() };

        let (coroutines, index) = (&mut self.world.coroutines, job.0 as usize);
        coroutines.resize(coroutines.len().max(index + 1), None);
        coroutines[index] = Some(Shared::new(coroutine));
        let displaced = scope.filter(|_| scope != parent);
        self.record(Some(Law::Ctx3), |_| Event::Made { job, displaced });
        let lazy = matches!(form, Form::Builder(_, Start::Lazy));
        call(Op::Create(job, Recipe { kind: form.kind(), lazy, parent }))
    }

    fn answer_job(&self, job: JobId) -> Work {
        Work::Answer(Ok(Value::Job(self.model.names.handle(job))))
    }

    pub fn new_job(&mut self, kind: NewJob, parent: Option<eval::Job>) {
        let context = parent.map(Element::Job).into_iter().collect();
        let job = self.name_job(Form::Bodiless(kind), context);
        let create = self.make(job, None, None);
        self.do_next([create, self.answer_job(job)]);
    }

    /// `CTX-3`: a scope always has a job.
    pub fn new_scope(&mut self, context: Context) {
        if context.get(Key::Job).is_some() {
            return self.answer(Ok(Value::Scope(context)));
        }
        let job = self.name_job(Form::Bodiless(NewJob::Job), Context::default());
        let create = self.make(job, None, None);
        let context = with(&context, Element::Job(self.model.names.handle(job)));
        self.do_next([create, Work::Answer(Ok(Value::Scope(context)))]);
    }

    /// `CTX-3`: the context is the scope's plus the argument. `START-1`: attach, then start by mode.
    pub fn launch(
        &mut self,
        builder: Builder,
        scope: Scope,
        argument: &Context,
        start: Start,
        body: Closure,
    ) {
        if matches!(scope, Scope::Context(_)) || !argument.elements().is_empty() {
            self.apply(Law::Ctx3);
        }
        if start == Start::Lazy {
            self.apply(Law::Job2);
        }
        let inherited = match scope {
            Scope::Coroutine(job) => self.model.context_of(JobId(job.id)),
            Scope::Context(context) => context,
        };
        let mut context = plus(&inherited, argument);
        if builder == Builder::Bare {
            self.apply(Law::Cont4);
        } else if dispatcher_in(&context).is_none() {
            context = with(&context, Element::Dispatcher(Dispatcher::Default));
        }
        let job = self.name_job(Form::Builder(builder, start), context);
        let create = self.make(job, Some(body), job_in(&inherited));
        let dispatched = |check| Work::Dispatch(Resume::start(job, check), check);
        let begin = match start {
            Start::Default => Some(dispatched(Check::Value)),
            Start::Atomic => Some(dispatched(Check::Nothing)),
            Start::Undispatched => Some(Work::Resume(Resume::start(job, Check::Nothing))),
            Start::Lazy => None,
        };
        self.apply(if builder == Builder::Async { Law::Start2 } else { Law::Start1 });
        self.do_next([create].into_iter().chain(begin).chain([self.answer_job(job)]));
    }

    /// `JOB-9`: what a body returns or throws ends it.
    pub fn body_ended(&mut self, job: JobId, answer: Answer) {
        let thrown = self.with_identity(&answer).err();
        if thrown.is_none() {
            self.apply_if_cancelled(job, Law::Can13);
        }
        let is_wanted = match self.model.origin(job).form {
            Form::Builder(Builder::Launch | Builder::Actor | Builder::Bare, _) => false,
            Form::Scope(form) if form.limit().is_some() => true,
            _ => thrown.is_none(),
        };
        let result = is_wanted.then_some(answer);
        *self.world.edit(job) = Coroutine { result, ..Coroutine::default() };
        self.do_next([match thrown {
            Some(thrown) if self.may_be_stray(job, thrown) => Work::EndIfCancelled(job, thrown),
            _ => Work::Call(Call::new(Op::End(job, thrown)), Then::BodyEnded(job)),
        }]);
    }

    /// `JOB-8`: the end of a body ran a bodiless job's handler, which threw. The builder throws that
    /// exception if the body never suspended. Otherwise it is reported as an internal error.
    pub fn end_failed(&mut self, job: JobId, exception: Exception) {
        if self.thread.stack.pop_if(|work| *work == Work::Entered(job)).is_some() {
            let (caller, answer) = (self.caller_of(job), Some(Err(self.object_of(exception))));
            self.do_next([Work::Resume(Resume { job: caller, answer, check: Check::Nothing })]);
        } else if self.thread.stack.last() == Some(&self.answer_job(job)) {
            self.throw(exception);
        } else {
            let message = &eval::wording::fatal_error();
            let error = self.library_exception(
                Maker::Job(job),
                Class::COROUTINES_INTERNAL,
                message,
                Some(exception),
            );
            self.do_next([Work::Report(job, error)]);
        }
    }

    /// What a final job gives to whoever awaits it. `CAN-13`: a cause beats the body's value.
    pub fn result_of(&mut self, job: JobId) -> Answer {
        let value = self.world.coroutine(job).result.clone();
        let Some(exception) = self.world.tree[job].final_exception() else {
            return value.expect("a job that completes has a value");
        };
        if self.keeps_value(job) {
            self.apply(Law::Rust9);
            return value.expect("it has a value to keep");
        }
        if let Some(Ok(_)) = value {
            self.apply(Law::Can13);
        }
        Err(self.object_of(exception))
    }
}

/// Scopes.
impl Transition<'_, '_> {
    pub fn scope(&mut self, caller: JobId, scoped: Scoped, block: Closure) {
        let outer = self.model.context_of(caller);
        match &scoped {
            Scoped::Context(added) if added.get(Key::Job) == Some(&Element::NonCancellable) => {
                self.apply(Law::Can8);
            }
            _ => self.apply_if_cancelled(caller, Law::Can7),
        }
        let (form, context) = match scoped {
            // `CAN-9`: with no time, the block does not run.
            Scoped::Timeout(..=0) => {
                self.apply(Law::Can9);
                let class = if self.has_safeguards() {
                    Class::RUNTIME
                } else {
                    Class::TIMEOUT_CANCELLATION
                };
                return self.raise(class, "Timed out immediately");
            }
            Scoped::TimeoutOrNull(..=0) => {
                self.apply(Law::Can9);
                return self.answer(Ok(Value::Null));
            }
            Scoped::Coroutine => (ScopeForm::Coroutine, outer),
            Scoped::Supervisor => (ScopeForm::Supervisor, outer),
            Scoped::Timeout(limit) => (ScopeForm::Timeout(limit), outer),
            Scoped::TimeoutOrNull(limit) => (ScopeForm::TimeoutOrNull(limit), outer),
            Scoped::Context(added) => return self.with_context(&outer, &added, block),
        };
        let scope = self.name_job(Form::Scope(form), context);
        self.open(scope, block);
    }

    /// `CAN-7`: only `withContext` checks first, and it checks the merged context's job.
    fn with_context(&mut self, outer: &Context, added: &Context, block: Closure) {
        self.apply(Law::Ctx1);
        let context = plus(outer, added);
        let form = if added.elements().is_empty() {
            ScopeForm::SameContext
        } else if dispatcher_in(&context) == dispatcher_in(outer) {
            ScopeForm::SameDispatcher
        } else {
            ScopeForm::OtherDispatcher
        };
        let check = job_in(&context).map(Work::EnsureActive);
        let scope = self.name_job(Form::Scope(form), context);
        self.do_next(check.into_iter().chain([Work::Open(scope, block)]));
    }

    /// `CAN-9`: a timeout's timer is set once its scope is attached.
    pub fn open(&mut self, scope: JobId, block: Closure) {
        let caller = job_in(&self.model.context_of(self.caller_of(scope)));
        let create = self.make(scope, Some(block), caller);
        let limit = self.form_of(scope).limit().filter(|&limit| limit < super::timers::NEVER);
        let timer = limit.map(|limit| Work::SetTimer(limit, TimerAction::Timeout(scope)));
        self.do_next([create].into_iter().chain(timer).chain([Work::Enter(scope)]));
    }

    /// `DISP-3`: a scope's block begins in place, unless it is on another dispatcher (`CAN-8`).
    pub fn enter(&mut self, scope: JobId) {
        let caller = self.caller_of(scope);
        if self.form_of(scope) == ScopeForm::OtherDispatcher {
            return self.wait_for_scope(caller, scope);
        }
        self.emit(Law::Disp3, |_| Event::Waits(caller, vec![Awaited::scope(scope)]));
        self.park(caller);
        self.do_next([Work::Entered(scope)]);
        self.resume(Resume::start(scope, Check::Nothing));
    }

    /// `DISP-3`: the caller goes on in place if the body ended last. Otherwise, or if the scope ran
    /// on another dispatcher (`CAN-8`), it is dispatched.
    pub fn return_from(&mut self, scope: JobId, in_place: bool) {
        let Form::Scope(form) = self.model.origin(scope).form else { return };
        let never_suspended =
            in_place && self.thread.stack.pop_if(|work| *work == Work::Entered(scope)).is_some();
        let mut answer = self.result_of(scope);
        let body = self.world.edit(scope).result.take();
        if form.limit().is_some() {
            self.cancel_timer(TimerAction::Timeout(scope));
        }
        // `CAN-9`: a block that never suspended ignores its own timeout.
        if never_suspended && !self.has_safeguards() && self.is_timeout_of(scope, &answer) {
            self.apply(Law::Can9);
            answer = body.expect("a timeout keeps how its body ended");
        }
        let (check, unqueued) = match answer {
            // `RUST-9`, `RUST-10`: nothing replaces a scope's result.
            _ if self.has_safeguards() => (Check::Nothing, Check::Nothing),
            Ok(_) => (Check::Value, Check::Anything),
            Err(_) => (Check::Nothing, Check::Anything),
        };
        // `CAN-10`: only its own timeout becomes null.
        if matches!(form, ScopeForm::TimeoutOrNull(_)) && self.is_timeout_of(scope, &answer) {
            self.apply(Law::Can10);
            answer = Ok(Value::Null);
        } else if self.has_safeguards() && self.is_timeout_of(scope, &answer) {
            answer = answer.map_err(|timeout| self.timeout_as_failure(scope, &timeout));
        }

        let job = self.caller_of(scope);
        if form == ScopeForm::OtherDispatcher {
            return self.scope_has_ended(job, answer, Resumption::Dispatched(check, unqueued));
        }
        if in_place {
            return self.resume(Resume { job, answer: Some(answer), check: Check::Nothing });
        }
        self.do_next([Work::Dispatch(Resume { job, answer: Some(answer), check }, unqueued)]);
    }

    fn is_timeout_of(&self, scope: JobId, answer: &Answer) -> bool {
        let maker = |exception| self.model.names.throwable(exception).maker;
        answer.as_ref().is_err_and(|exception| maker(exception) == Maker::Timer(scope))
    }

    fn form_of(&self, scope: JobId) -> ScopeForm {
        let Form::Scope(form) = self.model.origin(scope).form else { unreachable!("not a scope") };
        form
    }

    fn caller_of(&self, scope: JobId) -> JobId {
        let CodeId::Body(caller) = self.model.origin(scope).made_by() else {
            unreachable!("only a coroutine calls a scope")
        };
        caller
    }
}

/// The way in from `main`.
impl Transition<'_, '_> {
    /// Whether the code on top is that of `suspend fun main`, and runs directly on the main thread.
    pub fn is_in_suspend_main(&self) -> bool {
        let [.., Work::Block { root, entry: Entry::SuspendMain, .. }, Work::Evaluate(code)] =
            &self.thread.stack[..]
        else {
            return false;
        };
        code.id() == CodeId::Body(*root)
    }

    /// `DISP-1`: `runBlocking` brings an event loop, unless it is given a dispatcher.
    pub fn enter_root(&mut self, entry: Entry, mut context: Context, body: Closure) {
        if entry != Entry::SuspendMain && dispatcher_in(&context).is_none() {
            let made = if let Entry::Test { .. } = entry {
                MadeDispatcher::Test
            } else {
                MadeDispatcher::EventLoop
            };
            let made = made(self.fresh_site());
            let event_loop = Dispatcher::Made(number(&mut self.model.names.dispatchers, made));
            self.world.dispatchers.edit().event_loop = Some(event_loop);
            context = with(&context, Element::Dispatcher(event_loop));
        }
        let root = self.name_job(Form::Root(entry), context);
        let time_limit = match entry {
            Entry::Test { timeout } => self.begin_test(root, timeout),
            _ => None,
        };
        let create = self.make(root, Some(body), None);
        let start = Work::Dispatch(Resume::start(root, Check::Value), Check::Value);
        let block = Work::Block { root, entry, closed: false };
        self.do_next([create].into_iter().chain(time_limit).chain([start, block]));
    }

    /// One step of the main thread's event loop. Once the root is final, tasks that are already
    /// queued still run. Later tasks, and timers, go to the timer thread (`DISP-9`).
    pub fn block(&mut self, root: JobId, entry: Entry, closed: bool, task: usize) {
        if (closed || !closes(self.world, root, entry))
            && let Some(task) = self.take_task(QueueId::Main, task)
        {
            return self.do_next([task, Work::Block { root, entry, closed }]);
        }
        if !closed {
            self.world.dispatchers.edit().event_loop = None;
            self.hold_back_timers();
            return self.do_next([Work::Block { root, entry, closed: true }]);
        }
        let answer = self.result_of(root);
        self.emit(None, |_| Event::Fetched(root));
        self.answer(answer);
    }

    /// The program ends when main does, even if other threads have work left.
    pub fn exit(&mut self, thrown: Option<Exception>) -> Result<(), eval::Fault> {
        self.emit(None, |_| Event::Exited(thrown));
        thrown.into_iter().try_for_each(|exception| self.list_as_uncaught(exception))?;
        self.world.exit = Some(thrown.is_some().into());
        Ok(())
    }
}
