//! Decides whether the spec allows a history.
//!
//! It does if the calls' steps can be interleaved so that each call's steps lie between its beginning
//! and its end, each duty comes between the step that causes it and the call's next step, every reply
//! and duty is the one recorded, and the events keep their order.

use rustc_hash::FxHashSet;

use super::history::Entry;
use super::{Attach, Call, Duty, Event, History, JobId, Op, Query, Reply, Tree};
use crate::Law;

/// Why a history is impossible: where the interleaving that explains most of it goes wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Impossible {
    /// The law that decides the matter there.
    pub law: Law,
    /// The thread that did what the spec does not.
    pub thread: usize,
    /// The call that it was in.
    pub during: Option<Op>,
    /// What it did, or `None` if its events stop in the middle of a call.
    pub seen: Option<Event>,
    /// What the spec does instead, or `None` if the spec has no call there to do anything.
    pub expected: Option<Event>,
}

impl History {
    /// Searches every interleaving of the spec's steps for one that gives this history.
    pub fn judge(&self, attach: Attach) -> Result<(), Box<Impossible>> {
        self.judge_from(Tree::new(attach)).map(drop)
    }

    /// As [`Self::judge`], for a history that begins in the state `tree`, and under its semantics.
    /// It gives the steps of the interleaving that it found, each as its thread and its law.
    pub fn judge_from(&self, tree: Tree) -> Result<Vec<(usize, Law)>, Box<Impossible>> {
        let threads = vec![Thread::default(); self.threads.len()];
        let mut judge = Judge {
            history: self,
            visited: FxHashSet::default(),
            closest: None,
            steps: Vec::new(),
        };
        let mut open = vec![(Attempt { tree, threads }, Vec::new())];
        while let Some((attempt, steps)) = open.pop() {
            judge.steps = steps;
            if judge.extend(attempt, &mut open) {
                return Ok(judge.steps);
            }
        }
        Err(Box::new(judge.closest.expect("an attempt ends only by succeeding or failing").1))
    }
}

/// The thread and the law of each step of an interleaving.
type Steps = Vec<(usize, Law)>;

/// An interleaving so far.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Attempt {
    tree: Tree,
    threads: Vec<Thread>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Thread {
    /// How many of its events are explained.
    done: usize,
    /// Its calls under way, the innermost last.
    calls: Vec<(Op, Call)>,
    /// Its next event is a duty that a step has caused, but other threads' events must come first.
    owes_duty: bool,
    /// Its last event was a duty, or the end of a call nested in one. The duty's code may go on.
    in_duty: bool,
    window: Option<Window>,
}

/// What a `children` call under way may reply.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Window {
    job: JobId,
    always: Vec<JobId>,
    ever: Vec<JobId>,
}

impl Window {
    fn widen(&mut self, tree: &Tree) {
        let now = tree.visible_children(self.job);
        self.always.retain(|child| now.contains(child));
        for child in now {
            if !self.ever.contains(&child) {
                self.ever.push(child);
            }
        }
    }

    fn allows(&self, listed: &[JobId]) -> bool {
        let in_order = self.ever.iter().filter(|child| listed.contains(child));
        in_order.eq(listed) && self.always.iter().all(|child| listed.contains(child))
    }
}

struct Judge<'a> {
    history: &'a History,
    visited: FxHashSet<Attempt>,
    /// Ranked by the events explained, and then by [`same_winner`].
    closest: Option<((usize, bool), Impossible)>,
    /// Those of the attempt at hand. They are no part of its state, as attempts that differ only in them are one.
    steps: Steps,
}

impl Judge<'_> {
    /// Whether `attempt` can be finished with no choice. If not, adds its alternatives to `open`.
    fn extend(&mut self, mut attempt: Attempt, open: &mut Vec<(Attempt, Steps)>) -> bool {
        let all = 0..attempt.threads.len();
        loop {
            // Explaining an event early only frees other threads, so that is never a choice.
            while all.clone().any(|thread| self.explain_event(&mut attempt, thread)) {}
            let finished = |thread: usize| {
                self.next(&attempt, thread).is_none() && attempt.threads[thread].calls.is_empty()
            };
            if all.clone().all(finished) {
                return true;
            }
            let ready: Vec<_> =
                all.clone().filter(|&thread| self.can_step(&attempt, thread)).collect();
            match ready[..] {
                [] => self.blame_stall(&attempt),
                [only] if self.step(&mut attempt, only) => continue,
                [_] => {}
                _ if !self.visited.insert(attempt.clone()) => {}
                _ => open.extend(ready.into_iter().filter_map(|thread| {
                    let mut next = attempt.clone();
                    let alternative =
                        self.step(&mut next, thread).then(|| (next, self.steps.clone()));
                    self.steps.pop();
                    alternative
                })),
            }
            return false;
        }
    }

    fn next(&self, attempt: &Attempt, thread: usize) -> Option<&Entry> {
        self.history.threads[thread].get(attempt.threads[thread].done)
    }

    /// The thread's next event, if all that must come before it is explained.
    fn due(&self, attempt: &Attempt, thread: usize) -> Option<&Event> {
        let entry = self.next(attempt, thread)?;
        let due =
            entry.after.iter().zip(&attempt.threads).all(|(&after, other)| other.done >= after);
        due.then_some(&entry.event)
    }

    /// Explains the thread's next event, if that takes no step.
    fn explain_event(&self, attempt: &mut Attempt, index: usize) -> bool {
        let Some(event) = self.due(attempt, index) else { return false };
        let Attempt { tree, threads } = attempt;
        let thread = &mut threads[index];
        match (event, thread.calls.last_mut()) {
            (Event::Duty(..), _) if thread.owes_duty => {
                (thread.owes_duty, thread.in_duty) = (false, true);
            }
            (&Event::Call(op), outer) if (outer.is_none() || thread.in_duty) && tree.admits(op) => {
                thread.calls.push((op, Call::new(op)));
                thread.in_duty = false;
                if let Op::Read(job, Query::Children) = op {
                    let now = tree.visible_children(job);
                    thread.window = Some(Window { job, always: now.clone(), ever: now });
                }
            }
            (&Event::Throw(exception), Some((_, call))) if thread.in_duty => {
                call.throw(exception);
                thread.in_duty = false;
            }
            (Event::Return(seen), Some((_, call))) => {
                let agrees = match (&thread.window, seen) {
                    (Some(window), Reply::Jobs(listed)) => window.allows(listed),
                    _ => call.reply().is_some_and(|reply| tree.observe_reply(reply) == *event),
                };
                if !agrees {
                    return false;
                }
                thread.calls.pop();
                (thread.window, thread.in_duty) = (None, !thread.calls.is_empty());
            }
            _ => return false,
        }
        thread.done += 1;
        true
    }

    fn can_step(&self, attempt: &Attempt, index: usize) -> bool {
        let thread = &attempt.threads[index];
        let next = self.next(attempt, index).map(|entry| &entry.event);
        let duty_goes_on = thread.in_duty && matches!(next, Some(Event::Call(_) | Event::Throw(_)));
        let pending = thread.calls.last().is_some_and(|(_, call)| call.reply().is_none());
        pending && !thread.owes_duty && !duty_goes_on && thread.window.is_none()
    }

    /// Takes the thread's next step. Returns whether the history still agrees.
    fn step(&mut self, attempt: &mut Attempt, index: usize) -> bool {
        let Attempt { tree, threads } = attempt;
        let (_, call) = threads[index].calls.last_mut().expect("the thread can step");
        let step = tree.step(call).expect("the thread can step");
        self.steps.push((index, step.law));
        threads[index].in_duty = false;
        threads
            .iter_mut()
            .flat_map(|thread| &mut thread.window)
            .for_each(|window| window.widen(tree));

        let Some(duty) = tree.observe(step) else { return true };
        let agrees = self.next(attempt, index).is_some_and(|entry| entry.event == duty);
        if agrees {
            attempt.threads[index].owes_duty = true;
        } else {
            self.blame(attempt, index, Some(duty));
        }
        agrees
    }

    /// No thread can step, so those whose events are due have done something else than the spec.
    fn blame_stall(&mut self, attempt: &Attempt) {
        for (index, thread) in attempt.threads.iter().enumerate() {
            let cut_off = self.next(attempt, index).is_none() && !thread.calls.is_empty();
            if self.due(attempt, index).is_some() || cut_off {
                let reply = match &thread.window {
                    Some(window) => Some(Reply::Jobs(window.always.clone())),
                    None => thread.calls.last().and_then(|(_, call)| call.reply().cloned()),
                };
                self.blame(attempt, index, reply.map(|reply| attempt.tree.observe_reply(&reply)));
            }
        }
    }

    fn blame(&mut self, attempt: &Attempt, thread: usize, expected: Option<Event>) {
        let explained = attempt.threads.iter().map(|thread| thread.done).sum();
        let seen = self.next(attempt, thread).map(|entry| &entry.event);
        let closeness = (explained, same_winner(seen, expected.as_ref()));
        if self.closest.as_ref().is_none_or(|(most, _)| closeness > *most) {
            let during = attempt.threads[thread].calls.last().map(|(op, _)| *op);
            let law = deciding_law(&attempt.tree, during, seen, expected.as_ref());
            let seen = seen.cloned();
            self.closest = Some((closeness, Impossible { law, thread, during, seen, expected }));
        }
    }
}

/// The law that says what should have happened, given what did instead.
fn deciding_law(
    tree: &Tree,
    during: Option<Op>,
    seen: Option<&Event>,
    expected: Option<&Event>,
) -> Law {
    use Event::{Duty as Did, Return};
    match (seen, expected) {
        (Some(Return(Reply::Threw(_))), _) | (_, Some(Return(Reply::Threw(_)))) => Law::Job8,
        (Some(Did(job, Duty::Fire(handler, _))), Some(Did(due_job, Duty::Fire(due, _))))
            if (job, handler) == (due_job, due) =>
        {
            Law::Exc1
        }
        (Some(Did(job, Duty::Fire(..) | Duty::ResumeCaller)), _) if waits(tree, *job) => Law::Job3,
        (_, Some(Did(_, duty))) | (Some(Did(_, duty)), _) => match duty {
            Duty::StartBody => Law::Job2,
            Duty::Fire(..) => Law::Job6,
            Duty::Report(_) if tree.has_safeguards() => Law::Rust10,
            Duty::Report(_) => Law::Exc4,
            Duty::ResumeCaller => Law::Disp3,
        },
        _ if same_winner(seen, expected) => Law::Exc2,
        _ => match during {
            Some(Op::Start(_)) => Law::Job2,
            Some(Op::End(..)) => Law::Job9,
            Some(Op::Read(_, Query::Exceptions)) => Law::Exc1,
            Some(Op::Read(_, Query::Children)) => Law::Job4,
            Some(Op::Read(job, Query::IsCompleted)) if tree[job].ended => Law::Job3,
            Some(Op::Read(job, _)) => law_behind_flags(tree, job),
            _ => Law::Job1,
        },
    }
}

/// Whether both events reply with the same final exception, whatever it suppresses.
fn same_winner(seen: Option<&Event>, expected: Option<&Event>) -> bool {
    use {Event::Return, Reply::Exceptions};
    matches!((seen, expected), (Some(Return(Exceptions(got))), Some(Return(Exceptions(due))))
        if got.first() == due.first())
}

fn waits(tree: &Tree, job: JobId) -> bool {
    tree.get(job).is_some_and(|job| job.children().any(|child| !tree[child].phase.is_final()))
}

/// The law that last decided whether a job reads as active or cancelled.
fn law_behind_flags(tree: &Tree, job: JobId) -> Law {
    let job = &tree[job];
    match job.first_cause() {
        Some(super::Exception::Derived { .. }) if job.parent.is_none() => Law::Job4,
        Some(cause) if cause.is_failure() => Law::Exc3,
        Some(_) => Law::Can1,
        None if job.kind.is_supervisor() && !job.ended => Law::Exc5,
        None if job.ended => Law::Job3,
        None => Law::Job1,
    }
}

impl Tree {
    /// Whether `op` names only jobs that exist, and makes none that does.
    pub(super) fn admits(&self, op: Op) -> bool {
        let exists = |job| self.get(job).is_some();
        match op {
            Op::Create(job, recipe) => !exists(job) && recipe.parent.is_none_or(exists),
            _ => exists(op.job()),
        }
    }
}
