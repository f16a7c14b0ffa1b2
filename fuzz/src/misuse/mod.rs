//! Safe Rust that treats the shipped library badly, on one thread and in virtual time.
//!
//! Any body, handler, waker or destructor may make any call, or unwind. No spec predicts such a
//! run, so it is held to the laws that must survive it.

mod action;
mod script;
mod wait;
mod world;

use std::cell::Cell;
use std::mem;
use std::sync::Once;

use arbitrary::Arbitrary;
use jobtree::{Exception, Job, Phase, Semantics, VirtualTime};
use jobtree_spec::Law;

use crate::{Passed, Verdict};
use script::{Action, List, Policy};
use world::{World, with};

/// Calls from outside any coroutine. After each that is marked `true`, tasks run until none is left.
#[derive(Clone, Debug, Arbitrary)]
pub struct Input(List<(Action, bool), 31>);

/// Runs the script under each semantics.
pub fn check(input: Input) -> Verdict {
    record_panics();
    let under_kotlin = Semantics::Kotlin.apply(|| run(input.clone()));
    under_kotlin.map_err(|finding| format!("{finding}, under Kotlin's semantics"))?;
    let operations = input.0.0.len();
    run(input).map(|()| Passed::judged(operations, 2))
}

/// Runs the script, and then ends and frees all that it made.
fn run(Input(script): Input) -> Result<(), String> {
    // This clock outlasts the script's own, so that nothing ever reaches a real thread.
    let time = VirtualTime::new();
    jobtree::with_last_resort(drop, || {
        for (action, then_runs) in script.0 {
            catching(|| action::perform_one(action));
            if then_runs {
                run_until_idle(&time);
            }
            with(check_tree);
        }
        run_until_idle(&time);
        end_everything(&time);
        with(check_all_have_finished);
        drop_everything(&time);
        drop(time);
    });
    let mut world = with(mem::take);
    world.require(!PANICKED.take(), Law::Rust1, "the library itself panics");
    world.require(!world.dropped.contains(&false), Law::Rust2, "a body, handler or value leaks");
    world.finding.map_or(Ok(()), Err)
}

thread_local! {
    static PANICKED: Cell<bool> = const { Cell::new(false) };
}

/// Sets [`PANICKED`] on any real panic, which the library would catch as if it were the script's.
fn record_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let earlier = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            PANICKED.set(true);
            earlier(info);
        }));
    });
}

fn catching(code: impl FnOnce()) {
    drop(Exception::catch(code));
}

/// Runs a call that the library promises will never unwind, and checks that.
fn never_unwinding(code: impl FnOnce()) {
    let returned = Exception::catch(code).is_ok();
    with(|world| world.require(returned, Law::Rust1, "a panic unwinds out of a task or a loop"));
}

fn until_nothing_happens(mut round: impl FnMut()) {
    let mut before = None;
    while before != Some(with(|world| world.activity)) {
        before = Some(with(|world| world.activity));
        round();
    }
}

fn run_until_idle(time: &VirtualTime) {
    until_nothing_happens(|| {
        never_unwinding(|| time.run_until_idle());
        for time in with(|world| world.clocks.clone()) {
            never_unwinding(move || time.run_until_idle());
        }
        for task in with(|world| mem::take(&mut world.tasks)) {
            never_unwinding(|| task.run());
        }
        with(|world| world.activity += world.tasks.len() as u64);
    });
    with(|world| {
        let is_lost = world.bodies.iter().any(|body| body.owed_poll && !body.gone);
        world.require(!is_lost, Law::Rust8, "a wake is followed by no poll");
    });
}

/// Checks the invariants of the job tree that hold whenever no call is under way.
fn check_tree(world: &mut World) {
    for index in 0..world.jobs.len() {
        let Some(phase) = world.job(index).map(Job::phase) else { continue };
        let before = mem::replace(&mut world.jobs[index].last_phase, phase);
        world.require(can_follow(before, phase), Law::Job1, "a job goes back in its life cycle");

        let is_final = matches!(phase, Phase::Completed | Phase::Cancelled);
        match world.jobs[index].parent.and_then(|parent| world.job(parent)).map(Job::phase) {
            Some(Phase::Completed | Phase::Cancelled) => {
                world.require(is_final, Law::Job3, "a job is final before its child");
            }
            Some(Phase::Cancelling) => {
                let is_cancelled = is_final || phase == Phase::Cancelling;
                world.require(is_cancelled, Law::Can1, "a cancellation misses a child");
            }
            _ => {}
        }
        let is_missed = is_final && world.handlers.iter().any(|it| it.job == index && it.due);
        world.require(!is_missed, Law::Job6, "a final job's handler never runs");
    }
}

fn can_follow(before: Phase, after: Phase) -> bool {
    match before {
        Phase::New => true,
        Phase::Active => after != Phase::New,
        Phase::Completing => !matches!(after, Phase::New | Phase::Active),
        Phase::Cancelling => matches!(after, Phase::Cancelling | Phase::Cancelled),
        _ => after == before,
    }
}

fn drop_each<T>(list: impl FnOnce(&mut World) -> Vec<T>) {
    for item in with(list) {
        with(|world| world.activity += 1);
        catching(|| drop(item));
    }
}

fn end_bodies(time: &VirtualTime) {
    with(|world| (world.closing, world.policy) = (true, Policy::Queue));
    drop_each(|world| mem::take(&mut world.futures));
    drop_each(|world| mem::take(&mut world.forgotten));
    drop_each(|world| mem::take(&mut world.continuations));
    for body in 0..with(|world| world.bodies.len()) {
        if !with(|world| world.bodies[body].gone) {
            catching(|| _ = action::wake(body, false));
        }
    }
    run_until_idle(time);
}

/// Cancels every job and ends every body. It repeats, as destructors and handlers may start more.
fn end_everything(time: &VirtualTime) {
    until_nothing_happens(|| {
        for index in 0..with(|world| world.jobs.len()) {
            catching(|| with(|world| world.job(index).cloned()).iter().for_each(Job::cancel));
        }
        end_bodies(time);
    });
}

fn check_all_have_finished(world: &mut World) {
    check_tree(world);
    let all_final = (0..world.jobs.len()).filter_map(|it| world.job(it)).all(Job::is_completed);
    let may_strand = world.has_bodiless_handler_thrown && Semantics::current() == Semantics::Kotlin;
    world.require(all_final || may_strand, Law::Job3, "a cancelled job never finishes");
}

fn drop_everything(time: &VirtualTime) {
    until_nothing_happens(|| {
        end_bodies(time);
        drop_each(|world| world.jobs.iter_mut().filter_map(|it| it.handle.take()).collect());
        drop_each(|world| {
            world.bodies.iter_mut().filter_map(|it| it.waker.take_if(|_| it.gone)).collect()
        });
        drop_each(|it| it.handlers.iter_mut().filter_map(|it| it.registration.take()).collect());
        drop_each(|world| mem::take(&mut world.clocks));
        drop_each(|world| world.scripted.take().into_iter().collect());
    });
}
