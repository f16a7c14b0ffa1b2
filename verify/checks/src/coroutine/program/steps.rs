//! The steps that several races use. Each is named after its call.

use std::future::ready;

use jobtree_checked::{
    self as runtime, CompletableDeferred, CompletableJob, Dispatcher, ExceptionHandler, Start,
};

use super::{Step, UNIT};
use crate::coroutine::fixtures;

type Name = &'static str;

fn unit((): ()) -> String {
    UNIT.to_owned()
}

// Notes

pub fn text(text: &'static str) -> Step {
    Step::query(format!("{text:?}"), move |_| text)
}

/// Adds the value of `step` to a list in plain memory.
pub fn note(list: Name, step: impl Into<Step>) -> Step {
    let kotlin = format!("notes_{list}.add((#).toString())");
    step.into().inside(&kotlin, move |env, step| async move {
        env.run(&step).await.map(|value| env.notes(list).add(value)).map(unit)
    })
}

pub fn read(list: Name) -> Step {
    Step::query(format!("notes_{list}.joinToString()"), move |env| env.notes(list).text())
}

/// Notes how a job has ended, in the list "ending".
pub fn note_ending(job: Name) -> Step {
    let kotlin = format!("ending(job_{job}!!)");
    note("ending", Step::query(kotlin, move |env| fixtures::ending(env.handle(job).job())))
}

// Control flow

pub fn nothing() -> Step {
    text(UNIT)
}

/// The value of `then` if `condition` gives true, and otherwise "no".
pub fn when(condition: Step, then: impl Into<Step>) -> Step {
    let kotlin = format!("if ({}) # else \"no\"", condition.kotlin);
    then.into().inside(&kotlin, move |env, then| async move {
        let holds = env.run(&condition).await? == "true";
        if holds { env.run(&then).await } else { Ok("no".to_owned()) }
    })
}

/// The value of `step`, or a word for what it throws.
pub fn catching(step: impl Into<Step>) -> Step {
    step.into().inside("try { # } catch (e: Throwable) { describe(e) }", |env, step| async move {
        Ok(env.run(&step).await.unwrap_or_else(|thrown| env.describe(&thrown)))
    })
}

pub fn fail() -> Step {
    Step::new("throw Exception()", |_| ready(Err(fixtures::failure())))
}

/// Runs an executor's tasks on this thread until it finds none.
pub fn drain(executor: Name) -> Step {
    Step::command(format!("drain(executor_{executor})"), move |env| env.executor(executor).drain())
}

// Jobs

pub fn new_job(job: Name) -> Step {
    Step::command(format!("job_{job} = Job()"), move |env| env.keep(job, CompletableJob::new()))
}

pub fn new_child(job: Name, parent: Name) -> Step {
    Step::command(format!("job_{job} = Job(job_{parent})"), move |env| {
        env.keep(job, CompletableJob::child_of(env.handle(parent).job()));
    })
}

pub fn new_deferred(job: Name) -> Step {
    Step::command(format!("job_{job} = CompletableDeferred<String>()"), move |env| {
        env.keep(job, CompletableDeferred::<String>::new());
    })
}

/// Completes a bodiless job. A deferred gets its own name as its value.
pub fn complete(job: Name) -> Step {
    Step::query(format!("complete(job_{job}, {job:?})"), move |env| {
        match env.typed::<CompletableDeferred<String>>(job) {
            Some(deferred) => deferred.complete(job.to_owned()),
            None => env.typed::<CompletableJob>(job).expect("it has no body").complete(),
        }
    })
}

pub fn cancel(job: Name) -> Step {
    Step::command(format!("job_{job}!!.cancel()"), move |env| env.handle(job).job().cancel())
}

/// The spec has no handles, so to it this does nothing.
pub fn drop_handle(job: Name) -> Step {
    Step::command("Unit", move |env| drop(env.take(job)))
}

pub fn on_completion(job: Name, handler: impl Into<Step>) -> Step {
    handler.into().inside(
        &format!("job_{job}!!.invokeOnCompletion {{ # }}"),
        move |env, handler| {
            env.handle(job).job().invoke_on_completion(move |_| handler.run_to_end(&env));
            ready(Ok(unit(())))
        },
    )
}

// Waits

pub fn join(job: Name) -> Step {
    Step::new(format!("job_{job}!!.join()"), move |env| async move {
        env.handle(job).job().join().await.map(unit)
    })
}

pub fn await_value(job: Name) -> Step {
    Step::new(format!("deferred(job_{job}).await()"), move |env| env.deferred(job).into_future())
}

pub fn await_all(jobs: &'static [Name]) -> Step {
    let inputs = Vec::from_iter(jobs.iter().map(|job| format!("deferred(job_{job})"))).join(", ");
    Step::new(format!("awaitAll({inputs}).joinToString()"), move |env| async move {
        let inputs = Vec::from_iter(jobs.iter().map(|job| env.deferred(job)));
        Ok(runtime::await_all::<String>(inputs).await?.join(", "))
    })
}

pub fn await_cancellation() -> Step {
    Step::new("awaitCancellation()", |_| runtime::await_cancellation())
}

// Scopes, whose blocks return `Ok(())`

pub fn coroutine_scope(block: impl Into<Step>) -> Step {
    block.into().inside("coroutineScope { val scope = this; #; Unit }", |env, block| async move {
        let block = env.body(block);
        runtime::coroutine_scope(async |scope| block(scope).await.map(drop)).await.map(unit)
    })
}

pub fn with_context(executor: Name, block: impl Into<Step>) -> Step {
    let kotlin = format!("withContext(executor_{executor}) {{ val scope = this; #; Unit }}");
    block.into().inside(&kotlin, move |env, block| async move {
        let (dispatcher, block) = (env.dispatcher(executor), env.body(block));
        runtime::with_context(dispatcher, async |scope| block(scope).await.map(drop))
            .await
            .map(unit)
    })
}

// Coroutines

/// The arguments of a builder. It is called on the scope around it, or else on the global one.
#[derive(Clone, Copy, Default)]
pub struct Coroutine {
    /// With none, it is Unconfined.
    pub executor: Option<Name>,
    pub start: Start,
    pub parent: Option<Name>,
    /// Whether it has an exception handler, which adds to the list "reported".
    pub reports: bool,
    /// With none, its handle is dropped at once.
    pub name: Option<Name>,
}

/// A coroutine with this name and start, on the executor of the same name.
pub fn coroutine(name: Name, start: Start) -> Coroutine {
    Coroutine { executor: Some(name), start, name: Some(name), ..Coroutine::default() }
}

impl Coroutine {
    pub fn launch(self, body: impl Into<Step>) -> Step {
        self.build(false, body.into())
    }

    pub fn spawn(self, body: impl Into<Step>) -> Step {
        self.build(true, body.into())
    }

    fn build(self, has_value: bool, body: Step) -> Step {
        let Self { executor, start, parent, reports, name } = self;
        let kotlin = [
            name.map_or(String::new(), |name| format!("job_{name} = ")),
            format!("scope.{}(", if has_value { "async" } else { "launch" }),
            executor.map_or("Dispatchers.Unconfined".to_owned(), |it| format!("executor_{it}")),
            parent.map_or(String::new(), |parent| format!(" + job_{parent}!!")),
            " + CoroutineExceptionHandler { _, e -> notes_reported.add(describe(e)) }"
                .repeat(reports.into()),
            format!(", CoroutineStart.{}) ", format!("{start:?}").to_uppercase()),
            "{ val scope = this; # }".to_owned(),
        ];
        body.inside(&kotlin.concat(), move |env, body| {
            let dispatcher = executor.map_or_else(Dispatcher::unconfined, |it| env.dispatcher(it));
            let mut builder = env.scope.with(dispatcher).start(start);
            if let Some(parent) = parent {
                builder = builder.with(env.handle(parent).job());
            }
            if reports {
                let notes = env.notes("reported").clone();
                let note = move |_: &_, exception| notes.add(fixtures::kind(&exception));
                builder = builder.with(ExceptionHandler::new(note));
            }
            let body = env.body(body);
            if has_value {
                let deferred = builder.spawn(body);
                name.into_iter().zip([deferred]).for_each(|(name, it)| env.keep(name, it));
            } else {
                let job = builder.launch(async |scope| body(scope).await.map(drop));
                name.into_iter().zip([job]).for_each(|(name, it)| env.keep(name, it));
            }
            ready(Ok(unit(())))
        })
    }
}
