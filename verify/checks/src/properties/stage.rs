//! Makes a scenario's calls on the library, in virtual time, and writes down what it sees.
//!
//! It watches by reading flags, and so adds no handler that could change the run.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{self, Waker};
use std::time::Duration;

use jobtree::{
    CompletableDeferred, CompletableJob, Context, Deferred, Dispatcher, DisposableHandle,
    Exception, ExceptionHandler, Job, NonCancellable, Result, Scope, VirtualTime,
};
use jobtree_spec::scenario::{
    self, Action, Class, Coroutine, Handler, Id, JobKind, Parent, Receiver, Scenario, ScopeKind,
    Start, Statement, Thrown,
};

use super::trace::{Call, Kind, Life, Moment, Plan, Reported, State, Trace};

/// Longer than all the timers of a scenario together.
const AFTER_EVERYTHING: Duration = Duration::from_secs(3600);

thread_local! {
    /// All of a run is on one thread, although its bodies must be `Send`.
    static STAGE: RefCell<Option<Stage>> = const { RefCell::new(None) };
}

struct Stage {
    time: Rc<VirtualTime>,
    trace: Trace,
    handles: BTreeMap<Id, Handles>,
    registrations: BTreeMap<Id, DisposableHandle>,
    shared_failure: Exception,
    handler_threw: bool,
    is_closed: bool,
}

#[derive(Clone)]
struct Handles {
    job: Job,
    scope: Option<Scope>,
    deferred: Option<Deferred<()>>,
    bodiless: Option<Bodiless>,
}

#[derive(Clone)]
enum Bodiless {
    Bare(CompletableJob),
    Deferred(CompletableDeferred<()>),
}

/// What the run showed, unless a completion handler threw: after that, `JOB-8` voids most laws.
pub fn perform(scenario: &Scenario) -> Option<Trace> {
    let time = Rc::new(VirtualTime::new());
    STAGE.set(Some(Stage {
        time: time.clone(),
        trace: Trace::default(),
        handles: BTreeMap::new(),
        registrations: BTreeMap::new(),
        shared_failure: Exception::msg("shared"),
        handler_threw: false,
        is_closed: false,
    }));
    let kind = Kind::Scope(ScopeKind::CoroutineScope);
    let root = Plan { id: Id::ROOT, kind, wanted_parent: None, handler: None, unconfined: false };
    let last_resort = |exception| stage(|stage| stage.report(None, exception));
    jobtree::with_last_resort(last_resort, || {
        // A run that stalls is cancelled as it gives up, so it is looked at just before that.
        Scope::global()
            .with(Dispatcher::unconfined())
            .launch(async |_| jobtree::delay(AFTER_EVERYTHING).await.map(|()| stage(Stage::close)));
        drop(time.run(|scope| body(root, scope, scenario.body().to_vec())));
        stage(Stage::close);
        let Stage { trace, handles, handler_threw, .. } = STAGE.take().expect("it was set above");
        // A suspended coroutine keeps its tree alive.
        handles.values().for_each(|handles| handles.job.cancel());
        drop(time);
        (!handler_threw).then_some(trace)
    })
}

/// `work` must not run the scenario's code. After the run it is skipped.
fn stage<T: Default>(work: impl FnOnce(&mut Stage) -> T) -> T {
    STAGE.with_borrow_mut(|stage| {
        stage.as_mut().filter(|it| !it.is_closed).map(work).unwrap_or_default()
    })
}

fn over() -> Exception {
    Exception::cancellation("The run has ended")
}

fn handles(id: Id) -> Result<Handles> {
    stage(|stage| Some(stage.handles[&id].clone())).ok_or_else(over)
}

fn job(id: Id) -> Result<Job> {
    Ok(handles(id)?.job)
}

fn deferred(id: Id) -> Result<Deferred<()>> {
    Ok(handles(id)?.deferred.expect("a scenario awaits only deferreds"))
}

impl Stage {
    fn close(&mut self) {
        self.tick(true);
        self.is_closed = true;
    }

    /// Begins a new moment, and looks at every job.
    fn tick(&mut self, calm: bool) -> Moment {
        let since = self.trace.times.len();
        self.trace.times.push(self.time.elapsed());
        self.trace.calm.extend(calm.then_some(since));
        for (life, Handles { job, .. }) in self.trace.jobs.values_mut().zip(self.handles.values()) {
            let (phase, exception) = (job.phase(), job.exception());
            if life.states.last().is_none_or(|it| (it.phase, &it.exception) != (phase, &exception))
            {
                life.states.push(State { since, phase, exception });
            }
        }
        since
    }

    /// Notes a job, when its body begins or its builder returns.
    fn meet(&mut self, plan: Plan, job: &Job) -> &mut Handles {
        let lists_it = |parent: &Id| self.handles[parent].job.children().contains(job);
        self.trace.jobs.entry(plan.id).or_insert_with(|| {
            let parent = plan.wanted_parent.filter(lists_it);
            Life { plan, parent, states: Vec::new(), began: None, ended: None }
        });
        let fresh = || Handles { job: job.clone(), scope: None, deferred: None, bodiless: None };
        self.handles.entry(plan.id).or_insert_with(fresh)
    }

    fn life(&mut self, id: Id) -> &mut Life {
        self.trace.jobs.get_mut(&id).expect("a job is met before its body runs")
    }

    fn report(&mut self, route: Option<(Id, Id)>, exception: Exception) {
        let at = self.tick(false);
        self.trace.reports.push(Reported { at, route, exception });
    }
}

async fn body(plan: Plan, scope: Scope, statements: Vec<Statement>) -> Result<()> {
    stage(|stage| {
        stage.meet(plan, scope.job().expect("a body has a job")).scope = Some(scope.clone());
        let is_dispatched = matches!(plan.kind, Kind::Launch(start) | Kind::Async(start)
            if start != Start::Undispatched && !plan.unconfined);
        stage.life(plan.id).began = Some(stage.tick(is_dispatched));
    });
    let result = block(plan, &statements).await;
    stage(|stage| stage.life(plan.id).ended = Some((stage.tick(false), result.clone().err())));
    result
}

fn block<'a>(
    caller: Plan,
    statements: &'a [Statement],
) -> Pin<Box<dyn Future<Output = Result<()>> + Send + 'a>> {
    Box::pin(async move {
        for Statement { id, action } in statements {
            let id = *id;
            stage(|stage| {
                let (action, made) = (without_blocks(action), stage.tick(false));
                let call = Call { id, action, caller: caller.id, made, returned: None };
                stage.trace.calls.insert(id, call);
            });
            let result = act(caller, id, action).await;
            let left_the_queue = result.is_ok()
                && !caller.unconfined
                && matches!(action, Action::Yield | Action::Delay { millis: 1.. });
            stage(|stage| {
                let returned = Some((stage.tick(left_the_queue), result.clone()));
                stage.trace.calls.entry(id).and_modify(|call| call.returned = returned);
            });
            result?;
        }
        Ok(())
    })
}

fn without_blocks(action: &Action) -> Action {
    match *action {
        Action::Launch(_) | Action::Async(_) | Action::Try { .. } => Action::Print,
        Action::Scope { kind, .. } => Action::Scope { kind, body: Vec::new() },
        Action::OnCompletion { job, .. } => Action::OnCompletion { job, body: Vec::new() },
        _ => action.clone(),
    }
}

/// False stands for a false or a null.
async fn act(caller: Plan, id: Id, action: &Action) -> Result<bool> {
    match action {
        Action::Print | Action::PrintName | Action::PrintContext | Action::Inspect { .. } => {}
        Action::Launch(coroutine) => build(caller, id, Kind::Launch(coroutine.start), coroutine)?,
        Action::Async(coroutine) => build(caller, id, Kind::Async(coroutine.start), coroutine)?,
        Action::Scope { kind, body } => return open_scope(caller, id, *kind, body.clone()).await,
        Action::NewJob { kind, parent } => new_job(id, *kind, *parent)?,
        Action::Delay { millis } => jobtree::delay(Duration::from_millis((*millis).into())).await?,
        Action::Yield => jobtree::yield_now().await?,
        Action::AwaitCancellation => jobtree::await_cancellation().await?,
        Action::EnsureActive => job(caller.id)?.ensure_active()?,
        Action::Start { job: target } => return Ok(job(*target)?.start()),
        Action::Cancel { job: target, named: false } => job(*target)?.cancel(),
        Action::Cancel { job: target, named: true } => {
            job(*target)?.cancel_with(make(id, Thrown::Cancellation));
        }
        Action::CancelChildren { job: target } => job(*target)?.cancel_children(),
        Action::CancelAndJoin { job: target } => job(*target)?.cancel_and_join().await?,
        Action::Join { job: target } => job(*target)?.join().await?,
        Action::JoinAll { jobs } => jobtree::join_all(all(jobs, job)?).await?,
        Action::Await { job } => deferred(*job)?.await?,
        Action::AwaitAll { jobs } => drop(jobtree::await_all::<()>(all(jobs, deferred)?).await?),
        Action::Complete { job } => return complete(*job, None),
        Action::CompleteExceptionally { job, exception } => {
            return complete(*job, Some(make(id, *exception)));
        }
        Action::OnCompletion { job: target, body } => {
            let handle = job(*target)?.invoke_on_completion(handler(caller, id, body.clone()));
            stage(|stage| stage.registrations.insert(id, handle));
        }
        Action::Dispose { handler } => stage(|stage| stage.registrations[handler].dispose()),
        Action::Throw { exception } => return Err(make(id, *exception)),
        Action::Try { body, catch, finally } => {
            let result = block(caller, body).await.or_else(|thrown| match catch {
                Some(catch) if is_of(catch.class, &thrown) && !catch.rethrow => Ok(()),
                _ => Err(thrown),
            });
            block(caller, finally).await.and(result)?;
        }
        other => unreachable!("no profile of these checks makes {other:?}"),
    }
    Ok(true)
}

fn all<T>(ids: &[Id], find: fn(Id) -> Result<T>) -> Result<Vec<T>> {
    ids.iter().copied().map(find).collect()
}

fn make(id: Id, thrown: Thrown) -> Exception {
    match thrown {
        Thrown::Failure => Exception::msg(format!("e{id}")),
        Thrown::SharedFailure => {
            stage(|stage| Some(stage.shared_failure.clone())).unwrap_or_else(over)
        }
        Thrown::Cancellation => Exception::cancellation(format!("e{id}")),
    }
}

fn is_of(class: Class, exception: &Exception) -> bool {
    match class {
        Class::Any => true,
        Class::Failure => !exception.is_cancellation(),
        Class::Cancellation => exception.is_cancellation(),
        Class::Timeout => exception.is_timeout(),
    }
}

/// The plan of a job that is made in `within` with these elements, and the elements themselves.
fn extend(
    within: Option<Plan>,
    id: Id,
    kind: Kind,
    added: scenario::Context,
) -> Result<(Plan, Context)> {
    let (wanted_parent, mut context) = match added.parent {
        None => (within.map(|plan| plan.id), Context::new()),
        Some(Parent::Job(parent)) => (Some(parent), job(parent)?.into()),
        Some(Parent::NonCancellable) => (None, NonCancellable.into()),
    };
    if let Some(dispatcher) = added.dispatcher {
        assert_eq!(dispatcher, scenario::Dispatcher::Unconfined, "the scenarios have one thread");
        context = context + Dispatcher::unconfined();
    }
    if let Some(then) = added.handler {
        context = context + exception_handler(id, then);
    }
    let handler = added.handler.map(|then| (id, then)).or(within.and_then(|plan| plan.handler));
    let unconfined = added.dispatcher.is_some() || within.is_some_and(|plan| plan.unconfined);
    Ok((Plan { id, kind, wanted_parent, handler, unconfined }, context))
}

fn build(caller: Plan, id: Id, kind: Kind, coroutine: &Coroutine) -> Result<()> {
    let within = match coroutine.on {
        Receiver::Current => Some(caller),
        Receiver::Enclosing(scope) => stage(|stage| Some(stage.life(scope).plan)),
        Receiver::Global => None,
    };
    let scope = match within {
        Some(plan) => handles(plan.id)?.scope.expect("its body has begun"),
        None => Scope::global(),
    };
    let (plan, context) = extend(within, id, kind, coroutine.context)?;
    let builder = scope.with(context).start(match coroutine.start {
        Start::Default => jobtree::Start::Default,
        Start::Lazy => jobtree::Start::Lazy,
        Start::Atomic => jobtree::Start::Atomic,
        Start::Undispatched => jobtree::Start::Undispatched,
    });
    let statements = coroutine.body.clone();
    let run = move |scope| body(plan, scope, statements);
    let (job, deferred) = if let Kind::Launch(_) = kind {
        (builder.launch(run), None)
    } else {
        let deferred = builder.spawn(run);
        (Job::clone(&deferred), Some(deferred))
    };
    stage(|stage| stage.meet(plan, &job).deferred = deferred);
    Ok(())
}

async fn open_scope(
    caller: Plan,
    id: Id,
    kind: ScopeKind,
    statements: Vec<Statement>,
) -> Result<bool> {
    let added = if let ScopeKind::WithContext(added) = kind { added } else { Default::default() };
    let (plan, context) = extend(Some(caller), id, Kind::Scope(kind), added)?;
    let run = move |scope| body(plan, scope, statements);
    let limit = |millis: u32| Duration::from_millis(millis.into());
    match kind {
        ScopeKind::CoroutineScope => jobtree::coroutine_scope(run).await?,
        ScopeKind::SupervisorScope => jobtree::supervisor_scope(run).await?,
        ScopeKind::WithContext(_) => jobtree::with_context(context, run).await?,
        ScopeKind::WithTimeout(millis) => jobtree::with_timeout(limit(millis), run).await?,
        ScopeKind::WithTimeoutOrNull(millis) => {
            return Ok(jobtree::with_timeout_or_none(limit(millis), run).await?.is_some());
        }
        _ => unimplemented!("the scope {kind:?}"),
    }
    Ok(true)
}

fn new_job(id: Id, kind: JobKind, wanted_parent: Option<Id>) -> Result<()> {
    let bodiless = match (kind, &wanted_parent.map(job).transpose()?) {
        (JobKind::Job, None) => Bodiless::Bare(CompletableJob::new()),
        (JobKind::Job, Some(parent)) => Bodiless::Bare(CompletableJob::child_of(parent)),
        (JobKind::SupervisorJob, None) => Bodiless::Bare(CompletableJob::supervisor()),
        (JobKind::SupervisorJob, Some(parent)) => {
            Bodiless::Bare(CompletableJob::supervisor_child_of(parent))
        }
        (JobKind::CompletableDeferred, None) => Bodiless::Deferred(CompletableDeferred::new()),
        (JobKind::CompletableDeferred, Some(parent)) => {
            Bodiless::Deferred(CompletableDeferred::child_of(parent))
        }
    };
    let (job, deferred) = match &bodiless {
        Bodiless::Bare(job) => (Job::clone(job), None),
        Bodiless::Deferred(deferred) => (Job::clone(deferred), Some(deferred.clone().into())),
    };
    let kind = Kind::Bodiless(kind);
    let plan = Plan { id, kind, wanted_parent, handler: None, unconfined: false };
    stage(|stage| {
        let handles = stage.meet(plan, &job);
        (handles.deferred, handles.bodiless) = (deferred, Some(bodiless));
    });
    Ok(())
}

/// A call that answers true is noted as the end of the job's body.
fn complete(target: Id, exception: Option<Exception>) -> Result<bool> {
    let made = stage(|stage| stage.trace.times.len() - 1);
    let bodiless = handles(target)?.bodiless.expect("a scenario completes only bodiless jobs");
    let won = match (bodiless, exception.clone()) {
        (Bodiless::Bare(job), None) => job.complete(),
        (Bodiless::Bare(job), Some(exception)) => job.complete_exceptionally(exception),
        (Bodiless::Deferred(deferred), None) => deferred.complete(()),
        (Bodiless::Deferred(deferred), Some(exception)) => {
            deferred.complete_exceptionally(exception)
        }
    };
    if won {
        stage(|stage| stage.life(target).ended = Some((made, exception)));
    }
    Ok(won)
}

fn handler(caller: Plan, id: Id, body: Vec<Statement>) -> impl FnOnce(Option<&Exception>) + Send {
    move |exception| {
        stage(|stage| {
            let at = stage.tick(false);
            stage.trace.notices.push((id, at, exception.cloned()));
        });
        let ran = block(caller, &body).as_mut().poll(&mut task::Context::from_waker(Waker::noop()));
        stage(|stage| stage.handler_threw |= ran != task::Poll::Ready(Ok(())));
    }
}

fn exception_handler(id: Id, then: Handler) -> ExceptionHandler {
    ExceptionHandler::new(move |context, exception| {
        stage(|stage| {
            let reporter = stage.handles.iter().find(|(_, it)| Some(&it.job) == context.job());
            // No property expects a report from the root, so one from a stranger cannot pass.
            let reporter = reporter.map_or(Id::ROOT, |(reporter, _)| *reporter);
            stage.report(Some((id, reporter)), exception.clone());
        });
        match then {
            Handler::Return => {}
            Handler::Rethrow => exception.raise(),
            Handler::Throw => make(id, Thrown::Failure).raise(),
        }
    })
}
