//! Turns a scenario into a program for the evaluator, with no Kotlin text between.
//!
//! The Kotlin that [`Scenario::to_kotlin_for`] prints defines what a scenario means. This module lets
//! the conformance kit do without the reader of Kotlin, and the kit's tests check that the two agree.

mod portable;
mod queues;
mod show;
mod term;

use jobtree_eval::tree::{Function, Kind, Primitive, Term, Tree, Variable};
use jobtree_eval::{self as eval, Builder, Element, Entry, Flag, Key, NewJob, Program, Value};

use super::names::{self, Need};
use super::{
    Action, Catch, Class, Context, Coroutine, Dispatcher, Handler, Id, JobKind, Parent, Receiver,
    Scenario, ScopeKind, Start, Statement, Strictness, Thrown, blocks,
};
use show::show;
use term::*;

impl Scenario {
    /// The program whose outcomes are those that `strictness` allows the scenario.
    #[doc(hidden)]
    pub fn to_program(&self, strictness: Strictness) -> Program {
        Lowering::new(strictness, strictness == Strictness::Portable).program(self, no_context())
    }

    /// The exact program, but in `runBlocking(Dispatchers.Default)`, so that far more of it races.
    #[doc(hidden)]
    pub fn to_program_on_default(&self) -> Program {
        Lowering::new(Strictness::Exact, false).program(self, dispatcher(eval::Dispatcher::Default))
    }

    /// The portable program, but with other tasks running only where a coroutine really suspends.
    /// It has only some of the portable outcomes, and takes far less time to search.
    #[doc(hidden)]
    pub fn to_portable_program_without_pauses(&self) -> Program {
        Lowering::new(Strictness::Portable, false).program(self, no_context())
    }
}

/// In the methods, `id` is the statement being lowered, and `scope` the coroutine or scope whose
/// body it stands in.
struct Lowering {
    strictness: Strictness,
    has_pauses: bool,
    bind: Binder,
    /// Holds [`Thrown::SharedFailure`].
    shared_failure: Variable,
    /// Holds [`Dispatcher::Serial`].
    serial: Variable,
}

impl Lowering {
    fn new(strictness: Strictness, has_pauses: bool) -> Self {
        let bind = Binder::default();
        Lowering {
            strictness,
            has_pauses,
            shared_failure: bind.fresh(),
            serial: bind.fresh(),
            bind,
        }
    }

    fn is_portable(&self) -> bool {
        self.strictness == Strictness::Portable
    }

    /// `context` is that of `runBlocking`. A portable program makes its own.
    fn program(&self, scenario: &Scenario, context: Value) -> Program {
        let mut globals =
            vec![(Some(self.shared_failure), new_exception(eval::Class::IO, "shared"))];
        // Making the view applies a law, so only a scenario that uses it may make it.
        let is_serial = |context: Context| context.dispatcher == Some(Dispatcher::Serial);
        if blocks::any(scenario.body(), &|action| action.context().is_some_and(is_serial)) {
            let view =
                ask!(LimitedParallelism, dispatcher(eval::Dispatcher::Default), Value::Int(1));
            globals.push((Some(self.serial), view));
        }
        let body = self.body(Id::ROOT, scenario.body(), UNIT);
        let root = match self.is_portable() {
            true => self.portably(body),
            false => ask!(Enter(Entry::Blocking), context, body),
        };
        Program::new(Tree {
            functions: self.functions(),
            main: Kind::Block(globals, root.into()).term(),
            shared: Default::default(),
            classes: Default::default(),
        })
    }

    /// The lambda that is the body of a coroutine or scope.
    fn body(&self, id: Id, block: &[Statement], value: Value) -> Term {
        let own_scope = names::is_used(block, id, Need::Scope)
            .then(|| (Some(scope_of(id)), ask!(NewScope, ask!(ContextOf, id))));
        let body = sequence(terms![self.block(id, block), value]);
        let body = Kind::Block(Vec::from_iter(own_scope), body.into()).term();
        let body = if self.is_portable() { self.loosely(id, body) } else { body };
        Kind::Lambda(Function { itself: None, parameters: vec![named(id)], body }.into()).term()
    }

    fn block(&self, scope: Id, block: &[Statement]) -> Term {
        let mut lowered = Vec::new();
        for Statement { id, action } in block {
            let own =
                (names::declares(action).map(|_| named(*id)), self.statement(scope, *id, action));
            if self.is_portable() {
                let (before, after) = self.freedom_around(scope, action);
                lowered.extend([(None, before), own, (None, after)]);
            } else {
                lowered.push(own);
            }
        }
        Kind::Block(lowered, UNIT.term().into()).term()
    }

    fn statement(&self, scope: Id, id: Id, action: &Action) -> Term {
        let is_portable = self.is_portable();
        let returned = |value| print(id, "returned", value);
        let all = |jobs: &[Id]| list(jobs.iter().map(|job| job.term()));
        match *action {
            Action::Print => print(id, "active", flag(scope, Flag::Active)),
            Action::PrintName => {
                let element = compute!(Lookup, ask!(ContextOf, scope), Value::Key(Key::Name));
                let name = |it| choose(is_null(it), Value::Null, compute!(NameOf, it));
                print(id, "name", self.bind.with(element, name))
            }
            Action::PrintContext => print(id, "context", self.keys(ask!(ContextOf, scope))),
            Action::Inspect { job } => {
                let [active, cancelled, completed] =
                    [Flag::Active, Flag::Cancelled, Flag::Completed].map(|it| flag(job, it));
                let flags = text![active, " ", cancelled, " ", completed];
                let children = compute!(Size, ask!(Children, job));
                print(id, "state", if is_portable { flags } else { text![flags, " ", children] })
            }
            Action::Launch(ref coroutine) => self.coroutine(scope, id, Builder::Launch, coroutine),
            Action::Async(ref coroutine) => self.coroutine(scope, id, Builder::Async, coroutine),
            Action::Scope { kind, ref body } => returned(self.scope(scope, id, kind, body)),
            Action::NewJob { kind, parent } => {
                let kind = match kind {
                    JobKind::Job => NewJob::Job,
                    JobKind::SupervisorJob => NewJob::Supervisor,
                    JobKind::CompletableDeferred => NewJob::Deferred,
                };
                ask!(NewJob(kind), parent.map_or(Value::Null.term(), Id::term))
            }
            Action::Delay { millis } => ask!(Delay, Value::Long(millis.into())),
            Action::Yield => ask!(Yield),
            Action::AwaitCancellation => ask!(AwaitCancellation),
            Action::EnsureActive => ask!(EnsureActive, scope),
            Action::Start { job } => returned(ask!(Start, job)),
            Action::Cancel { job, named: false } => ask!(Cancel, job, Value::Null),
            Action::Cancel { job, .. } => ask!(Cancel, job, self.thrown(id, Thrown::Cancellation)),
            Action::CancelChildren { job } => ask!(CancelChildren, job, Value::Null),
            Action::CancelAndJoin { job } => {
                let join = self.statement(scope, id, &Action::Join { job });
                sequence([ask!(Cancel, job, Value::Null), self.pause(), join])
            }
            Action::Join { job } if is_portable => self.join_loosely(scope, job),
            Action::Join { job } => ask!(Join, job),
            Action::JoinAll { ref jobs } if is_portable => self.join_all_loosely(scope, jobs),
            Action::JoinAll { ref jobs } => ask!(JoinAll, all(jobs)),
            Action::Await { job } if is_portable => returned(self.await_loosely(scope, job)),
            Action::Await { job } => returned(ask!(Await, job)),
            Action::AwaitAll { ref jobs } if is_portable => {
                returned(self.await_all_loosely(scope, jobs))
            }
            Action::AwaitAll { ref jobs } => returned(ask!(AwaitAll, all(jobs))),
            Action::Complete { job } => returned(ask!(Complete, job, number(id))),
            Action::CompleteExceptionally { job, exception } => {
                returned(ask!(CompleteExceptionally, job, self.thrown(id, exception)))
            }
            Action::OnCompletion { job, ref body } => {
                let handler =
                    |shown| sequence([print(id, "completed", shown), self.block(scope, body)]);
                match is_portable {
                    true => self.after_completion(scope, job, handler),
                    false => ask!(OnCompletion, job, self.bind.lambda(|[e]| handler(show(e)))),
                }
            }
            Action::Dispose { handler } => ask!(Dispose, handler),
            Action::Throw { exception } => throw(self.thrown(id, exception)),
            Action::Try { ref body, catch, finally: ref clean_up } => {
                let mut tried = self.block(scope, body);
                if let Some(catch) = catch {
                    tried = self.catch(id, tried, catch);
                }
                if clean_up.is_empty() {
                    tried
                } else {
                    finally(tried, self.block(scope, clean_up))
                }
            }
            Action::NewSemaphore { .. }
            | Action::NewMutex
            | Action::Acquire(_)
            | Action::TryAcquire(_)
            | Action::Release(_)
            | Action::WithLock { .. }
            | Action::NewChannel(_)
            | Action::Send { .. }
            | Action::TrySend { .. }
            | Action::Receive { .. }
            | Action::ReceiveCatching { .. }
            | Action::TryReceive { .. }
            | Action::Close { .. }
            | Action::CancelChannel { .. }
            | Action::Select { .. } => self.queue_statement(scope, id, action),
        }
    }

    fn coroutine(&self, scope: Id, id: Id, builder: Builder, coroutine: &Coroutine) -> Term {
        let receiver = match coroutine.on {
            Receiver::Current => scope.term(),
            Receiver::Enclosing(outer) => scope_of(outer).term(),
            Receiver::Global => global_scope().term(),
        };
        let context = self.context(id, coroutine.context).unwrap_or(no_context().term());
        let start = match coroutine.start {
            // A portable body decides for itself whether to run once it is cancelled.
            Start::Default if self.is_portable() => eval::Start::Atomic,
            Start::Default => eval::Start::Default,
            Start::Lazy => eval::Start::Lazy,
            Start::Atomic => eval::Start::Atomic,
            Start::Undispatched => eval::Start::Undispatched,
        };
        let body = self.body(
            id,
            &coroutine.body,
            if builder == Builder::Async { number(id) } else { UNIT },
        );
        ask!(Launch(builder), receiver, context, Value::Start(start), body)
    }

    fn scope(&self, scope: Id, id: Id, kind: ScopeKind, block: &[Statement]) -> Term {
        let body = self.body(id, block, number(id));
        let call = match kind {
            ScopeKind::CoroutineScope => ask!(CoroutineScope, body),
            ScopeKind::SupervisorScope => ask!(SupervisorScope, body),
            ScopeKind::WithContext(added) => {
                ask!(WithContext, self.context(id, added).unwrap_or(ask!(ContextOf, scope)), body)
            }
            ScopeKind::WithTimeout(limit) => ask!(WithTimeout, Value::Long(limit.into()), body),
            ScopeKind::WithTimeoutOrNull(limit) => {
                ask!(WithTimeoutOrNull, Value::Long(limit.into()), body)
            }
        };
        if self.is_portable() { self.scope_loosely(scope, kind, call) } else { call }
    }

    /// The sum of the elements, if there are any.
    fn context(&self, id: Id, added: Context) -> Option<Term> {
        let parent = added.parent.map(|parent| match parent {
            Parent::Job(job) => job.term(),
            Parent::NonCancellable => non_cancellable().term(),
        });
        let dispatcher = added.dispatcher.map(|it| match it {
            Dispatcher::Unconfined => dispatcher(eval::Dispatcher::Unconfined).term(),
            Dispatcher::Default => dispatcher(eval::Dispatcher::Default).term(),
            Dispatcher::Io => dispatcher(eval::Dispatcher::Io).term(),
            Dispatcher::Serial => self.serial.term(),
            Dispatcher::Main => dispatcher(eval::Dispatcher::Main).term(),
        });
        let name = added.named.then(|| compute!(NewName, format!("n{id}")));
        let handler = added.handler.map(|handler| {
            self.exception_handler(|e| {
                let then = match handler {
                    Handler::Return => UNIT.term(),
                    Handler::Rethrow => throw(e),
                    Handler::Throw => throw(self.thrown(id, Thrown::Failure)),
                };
                sequence([print(id, "handled", show(e)), then])
            })
        });
        let elements = [parent, dispatcher, name, handler].into_iter().flatten();
        elements.reduce(|sum, element| ask!(Plus, sum, element))
    }

    /// `CoroutineExceptionHandler { _, e -> handle(e) }`. A new cell gives the handler its identity.
    fn exception_handler(&self, handle: impl FnOnce(Variable) -> Term) -> Term {
        let lambda = self.bind.lambda(|[_, e]| handle(e));
        compute!(NewHandler, compute!(Identify, lambda, ask!(NewCell, Value::Null)))
    }

    fn catch(&self, id: Id, body: Term, Catch { class, rethrow }: Catch) -> Term {
        let class = match class {
            Class::Any => eval::Class::THROWABLE,
            Class::Failure => eval::Class::IO,
            Class::Cancellation => eval::Class::CANCELLATION,
            Class::Timeout => eval::Class::TIMEOUT_CANCELLATION,
        };
        self.bind.catch(body, class, |e| {
            sequence([print(id, "caught", show(e))].into_iter().chain(rethrow.then(|| throw(e))))
        })
    }

    fn thrown(&self, id: Id, thrown: Thrown) -> Term {
        match thrown {
            Thrown::Failure => new_exception(eval::Class::IO, format!("e{id}")),
            Thrown::SharedFailure => self.shared_failure.term(),
            Thrown::Cancellation => new_exception(eval::Class::CANCELLATION, format!("e{id}")),
        }
    }
}

fn print(id: Id, key: &str, value: Term) -> Term {
    ask!(Print, text![format!("{id} {key} "), value, "\n"])
}

fn flag(job: impl Operand, flag: Flag) -> Term {
    ask!(Flag(flag), job)
}

fn number(id: Id) -> Value {
    Value::Int(id.0.into())
}

fn no_context() -> Value {
    eval::Context::default().into()
}

fn global_scope() -> Value {
    Value::Scope(eval::Context::default())
}

fn non_cancellable() -> Value {
    Element::NonCancellable.into()
}

fn dispatcher(dispatcher: eval::Dispatcher) -> Value {
    Element::Dispatcher(dispatcher).into()
}
