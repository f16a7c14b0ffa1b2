//! The tree as a [`Machine`]: what the judge accepts of a call, and which law it blames.

use super::{Call, Callback, Event, Exception, JobId, Op, Query, Reply, Seen, Tree};
use crate::Law;
use crate::machine::{Machine, Mismatch};

/// A call under way.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Ongoing {
    Steps(Call),
    /// A read of `children`, which is not atomic. It may leave out a child that was not `always`
    /// attached since the read began, and lists only those that `ever` were, in their order.
    Listing {
        job: JobId,
        always: Vec<JobId>,
        ever: Vec<JobId>,
    },
}

impl Machine for Tree {
    type Op = Op;
    type Reply = Reply<Seen>;
    type Callback = Callback;
    type Thrown = Exception;
    type Call = Ongoing;

    fn begin(&self, &op: &Op) -> Option<Ongoing> {
        let exists = |job| self.get(job).is_some();
        let is_allowed = match op {
            Op::Create(job, recipe) => !exists(job) && recipe.parent.is_none_or(exists),
            _ => exists(op.job()),
        };
        is_allowed.then(|| match op {
            Op::Read(job, Query::Children) => {
                let now = self.visible_children(job);
                Ongoing::Listing { job, always: now.clone(), ever: now }
            }
            _ => Ongoing::Steps(Call::new(op)),
        })
    }

    fn step(&mut self, call: &mut Ongoing, _: usize) -> (Law, Option<Callback>) {
        let Ongoing::Steps(call) = call else { unreachable!("a listing always has a reply") };
        let step = Tree::step(self, call).expect("a call with no reply has work");
        (step.law, self.observe(step))
    }

    fn reply(&self, call: &Ongoing) -> Option<Reply<Seen>> {
        match call {
            Ongoing::Steps(call) => call.reply().map(|reply| self.observe_reply(reply)),
            Ongoing::Listing { always, .. } => Some(Reply::Jobs(always.clone())),
        }
    }

    fn throw(call: &mut Ongoing, &thrown: &Exception) {
        if let Ongoing::Steps(call) = call {
            call.throw(thrown);
        }
    }

    fn watch(&self, call: &mut Ongoing) {
        let Ongoing::Listing { job, always, ever } = call else { return };
        let mut now = self.visible_children(*job);
        always.retain(|child| now.contains(child));
        now.retain(|child| !ever.contains(child));
        ever.extend(now);
    }

    fn may_return(&self, call: &Ongoing, reply: &Reply<Seen>) -> bool {
        let (Ongoing::Listing { always, ever, .. }, Reply::Jobs(listed)) = (call, reply) else {
            return self.reply(call).as_ref() == Some(reply);
        };
        let in_order = ever.iter().filter(|child| listed.contains(child));
        in_order.eq(listed) && always.iter().all(|child| listed.contains(child))
    }

    fn blame(&self, mismatch: &Mismatch<Self>) -> Law {
        use crate::machine::Event::{Callback as Runs, Return};
        use Callback::{Fire, Report, ResumeCaller, StartBody};
        match (&mismatch.seen, &mismatch.expected) {
            (Some(Return(Reply::Threw(_))), _) | (_, Some(Return(Reply::Threw(_)))) => Law::Job8,
            (Some(Runs(Fire(job, handler, _))), Some(Runs(Fire(due_job, due, _))))
                if (job, handler) == (due_job, due) =>
            {
                Law::Exc1
            }
            (Some(Runs(Fire(job, ..) | ResumeCaller(job))), _) if waits(self, *job) => Law::Job3,
            (_, Some(Runs(callback))) | (Some(Runs(callback)), _) => match callback {
                StartBody(_) => Law::Job2,
                Fire(..) => Law::Job6,
                Report(..) if self.has_safeguards() => Law::Rust10,
                Report(..) => Law::Exc4,
                ResumeCaller(_) => Law::Disp3,
            },
            _ if Self::is_slight(mismatch) => Law::Exc2,
            _ => match mismatch.during {
                Some(Op::Start(_)) => Law::Job2,
                Some(Op::End(..)) => Law::Job9,
                Some(Op::Read(_, Query::Exceptions)) => Law::Exc1,
                Some(Op::Read(_, Query::Children)) => Law::Job4,
                Some(Op::Read(job, Query::IsCompleted)) if self[job].ended => Law::Job3,
                Some(Op::Read(job, _)) => law_behind_flags(self, job),
                _ => Law::Job1,
            },
        }
    }

    /// Whether the final exception is right, and only what it suppresses is wrong.
    fn is_slight(Mismatch { seen, expected, .. }: &Mismatch<Self>) -> bool {
        use Reply::Exceptions;
        matches!((seen, expected), (Some(Event::Return(Exceptions(got))), Some(Event::Return(Exceptions(due))))
            if got.first() == due.first())
    }
}

/// Whether the job has a child that is not final.
fn waits(tree: &Tree, job: JobId) -> bool {
    tree.get(job).is_some_and(|job| job.children().any(|child| !tree[child].phase.is_final()))
}

/// The law that last decided whether a job reads as active or cancelled.
fn law_behind_flags(tree: &Tree, job: JobId) -> Law {
    let job = &tree[job];
    match job.first_cause() {
        Some(Exception::Derived { .. }) if job.parent.is_none() => Law::Job4,
        Some(cause) if cause.is_failure() => Law::Exc3,
        Some(_) => Law::Can1,
        None if job.kind.is_supervisor() && !job.ended => Law::Exc5,
        None if job.ended => Law::Job3,
        None => Law::Job1,
    }
}
