//! Short ways to write a scenario. Ids up to 9 are given with [`at`], and the rest in order.

use jobtree_spec::Law;
use jobtree_spec::protocol::{Level, Task};
pub use jobtree_spec::scenario::Dispatcher::{Default as Pool, Main, Serial, Unconfined};
pub use jobtree_spec::scenario::JobKind::{CompletableDeferred, Job, SupervisorJob};
pub use jobtree_spec::scenario::Start::{Atomic, Lazy, Undispatched};
use jobtree_spec::scenario::{
    Action, Catch, Class, Context, Coroutine, Dispatcher, Id, JobKind, Parent, Receiver, Scenario,
    ScopeKind, Start, Statement,
};
pub use jobtree_spec::scenario::{Handler, Thrown};

/// A fixed scenario, and the law that it shows.
pub struct Litmus {
    pub law: Law,
    /// The lowest level of runtime that must pass it.
    pub level: Level,
    pub name: String,
    pub task: Task,
}

/// `LAW LEVEL "name": statements;` for each program.
macro_rules! programs {
    ($($law:ident $level:ident $name:literal: $($line:expr),+;)*) => {
        pub(super) fn all() -> Vec<Litmus> {
            vec![$(Litmus {
                law: jobtree_spec::Law::$law,
                level: jobtree_spec::protocol::Level::$level,
                name: $name.to_owned(),
                task: jobtree_spec::protocol::Task::Program(scenario([$($line),+])),
            }),*]
        }
    };
}
pub(super) use programs;

/// One statement, with no id yet unless [`at`] gave it one.
pub struct Line(pub(super) Statement);

pub(super) fn line(action: Action) -> Line {
    Line(Statement { id: Id::ROOT, action })
}

pub(super) fn block(lines: impl IntoIterator<Item = Line>) -> Vec<Statement> {
    lines.into_iter().map(|line| line.0).collect()
}

pub fn scenario(lines: impl IntoIterator<Item = Line>) -> Scenario {
    fn number(block: &mut [Statement], last: &mut u16) {
        for Statement { id, action } in block {
            if *id == Id::ROOT {
                *last += 1;
                *id = Id(*last);
            }
            action.blocks_mut().into_iter().for_each(|inner| number(inner, last));
        }
    }
    let mut body = block(lines);
    number(&mut body, &mut 9);
    Scenario::new(body).expect("the suite's scenarios are valid")
}

pub fn at(id: u16, Line(statement): Line) -> Line {
    Line(Statement { id: Id(id), ..statement })
}

macro_rules! statements {
    ($($name:ident($($argument:ident: $type:ty),*) = $action:expr;)*) => {
        $(pub fn $name($($argument: $type),*) -> Line {
            line($action)
        })*
    };
}
pub(super) use statements;

type Ids<'a> = &'a [u16];

statements! {
    print() = Action::Print;
    print_name() = Action::PrintName;
    print_context() = Action::PrintContext;
    inspect(job: u16) = Action::Inspect { job: Id(job) };
    new(kind: JobKind) = Action::NewJob { kind, parent: None };
    child(kind: JobKind, parent: u16) = Action::NewJob { kind, parent: Some(Id(parent)) };
    delay(millis: u32) = Action::Delay { millis };
    yield_now() = Action::Yield;
    ensure_active() = Action::EnsureActive;
    start(job: u16) = Action::Start { job: Id(job) };
    cancel(job: u16) = Action::Cancel { job: Id(job), named: false };
    cancel_named(job: u16) = Action::Cancel { job: Id(job), named: true };
    join(job: u16) = Action::Join { job: Id(job) };
    join_all(jobs: Ids) = Action::JoinAll { jobs: jobs.iter().copied().map(Id).collect() };
    await_one(job: u16) = Action::Await { job: Id(job) };
    await_all(jobs: Ids) = Action::AwaitAll { jobs: jobs.iter().copied().map(Id).collect() };
    complete(job: u16) = Action::Complete { job: Id(job) };
    fail(job: u16) = Action::CompleteExceptionally { job: Id(job), exception: Thrown::Failure };
    dispose(handler: u16) = Action::Dispose { handler: Id(handler) };
    throw() = Action::Throw { exception: Thrown::Failure };
    throw_a(exception: Thrown) = Action::Throw { exception };
}

pub fn launch<const N: usize>(body: [Line; N]) -> Line {
    line(Action::Launch(Coroutine { body: block(body), ..Coroutine::default() }))
}

/// Kotlin's `async`.
pub fn spawn<const N: usize>(body: [Line; N]) -> Line {
    line(Action::Async(Coroutine { body: block(body), ..Coroutine::default() }))
}

fn scoped<const N: usize>(kind: ScopeKind, body: [Line; N]) -> Line {
    line(Action::Scope { kind, body: block(body) })
}

pub fn scope<const N: usize>(body: [Line; N]) -> Line {
    scoped(ScopeKind::CoroutineScope, body)
}

pub fn supervisor<const N: usize>(body: [Line; N]) -> Line {
    scoped(ScopeKind::SupervisorScope, body)
}

pub fn with_context<const N: usize>(body: [Line; N]) -> Line {
    scoped(ScopeKind::WithContext(Context::default()), body)
}

/// `withContext(NonCancellable)`.
pub fn shield<const N: usize>(body: [Line; N]) -> Line {
    with_context(body).orphan()
}

pub fn timeout<const N: usize>(limit: u32, body: [Line; N]) -> Line {
    scoped(ScopeKind::WithTimeout(limit), body)
}

pub fn or_null<const N: usize>(limit: u32, body: [Line; N]) -> Line {
    scoped(ScopeKind::WithTimeoutOrNull(limit), body)
}

pub fn on_completion<const N: usize>(job: u16, body: [Line; N]) -> Line {
    line(Action::OnCompletion { job: Id(job), body: block(body) })
}

/// Shows what `statement` throws, and goes on.
pub fn caught(statement: Line) -> Line {
    let catch = Some(Catch { class: Class::Any, rethrow: false });
    line(Action::Try { body: block([statement]), catch, finally: Vec::new() })
}

/// Waits to be cancelled, and shows that.
pub fn idle() -> Line {
    caught(delay(1000))
}

pub fn finally<const N: usize>(statement: Line, clean_up: [Line; N]) -> Line {
    line(Action::Try { body: block([statement]), catch: None, finally: block(clean_up) })
}

/// Waits to be cancelled, and runs `clean_up` on the way out.
pub fn once_cancelled<const N: usize>(clean_up: [Line; N]) -> Line {
    finally(delay(1000), clean_up)
}

/// Waits to be cancelled, takes `millis` to clean up, and then prints.
pub fn linger(millis: u32) -> Line {
    once_cancelled([shield([delay(millis), print()])])
}

/// The arguments of a builder.
impl Line {
    fn coroutine(mut self, change: impl FnOnce(&mut Coroutine)) -> Line {
        match &mut self.0.action {
            Action::Launch(coroutine) | Action::Async(coroutine) => change(coroutine),
            _ => unreachable!("it starts no coroutine"),
        }
        self
    }

    fn context(mut self, change: impl FnOnce(&mut Context)) -> Line {
        match &mut self.0.action {
            Action::Scope { kind: ScopeKind::WithContext(context), .. } => change(context),
            _ => return self.coroutine(|it| change(&mut it.context)),
        }
        self
    }

    pub fn mode(self, start: Start) -> Line {
        self.coroutine(|it| it.start = start)
    }

    pub fn in_scope(self, scope: u16) -> Line {
        self.coroutine(|it| it.on = Receiver::Enclosing(Id(scope)))
    }

    pub fn global(self) -> Line {
        self.coroutine(|it| it.on = Receiver::Global)
    }

    pub fn under(self, parent: u16) -> Line {
        self.context(|it| it.parent = Some(Parent::Job(Id(parent))))
    }

    /// Makes `NonCancellable` the parent.
    pub fn orphan(self) -> Line {
        self.context(|it| it.parent = Some(Parent::NonCancellable))
    }

    pub fn on(self, dispatcher: Dispatcher) -> Line {
        self.context(|it| it.dispatcher = Some(dispatcher))
    }

    pub fn named(self) -> Line {
        self.context(|it| it.named = true)
    }

    pub fn handling(self, handler: Handler) -> Line {
        self.context(|it| it.handler = Some(handler))
    }
}
