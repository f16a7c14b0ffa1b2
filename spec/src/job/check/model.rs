//! Checks the invariants in every state that a few concurrent operations can reach from a tree.
//!
//! The search picks each operation as it begins, so all choices share one set of visited states.
//! Threads have no names, and exceptions and handlers are numbered by their job, so that schedules
//! which differ only in those reach equal states.

use super::invariants::Ledger;
use super::{Broken, ops};
use crate::Law;
use crate::job::call::Work;
use crate::job::{
    Attach, Call, Effect, Exception, HandlerId, JobId, Kind, Node, Op, Phase, Semantics, Step,
    Tree, Trigger,
};
use crate::search::{Counts, Order, Search, StateId, key_of};

/// How far a search goes.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub attach: Attach,
    pub semantics: Semantics,
    /// The most jobs, counting those that the operations attach.
    pub jobs: usize,
    /// How many operations run, overlapping in every way.
    pub operations: usize,
    /// Adds timeouts, bodies that end with a cancellation or with one shared failure, and handlers
    /// that throw.
    pub rich: bool,
    /// Joins each private step, which no other thread can affect or notice, to the step before it.
    pub fuse: bool,
}

/// Checks the invariants and termination from the tree that `setup` builds.
pub fn model_check(setup: &[Op], bounds: Bounds) -> Result<Counts, Broken> {
    let (search, counts) = (Search::new(Order::BreadthFirst), Counts::default());
    let mut checker = Checker { bounds, search, counts, at: None, log: Vec::new() };
    match checker.run(setup) {
        Ok(()) => Ok(checker.counts),
        Err(broken) => Err(Broken {
            visited: checker.counts.states + 1,
            trace: checker.trace(setup),
            ..broken
        }),
    }
}

/// The handler that throws whenever it fires.
const THROWER: HandlerId = HandlerId(2);
/// More steps than any call on a small tree takes.
const LONGEST_CALL: usize = 1000;

#[derive(Clone, Hash)]
struct State {
    tree: Tree,
    /// The calls under way, sorted.
    calls: Vec<Call>,
    ledger: Ledger,
}

/// An edge of the search.
#[derive(Clone, Copy)]
enum Move {
    /// A thread begins the operation with this index in [`Checker::choices`], and takes its first step.
    Begin(u32),
    /// The call with this index takes a step.
    Continue(u32),
}

/// A line of a trace.
enum Line {
    Begin(Op),
    Step(Step),
}

impl std::fmt::Display for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Line::Begin(op) => write!(f, "a thread calls {op}"),
            Line::Step(Step { job, law, effect: None }) => write!(f, "  {law} on {job}"),
            Line::Step(Step { job, law, effect: Some(effect) }) => {
                write!(f, "  {law} on {job}: {effect:?}")
            }
        }
    }
}

struct Checker {
    bounds: Bounds,
    search: Search<Box<[u8]>, State, Move>,
    counts: Counts,
    /// The state that is being left, or none during the set-up.
    at: Option<StateId>,
    /// What has happened since that state.
    log: Vec<Line>,
}

impl Checker {
    /// Begins one more operation in each round, from the states that the round before reached first.
    /// A state that was reached with fewer operations need not be visited again with more.
    fn run(&mut self, setup: &[Op]) -> Result<(), Broken> {
        let (start, mut newest) = (self.set_up(setup)?, Vec::new());
        self.search.start(key_of(&start), [start]);
        self.visit_new_states(|id, state| newest.push((id, state)))?;
        for rounds_left in (0..self.bounds.operations).rev() {
            for (from, state) in std::mem::take(&mut newest) {
                for (index, op) in (0..).zip(self.choices(&state)) {
                    self.leave(from);
                    let next = self.after_beginning(state.clone(), op)?;
                    self.search.reach(from, Move::Begin(index), key_of(&next), [next]);
                    self.visit_new_states(|id, state| {
                        newest.extend((rounds_left > 0).then_some((id, state)));
                    })?;
                }
            }
        }
        let cycle = self.search.graph.state_on_cycle(|edge| matches!(edge, Move::Continue(_)));
        let Some(state) = cycle else { return Ok(()) };
        self.leave(state);
        Err(endless())
    }

    /// Runs the calls under way to their ends in every order, and gives each new state to `keep`.
    fn visit_new_states(&mut self, mut keep: impl FnMut(StateId, State)) -> Result<(), Broken> {
        while let Some((from, state)) = self.search.next_move() {
            self.counts.states += 1;
            for index in 0..state.calls.len() as u32 {
                self.leave(from);
                let next = self.after_continuing(state.clone(), index)?;
                self.search.reach(from, Move::Continue(index), key_of(&next), [next]);
            }
            if state.calls.is_empty() {
                self.counts.at_rest += 1;
                self.leave(from);
                self.wind_up(state.clone())?;
            }
            keep(from, state);
        }
        Ok(())
    }

    fn leave(&mut self, state: StateId) {
        self.at = Some(state);
        self.log.clear();
    }

    /// The steps that led to a failure. Edges do not hold their steps, so the path is taken again.
    fn trace(&mut self, setup: &[Op]) -> Vec<String> {
        let last = std::mem::take(&mut self.log);
        if let Some(at) = self.at {
            let path = Vec::from_iter(self.search.graph.path_to(at).copied());
            let mut state = self.set_up(setup);
            for edge in path {
                state = state.and_then(|state| match edge {
                    Move::Begin(index) => {
                        let op = self.choices(&state)[index as usize];
                        self.after_beginning(state, op)
                    }
                    Move::Continue(index) => self.after_continuing(state, index),
                });
            }
            assert!(state.is_ok(), "the search has taken this path");
        }
        self.log.iter().chain(&last).map(Line::to_string).collect()
    }

    fn set_up(&mut self, setup: &[Op]) -> Result<State, Broken> {
        let tree = Tree::under(self.bounds.semantics, self.bounds.attach);
        let mut state = State { tree, calls: Vec::new(), ledger: Ledger::default() };
        setup.iter().try_for_each(|&op| self.run_alone(&mut state, op))?;
        Ok(state)
    }

    fn after_beginning(&mut self, mut state: State, op: Op) -> Result<State, Broken> {
        let call = self.begin(&mut state, op);
        self.advance(state, call)
    }

    fn after_continuing(&mut self, mut state: State, index: u32) -> Result<State, Broken> {
        let call = state.calls.remove(index as usize);
        self.advance(state, call)
    }

    /// Takes a step of `call`, which is not among the state's calls, and the private steps after it.
    fn advance(&mut self, mut state: State, mut call: Call) -> Result<State, Broken> {
        self.step(&mut state, &mut call)?;
        self.step_while(&mut state, &mut call, |checker, state, work| {
            checker.bounds.fuse && checker.is_private(state, work)
        })?;
        if call.reply().is_none() {
            // No invariant reads a reply, so states need not differ in one.
            call.reply = crate::job::Reply::Unit;
            state.calls.push(call);
            state.calls.sort_unstable();
        }
        Ok(state)
    }

    /// Checks a state at rest, and again as each job that is left is ended, oldest first.
    fn wind_up(&mut self, mut state: State) -> Result<(), Broken> {
        state.ledger.at_rest(&state.tree)?;
        let left: Vec<_> =
            state.tree.jobs().filter(|(_, job)| !job.ended).map(|(id, _)| id).collect();
        for job in left {
            self.run_alone(&mut state, Op::Start(job))?;
            self.run_alone(&mut state, Op::End(job, None))?;
            state.ledger.at_rest(&state.tree)?;
        }
        if state.tree.has_safeguards() {
            let jobs: Vec<_> = state.tree.jobs().map(|(id, _)| id).collect();
            jobs.into_iter().try_for_each(|job| self.run_alone(&mut state, Op::Release(job)))?;
        }
        state.ledger.at_end(&state.tree)
    }

    fn begin(&mut self, state: &mut State, op: Op) -> Call {
        self.log.push(Line::Begin(op));
        state.ledger.begin(&state.tree, op);
        Call::new(op)
    }

    fn run_alone(&mut self, state: &mut State, op: Op) -> Result<(), Broken> {
        let mut call = self.begin(state, op);
        self.step_while(state, &mut call, |_, _, _| true)
    }

    fn step_while(
        &mut self,
        state: &mut State,
        call: &mut Call,
        wanted: impl Fn(&Self, &State, &Work) -> bool,
    ) -> Result<(), Broken> {
        for _ in 0..LONGEST_CALL {
            if !call.pending.last().is_some_and(|work| wanted(self, state, work)) {
                return Ok(());
            }
            self.step(state, call)?;
        }
        Err(endless())
    }

    fn step(&mut self, state: &mut State, call: &mut Call) -> Result<(), Broken> {
        let before = state.tree.clone();
        let step = state.tree.step(call).expect("work is pending");
        self.log.push(Line::Step(step));
        *self.counts.fired.entry(step.law).or_default() += 1;
        if let Some(Effect::Fire(THROWER, _)) = step.effect {
            call.throw(Exception::failure(100 + step.job.0));
        }
        state.ledger.after_step(&before, step, &state.tree)
    }

    /// The operations that a thread could call now. It can name only jobs whose builder has returned.
    fn choices(&self, state: &State) -> Vec<Op> {
        let attaching = state.pending().filter(|work| matches!(work, Work::Create(..))).count();
        let jobs = state.tree.jobs().count() + attaching;
        let mut choices = Vec::new();
        for (id @ JobId(n), job) in state.tree.jobs().filter(|(id, _)| !state.is_being_linked(*id))
        {
            choices.extend([ops::start(n), ops::cancel(n)]);
            choices.extend(self.bounds.rich.then_some(ops::time_out(n)));
            choices.extend(state.tree.has_safeguards().then_some(Op::Release(id)));
            if job.phase != Phase::New {
                choices.extend([ops::end(n), ops::fail(n)]);
                let others =
                    [Exception::Cancellation(n), Exception::Timeout(100), Exception::failure(99)];
                choices.extend(
                    others.iter().filter(|_| self.bounds.rich).map(|&e| Op::End(id, Some(e))),
                );
            }
            let handlers = [
                (0, Trigger::Completion),
                (1, Trigger::Cancelling),
                (THROWER.0, Trigger::Completion),
            ];
            for &(handler, trigger) in &handlers[..2 + usize::from(self.bounds.rich)] {
                let handler = HandlerId(handler);
                if state.pending().any(|work| *work == Work::List(id, handler, trigger)) {
                    continue;
                }
                let listed = job.nodes.contains(&Node::Handler(handler, trigger));
                choices.push(if listed {
                    Op::Dispose(id, handler)
                } else {
                    Op::Register(id, handler, trigger)
                });
            }
            if jobs < self.bounds.jobs {
                choices
                    .extend([Kind::Job, Kind::Launch].map(|kind| ops::child(jobs as u32, kind, n)));
            }
        }
        choices
    }

    /// Whether doing `work` now rather than later changes nothing that another step depends on.
    fn is_private(&self, state: &State, work: &Work) -> bool {
        let tree = &state.tree;
        let suspension = |node: &Node| matches!(node, Node::Handler(_, Trigger::Cancelling));
        match *work {
            Work::Cancel(job, ..) | Work::CloseToCancelling(job) if tree[job].hides_cause => false,
            // A cancel that would do nothing now never will.
            Work::Cancel(job, cause, _) => {
                tree[job].sealed
                    || (tree[job].phase.is_cancelled() && !tree[job].is_swayed_by(cause))
            }
            // Under Rust's semantics a final child can hold up its parent, and a caller can go at
            // any time.
            Work::Wait { .. } | Work::Detach(_) | Work::Settle { .. } | Work::Unaccepted(..)
                if tree.has_safeguards() =>
            {
                false
            }
            Work::FinalWalk { job, .. } if tree.has_safeguards() => tree[job].nodes.is_empty(),
            Work::Wait { child, .. } => tree[child].phase.is_final(),
            // These steps read only what no longer changes.
            Work::OfferFirst(job) | Work::OfferFinal(job) => !state.is_being_linked(job),
            Work::Unaccepted(..) | Work::Rethrow(..) | Work::ResumeCaller { .. } => true,
            Work::FinalWalk { job, .. } => !tree[job].nodes.iter().any(suspension),
            // Every rule passes over a final child, listed or not.
            Work::Detach(_) => true,
            Work::CancelWalk { ref rest, .. } => !rest.iter().any(suspension),
            Work::Settle { job, .. } => {
                tree[job].children().any(|child| !tree[child].phase.is_final())
            }
            // These steps matter only to a child that is yet to attach.
            Work::BeginCancelWalk(_) | Work::CloseToCancelling(_) | Work::CloseToChildren(_) => {
                tree.jobs().count() >= self.bounds.jobs
            }
            _ => false,
        }
    }
}

impl State {
    fn pending(&self) -> impl Iterator<Item = &Work> {
        self.calls.iter().flat_map(|call| &call.pending)
    }

    fn is_being_linked(&self, child: JobId) -> bool {
        self.pending().any(|work| matches!(*work, Work::Link { job, .. } if job == child))
    }
}

fn endless() -> Broken {
    Broken::new(Law::Job3, "pending work goes on for ever")
}
