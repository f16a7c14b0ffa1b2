//! Plain memory that passes between threads through a job or an exception, with no wake or dispatch
//! to order it.

use jobtree_checked::{CompletableDeferred, CompletableJob, JobKind, inspect};
use jobtree_spec::Law;

use super::fixtures::{Notes, Untracked, at_once, ending, failure};
use super::program::steps::*;
use super::program::{Race, Step};
use super::scenario::{Scenario, Size};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        add_against_read(),
        Scenario::always(
            "an unfinished job and its handler's handle are dropped",
            Law::Rust2,
            "handler dropped",
            job_against_handle,
        ),
        Scenario::always(
            "a job that was found through its parent gets a child, and both lose their handles",
            Law::Rust2,
            "failure",
            child_of_revived_job,
        ),
        Scenario::listed(
            "a child is failed from outside as it ends, and is all that keeps its parent",
            Law::Rust2,
            &["completed", "failure"],
            failure_against_end,
        )
        .size(Size::Medium),
        Scenario::always(
            "a child ends as its parent is cancelled, and is then read",
            Law::Can1,
            "not active",
            cancel_against_end,
        ),
        end_against_children("a child ends as its parent's children are listed", nothing()),
        // A reader that begins while another has the list's claim can see a removal as it happens.
        end_against_children(
            "a child ends after a listing that overlaps another",
            note("before", has_no_child()),
        ),
        passing_grandchild().size(Size::Medium),
        value_against_child("child", nothing()),
        value_against_child("child with a handler", on_completion("child", nothing())),
    ]
}

fn write_then(publish: Step) -> Step {
    [note("data", text("written")), publish].into()
}

fn read_if(is_published: Step) -> Step {
    note("seen", when(is_published, read("data")))
}

fn add_against_read() -> Scenario {
    let add = Step::command("sharedFailure.addSuppressed(Exception())", |env| {
        env.shared_failure().add_suppressed(failure());
    });
    let is_added = Step::query("sharedFailure.suppressed.size > 0", |env| {
        !env.shared_failure().suppressed().is_empty()
    });
    let race = Race::new(nothing(), [write_then(add), read_if(is_added)], nothing());
    Scenario::from_spec("a suppressed exception is added as the list is read", Law::Exc2, race)
}

/// The spec frees nothing. The handle releases the job before the handler, so either thread may be
/// the one that frees the handler.
fn job_against_handle() -> String {
    let (job, notes) = (CompletableJob::new(), Notes::default());
    let payload = notes.on_drop("handler dropped");
    let handle = Untracked::holding(job.invoke_on_completion(move |_| drop(payload)));
    let last_job = Untracked::holding(job);
    at_once([&|| drop(last_job.take()), &|| drop(handle.take())]);
    notes.text()
}

/// The child's handle is then all that keeps the tree, so its failure must still reach the top.
fn child_of_revived_job() -> String {
    let (top, notes) = (CompletableJob::new(), Notes::default());
    notes.follow(&top);
    let middle = CompletableJob::child_of(&top);
    CompletableJob::child_of(&middle).complete();
    drop(middle);
    let middle = top.children().remove(0);
    let bottom = CompletableJob::child_of(&middle);
    let (top, middle) = (Untracked::holding(top), Untracked::holding(middle));
    at_once([&|| drop(top.take()), &|| drop(middle.take())]);
    bottom.complete_exceptionally(failure());
    notes.text()
}

/// A dispatcher that panics fails a job in this way. The failure may then be on its way up as the
/// other thread finishes both jobs, and frees the parent.
fn failure_against_end() -> String {
    let parent = CompletableJob::new();
    let child = inspect::scripted_job(1, JobKind::Launch, Some(&parent), false, drop);
    drop(parent);
    at_once([&|| _ = inspect::cancel(&child, &failure()), &|| _ = inspect::end_body(&child, None)]);
    ending(&child).to_owned()
}

/// The parent's body runs on, so nothing but the cancel's own look at the list can show the child's end.
fn cancel_against_end() -> String {
    let parent = inspect::scripted_job(0, JobKind::Launch, None, false, drop);
    // It has no list, and so ends in one step. A job that is sealed and not yet final would be active.
    let child = inspect::scripted_job(1, JobKind::Launch, Some(&parent), false, drop);
    let was_active = Untracked::default();
    let cancel_and_read = || {
        parent.cancel();
        was_active.put(child.is_active());
    };
    at_once([&cancel_and_read, &|| _ = inspect::end_body(&child, None)]);
    if was_active.take() { "active" } else { "not active" }.to_owned()
}

fn has_no_child() -> Step {
    Step::query("job_parent!!.children.none()", |env| {
        env.handle("parent").job().children().is_empty()
    })
}

/// The handler is the newest node, so the child leaves the list with no write to the parent's state.
fn end_against_children(name: &str, first: Step) -> Scenario {
    let race = Race::new(
        [new_job("parent"), new_child("child", "parent"), on_completion("parent", nothing())],
        [[first, write_then(complete("child"))].into(), read_if(has_no_child())],
        nothing(),
    );
    Scenario::from_spec(name, Law::Mem2, race)
}

/// The parent's state word may be the same after the grandchild as before it. Then only the exchange
/// that seals the parent can acquire what the grandchild wrote.
fn passing_grandchild() -> Scenario {
    let is_final =
        Step::query("job_top!!.isCompleted", |env| env.handle("top").job().is_completed());
    let is_attached =
        Step::query("job_bottom!!.isActive", |env| env.handle("bottom").job().is_active());
    let finish = [complete("middle"), complete("top"), read_if(is_final)];
    let come_and_go = [
        new_child("bottom", "middle"),
        when(is_attached, write_then(complete("bottom"))),
        drop_handle("bottom"),
    ];
    let race = Race::new(
        [new_job("top"), new_child("middle", "top")],
        [finish.into(), come_and_go.into()],
        nothing(),
    );
    let name = "a grandchild comes and goes as its parent and grandparent complete";
    Scenario::from_spec(name, Law::Mem2, race)
}

/// The value is written after the deferred's state, so only the deferred's wait for its child can
/// publish the value. That wait is a bit in a child with no handler, and otherwise a node in its list.
fn value_against_child(child: &str, prepare_child: Step) -> Scenario {
    let kotlin =
        r#"if (job_parent!!.isCompleted) deferred(job_parent).getCompleted() else "not final""#;
    let result = Step::query(kotlin, |env| {
        let deferred = env.typed::<CompletableDeferred<String>>("parent").expect("it is one");
        deferred.result().map_or("not final".to_owned(), |value| value.expect("nothing fails"))
    });
    let race = Race::new(
        [new_deferred("parent"), new_child("child", "parent"), prepare_child],
        [complete("parent"), [complete("child"), note("seen", result)].into()],
        nothing(),
    );
    Scenario::from_spec(format!("a deferred gets its value as its {child} ends"), Law::Mem2, race)
}
