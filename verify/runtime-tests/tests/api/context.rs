//! Contexts, scopes, and dumps of a tree.

use crate::support::*;
use jobtree::*;

#[derive(Debug, PartialEq)]
struct User(&'static str);
impl Element for User {}

#[test]
fn a_child_inherits_all_but_the_job_and_its_argument_wins() {
    VirtualTime::new()
        .run(async |scope| {
            let parent = scope.with(Name::new("parent") + User("ann")).spawn(async |scope| {
                let child = scope.with(Name::new("child")).spawn(async |_| Ok(current_context()));
                let job = Job::clone(&child);
                let context = child.await?;
                assert_eq!(context.job(), Some(&job));
                Ok(format!("{context:?}"))
            });
            let expected = "[User(\"ann\"), CoroutineName(child), DeferredCoroutine{Completed}, \
                            BlockingEventLoop]";
            assert_eq!(parent.await?, expected);
            Ok(())
        })
        .unwrap();
}

#[test]
fn with_context_lasts_only_for_its_block() {
    let user = || current_context().get::<User>().map(|user| user.0);
    let seen = VirtualTime::new().run(async |_| {
        let inside = with_context(User("ann"), async move |_| {
            delay(ms(1)).await?;
            Ok(user())
        });
        Ok((inside.await?, user()))
    });
    assert_eq!(seen, Ok((Some("ann"), None)));
}

/// The other worker is busy until the drop has begun, so the next coroutine is still on this one's stack.
#[test]
fn the_drop_of_an_element_may_wait_for_the_next_coroutine_of_its_worker() {
    use std::sync::{Arc, Barrier, mpsc};

    #[derive(Debug)]
    struct Service(Arc<Barrier>);
    impl Element for Service {}
    impl PartialEq for Service {
        fn eq(&self, other: &Self) -> bool {
            Arc::ptr_eq(&self.0, &other.0)
        }
    }
    impl Drop for Service {
        fn drop(&mut self) {
            self.0.wait();
            self.0.wait();
        }
    }

    with_watchdog(|| {
        let pool = ThreadPool::builder().core_size(2).build();
        let (scope, meeting) = (Scope::new(pool.dispatcher()), Arc::new(Barrier::new(2)));
        let meet = |meeting: Arc<Barrier>| async move |_| Ok(_ = meeting.wait());
        let ((go_on, may_go_on), next) = (mpsc::channel(), meet(meeting.clone()));
        let (outer, busy) = (scope.clone(), meet(meeting.clone()));
        scope.launch(busy);
        scope.with(Service(meeting)).launch(async move |_| {
            may_go_on.recv()?;
            outer.launch(next);
            Ok(())
        });
        go_on.send(()).unwrap();
        while !scope.job().unwrap().children().is_empty() {
            std::thread::sleep(ms(1));
        }
    });
}

#[test]
fn outside_a_coroutine_the_context_is_empty_and_active() {
    assert!(current_context().is_empty());
    assert!(is_active() && ensure_active().is_ok());
}

#[test]
fn a_new_scope_gets_a_job_and_the_global_one_has_none() {
    let job = CompletableJob::supervisor();
    assert_eq!(Scope::new(&job).job(), Some(&*job));
    assert_eq!(Scope::new(Name::new("a")).job().map(Job::kind), Some(JobKind::Bare));
    assert_eq!(Scope::global().job(), None);
    let refusal = Exception::catch(|| Scope::global().cancel());
    assert_eq!(message(refusal), "the global scope has no job to cancel");
}

#[test]
fn a_dump_shows_what_holds_a_tree_up() {
    let stalled = VirtualTime::new().run(async |scope| {
        let _never_completed = CompletableJob::supervisor_child_of(scope.job().unwrap());
        scope.with(Name::new("a\nb")).start(Start::Lazy).launch(async |_| Ok(()));
        scope.spawn(async |_| coroutine_scope(async |_| await_cancellation::<()>().await).await);
        Ok(())
    });
    let stalled = stalled.unwrap_err();
    let dump = stalled.downcast_ref::<Stalled>().unwrap().dump();
    let ids: std::collections::HashSet<u64> = dump.entries().iter().map(|it| it.job.id()).collect();
    assert_eq!(ids.len(), 5);

    let text = dump.to_string();
    let without_ids = text.replace(|it: char| it.is_ascii_digit(), "");
    let expected = "\
# run_blocking: Completing, ended, at FILE::
  # supervisor job: Active, no body
  # launch \"a\\nb\": New, unstarted, at FILE::
  # spawn: Active, suspended, at FILE::
    # coroutine_scope: Active, at FILE::
";
    assert_eq!(without_ids.replace(file!(), "FILE"), expected);
}

#[test]
fn a_name_and_a_single_thread_give_back_their_text() {
    assert_eq!(Name::new("ann").as_ref(), "ann");
    assert_eq!(format!("{:?}", Dispatcher::single_thread("clerk").unwrap()), "clerk");
}
