//! The rules: what each item of pending work does.
//!
//! A rule changes at most one job that others can see, and leaves what follows as pending work.
//! `spec/lean` has the same rules, and `spec/lean/check` fails if the two differ.
//! These are Kotlin's rules. Where Rust's semantics depart from them, they call on `safeguards`.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::call::Work;
use super::state::Notes;
use super::{
    Attach, Call, Effect, Exception, Failure, HandlerId, Job, JobId, Kind, Node, Phase, Query,
    Recipe, Reply, Source, Step, Tree, Trigger, Walk,
};
use crate::Law;

impl Tree {
    /// Takes the next step of `call`, or none if it has ended. A step never waits and has one result.
    ///
    /// # Panics
    /// If the call names a job that has not been made, or makes one twice.
    pub fn step(&mut self, call: &mut Call) -> Option<Step> {
        if let Some(job) = self.needs_list(call.pending.last()?) {
            self.give_list(job);
            return Some(step(job, Law::Job3));
        }
        let work = call.pending.pop()?;
        let mut rules = Rules { tree: self, call };
        Some(match work {
            Work::Start(job) => rules.start(job),
            Work::Create(job, recipe) => rules.create(job, recipe),
            Work::Inherit { job, parent } => rules.inherit(job, parent),
            Work::Link { job, parent } => rules.link(job, parent),
            Work::Cancel(job, cause, source) => rules.cancel(job, cause, source),
            Work::CloseToCancelling(job) => rules.close_to_cancelling(job),
            Work::BeginCancelWalk(job) => rules.begin_cancel_walk(job),
            Work::CancelWalk { job, rest, thrown } => rules.cancel_walk(job, rest, thrown),
            Work::OfferFirst(job) => rules.offer_first(job),
            Work::End(job, exception) => rules.end(job, exception),
            Work::Settle { job, waited } => rules.settle(job, waited),
            Work::CloseToChildren(job) => rules.close_to_children(job),
            Work::Wait { job, child, waited } => rules.wait(job, child, waited),
            Work::OfferFinal(job) => rules.offer_final(job),
            Work::Unaccepted(job, failure) => rules.unaccepted(job, failure),
            Work::Publish(job) => rules.publish(job),
            Work::Detach(job) => rules.detach(job),
            Work::FinalWalk { job, thrown } => rules.final_walk(job, thrown),
            Work::Rethrow(job, walk, thrown) => rules.rethrow(job, walk, thrown),
            Work::ResumeCaller { job, waited } => {
                step(job, Law::Disp3).with(Effect::ResumeCaller { in_place: !waited })
            }
            Work::Register(job, handler, trigger) if rules.tree.has_safeguards() => {
                rules.expect_handler(job, handler, trigger)
            }
            Work::Register(job, handler, trigger) | Work::List(job, handler, trigger) => {
                rules.register(job, handler, trigger)
            }
            Work::Dispose(job, handler) => rules.dispose(job, handler),
            Work::Read(job, Query::Children) if rules.tree.attach == Attach::Kotlin => {
                rules.list_children(job, Vec::new(), VecDeque::new())
            }
            Work::Read(job, query) => rules.read(job, query),
            Work::ListChildren { job, passed, ahead } => rules.list_children(job, passed, ahead),
            Work::HoldForWalk(job) => rules.hold_for_walk(job),
            Work::ReleaseAfterWalk(job) => rules.release_after_walk(job),
            Work::ReportLate(job, failure) => rules.report_late(job, failure),
            Work::OrderHandlers(job) => rules.order_handlers(job),
            Work::RunHandlers { job, thrown } => rules.run_handlers(job, thrown),
            Work::LeaveLast(job) => rules.leave_last(job),
            Work::Release(job) => rules.release(job),
        })
    }
}

fn not_in(nodes: &[Node], others: &[Node]) -> VecDeque<Node> {
    let others: FxHashSet<_> = others.iter().collect();
    nodes.iter().copied().filter(|node| !others.contains(node)).collect()
}

/// Whether `nodes` surely ends with `child` and then `rest`, as it once did. This spares a long list a
/// search at each step: entries are added only at the end, and a child only once.
fn still_ends_with(nodes: &[Node], child: &Node, rest: &VecDeque<Node>) -> bool {
    let handlers = rest.iter().rev().take_while(|node| node.as_child().is_none()).count();
    let compared = rest.len().min(handlers + 1);
    child.as_child().is_some()
        && nodes.iter().rev().nth(rest.len()) == Some(child)
        && nodes.iter().rev().take(compared).eq(rest.iter().rev().take(compared))
}

pub(super) fn step(job: JobId, law: Law) -> Step {
    Step { job, law, effect: None }
}

impl Step {
    pub(super) fn with(self, effect: impl Into<Option<Effect>>) -> Self {
        Self { effect: effect.into(), ..self }
    }
}

pub(super) struct Rules<'a> {
    pub tree: &'a mut Tree,
    pub call: &'a mut Call,
}

/// Starting and attaching.
impl Rules<'_> {
    /// `JOB-2`: one call activates a New job.
    fn start(&mut self, job: JobId) -> Step {
        let new = self.tree[job].phase == Phase::New;
        if new {
            self.tree.edit(job).phase = Phase::Active;
        }
        self.call.reply = Reply::Bool(new);
        step(job, Law::Job2).with(new.then_some(Effect::StartBody))
    }

    /// `JOB-4`, `JOB-5`: a parent takes children until it is sealed. A child that is refused, or
    /// whose parent is cancelling, is cancelled before its builder returns.
    fn create(&mut self, job: JobId, Recipe { kind, lazy, parent }: Recipe) -> Step {
        let mut child = Job {
            kind,
            phase: if lazy { Phase::New } else { Phase::Active },
            parent: None,
            taker: !kind.is_bare(),
            ended: false,
            sealed: false,
            causes: Vec::new(),
            nodes: Vec::new(),
            closed_to_children: false,
            closed_to_cancelling: false,
            hides_cause: false,
            lacks_list: self.tree.has_one_step_completion,
            notes: Notes::default(),
        };
        self.call.reply = Reply::Unit;
        let step = match parent {
            None => step(job, Law::Job1),
            // MUTANT: spec-kotlin-closes-early
            Some(parent) if self.tree[parent].sealed || self.tree[parent].closed_to_children => {
                self.call.next([Work::Inherit { job, parent }]);
                step(job, Law::Job4).with(Effect::Refused(parent))
            }
            Some(parent) => self.adopt(parent, job, &mut child),
        };
        self.tree.insert(job, child);
        step
    }

    fn adopt(&mut self, parent: JobId, job: JobId, child: &mut Job) -> Step {
        let (attach, can_pass_on) = (self.tree.attach, self.can_pass_failures_to(parent));
        let above = self.tree.edit(parent);
        above.nodes.push(Node::Child(job));
        child.taker |= above.taker && can_pass_on;
        let cancelling = match attach {
            Attach::Strict => {
                child.parent = Some(parent);
                above.phase == Phase::Cancelling
            }
            Attach::Kotlin => {
                self.call.next([Work::Link { job, parent }]);
                above.closed_to_cancelling
            }
        };
        self.call.next(cancelling.then_some(Work::Inherit { job, parent }));
        step(job, if cancelling && above.ended { Law::Job5 } else { Law::Job4 })
    }

    /// `CAN-2`: a child is cancelled with the exception that its parent hands down at this moment.
    fn inherit(&mut self, job: JobId, parent: JobId) -> Step {
        if let Some(step) = self.fail_if_too_late(job, parent) {
            return step;
        }
        let cause = self.tree.cancellation_from(parent);
        self.call.next([Work::Cancel(job, cause, Source::Parent(parent))]);
        step(parent, Law::Can2)
    }

    /// `JOB-4`, as Kotlin: the child learns of its parent last, and may have finished by then.
    fn link(&mut self, job: JobId, parent: JobId) -> Step {
        self.tree.edit(job).parent = Some(parent);
        self.call.next(self.tree[job].phase.is_final().then_some(Work::Detach(job)));
        step(job, Law::Job4)
    }
}

/// Cancelling.
impl Rules<'_> {
    /// `CAN-1`: a job takes causes until it is sealed. If no body is going to end it, because it has
    /// none (`JOB-10`) or was never started (`JOB-2`), the cause ends it too.
    fn cancel(&mut self, job: JobId, cause: Exception, source: Source) -> Step {
        let Job { kind, phase, ended, sealed, hides_cause, .. } = self.tree[job];
        if sealed {
            return step(job, Law::Job1);
        } else if hides_cause {
            return self.show_cause(job, Work::Cancel(job, cause, source));
        }
        let law = match phase {
            Phase::New => Law::Job2,
            _ if !kind.is_coroutine() && !ended => Law::Job10,
            _ => Law::Can1,
        };
        if law != Law::Can1 {
            self.end_body(job);
        }
        if phase == Phase::New && self.tree.attach == Attach::Kotlin {
            self.tree.edit(job).hides_cause = true;
        }
        step(job, law).with(self.add_cause(job, cause, source))
    }

    /// `JOB-2`, as Kotlin: a job that was cancelled while New reads as active until this step. No
    /// cancel goes on before it, so the one that takes it has `later` still to do.
    fn show_cause(&mut self, job: JobId, later: Work) -> Step {
        self.tree.edit(job).hides_cause = false;
        self.call.next([later]);
        step(job, Law::Job2)
    }

    /// Only the first cause is announced: down the list, then up to the parent (`EXC-3`).
    fn add_cause(&mut self, job: JobId, cause: Exception, source: Source) -> Option<Effect> {
        if self.tree[job].causes.is_empty() {
            let cancelled = self.tree.edit(job);
            cancelled.causes.push(cause);
            (cancelled.phase, cancelled.lacks_list) = (Phase::Cancelling, false);
            let first =
                if self.tree.has_safeguards() { Work::HoldForWalk } else { Work::BeginCancelWalk };
            self.call.next([first(job), Work::OfferFirst(job)]);
            if self.tree.attach == Attach::Kotlin {
                self.call.next([Work::CloseToCancelling(job)]);
            }
            return Some(Effect::Cancelled(cause, source));
        }
        if !self.tree[job].is_swayed_by(cause) {
            return None;
        }
        self.tree.edit(job).causes.push(cause);
        Some(Effect::Recorded(cause, source))
    }

    /// `JOB-4`, as Kotlin: until this step a new child is left for the walk to cancel.
    fn close_to_cancelling(&mut self, job: JobId) -> Step {
        if self.tree[job].hides_cause {
            return self.show_cause(job, Work::CloseToCancelling(job));
        }
        self.tree.edit(job).closed_to_cancelling = true;
        step(job, Law::Job4)
    }

    /// `CAN-1`: the walk covers the children and on-cancelling handlers that are listed now.
    pub(super) fn begin_cancel_walk(&mut self, job: JobId) -> Step {
        let told =
            |node: &Node| matches!(node, Node::Child(_) | Node::Handler(_, Trigger::Cancelling));
        let rest = self.tree[job].nodes.iter().copied().filter(told).rev().collect();
        self.call.next([Work::CancelWalk { job, rest, thrown: Vec::new() }]);
        step(job, Law::Can1)
    }

    /// `CAN-1`, `CAN-2`: cancels the walk's next child, depth first, or fires its next handler. Nodes
    /// that have left the list meanwhile are skipped.
    fn cancel_walk(&mut self, job: JobId, mut rest: Vec<Node>, thrown: Vec<Exception>) -> Step {
        let listed = &self.tree[job].nodes;
        let Some(node) = std::iter::from_fn(|| rest.pop()).find(|node| listed.contains(node))
        else {
            self.end_walk(job, Walk::Cancelling, thrown);
            return step(job, Law::Can1);
        };
        self.call.next([Work::CancelWalk { job, rest, thrown }]);
        match node {
            Node::Child(child) => self.inherit(child, job),
            Node::Handler(handler, _) => {
                self.unlist(job, node);
                step(job, Law::Can1).with(Effect::Fire(handler, self.tree[job].first_cause()))
            }
            Node::Waiter(_) | Node::Walker { .. } => unreachable!("a cancel walk covers neither"),
        }
    }
}

/// Failing upwards.
impl Rules<'_> {
    /// `EXC-3`: the parent hears of the first cause at once, whoever ends up delivering it.
    fn offer_first(&mut self, job: JobId) -> Step {
        self.offer(job, self.tree[job].causes[0], Law::Exc3)
    }

    /// `EXC-4`: the parent hears of the final exception. A failure that it does not accept, and that
    /// no caller is going to get, stays with the job.
    fn offer_final(&mut self, job: JobId) -> Step {
        let Job { kind, parent, .. } = self.tree[job];
        let exception = self.tree[job].final_exception().expect("only an exception is offered");
        let accepts =
            |parent: JobId| self.tree[parent].taker && !self.tree[parent].kind.is_supervisor();
        let stays = if kind.is_scoped() {
            self.tree.has_safeguards()
        } else {
            !parent.is_some_and(accepts)
        };
        if exception.is_failure() && stays {
            self.call.next([Work::Unaccepted(job, exception)]);
        }
        // MUTANT: spec-late-failure-vanishes
        self.offer(job, exception, Law::Exc4)
    }

    /// A failure cancels the parent, unless the job is scoped (`EXC-4`) or the parent is a
    /// supervisor (`EXC-5`). A cancellation never does (`CAN-3`).
    fn offer(&mut self, job: JobId, exception: Exception, law: Law) -> Step {
        match self.tree[job].parent {
            _ if !exception.is_failure() => step(job, Law::Can3),
            _ if self.tree[job].kind.is_scoped() => step(job, Law::Exc4),
            None => step(job, Law::Exc4),
            Some(parent) if self.tree[parent].kind.is_supervisor() => {
                step(job, Law::Exc5).with(Effect::Ignored(exception, parent))
            }
            Some(parent) => {
                self.call.next([Work::Cancel(parent, exception, Source::Child(job))]);
                step(job, law)
            }
        }
    }

    /// `EXC-6`: a `launch` reports the failure before it is final. `EXC-8`: other kinds hold or drop it.
    fn unaccepted(&mut self, job: JobId, failure: Exception) -> Step {
        let Job { kind, taker, .. } = self.tree[job];
        match kind {
            Kind::Launch => step(job, Law::Exc6).with(Effect::Report(failure)),
            _ if self.tree.has_safeguards() => self.owe(job, failure),
            _ if kind.is_bare() && taker => step(job, Law::Exc8).with(Effect::Dropped(failure)),
            _ => step(job, Law::Exc8).with(Effect::Held(failure)),
        }
    }
}

/// Completing.
impl Rules<'_> {
    /// `JOB-9`: one call ends the body. Its exception is a cause like any other.
    fn end(&mut self, job: JobId, exception: Option<Exception>) -> Step {
        let ended = self.tree[job].ended;
        self.call.reply = Reply::Bool(!ended);
        let failure = exception.filter(|exception| exception.is_failure());
        match (failure.filter(|_| self.tree.has_safeguards()), ended) {
            (Some(late), true) => {
                self.call.next([Work::ReportLate(job, late)]);
                return step(job, Law::Job9);
            }
            (None, true) => return step(job, Law::Job9).with(failure.map(Effect::Dropped)),
            (Some(_), false) => self.tree.edit(job).notes.has_own_failure = true,
            (None, false) => {}
        }
        self.end_body(job);
        step(job, Law::Job9)
            .with(exception.and_then(|cause| self.add_cause(job, cause, Source::Body)))
    }

    fn end_body(&mut self, job: JobId) {
        let ending = self.tree.edit(job);
        ending.ended = true;
        ending.phase = ending.phase.max(Phase::Completing);
        self.call.next([Work::Settle { job, waited: false }]);
    }

    /// `JOB-3`: waits for the oldest unfinished child, or seals the job if there is none.
    fn settle(&mut self, job: JobId, waited: bool) -> Step {
        let unfinished = self.tree[job].nodes.iter().copied().find(|&node| match node {
            // MUTANT: spec-parent-waits-for-bodies-only
            Node::Child(child) => self.tree.holds_up_parent(child),
            other => matches!(other, Node::Walker { .. }),
        });
        if let Some(Node::Walker { .. }) = unfinished {
            return self.wait_for_walk(job);
        } else if let Some(Node::Child(child)) = unfinished {
            self.call.next([Work::Wait { job, child, waited }]);
        } else if self.tree.attach == Attach::Kotlin && !self.tree[job].closed_to_children {
            self.call.next([Work::CloseToChildren(job), Work::Settle { job, waited }]);
        } else {
            return self.seal(job, waited);
        }
        step(job, Law::Job3)
    }

    /// `JOB-4`, as Kotlin: the job refuses new children from here on, even if it must still wait for one
    /// that attached since [`Self::settle`] last looked.
    fn close_to_children(&mut self, job: JobId) -> Step {
        self.tree.edit(job).closed_to_children = true;
        step(job, Law::Job4)
    }

    /// `JOB-7`: the parent adds itself to the child's list. The thread that finishes the child will
    /// go on to finish the parent.
    fn wait(&mut self, job: JobId, child: JobId, waited: bool) -> Step {
        if !self.tree.holds_up_parent(child) {
            self.call.next([Work::Settle { job, waited }]);
            return step(job, Law::Job3);
        }
        self.tree.edit(child).nodes.push(Node::Waiter(job));
        step(job, Law::Job7).with(Effect::Waits(child))
    }

    /// `EXC-1`: fixes the final exception. `EXC-2`: it suppresses the other failures.
    fn seal(&mut self, job: JobId, waited: bool) -> Step {
        self.tree.edit(job).sealed = true;
        let sealed = &self.tree[job];
        let winner = sealed.final_exception();
        self.call.next(sealed.kind.is_scoped().then_some(Work::ResumeCaller { job, waited }));
        self.call.next([Work::Publish(job)]);
        self.call.next(winner.map(|_| Work::OfferFinal(job)));

        let listed = winner
            .filter(|_| self.tree.has_safeguards())
            .map_or(&[][..], |it| self.tree.suppressed_by(it));
        let lost_out = |cause: &Exception| {
            cause.is_failure() && Some(*cause) != winner && !listed.contains(cause)
        };
        let losers: Vec<_> = sealed.causes.iter().copied().filter(lost_out).collect();
        match winner {
            Some(Exception::Failure(winner)) if !losers.is_empty() => {
                self.tree.attachments.entry(winner).or_default().suppressed.extend(losers);
                step(job, Law::Exc2)
            }
            Some(_) => step(job, Law::Exc1),
            None => step(job, Law::Job3),
        }
    }

    /// `JOB-1`: the job becomes final, and from then on shows no children.
    fn publish(&mut self, job: JobId) -> Step {
        let done = self.tree.edit(job);
        done.phase = if done.causes.is_empty() { Phase::Completed } else { Phase::Cancelled };
        done.nodes.retain(|node| !matches!(node, Node::Child(_)));
        done.lacks_list = false;
        // The final walk is queued only now. Earlier, it would catch throws from before it began
        // (`JOB-8`).
        if self.tree.has_safeguards() {
            self.call.next([Work::OrderHandlers(job)]);
        } else {
            self.call.next([Work::Detach(job), Work::FinalWalk { job, thrown: Vec::new() }]);
        }
        step(job, Law::Job1)
    }

    /// `JOB-7`: a child leaves its parent's list before its handlers run.
    pub(super) fn detach(&mut self, job: JobId) -> Step {
        if let Some(parent) = self.tree[job].parent {
            self.unlist(parent, Node::Child(job));
        }
        step(job, Law::Job7)
    }

    /// `JOB-6`: fires the oldest handler left. `JOB-7`: a waiting parent is resumed in the
    /// same order.
    fn final_walk(&mut self, job: JobId, thrown: Vec<Exception>) -> Step {
        // MUTANT: spec-handlers-newest-first
        let Some(&node) = self.tree[job].nodes.first() else {
            self.end_walk(job, Walk::Final, thrown);
            return step(job, Law::Job6);
        };
        self.unlist(job, node);
        self.call.next([Work::FinalWalk { job, thrown }]);
        match node {
            Node::Handler(handler, _) => {
                step(job, Law::Job6).with(Effect::Fire(handler, self.tree[job].final_exception()))
            }
            Node::Waiter(parent) => {
                self.call.next([Work::Settle { job: parent, waited: true }]);
                step(job, Law::Job7)
            }
            Node::Child(_) | Node::Walker { .. } => unreachable!("a final job waits for neither"),
        }
    }
}

/// Handlers and reads.
impl Rules<'_> {
    /// `JOB-6`: a handler whose moment has passed fires inside the call.
    fn register(&mut self, job: JobId, handler: HandlerId, trigger: Trigger) -> Step {
        let phase = self.tree[job].shown_phase();
        if phase.is_final() || (phase == Phase::Cancelling && trigger == Trigger::Cancelling) {
            return step(job, Law::Job6)
                .with(Effect::Fire(handler, self.tree[job].visible_cause()));
        }
        self.tree.edit(job).nodes.push(Node::Handler(handler, trigger));
        step(job, Law::Job6)
    }

    /// `JOB-6`: a handler can be withdrawn until the job is final, and not after, even if it has yet
    /// to fire.
    fn dispose(&mut self, job: JobId, handler: HandlerId) -> Step {
        if !self.tree[job].phase.is_final() {
            self.unlist(job, Node::Handler(handler, Trigger::Completion));
            self.unlist(job, Node::Handler(handler, Trigger::Cancelling));
        }
        step(job, Law::Job6)
    }

    pub(super) fn unlist(&mut self, job: JobId, node: Node) {
        if let Some(index) = self.tree[job].nodes.iter().position(|&listed| listed == node) {
            self.tree.edit(job).nodes.remove(index);
        }
    }

    pub(super) fn end_walk(&mut self, job: JobId, walk: Walk, thrown: Vec<Exception>) {
        self.call.next((!thrown.is_empty()).then_some(Work::Rethrow(job, walk, thrown)));
    }

    /// `JOB-8`: what a walk caught is wrapped. A coroutine reports that; any other job throws it.
    fn rethrow(&mut self, job: JobId, walk: Walk, mut thrown: Vec<Exception>) -> Step {
        let wrapper = Failure::Wrapper(job, walk);
        let cause = Some(thrown.remove(0));
        let attachments = self.tree.attachments.entry(wrapper).or_default();
        attachments.cause = cause;
        attachments.suppressed.extend(thrown);
        if self.tree[job].kind.is_coroutine() {
            return step(job, Law::Job8).with(Effect::Report(Exception::Failure(wrapper)));
        }
        if self.tree.has_safeguards() {
            return step(job, Law::Rust14).with(Effect::Report(Exception::Failure(wrapper)));
        }
        self.call.throw(Exception::Failure(wrapper));
        step(job, Law::Job8)
    }

    /// `JOB-4`, as Kotlin: `children` goes on to the next entry. An entry that has left the list
    /// leads only to those that were `ahead` of it then, unless a cause has closed the list: the mark
    /// of that is an entry too, which never leaves and may come anywhere.
    fn list_children(
        &mut self,
        job: JobId,
        mut passed: Vec<Node>,
        mut ahead: VecDeque<Node>,
    ) -> Step {
        let Job { ref nodes, closed_to_cancelling, .. } = self.tree[job];
        let is_unchanged = passed.last().is_some_and(|last| still_ends_with(nodes, last, &ahead));
        let has_left = !is_unchanged && passed.last().is_some_and(|last| !nodes.contains(last));
        if has_left && !closed_to_cancelling {
            passed.extend(ahead.drain(..));
        } else if !is_unchanged {
            ahead = not_in(nodes, &passed);
        }
        if let Some(next) = ahead.pop_front() {
            passed.push(next);
            self.call.next([Work::ListChildren { job, passed, ahead }]);
            return step(job, Law::Job1);
        }
        self.call.reply = Reply::Jobs(passed.iter().filter_map(Node::as_child).collect());
        step(job, Law::Job1)
    }

    /// `JOB-1`: a read sees one moment of one job.
    fn read(&mut self, job: JobId, query: Query) -> Step {
        if query == Query::Exceptions && self.tree[job].phase.is_final() {
            self.tree.note_delivery(job);
        }
        let seen = &self.tree[job];
        self.call.reply = match query {
            Query::IsActive => Reply::Bool(seen.shown_phase().is_active()),
            Query::IsCompleted => Reply::Bool(seen.phase.is_final()),
            Query::IsCancelled => Reply::Bool(seen.shown_phase().is_cancelled()),
            Query::Children => Reply::Jobs(self.tree.visible_children(job)),
            Query::Exceptions => Reply::Exceptions(match seen.final_exception() {
                Some(winner) if seen.phase.is_final() => {
                    [&[winner], self.tree.suppressed_by(winner)].concat()
                }
                _ => Vec::new(),
            }),
        };
        step(job, Law::Job1)
    }
}
