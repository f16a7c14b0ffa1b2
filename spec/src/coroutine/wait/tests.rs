//! A primitive that the rest of the spec has never heard of: a lock, which says nothing of what it touches.

use std::collections::VecDeque;

use super::{
    Attempt, Awaited, Cancellation, Resumption, Source, Ticket, Transition, Wait, Work, source,
};
use crate::coroutine::{CodeId, Freedom, Obstacle, Stuck, World};
use crate::explore::Explorer;
use crate::job::JobId;
use jobtree_eval::{Access, Request, Value};

/// The state that the users of a lock share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Lock {
    holder: Option<JobId>,
    waiters: VecDeque<Ticket>,
}

/// Waits for the lock with this number.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Acquire(u32);

impl Acquire {
    fn take_if_free(&self, transition: &mut Transition, job: JobId) -> bool {
        let holder = &mut transition.world.object_mut::<Lock>(self.0).holder;
        *holder.get_or_insert(job) == job
    }
}

/// Hands the lock to its oldest waiter.
fn unlock(transition: &mut Transition, id: u32) {
    let lock = transition.world.object_mut::<Lock>(id);
    let next = lock.waiters.pop_front();
    lock.holder = next.map(|ticket| ticket.waiter);
    if let Some(ticket) = next {
        transition.fill(ticket, Ok(Value::Unit), Resumption::PROMPT);
    }
}

impl Source for Acquire {
    fn describe(&self) -> Awaited {
        Awaited::plain("lock")
    }

    fn why_stuck(&self, world: &World, _: JobId) -> Option<Stuck> {
        let holder = world.object::<Lock>(self.0).holder?;
        Some(Stuck { words: "waits for a lock that is held by".into(), jobs: vec![holder] })
    }

    fn attempt(&self, transition: &mut Transition, waiter: JobId) -> Attempt {
        if !self.take_if_free(transition, waiter) {
            return Attempt::MustWait(None);
        }
        transition.answer(Ok(Value::Unit));
        Attempt::Done
    }

    fn register(&self, transition: &mut Transition, ticket: Ticket) {
        if self.take_if_free(transition, ticket.waiter) {
            return transition.fill(ticket, Ok(Value::Unit), Resumption::PROMPT);
        }
        transition.world.object_mut::<Lock>(self.0).waiters.push_back(ticket);
    }

    fn withdraw(&self, transition: &mut Transition, ticket: Ticket, _: bool) -> bool {
        transition.world.object_mut::<Lock>(self.0).waiters.retain(|&other| other != ticket);
        true
    }

    fn give_back(&self, transition: &mut Transition, _: Value) {
        unlock(transition, self.0);
    }
}

/// Stands in for a row in the table of operations: a program takes its one lock with `print("lock")`.
/// Gives whether `request` was that.
pub(in crate::coroutine) fn suspend(transition: &mut Transition, request: &Request) -> bool {
    match (request, transition.code().id()) {
        (Request::Access(Access::Print(text)), CodeId::Body(job)) if &**text == "lock" => {
            let wait = Wait::cancellable(Cancellation::default(), [source(Acquire(0))]);
            transition.do_next([Work::Attempt(job, wait)]);
            true
        }
        _ => false,
    }
}

/// The same for the operations that never suspend: `print("new lock")` and `print("unlock")`.
pub(in crate::coroutine) fn access(transition: &mut Transition, request: &Access) -> bool {
    let Access::Print(text) = request else { return false };
    match &**text {
        "new lock" => {
            assert_eq!(transition.new_object(Lock::default()), 0);
            transition.answer(Ok(Value::Unit));
        }
        "unlock" => {
            transition.answer(Ok(Value::Unit));
            unlock(transition, 0);
        }
        _ => return false,
    }
    true
}

fn program(body: &str) -> jobtree_eval::Program {
    let text = format!("fun main() = runBlocking<Unit> {{ print(\"new lock\"); {body} }}");
    jobtree_kotlin::read(&text).unwrap()
}

/// What each outcome prints, and its status. The reduced and the unreduced search must agree.
fn outcomes(body: &str) -> Vec<String> {
    let program = program(body);
    let explorer = || Explorer::new(&program, Freedom::default());
    let (reduced, all) = (explorer().explore().unwrap(), explorer().unreduced().explore().unwrap());
    assert_eq!((&reduced.outcomes, reduced.cut, all.cut), (&all.outcomes, None, None), "{body}");
    all.outcomes.iter().map(|it| format!("{} -> {}", it.stdout.concat(), it.exit)).collect()
}

#[test]
fn the_reduction_interleaves_a_source_that_does_not_say_what_it_touches() {
    // Taking the lock is the only step that decides who prints first.
    let race = r#"launch(Dispatchers.Default) { print("lock"); print("aa"); print("unlock") }
        print("lock"); print("b"); print("b"); print("unlock")"#;
    assert_eq!(outcomes(race), ["aabb -> 0", "bbaa -> 0"]);
}

#[test]
fn a_value_that_is_not_taken_goes_back_to_its_source() {
    let after = |events: &str| {
        outcomes(&format!(
            r#"print("lock")
            val first = launch {{ print("lock"); print("first"); print("unlock") }}
            launch {{ print("lock"); print("second") }}
            yield(); {events}"#
        ))
    };
    assert_eq!(after(r#"print("unlock")"#), ["firstsecond -> 0"]);
    assert_eq!(after(r#"print("unlock"); first.cancel()"#), ["second -> 0"]);
    // A waiter that was handed nothing gives nothing back.
    assert_eq!(after("first.cancel()"), [" -> 3"]);
}

#[test]
fn a_hang_has_the_line_that_its_source_gives() {
    let program = program(r#"launch { print("lock") }.join(); print("lock")"#);
    let mut explorer = Explorer::new(&program, Freedom::default());
    let found = explorer.explore().unwrap();
    let schedule = explorer.shortest(&found, &found.outcomes[0]).unwrap();
    let world = explorer.trace(&schedule, false).unwrap().world;
    let hang = explorer.model().hang(&world, [(JobId(0), String::new())].into_iter());
    let stuck = Stuck { words: "waits for a lock that is held by".into(), jobs: vec![JobId(1)] };
    assert_eq!(hang.jobs[&JobId(0)].obstacle, Some(Obstacle::Body(1, vec![stuck])));
}
