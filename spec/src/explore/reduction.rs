//! The partial-order reduction: which steps need no interleaving.
//!
//! A step is *private* if it prints nothing, and doing it now loses no outcome: it commutes with all
//! that other threads can do before it, up to steps that change nothing. The search takes a private
//! step at once, and tries no other order.
//!
//! Many steps are private whatever the program does. Others are private unless the program does a
//! certain thing somewhere, such as cancelling that job: a [`Hazard`]. The search assumes each hazard
//! absent until it meets it, and starts again if it had relied on that.
//!
//! A pass that ends with no assumption broken is sound. Suppose that some schedule reaches a hazard
//! which the pass did not meet, and stop at the first such. Up to there all assumptions hold, so
//! private steps can be moved to the front, and the pass has covered that schedule. It therefore came
//! to the same step. That step may have had nothing left to do, so [`Reduction::notice`] goes by what
//! a step attempts, not by what it achieves.

use rustc_hash::FxHashMap;

use crate::coroutine::names::Purpose;
use crate::coroutine::state::{Alarm, Check, Resume, Thread, Ticket, Work};
use crate::coroutine::{Author, Form, Model, Route, ScopeForm, Waiting, World};
use crate::job::{self, Exception, JobId, Node, Phase, Query};
use jobtree_eval::{Access, Cell};

/// Something that a program may do in some schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Hazard {
    /// Something cancels this job.
    Cancel(JobId),
    /// This job cancels its children.
    Walk(JobId),
    /// This job is given a child.
    Child(JobId),
    /// Code other than its own body gives it one.
    ForeignChild(JobId),
    /// Code other than its maker uses this cell.
    SharedCell(u32),
    /// This cell is written.
    WrittenCell(u32),
    /// A timeout becomes a cause. Unlike other cancellations, a late one can change a result (`EXC-1`).
    Timeouts,
    /// A job's children are listed.
    Listing,
    /// This job is given a completion handler, which under Rust's semantics its parent waits for.
    Handler(JobId),
    /// A job is printed, which tells Active from Completing.
    Describing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Belief {
    Occurs,
    AssumedAbsent,
    /// It occurs, and was assumed absent. Answers stay as they were, so that the pass can be replayed.
    Broken,
}

/// What a search believes about hazards.
#[derive(Clone, Debug, Default)]
pub(super) struct Reduction {
    beliefs: FxHashMap<Hazard, Belief>,
    pub is_broken: bool,
}

impl Reduction {
    /// Beliefs for a new pass: all that has been met, and no assumptions.
    pub fn learned(&self) -> Reduction {
        let met = self.beliefs.iter().filter(|(_, belief)| **belief != Belief::AssumedAbsent);
        let beliefs = met.map(|(hazard, _)| (*hazard, Belief::Occurs)).collect();
        Reduction { beliefs, is_broken: false }
    }

    fn never(&mut self, hazard: Hazard) -> bool {
        *self.beliefs.entry(hazard).or_insert(Belief::AssumedAbsent) != Belief::Occurs
    }

    fn meet(&mut self, hazard: Hazard) {
        let belief = self.beliefs.entry(hazard).or_insert(Belief::Occurs);
        if *belief == Belief::AssumedAbsent {
            *belief = Belief::Broken;
            self.is_broken = true;
        }
    }

    /// Notes the hazards in the step that `thread` is about to take.
    pub fn notice(&mut self, model: &Model, thread: &Thread) {
        match thread.next() {
            Work::Call(call, _) => match *call.upcoming() {
                job::Work::Create(_, job::Recipe { parent: Some(parent), .. }) => {
                    self.meet(Hazard::Child(parent));
                    if !runs_body_of(thread, parent) {
                        self.meet(Hazard::ForeignChild(parent));
                    }
                }
                job::Work::Cancel(job, cause, _) => {
                    self.meet(Hazard::Cancel(job));
                    self.notice_cause(cause);
                }
                job::Work::End(_, Some(cause)) => self.notice_cause(cause),
                job::Work::CloseToCancelling(job) | job::Work::HoldForWalk(job) => {
                    self.meet(Hazard::Walk(job))
                }
                job::Work::Register(job, ..) => self.meet(Hazard::Handler(job)),
                job::Work::Read(_, Query::Children) => self.meet(Hazard::Listing),
                _ => {}
            },
            Work::Access(request) => match **request {
                Access::Read(Cell(cell)) => self.notice_use(model, thread, cell),
                Access::Update(Cell(cell), _) => {
                    self.notice_use(model, thread, cell);
                    self.meet(Hazard::WrittenCell(cell));
                }
                Access::Describe(_) => self.meet(Hazard::Describing),
                _ => {}
            },
            // Its message lists the test's children.
            Work::Ring(Alarm::TestTimeout(_)) => {
                self.meet(Hazard::Listing);
                self.meet(Hazard::Describing);
            }
            _ => {}
        }
    }

    fn notice_cause(&mut self, cause: Exception) {
        if matches!(cause, Exception::Timeout(_)) {
            self.meet(Hazard::Timeouts);
        }
    }

    fn notice_use(&mut self, model: &Model, thread: &Thread, cell: u32) {
        let maker = model.names.cells[cell as usize].author;
        if thread.code().is_none_or(|code| code.site.author != maker) {
            self.meet(Hazard::SharedCell(cell));
        }
    }

    /// Whether the next step of `thread` is private.
    pub fn is_private(&mut self, model: &Model, world: &World, thread: &Thread) -> bool {
        is_local(thread) || Question { beliefs: self, model, world, thread }.is_private()
    }
}

/// Whether the next step of `thread` touches nothing that another thread can reach. Even the
/// unreduced search does not interleave these.
pub(super) fn is_local(thread: &Thread) -> bool {
    match thread.next() {
        // Main's own code opens event loops.
        Work::Evaluate(code) => code.site.author != Author::Main,
        Work::Open(..) | Work::Enter(_) | Work::Yield(_) | Work::Loop | Work::Report(..) => true,
        _ => false,
    }
}

fn runs_body_of(thread: &Thread, job: JobId) -> bool {
    thread.code().is_some_and(|code| code.site.author == Author::Body(job))
}

struct Question<'a> {
    beliefs: &'a mut Reduction,
    model: &'a Model<'a>,
    world: &'a World,
    thread: &'a Thread,
}

impl Question<'_> {
    fn never(&mut self, hazard: Hazard) -> bool {
        self.beliefs.never(hazard)
    }

    fn phase(&self, job: JobId) -> Phase {
        self.world.tree[job].phase
    }

    /// Whether the timers of `job` can go off while this thread is still busy.
    fn races_with_clock(&self, job: JobId) -> bool {
        self.model.freedom().any_timing || self.model.is_on_test_clock(self.world, job)
    }

    /// Whether nothing ever cancels `job`. A walk passes over a child that has left early, so that counts too.
    fn is_safe(&mut self, job: JobId) -> bool {
        let parent = self.model.origin(job).parent();
        self.never(Hazard::Cancel(job)) && parent.is_none_or(|job| self.never(Hazard::Walk(job)))
    }

    /// Whether the flags of a coroutine whose body has not ended stay as they are until it does.
    fn is_steady(&mut self, job: JobId) -> bool {
        self.phase(job) == Phase::Cancelling || self.is_safe(job)
    }

    /// Whether the flags of `job` stay as they are until this thread has read them.
    fn has_fixed_flags(&mut self, job: JobId) -> bool {
        self.phase(job).is_final() || (runs_body_of(self.thread, job) && self.is_steady(job))
    }

    /// Whether filling this slot races with nothing: the wait is over, or only this can end it.
    fn fills_alone(&mut self, ticket: Ticket, is_waiter: bool) -> bool {
        self.world.open_wait(ticket).is_none_or(|wait| {
            let is_parked = !self.world.coroutine(ticket.waiter).parked.is_empty();
            wait.on.inputs().len() <= 1 && (is_parked || is_waiter) && self.is_safe(ticket.waiter)
        })
    }

    /// Whether `job` stops holding up its parent as soon as it is final (`RUST-14`).
    fn leaves_at_once(&mut self, job: JobId) -> bool {
        !self.world.tree.has_safeguards() || self.never(Hazard::Handler(job))
    }

    /// Whether this resume may look at jobs that have yet to be final (`RUST-9`).
    fn may_salvage(&self, resume: &Resume) -> bool {
        let Some(Work::Salvage(on)) = self.world.coroutine(resume.job).parked.last() else {
            return false;
        };
        on.inputs().iter().any(|&input| !self.phase(input).is_final())
    }

    fn is_private(&mut self) -> bool {
        let (world, any_timing) = (self.world, self.model.freedom().any_timing);
        match self.thread.next() {
            Work::Resume(resume) if self.may_salvage(resume) => false,
            &Work::EndIfCancelled(job, _) => self.phase(job).is_cancelled(),
            Work::Call(call, _) => self.is_private_in_tree(call.upcoming()),
            Work::Access(request) => self.is_private_access(request),
            &Work::EnsureActive(job) => self.has_fixed_flags(job),
            &Work::Return { scope, .. } => self.is_private_return(scope),

            // Waiting for a job that is final ends as not waiting would, unless `await` is cancelled.
            Work::Look(job, on) => match self.phase(on.inputs()[0]) {
                Phase::New => false,
                phase => phase.is_final() || matches!(on, Waiting::Join(_)) || self.is_safe(*job),
            },
            Work::Begin(..) => true,
            &Work::Listen(job, input) => self.is_private_listen(job, input),
            &Work::Suspend(job) => {
                let wait = world.coroutine(job).wait.as_ref().expect("it waits");
                let only_a_cancel_is_sooner = match wait.on {
                    Waiting::Delay(_) => !self.races_with_clock(job),
                    Waiting::Cancellation => true,
                    _ => false,
                };
                wait.slot.is_some() || (only_a_cancel_is_sooner && self.is_safe(job))
            }

            Work::Dispatch(resume, _) => {
                !matches!(self.model.route_of(resume.job), Route::Queue(_))
            }
            Work::Resume(Resume { check: Check::Nothing, .. })
            | Work::Resume(Resume { check: Check::Value, answer: Some(Err(_)), .. }) => true,
            Work::Resume(resume) => self.is_steady(resume.job),

            &Work::Set(_, alarm) => {
                let is_in_test =
                    alarm.job().is_some_and(|it| self.model.is_on_test_clock(world, it));
                !(is_in_test
                    || self.model.keeps_order(alarm)
                    || (any_timing && self.model.keeps_time))
            }
            &Work::Ring(Alarm::Delay(ticket)) => self.fills_alone(ticket, false),
            Work::Ring(alarm) => !matches!(alarm, Alarm::TestTimeout(_)),
            _ => false,
        }
    }

    fn is_private_access(&mut self, request: &Access) -> bool {
        match *request {
            Access::Now => !self.model.freedom().any_timing,
            Access::Global(global) => self.world.memory.globals.contains_key(&global),
            Access::Read(Cell(cell)) => {
                // MUTANT: spec-reads-are-private
                self.never(Hazard::WrittenCell(cell)) || self.never(Hazard::SharedCell(cell))
            }
            Access::Update(Cell(cell), _) => self.never(Hazard::SharedCell(cell)),
            Access::Completed(job) => self.phase(JobId(job.id)).is_final(),
            _ => false,
        }
    }

    fn is_private_return(&mut self, scope: JobId) -> bool {
        let origin = self.model.origin(scope);
        match (origin.form, origin.author()) {
            (Form::Scope(ScopeForm::OtherDispatcher), Author::Body(caller)) => {
                !self.world.coroutine(caller).parked.is_empty()
            }
            // It takes back a timer that could have moved the clock.
            (Form::Scope(form), _) if form.limit().is_some() => !self.races_with_clock(scope),
            _ => true,
        }
    }

    fn is_private_listen(&mut self, waiter: JobId, input: Option<u32>) -> bool {
        let ticket = Ticket { waiter, serial: self.world.coroutine(waiter).serial };
        let Some(wait) = self.world.open_wait(ticket) else { return true };
        match input {
            // A cancelled `await` looks at its target (`CAN-12`).
            None if matches!(wait.on, Waiting::Await(_)) => self.is_safe(waiter),
            None => self.is_steady(waiter),
            Some(index) => {
                self.phase(wait.on.inputs()[index as usize]).is_final()
                    && self.fills_alone(ticket, true)
            }
        }
    }

    fn is_private_in_tree(&mut self, work: &job::Work) -> bool {
        use job::Work::*;
        let tree = &*self.world.tree;
        match *work {
            Start(job) => tree[job].phase != Phase::New,
            Create(_, job::Recipe { parent: None, .. }) => true,
            Create(_, job::Recipe { parent: Some(parent), .. }) => {
                runs_body_of(self.thread, parent)
                    && self.never(Hazard::Walk(parent))
                    && self.never(Hazard::ForeignChild(parent))
                    && self.never(Hazard::Listing)
            }
            // What a parent hands down changes only when it is final, and its children are by then.
            Inherit { job, parent } => {
                tree[parent].phase.is_final() || tree[parent].children().any(|child| child == job)
            }
            // Only `children` shows a final child, or hands out one that has yet to be linked.
            Link { .. } => self.never(Hazard::Listing),
            Detach(job) => self.never(Hazard::Listing) && self.leaves_at_once(job),
            OrderHandlers(job) => self.leaves_at_once(job),
            OfferFirst(job) | OfferFinal(job) => {
                tree[job].parent.is_some() || self.never(Hazard::Listing)
            }

            Cancel(job, cause, _) => tree[job].sealed || self.changes_nothing(job, cause),
            CloseToCancelling(job) | HoldForWalk(job) | BeginCancelWalk(job) => {
                (tree[job].ended || self.never(Hazard::Child(job)))
                    && self.never(Hazard::ForeignChild(job))
            }
            CancelWalk { job, ref rest, .. } => {
                let next = rest.iter().rev().find(|node| tree[job].nodes.contains(node));
                !matches!(next, Some(Node::Handler(..)))
            }

            End(job, _) if !tree[job].kind.is_coroutine() => tree[job].ended,
            End(_, None) => self.never(Hazard::Describing),
            End(job, Some(cause)) => self.changes_nothing(job, cause),
            Settle { job, .. } => self.is_private_settle(job),
            CloseToChildren(job) => self.never(Hazard::ForeignChild(job)),
            Wait { child, .. } => tree[child].phase.is_final() && self.leaves_at_once(child),
            FinalWalk { job, .. } if !self.leaves_at_once(job) => false,
            FinalWalk { job, .. } => match tree[job].nodes.first() {
                Some(&Node::Handler(handler, _)) => match *self.model.names.purpose(handler) {
                    Purpose::Wait(ticket, _) => self.fills_alone(ticket, false),
                    Purpose::Program(..) => true,
                },
                _ => true,
            },
            Unaccepted(..) | Rethrow(..) | ResumeCaller { .. } => true,

            Register(..) if tree.has_safeguards() => false,
            Register(job, ..) | List(job, ..) | Dispose(job, _) => tree[job].phase.is_final(),
            Read(job, Query::IsActive | Query::IsCancelled) if tree[job].phase.is_cancelled() => {
                true
            }
            Read(job, Query::IsActive | Query::IsCancelled | Query::IsCompleted) => {
                self.has_fixed_flags(job)
            }
            Read(..) | Publish(_) => false,
            ReleaseAfterWalk(_)
            | ReportLate(..)
            | RunHandlers { .. }
            | LeaveLast(_)
            | Release(_) => false,
        }
    }

    /// Whether `cause` comes after the job's first, and has no bearing on its result.
    fn changes_nothing(&self, job: JobId, cause: Exception) -> bool {
        let job = &self.world.tree[job];
        !job.causes.is_empty() && !job.is_swayed_by(cause)
    }

    fn is_private_settle(&mut self, job: JobId) -> bool {
        let state = &self.world.tree[job];
        let is_strict = self.world.tree.has_safeguards();
        if !state.children().all(|child| self.leaves_at_once(child)) {
            false
        } else if state.children().any(|child| !self.phase(child).is_final()) {
            // The step that waits for the child looks at it again.
            true
        } else if !state.closed_to_children && !self.never(Hazard::ForeignChild(job)) {
            false
        } else if !state.closed_to_children && !is_strict {
            // Kotlin's attach seals in a later step.
            true
        } else if state.causes.is_empty() {
            self.is_safe(job)
        } else {
            // Its children have all made their last offers. Suppressing a failure is seen by others.
            state.causes.iter().filter(|cause| cause.is_failure()).count() < 2
                && self.never(Hazard::Timeouts)
                && self.never(Hazard::Listing)
        }
    }
}
