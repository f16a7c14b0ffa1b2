//! Searches every state that a few concurrent operations can reach from a tree.
//!
//! The search picks each operation as it begins, so all choices share one set of visited states.
//! Threads have no names, and exceptions and handlers are numbered by their job, so that schedules
//! which differ only in those meet. States are compared exactly.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::invariants::Ledger;
use super::{Broken, ops};
use crate::Law;
use crate::job::call::Work;
use crate::job::{
    Attach, Call, Effect, Exception, HandlerId, JobId, Kind, Node, Op, Phase, Semantics, Step,
    Tree, Trigger,
};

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
    /// Takes a step that no other thread can affect or notice together with the one before it.
    pub fuse: bool,
}

/// What a search covered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub states: u64,
    /// The states among them in which no work is pending.
    pub at_rest: u64,
    /// How many steps applied each law.
    pub fired: BTreeMap<Law, u64>,
}

/// Checks the invariants and termination from the tree that `setup` builds.
pub fn model_check(setup: &[Op], bounds: Bounds) -> Result<Counts, Broken> {
    let mut search = Search {
        bounds,
        visited: FxHashMap::default(),
        layer: Vec::new(),
        path: Vec::new(),
        keep: true,
        counts: Counts::default(),
    };
    search.run(setup).map(|()| search.counts.clone()).map_err(|broken| Broken {
        trace: search.path.iter().map(Move::to_string).collect(),
        visited: search.counts.states + 1,
        ..broken
    })
}

const THROWER: HandlerId = HandlerId(2);
/// More steps than any call on a small tree takes.
const LONGEST_CALL: usize = 1000;

#[derive(Clone, Hash)]
struct State {
    tree: Tree,
    /// Sorted.
    calls: Vec<Call>,
    ledger: Ledger,
}

#[derive(Clone, Copy)]
enum Move {
    Begin(Op),
    Step(Step),
}

impl std::fmt::Display for Move {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Move::Begin(op) => write!(f, "a thread calls {op}"),
            Move::Step(Step { job, law, effect: None }) => write!(f, "  {law} on {job}"),
            Move::Step(Step { job, law, effect: Some(effect) }) => {
                write!(f, "  {law} on {job}: {effect:?}")
            }
        }
    }
}

struct Search {
    bounds: Bounds,
    /// Whether the search has left each state. Meeting one that it has not left is a cycle.
    visited: FxHashMap<Box<[u8]>, bool>,
    /// The states first reached with the current number of operations, and how.
    layer: Vec<(State, Vec<Move>)>,
    path: Vec<Move>,
    /// Whether more operations will follow this layer.
    keep: bool,
    counts: Counts,
}

impl Search {
    /// Goes layer by layer, as a state reached with fewer operations covers itself reached with more.
    fn run(&mut self, setup: &[Op]) -> Result<(), Broken> {
        let mut state = State {
            tree: Tree::under(self.bounds.semantics, self.bounds.attach),
            calls: Vec::new(),
            ledger: Ledger::default(),
        };
        setup.iter().try_for_each(|&op| self.run_alone(&mut state, op))?;
        self.visit(state)?;
        for begun in 1..=self.bounds.operations {
            self.keep = begun < self.bounds.operations;
            for (state, path) in std::mem::take(&mut self.layer) {
                self.path = path;
                for op in self.choices(&state) {
                    let (mut next, depth) = (state.clone(), self.path.len());
                    let call = self.begin(&mut next, op);
                    self.advance(next, call)?;
                    self.path.truncate(depth);
                }
            }
        }
        Ok(())
    }

    fn visit(&mut self, state: State) -> Result<(), Broken> {
        let key = Key::of(&state);
        match self.visited.get(&key[..]) {
            Some(true) => return Ok(()),
            Some(false) => return Err(endless()),
            None => self.visited.insert(key[..].into(), false),
        };
        self.counts.states += 1;
        let depth = self.path.len();
        for index in 0..state.calls.len() {
            let mut next = state.clone();
            let call = next.calls.remove(index);
            self.advance(next, call)?;
            self.path.truncate(depth);
        }
        if state.calls.is_empty() {
            self.counts.at_rest += 1;
            self.wind_up(state.clone())?;
            self.path.truncate(depth);
        }
        *self.visited.get_mut(&key[..]).expect("inserted above") = true;
        if self.keep {
            self.layer.push((state, self.path.clone()));
        }
        Ok(())
    }

    /// Steps `call`, which has been taken out of `state`, and visits the result.
    fn advance(&mut self, mut state: State, mut call: Call) -> Result<(), Broken> {
        self.step(&mut state, &mut call)?;
        self.step_while(&mut state, &mut call, |search, state, work| {
            search.bounds.fuse && search.is_private(state, work)
        })?;
        if call.reply().is_none() {
            call.reply = crate::job::Reply::Unit;
            state.calls.push(call);
            state.calls.sort_unstable();
        }
        self.visit(state)
    }

    /// Ends every job that is left, oldest first.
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
        self.path.push(Move::Begin(op));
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
        self.path.push(Move::Step(step));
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
            // These do nothing now, and never will.
            Work::Cancel(job, cause, _) => {
                tree[job].sealed
                    || (tree[job].phase.is_cancelled() && !tree[job].is_swayed_by(cause))
            }
            // Under Rust's semantics a final child can hold up its parent, and a caller can go at any time.
            Work::Wait { .. } | Work::Detach(_) | Work::Settle { .. } | Work::Unaccepted(..)
                if tree.has_safeguards() =>
            {
                false
            }
            Work::FinalWalk { job, .. } if tree.has_safeguards() => tree[job].nodes.is_empty(),
            Work::Wait { child, .. } => tree[child].phase.is_final(),
            // These read only what no longer changes.
            Work::OfferFirst(job) | Work::OfferFinal(job) => !state.is_being_linked(job),
            Work::Unaccepted(..) | Work::Rethrow(..) | Work::ResumeCaller { .. } => true,
            Work::FinalWalk { job, .. } => !tree[job].nodes.iter().any(suspension),
            // Every rule passes over a final child, listed or not.
            Work::Detach(_) => true,
            Work::CancelWalk { ref rest, .. } => !rest.iter().any(suspension),
            Work::Settle { job, .. } => {
                tree[job].children().any(|child| !tree[child].phase.is_final())
            }
            // These matter only to a child that is yet to attach.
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

/// All that `Hash` writes of a value, which for derived implementations is the whole value.
struct Key(Vec<u8>);

impl Key {
    fn of(value: &impl Hash) -> Vec<u8> {
        let mut key = Key(Vec::with_capacity(256));
        value.hash(&mut key);
        key.0
    }
}

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn write_u8(&mut self, small: u8) {
        self.0.push(small);
    }

    fn write_usize(&mut self, small: usize) {
        self.0.push(u8::try_from(small).expect("a searched state holds only small numbers"));
    }

    fn write_u32(&mut self, small: u32) {
        self.write_usize(small as usize);
    }

    fn finish(&self) -> u64 {
        unreachable!("a key is read whole")
    }
}
