//! Memory that passes between threads by a side road, with no wake or dispatch to order it.

use jobtree_checked::{CompletableDeferred, CompletableJob};
use jobtree_spec::Law;

use super::scenario::{Scenario, Size};
use super::stage::{Notes, Unseen, at_once, failure};

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::new(
            "a suppressed exception is added as the list is read",
            Law::Exc2,
            &["not yet", "written"],
            add_against_read,
        ),
        Scenario::new(
            "an unfinished job and its handler's handle are dropped",
            Law::Rust2,
            &["handler dropped"],
            job_against_handle,
        ),
        Scenario::new(
            "a child ends as its parent's children are listed",
            Law::Mem2,
            &["listed", "written"],
            end_against_children,
        ),
        Scenario::new(
            "a grandchild comes and goes as its parent and grandparent complete",
            Law::Mem2,
            &["not final", "refused", "written"],
            passing_grandchild,
        )
        .size(Size::Large),
        Scenario::new(
            "a deferred gets its value as its child ends",
            Law::Mem2,
            &["not final", "7"],
            || value_against_child(false),
        ),
        Scenario::new(
            "a deferred gets its value as its child with a handler ends",
            Law::Mem2,
            &["not final", "7"],
            || value_against_child(true),
        )
        .size(Size::Medium),
    ]
}

fn add_against_read() -> String {
    let (exception, notes, seen) = (failure(), Notes::default(), Unseen::default());
    let add = || {
        notes.add("written");
        exception.add_suppressed(failure());
    };
    at_once([&add, &|| seen.put(exception.suppressed().first().map(|_| notes.text()))]);
    seen.take().unwrap_or("not yet".to_owned())
}

/// The handle lets go of the job before the handler, so either thread may be left to free that.
fn job_against_handle() -> String {
    let (job, notes) = (CompletableJob::new(), Notes::default());
    let (last_job, handle, payload) =
        (Unseen::default(), Unseen::default(), notes.on_drop("handler dropped"));
    handle.put(job.invoke_on_completion(move |_| drop(payload)));
    last_job.put(job);
    at_once([&|| drop(last_job.take()), &|| drop(handle.take())]);
    notes.text()
}

/// The handler is newer than the child, so that leaves the list with no write to the parent's state.
fn end_against_children() -> String {
    let (parent, notes, seen) = (CompletableJob::new(), Notes::default(), Unseen::default());
    let child = CompletableJob::child_of(&parent);
    parent.invoke_on_completion(|_| ());
    let end = || {
        notes.add("written");
        child.complete();
    };
    at_once([&end, &|| seen.put(parent.children().is_empty().then(|| notes.text()))]);
    seen.take().unwrap_or("listed".to_owned())
}

/// The parent's state word may be the same after the grandchild as before, so only the exchange
/// that seals it can take in what the grandchild wrote.
fn passing_grandchild() -> String {
    let (top, notes, seen) = (CompletableJob::new(), Notes::default(), Unseen::default());
    let middle = CompletableJob::child_of(&top);
    let finish = || {
        middle.complete();
        top.complete();
        seen.put(top.is_completed().then(|| notes.text()));
    };
    at_once([&finish, &|| {
        let grandchild = CompletableJob::child_of(&middle);
        if grandchild.is_active() {
            notes.add("written");
            grandchild.complete();
        }
    }]);
    match seen.take() {
        None => "not final".to_owned(),
        Some(text) if text.is_empty() => "refused".to_owned(),
        Some(text) => text,
    }
}

/// The value is written after the deferred's state, so only the wait for the child can publish it:
/// a mark on a child that lists nothing, and otherwise a node in its list.
fn value_against_child(child_has_handler: bool) -> String {
    let (deferred, seen) = (CompletableDeferred::new(), Unseen::default());
    let child = CompletableJob::child_of(&deferred);
    if child_has_handler {
        child.invoke_on_completion(|_| ());
    }
    let end_child = || {
        child.complete();
        seen.put(deferred.result());
    };
    at_once([&|| _ = deferred.complete(7), &end_child]);
    seen.take().map_or("not final".to_owned(), |value| value.expect("it has one").to_string())
}
