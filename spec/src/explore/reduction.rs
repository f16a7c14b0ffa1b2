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
//! The steps of a wait are judged by what their sources say that they [`Touch`]. Any step that has no
//! rule here, and any source that says nothing, conflicts with everything.
//!
//! A pass that ends with no assumption broken is sound. Suppose that some schedule reaches a hazard
//! which the pass did not meet, and stop at the first such. Up to there all assumptions hold, so
//! private steps can be moved to the front, and the pass has covered that schedule. It therefore came
//! to the same step. That step may have had nothing left to do, so [`Reduction::notice`] goes by what
//! a step attempts, not by what it achieves.

use rustc_hash::FxHashMap;

use crate::coroutine::names::HandlerRole;
use crate::coroutine::state::{Check, Resume, Thread, TimerAction, Work};
use crate::coroutine::wait::{Step, Ticket, Touch, Wait};
use crate::coroutine::{CodeId, Form, Model, Route, World};
use crate::job::{self, Exception, JobId, Node, Phase, Query};
use jobtree_eval::{Access, Cell};

/// Something that a program may do in some schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Hazard {
    /// Something cancels this job.
    Cancel(JobId),
    /// This job cancels its children.
    CancelsChildren(JobId),
    /// This job is given a child.
    Child(JobId),
    /// Code other than this job's own body gives the job a child.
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
    /// The hazard was assumed absent, and then occurred. It still counts as absent for the rest of
    /// the pass, so that a replay of the pass takes the same steps.
    Broken,
}

/// What a search believes about hazards.
#[derive(Clone, Debug, Default)]
pub(super) struct Reduction {
    beliefs: FxHashMap<Hazard, Belief>,
    /// Whether a hazard has occurred that this pass assumed absent.
    pub is_broken: bool,
}

impl Reduction {
    /// Beliefs for a new pass: all that has been met, and no assumptions.
    pub fn learned(&self) -> Reduction {
        let met = self.beliefs.iter().filter(|(_, belief)| **belief != Belief::AssumedAbsent);
        let beliefs = met.map(|(hazard, _)| (*hazard, Belief::Occurs)).collect();
        Reduction { beliefs, is_broken: false }
    }

    /// Whether `hazard` may be taken as absent. If it has not been met, it is now assumed so.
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
                    self.meet(Hazard::CancelsChildren(job))
                }
                job::Work::Register(job, ..) => self.meet(Hazard::Handler(job)),
                job::Work::Read(_, Query::Children) => self.meet(Hazard::Listing),
                _ => {}
            },
            Work::Access(request) => match **request {
                Access::Read(Cell(cell)) | Access::ReadFinal(Cell(cell), _) => {
                    self.notice_use(model, thread, cell)
                }
                Access::Update(Cell(cell), _) => {
                    self.notice_use(model, thread, cell);
                    self.meet(Hazard::WrittenCell(cell));
                }
                Access::Describe(_) => self.meet(Hazard::Describing),
                _ => {}
            },
            // The message of a test's timeout lists the test's children.
            Work::FireTimer(TimerAction::TestTimeout(_), _) => {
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
        let maker = model.names.objects[cell as usize].code;
        if thread.code().is_none_or(|code| code.id() != maker) {
            self.meet(Hazard::SharedCell(cell));
        }
    }

    /// Whether the next step of `thread` is private.
    pub fn is_private(&mut self, model: &Model, world: &World, thread: &Thread) -> bool {
        is_local(thread) || NextStep { beliefs: self, model, world, thread }.is_private()
    }
}

/// Whether the next step of `thread` touches nothing that another thread can reach. Even the
/// unreduced search does not interleave these.
pub(super) fn is_local(thread: &Thread) -> bool {
    match thread.next() {
        // Main's own code opens event loops.
        Work::Evaluate(code) => code.id() != CodeId::Main,
        Work::Open(..) | Work::Enter(_) | Work::Yield(_) | Work::Loop | Work::Report(..) => true,
        _ => false,
    }
}

fn runs_body_of(thread: &Thread, job: JobId) -> bool {
    thread.code().is_some_and(|code| code.id() == CodeId::Body(job))
}

/// The next step of `thread`, with all that is needed to decide whether it is private.
struct NextStep<'a> {
    beliefs: &'a mut Reduction,
    model: &'a Model<'a>,
    world: &'a World,
    thread: &'a Thread,
}

impl NextStep<'_> {
    fn never(&mut self, hazard: Hazard) -> bool {
        self.beliefs.never(hazard)
    }

    fn phase(&self, job: JobId) -> Phase {
        self.world.tree[job].shown_phase()
    }

    /// Whether the timers of `job` can go off while this thread is still busy.
    fn races_with_clock(&self, job: JobId) -> bool {
        self.model.freedom().any_timing || self.model.is_on_test_clock(self.world, job)
    }

    /// Whether nothing ever cancels `job`. A parent that cancels its children counts even if `job` had left
    /// its list by then, since in another order `job` would still be listed.
    fn is_never_cancelled(&mut self, job: JobId) -> bool {
        let parent = self.model.origin(job).parent();
        self.never(Hazard::Cancel(job))
            && parent.is_none_or(|job| self.never(Hazard::CancelsChildren(job)))
    }

    /// Whether the flags of a coroutine whose body has not ended stay as they are until it does.
    fn keeps_flags_until_end(&mut self, job: JobId) -> bool {
        self.phase(job) == Phase::Cancelling || self.is_never_cancelled(job)
    }

    /// Whether the flags of `job` stay as they are until this thread has read them.
    fn has_fixed_flags(&mut self, job: JobId) -> bool {
        self.phase(job).is_final()
            || (runs_body_of(self.thread, job) && self.keeps_flags_until_end(job))
    }

    /// Whether no other thread can interfere with what a step of the wait of `waiter` touches.
    fn is_undisturbed(&mut self, touch: Touch, waiter: JobId) -> bool {
        match touch {
            Touch::Nothing => true,
            Touch::WaiterFlags => self.keeps_flags_until_end(waiter),
            Touch::WaiterCancellation => self.is_never_cancelled(waiter),
            Touch::Clock => !self.races_with_clock(waiter),
            Touch::Results(jobs) => jobs.iter().all(|&job| self.phase(job).is_final()),
            // Only a step with a ticket can tell who its rivals for the slot are.
            Touch::Slot | Touch::Anything => false,
        }
    }

    /// Whether `step` is private for every source of `wait`.
    fn is_private_for_all(&mut self, wait: &Wait, step: Step, waiter: JobId) -> bool {
        wait.touches(step, self.world, waiter).all(|touch| self.is_undisturbed(touch, waiter))
    }

    /// Whether `step` is private for the source that holds `ticket`. It may fill the slot, and then
    /// every source withdraws.
    fn is_private_for_source(&mut self, ticket: Ticket, step: Step) -> bool {
        let (world, waiter) = (self.world, ticket.waiter);
        let Some(wait) = world.open_wait(ticket) else { return true };
        let touch =
            wait.touches(step, world, waiter).nth(ticket.source()).expect("it has a source");
        let is_private = match touch {
            // A signal also races with the waiter's suspending.
            Touch::Slot if step == Step::Signal && world.coroutine(waiter).parked.is_empty() => {
                false
            }
            // The clock is a rival even while it stands still, as its timer may have gone off already.
            Touch::Slot => {
                wait.touches(Step::Pend, world, waiter).enumerate().all(|(index, rival)| {
                    index == ticket.source()
                        || (rival == Touch::WaiterCancellation && self.is_never_cancelled(waiter))
                })
            }
            touch => self.is_undisturbed(touch, waiter),
        };
        is_private
            && self.is_private_for_all(wait, Step::Withdraw, waiter)
            && self.may_lose_entry(waiter)
    }

    /// Whether it makes no difference how soon an entry of `job` leaves. A later one could have made
    /// the job need a list, and so take several steps to complete (`JOB-3`).
    fn may_lose_entry(&mut self, job: JobId) -> bool {
        let state = &self.world.tree[job];
        !state.lacks_list
            || (state.kind.is_coroutine()
                && self.is_never_cancelled(job)
                && self.never(Hazard::ForeignChild(job))
                && self.never(Hazard::Describing))
    }

    /// Whether `job` stops holding up its parent as soon as it is final (`RUST-14`).
    fn leaves_at_once(&mut self, job: JobId) -> bool {
        !self.world.tree.has_safeguards() || self.never(Hazard::Handler(job))
    }

    fn is_private_resume(&mut self, resume: &Resume) -> bool {
        if let Some(Work::EndOfWait { wait, .. }) = self.world.coroutine(resume.job).parked.last()
            && !self.is_private_for_all(wait, Step::Resume, resume.job)
        {
            return false;
        }
        match resume {
            Resume { check: Check::Nothing, .. }
            | Resume { check: Check::Value, answer: Some(Err(_)), .. } => true,
            _ => self.keeps_flags_until_end(resume.job),
        }
    }

    fn is_private(&mut self) -> bool {
        let (world, any_timing) = (self.world, self.model.freedom().any_timing);
        match self.thread.next() {
            &Work::EndIfCancelled(job, _) => self.phase(job).is_cancelled(),
            Work::Call(call, _) => self.is_private_in_tree(call.upcoming()),
            Work::Access(request) => self.is_private_access(request),
            &Work::EnsureActive(job) => self.has_fixed_flags(job),
            &Work::Return { scope, .. } => self.is_private_return(scope),

            Work::Attempt(job, wait) => self.is_private_for_all(wait, Step::Attempt, *job),
            Work::Begin(..) => true,
            &Work::Register(ticket) => self.is_private_for_source(ticket, Step::Register),
            // Suspending is private if no source can fill the slot first.
            &Work::Suspend(job) => {
                let suspension = world.coroutine(job).suspension.as_ref().expect("it waits");
                suspension.slot.is_some()
                    || self.is_private_for_all(&suspension.wait, Step::Pend, job)
            }

            Work::Dispatch(resume, _) => {
                !matches!(self.model.route_of(resume.job), Route::Queue(_))
            }
            // Only the thread that the prelude has let run a task touches it.
            Work::RunTask(_) => true,
            Work::Resume(resume) => self.is_private_resume(resume),

            &Work::SetTimer(_, action) => {
                let is_in_test =
                    action.job().is_some_and(|it| self.model.is_on_test_clock(world, it));
                !(is_in_test
                    || self.model.keeps_order(action)
                    || (any_timing && self.model.keeps_time))
            }
            &Work::FireTimer(TimerAction::Signal(ticket), _) => {
                self.is_private_for_source(ticket, Step::Signal)
            }
            Work::FireTimer(action, _) => !matches!(action, TimerAction::TestTimeout(_)),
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
            Access::ReadFinal(cell, _) => {
                self.world.is_set(cell) || self.never(Hazard::SharedCell(cell.0))
            }
            Access::Update(Cell(cell), _) => self.never(Hazard::SharedCell(cell)),
            Access::Completed(job) => self.phase(JobId(job.id)).is_final(),
            _ => false,
        }
    }

    fn is_private_return(&mut self, scope: JobId) -> bool {
        let origin = self.model.origin(scope);
        match (origin.form, origin.made_by()) {
            // It fills its caller's slot, which races with the caller's suspending.
            (Form::Scope(_), CodeId::Body(caller))
                if self.world.coroutine(caller).suspension.is_some() =>
            {
                !self.world.coroutine(caller).parked.is_empty()
            }
            // The return cancels a timer that could otherwise have moved the clock.
            (Form::Scope(form), _) if form.limit().is_some() => !self.races_with_clock(scope),
            _ => true,
        }
    }

    fn is_private_in_tree(&mut self, work: &job::Work) -> bool {
        use job::Work::*;
        let tree = &*self.world.tree;
        match *work {
            // A job with a list can do all that it could without one.
            _ if tree.needs_list(work).is_some() => true,
            Cancel(job, ..) | CloseToCancelling(job) if tree[job].hides_cause => false,
            End(job, None) if tree[job].lacks_list => false,

            Start(job) => tree[job].phase != Phase::New,
            Create(_, job::Recipe { parent: None, .. }) => true,
            Create(_, job::Recipe { parent: Some(parent), .. }) => {
                runs_body_of(self.thread, parent)
                    && self.never(Hazard::CancelsChildren(parent))
                    && self.never(Hazard::ForeignChild(parent))
                    && self.never(Hazard::Listing)
            }
            // What a child inherits changes only when the parent becomes final, and a listed child
            // prevents that.
            Inherit { job, parent } => {
                tree[parent].phase.is_final() || tree[parent].children().any(|child| child == job)
            }
            // Only `children` can show a final child that is still listed, or a child that has yet
            // to be linked.
            Link { .. } => self.never(Hazard::Listing),
            Detach(job) => {
                self.never(Hazard::Listing)
                    && self.leaves_at_once(job)
                    && tree[job].parent.is_none_or(|parent| self.may_lose_entry(parent))
            }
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
                Some(&Node::Handler(handler, _)) => match *self.model.names.role_of(handler) {
                    HandlerRole::Listener(ticket) => {
                        self.is_private_for_source(ticket, Step::Signal)
                    }
                    HandlerRole::Program(..) => true,
                },
                _ => true,
            },
            Unaccepted(..) | Rethrow(..) | ResumeCaller { .. } => true,

            Register(..) if tree.has_safeguards() => false,
            Register(job, ..) | List(job, ..) | Dispose(job, _) => tree[job].phase.is_final(),
            Read(job, Query::IsActive | Query::IsCancelled) if self.phase(job).is_cancelled() => {
                true
            }
            Read(job, Query::IsActive | Query::IsCancelled | Query::IsCompleted) => {
                self.has_fixed_flags(job)
            }
            Read(..) | ListChildren { .. } | Publish(_) => false,
            ReleaseAfterWalk(_)
            | ReportLate(..)
            | RunHandlers { .. }
            | LeaveLast(_)
            | Release(_) => false,
        }
    }

    /// Whether the job has a cause already, and `cause` would not change its result.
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
            self.is_never_cancelled(job)
        } else {
            // No child can add a cause now. With two failures one is suppressed, which other
            // threads can see.
            state.causes.iter().filter(|cause| cause.is_failure()).count() < 2
                && self.never(Hazard::Timeouts)
                && self.never(Hazard::Listing)
        }
    }
}
