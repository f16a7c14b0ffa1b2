//! Work that ends early has failed, unless somebody cancelled it. The hard part is a cancel that is
//! on its way down the tree: a child that passes on its sibling's cancellation has not failed.

use jobtree_checked::{
    CompletableDeferred, CompletableJob, Continuation, Exception, Job, Scope, Start,
    suspend_cancellable,
};
use jobtree_spec::Law;

use super::scenario::{Scenario, Size};
use super::stage::{Executor, Notes, Reports, Unseen, at_once, ending, got, root};

const QUIET: &str = "cancellation; reported []";
const FAILED: &str = "failure; reported [failure]";

pub fn scenarios() -> Vec<Scenario> {
    let race = |name, allowed: &[&str], body: fn() -> String| {
        Scenario::new(name, Law::Rust11, allowed, body).size(Size::Huge)
    };
    vec![
        Scenario::new(
            "a body throws a cancellation as it is cancelled",
            Law::Rust11,
            &[QUIET, FAILED],
            || {
                let (reports, executor) = (Reports::default(), Executor::new());
                let stop = async |_| Err(Exception::cancellation("somebody else's"));
                let job = reports.builder(&executor, |builder| builder.launch(stop));
                at_once([&|| executor.drain(), &|| job.cancel()]);
                format!("{}; {}", ending(&job), reports.text())
            },
        ),
        race("a child awaits its sibling as their parent is cancelled", &[QUIET], || {
            awaits_sibling(|parent, _| parent.cancel())
        }),
        race("a child awaits its sibling as all children are cancelled", &[QUIET], || {
            awaits_sibling(|parent, _| parent.cancel_children())
        }),
        race("a child awaits its sibling as only that is cancelled", &[FAILED], || {
            awaits_sibling(|_, sibling| sibling.cancel())
        })
        .size(Size::Medium),
        race(
            "a sibling drops a child's continuation as both are cancelled",
            &[QUIET],
            dropped_by_sibling,
        ),
        Scenario::new(
            "a child heeds its parent's cancel before its own has come",
            Law::Rust9,
            &["cancellation: cancellation", "completed: value", "completed: cancellation"],
            heeds_parent,
        )
        .size(Size::Huge),
        race(
            "a launch against its parent's completion",
            &["ran: completed; reported []", ": failure; reported [failure]"],
            late_launch,
        )
        .size(Size::Small),
    ]
}

/// A supervisor, so that each child's fate is its own, with an older child that has no body.
struct Family {
    parent: CompletableJob,
    sibling: CompletableDeferred<u8>,
    executor: Executor,
    reports: Reports,
}

impl Family {
    fn new() -> Self {
        let parent = CompletableJob::supervisor();
        let sibling = CompletableDeferred::child_of(&parent);
        Self { parent, sibling, executor: Executor::new(), reports: Reports::default() }
    }

    fn scope(&self) -> Scope {
        let context = jobtree_checked::Context::from(self.executor.dispatcher());
        Scope::new(context.plus(self.reports.handler()).plus(self.parent.clone()))
    }

    fn outcome(&self, child: &Job) -> String {
        self.executor.drain();
        format!("{}; {}", ending(child), self.reports.text())
    }
}

fn awaits_sibling(cancel: fn(&Job, &Job)) -> String {
    let family = Family::new();
    let input = family.sibling.clone();
    let child = family.scope().start(Start::Atomic).launch(async |_| input.await.map(drop));
    at_once([&|| cancel(&family.parent, &family.sibling), &|| family.executor.drain()]);
    family.outcome(&child)
}

fn dropped_by_sibling() -> String {
    let (family, held) = (Family::new(), Unseen::<Option<Continuation<()>>>::default());
    let kept = held.clone();
    let keep = move |continuation| {
        kept.put(continuation);
        || ()
    };
    let child = family.scope().launch(|_| suspend_cancellable(keep));
    family.executor.drain();
    family.sibling.invoke_on_completion(move |_| drop(held.take()));
    at_once([&|| family.parent.cancel(), &|| family.executor.drain()]);
    family.outcome(&child)
}

fn late_launch() -> String {
    let (family, notes, child) = (Family::new(), Notes::default(), Unseen::default());
    family.sibling.complete(0);
    let scope = family.scope();
    let launch = || {
        let notes = notes.clone();
        child.put(scope.launch(async move |_| {
            notes.add("ran");
            Ok(())
        }));
    };
    at_once([&launch, &|| _ = family.parent.complete()]);
    let outcome = family.outcome(&child.take());
    format!("{}: {outcome}", notes.text())
}

/// The parent has returned `Ok(())`, which must not stand if its child ends early.
fn heeds_parent() -> String {
    let (executor, child) = (Executor::new(), Unseen::default());
    let its_child = child.clone();
    let parent = root(&executor.dispatcher(), Start::Undispatched, |builder| {
        builder.spawn(async move |scope| {
            let above = scope.clone();
            its_child.put(scope.launch(async move |_| above.ensure_active()));
            Ok(())
        })
    });
    at_once([&|| parent.cancel(), &|| executor.drain()]);
    let (ended, result) = (ending(&child.take()), parent.result().expect("it is final"));
    format!("{ended}: {}", got(&result))
}
