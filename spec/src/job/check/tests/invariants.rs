//! Each invariant, tried on a step or state that is made to break it, since the rules never do.

use crate::Law;
use crate::job::Kind::{Async, Job as Bare, Launch, Scope, SupervisorJob};
use crate::job::Phase::{Active, Cancelled, Cancelling, Completed, Completing};
use crate::job::check::Broken;
use crate::job::check::invariants::Ledger;
use crate::job::check::ops::*;
use crate::job::{
    Attach, Call, Effect, Exception, HandlerId, Job, JobId, Node, Op, Source, Step, Tree,
};

const BOOM: Exception = Exception::failure(9);
const STOP: Exception = Exception::Cancellation(9);
const PAIR: [Op; 2] = [root(0, Launch), child(1, Launch, 0)];

fn built(setup: &[Op]) -> (Tree, Ledger) {
    let (mut tree, mut ledger) = (Tree::new(Attach::Strict), Ledger::default());
    for &op in setup {
        ledger.begin(&tree, op);
        let (mut call, mut before) = (Call::new(op), tree.clone());
        while let Some(step) = tree.step(&mut call) {
            ledger.after_step(&before, step, &tree).unwrap();
            before = tree.clone();
        }
    }
    (tree, ledger)
}

fn complaint(result: Result<(), Broken>) -> String {
    result.map_or_else(|broken| format!("{}: {}", broken.law, broken.message), |()| "none".into())
}

fn finish(job: &mut Job, causes: &[Exception]) {
    job.causes.extend(causes);
    (job.ended, job.sealed) = (true, true);
    job.phase = if job.causes.is_empty() { Completed } else { Cancelled };
}

/// A set-up, a job, what is then done to it, and the complaint.
type Damage<'a> = (&'a [Op], u32, fn(&mut Job), &'a str);

#[test]
fn a_wrong_change_to_a_job_is_noticed() {
    let (cancelled, waiting) = ([root(0, Bare), cancel(0)], [PAIR[0], PAIR[1], end(0)]);
    let two_failed = [PAIR[0], PAIR[1], child(2, Launch, 0), fail(1), fail(2)];
    let backwards = "JOB-1: j0 moves backwards";
    let cases: &[Damage] = &[
        (&waiting, 0, |job| job.phase = Active, backwards),
        (&waiting, 0, |job| job.ended = false, backwards),
        (&cancelled, 0, |job| job.sealed = false, backwards),
        (&cancelled, 0, |job| job.causes[0] = BOOM, backwards),
        (
            &cancelled,
            0,
            |job| job.causes.push(BOOM),
            "JOB-1: j0's result changes once it is sealed",
        ),
        (&cancelled, 0, |job| job.phase = Completed, "JOB-1: j0 leaves a final phase"),
        (&PAIR, 1, |job| job.phase = Cancelling, "JOB-1: j1's flags belie its causes"),
        (&PAIR, 1, |job| job.sealed = true, "JOB-3: j1 outruns its body"),
        (&waiting, 0, |job| job.phase = Completed, "JOB-3: j0 outruns its body"),
        (
            &waiting,
            0,
            |job| job.sealed = true,
            "JOB-3: j1 is unfinished, and its parent no longer waits",
        ),
        (&PAIR[..1], 0, |job| finish(job, &[BOOM, BOOM]), "EXC-2: j0 records Failure9 twice"),
        (&two_failed, 0, |job| finish(job, &[]), "EXC-2: Failure1 does not suppress Failure2"),
        (&PAIR, 1, |job| finish(job, &[BOOM]), "EXC-4: j0 never got Failure9"),
    ];
    for &(setup, job, damage, expected) in cases {
        let ((before, mut ledger), job) = (built(setup), JobId(job));
        let mut tree = before.clone();
        damage(tree.edit(job));
        let step = Step { job, law: Law::Job1, effect: None };
        assert_eq!(complaint(ledger.after_step(&before, step, &tree)), expected);
    }
}

#[test]
fn an_effect_that_is_not_due_is_noticed() {
    use Effect::{Dropped, Fire, Held, Recorded, Refused, Report, ResumeCaller, StartBody};
    let (handler, from_child) = (HandlerId(0), Source::Child(JobId(1)));
    let (twice, early) = (
        "JOB-6: j0's h0 fires twice, or though disposed",
        "JOB-6: j0's h0 fires early, or with the wrong exception",
    );
    let cases: &[(&[Op], Effect, &str)] = &[
        (&PAIR, StartBody, "JOB-2: j0 starts twice or late"),
        (&PAIR, Refused(JobId(0)), "JOB-4: j0 refuses a child while its body runs"),
        (&[PAIR[0], on_completion(0, 0), end(0)], Fire(handler, None), twice),
        (&[PAIR[0], on_completion(0, 0), dispose(0, 0)], Fire(handler, None), twice),
        (&[PAIR[0], on_completion(0, 0)], Fire(handler, None), early),
        (&[PAIR[0], on_cancelling(0, 0)], Fire(handler, None), early),
        (&[PAIR[0], on_cancelling(0, 0)], Fire(handler, Some(STOP)), early),
        (
            &[PAIR[0], on_completion(0, 0), cancel(0)],
            Fire(handler, Some(Exception::Cancellation(0))),
            early,
        ),
        (&PAIR, Recorded(STOP, from_child), "CAN-3: j1's cancellation cancels its parent"),
        (
            &[root(0, SupervisorJob), PAIR[1]],
            Recorded(BOOM, from_child),
            "EXC-5: j1 cancels its supervisor",
        ),
        (
            &[PAIR[0], child(1, Scope, 0)],
            Recorded(BOOM, from_child),
            "EXC-4: the scope j1 cancels its parent",
        ),
        (&PAIR, Recorded(BOOM, Source::Parent(JobId(1))), "CAN-2: j1 hands down a failure"),
        (&[PAIR[0], fail(0)], Report(BOOM), "EXC-4: j0 delivers its result twice"),
        (&PAIR, Report(BOOM), "EXC-6: j0 may not report"),
        (&[PAIR[0], end(0)], Report(BOOM), "EXC-6: j0 may not report"),
        (&PAIR, Held(BOOM), "EXC-8: j0 hides a failure"),
        (&[root(0, Bare)], Dropped(BOOM), "EXC-8: j0 drops a failure"),
        (&[root(0, Scope)], ResumeCaller { in_place: true }, "DISP-3: j0 returns early"),
        (&[PAIR[0], end(0)], ResumeCaller { in_place: true }, "DISP-3: j0 returns early"),
    ];
    for &(setup, effect, expected) in cases {
        let (tree, mut ledger) = built(setup);
        let step = Step { job: JobId(0), law: Law::Job1, effect: Some(effect) };
        assert_eq!(complaint(ledger.after_step(&tree, step, &tree)), expected);
    }
}

#[test]
fn a_failure_is_delivered_only_as_the_kinds_around_it_allow() {
    use Effect::{Dropped, Held, Report};
    // A chain of three jobs, of which the last is sealed.
    for (kinds, effect, expected) in [
        ([Launch, SupervisorJob, Launch], Report(BOOM), "none"),
        ([Bare, Bare, Launch], Report(BOOM), "none"),
        ([Bare, Bare, Launch], Report(STOP), "EXC-6: j2 may not report"),
        ([Bare, Bare, Async], Report(BOOM), "EXC-6: j2 may not report"),
        (
            [Launch, Bare, Launch],
            Report(BOOM),
            "EXC-4: j2 reports a failure that its parent accepts",
        ),
        ([Bare, Bare, Bare], Held(BOOM), "none"),
        ([Launch, Bare, Bare], Held(BOOM), "EXC-8: j2 hides a failure"),
        ([Launch, SupervisorJob, Bare], Dropped(BOOM), "none"),
        ([Launch, SupervisorJob, Async], Dropped(BOOM), "EXC-8: j2 drops a failure"),
        ([Launch, Bare, Bare], Dropped(BOOM), "EXC-8: j2 drops a failure"),
        ([Bare, SupervisorJob, Bare], Dropped(BOOM), "EXC-8: j2 drops a failure"),
    ] {
        let (mut tree, mut ledger) =
            built(&[root(0, kinds[0]), child(1, kinds[1], 0), child(2, kinds[2], 1)]);
        tree.edit(JobId(2)).sealed = true;
        let step = Step { job: JobId(2), law: Law::Exc4, effect: Some(effect) };
        assert_eq!(complaint(ledger.after_step(&tree, step, &tree)), expected, "{kinds:?}");
    }
}

#[test]
fn work_that_is_left_undone_is_noticed() {
    let listening = |op| [PAIR[0], op];
    let cases: &[Damage] = &[
        (
            &listening(on_completion(0, 0)),
            0,
            |job| finish(job, &[]),
            "JOB-6: j0 is final, and h0 never fired",
        ),
        (
            &listening(on_cancelling(0, 0)),
            0,
            |job| job.phase = Cancelling,
            "CAN-1: a suspension of j0 was not told",
        ),
        (&PAIR, 0, |job| job.phase = Cancelling, "CAN-1: j1 missed its ancestor's cancellation"),
        (
            &[PAIR[0], PAIR[1], end(1)],
            0,
            |job| job.nodes.push(Node::Child(JobId(1))),
            "JOB-7: j0 still lists a final child",
        ),
        (
            &PAIR,
            1,
            |job| (job.ended, job.phase) = (true, Completing),
            "JOB-3: j1 has nothing to wait for, and is not final",
        ),
    ];
    for &(setup, job, damage, expected) in cases {
        let (mut tree, ledger) = built(setup);
        damage(tree.edit(JobId(job)));
        assert_eq!(complaint(ledger.at_rest(&tree)), expected);
    }
}

#[test]
fn a_job_or_failure_that_never_comes_out_is_noticed() {
    let cases: &[Damage] = &[
        (&PAIR[..1], 0, |_| {}, "JOB-3: every body has ended, and j0 is not final"),
        (&[root(0, Scope)], 0, |job| finish(job, &[]), "DISP-3: j0 never returns"),
        (&[PAIR[0], PAIR[1], fail(1)], 0, |job| finish(job, &[]), "EXC-4: Failure1 has vanished"),
    ];
    for &(setup, job, damage, expected) in cases {
        let (mut tree, ledger) = built(setup);
        damage(tree.edit(JobId(job)));
        assert_eq!(complaint(ledger.at_end(&tree)), expected);
    }
}

/// `JOB-8` excuses a tree once a job has thrown at its caller, and nothing else does.
#[test]
fn only_a_throw_at_a_caller_excuses_an_unfinished_job() {
    let is_excused = |law, effect| {
        let (tree, mut ledger) = built(&PAIR);
        ledger.after_step(&tree, Step { job: JobId(0), law, effect }, &tree).unwrap();
        ledger.at_end(&tree).is_ok()
    };
    assert!(is_excused(Law::Job8, None));
    assert!(!is_excused(Law::Job8, Some(Effect::Report(BOOM))));
}
