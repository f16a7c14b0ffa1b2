//! A scope's return against its last child.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use jobtree_checked::{Dispatcher, Job, Result, Scope, Start, coroutine_scope, with_context};
use jobtree_spec::Law;

use super::scenario::{Scenario, Size};
use super::stage::{Executor, Notes, at_once, ending, failure, got, root};

/// A caller on one executor, and the work that it waits for on another.
struct Stage {
    callers: Executor,
    workers: Executor,
    caller: Job,
    /// The work and then the caller write here, with nothing but the scope between them.
    notes: Notes,
}

/// What a caller needs in order to set the work going.
struct Work {
    dispatcher: Dispatcher,
    notes: Notes,
    fails: bool,
}

impl Work {
    async fn run(self) -> Result<()> {
        self.notes.add("work");
        if self.fails { Err(failure()) } else { Ok(()) }
    }

    fn launch_in(self, scope: &Scope) {
        scope.with(self.dispatcher.clone()).start(Start::Atomic).launch(|_| self.run());
    }
}

#[derive(Clone, Copy, Debug)]
enum Call {
    CoroutineScope,
    WithContext,
}

impl Call {
    fn size(self, with_a_child: Size) -> Size {
        match self {
            Self::CoroutineScope => with_a_child,
            Self::WithContext => Size::Small,
        }
    }
}

impl Stage {
    /// The caller is queued, and notes what `call` gives.
    fn new(call: Call, fails: bool) -> Self {
        Self::with_body(fails, async move |work: Work| {
            let notes = work.notes.clone();
            let result = match call {
                Call::WithContext => with_context(work.dispatcher.clone(), |_| work.run()).await,
                Call::CoroutineScope => launch_in_scope(work).await,
            };
            notes.add(got(&result));
        })
    }

    fn with_body<Fut>(fails: bool, body: impl FnOnce(Work) -> Fut) -> Self
    where
        Fut: Future<Output = ()> + Send + 'static,
    {
        let (callers, workers, notes) = (Executor::new(), Executor::new(), Notes::default());
        let body = body(Work { dispatcher: workers.dispatcher(), notes: notes.clone(), fails });
        let caller = root(&callers.dispatcher(), Start::Atomic, |builder| {
            builder.spawn(async |_| {
                body.await;
                Ok(())
            })
        });
        Self { callers, workers, caller: Job::clone(&caller), notes }
    }

    fn race_caller_and_worker(&self) -> String {
        at_once([&|| self.callers.drain(), &|| self.workers.drain()]);
        self.outcome()
    }

    fn outcome(&self) -> String {
        self.workers.drain();
        self.callers.drain();
        format!("{}; {}", self.notes.text(), ending(&self.caller))
    }
}

async fn launch_in_scope(work: Work) -> Result<()> {
    coroutine_scope(async |scope| {
        work.launch_in(&scope);
        Ok(())
    })
    .await
}

pub fn scenarios() -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    for call in [Call::CoroutineScope, Call::WithContext] {
        for (fails, result) in [(false, "value"), (true, "failure")] {
            let name = format!("{call:?} returns as its work ends with a {result}");
            let allowed = [format!("work, {result}; completed")];
            let returns = move || Stage::new(call, fails).race_caller_and_worker();
            scenarios.push(
                Scenario::new(name, Law::Disp3, &allowed, returns).size(call.size(Size::Huge)),
            );
            scenarios.push(cancelled_caller(call, fails));
        }
    }
    scenarios.extend([
        Scenario::new(
            "a scope's two children end at once",
            Law::Mem2,
            &["work, work, value; completed"],
            two_children,
        )
        .size(Size::Huge),
        Scenario::new(
            "a scope's future is dropped as its child ends",
            Law::Rust3,
            &["work, completed; completed"],
            dropped_scope,
        )
        .size(Size::Huge),
    ]);
    scenarios
}

/// The caller runs once the cancel has returned, so in Kotlin a value is replaced and a failure is not.
fn cancelled_caller(call: Call, fails: bool) -> Scenario {
    let (work, result) = if fails { ("failure", "failure") } else { ("value", "cancellation") };
    let mut allowed = vec![format!("work, {result}; cancellation")];
    if let Call::WithContext = call {
        // Its block starts as a Default coroutine does, and so can be skipped.
        allowed.push("cancellation; cancellation".to_owned());
    }
    let mut under_rust = allowed.clone();
    // A block's `Ok(())` is kept, unless the cancel has cut its child short.
    match (call, fails) {
        (_, true) => {}
        (Call::WithContext, false) => under_rust[0] = "work, value; cancellation".to_owned(),
        (Call::CoroutineScope, false) => under_rust.push("work, value; cancellation".to_owned()),
    }
    let name = format!("the caller of {call:?} is cancelled as its work ends with a {work}");
    let scenario = Scenario::new(name, Law::Can8, &allowed, move || {
        let stage = Stage::new(call, fails);
        stage.callers.drain();
        at_once([&|| stage.caller.cancel(), &|| stage.workers.drain()]);
        stage.outcome()
    });
    scenario.but_under_rust(Law::Rust9, &under_rust).size(call.size(Size::Large))
}

fn two_children() -> String {
    let stage = Stage::with_body(false, async |first: Work| {
        let (notes, apart) = (first.notes.clone(), Notes::default());
        let second = Work { dispatcher: first.dispatcher.clone(), notes: apart.clone(), ..first };
        let first = Work { dispatcher: second.dispatcher.clone(), notes: notes.clone(), ..second };
        let result = coroutine_scope(async |scope| {
            first.launch_in(&scope);
            second.launch_in(&scope);
            Ok(())
        })
        .await;
        notes.add(apart.text());
        notes.add(got(&result));
    });
    stage.callers.drain();
    let tasks = [(); 2].map(|()| std::cell::Cell::new(stage.workers.pop()));
    let work = |child: usize| {
        tasks[child].take().expect("both children are queued").run();
        stage.callers.drain();
    };
    at_once([&|| work(0), &|| work(1)]);
    stage.outcome()
}

/// The caller must still wait for the scope's child.
fn dropped_scope() -> String {
    let stage = Stage::with_body(false, async |work| {
        let mut scope = pin!(launch_in_scope(work));
        poll_fn(|context| Poll::Ready(scope.as_mut().poll(context).is_ready())).await;
    });
    stage.notes.follow(&stage.caller);
    stage.race_caller_and_worker()
}
