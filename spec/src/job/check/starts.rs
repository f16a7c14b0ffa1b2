//! Derives from the spec the states that races start from, and the operations that race there.

use super::{Scenario, ops};
use crate::job::{
    Attach, Call, Exception, JobId, Kind, Node, Op, Phase, Query, Recipe, Tree, Trigger,
};
use crate::search::{Order, Search};

/// The set-up of every tree of exactly `jobs` jobs, up to the order of sibling leaves. Jobs with
/// children take each of `inner`, and the others each of `leaves`, lazy too where they can be.
pub fn trees(jobs: u32, inner: &[Kind], leaves: &[Kind]) -> Vec<Vec<Op>> {
    let mut shapes = vec![vec![None]];
    for job in 1..jobs {
        // Numbering breadth first gives each ordered shape once.
        let grow = |shape: &Vec<Option<u32>>| {
            let lowest = shape[shape.len() - 1].unwrap_or(0);
            (lowest..job).map(|parent| [&shape[..], &[Some(parent)]].concat()).collect::<Vec<_>>()
        };
        shapes = shapes.iter().flat_map(grow).collect();
    }
    shapes.iter().flat_map(|shape| fill(shape, inner, leaves)).collect()
}

fn fill(parents: &[Option<u32>], inner: &[Kind], leaves: &[Kind]) -> Vec<Vec<Op>> {
    let is_leaf = |job: u32| !parents.contains(&Some(job));
    let mut setups = vec![Vec::new()];
    for (job, parent) in (0..).zip(parents) {
        let kinds = if is_leaf(job) { leaves } else { inner };
        let lazy = kinds
            .iter()
            .filter(|kind| is_leaf(job) && kind.can_be_lazy())
            .map(|&kind| (kind, true));
        let recipes = kinds.iter().map(|&kind| (kind, false)).chain(lazy);
        let recipes: Vec<_> =
            recipes.map(|(kind, lazy)| Recipe { kind, lazy, parent: parent.map(JobId) }).collect();
        let mut longer = Vec::new();
        for setup in &setups {
            let mirrors = |recipe: &Recipe| match setup.last() {
                Some(Op::Create(last, before)) => {
                    is_leaf(job)
                        && is_leaf(last.0)
                        && before.parent == recipe.parent
                        && recipe < before
                }
                _ => false,
            };
            let kept = recipes.iter().filter(|recipe| !mirrors(recipe));
            longer.extend(
                kept.map(|&recipe| [&setup[..], &[Op::Create(JobId(job), recipe)]].concat()),
            );
        }
        setups = longer;
    }
    setups
}

/// Which operations are in play, beyond start, cancel, complete and fail.
#[derive(Clone, Copy, Debug)]
pub struct Alphabet {
    /// Registering and disposing handlers of both kinds.
    pub handlers: bool,
    /// Cancelling with a timeout, which unlike a plain cancellation counts when it is not first.
    pub timeouts: bool,
    /// Reading flags, exceptions and children.
    pub reads: bool,
    /// Dropping the handle that could ask for a job's result.
    pub releases: bool,
    /// The kinds of child that may be attached.
    pub attach: &'static [Kind],
}

impl Alphabet {
    /// Only start, cancel, complete and fail.
    pub const BASIC: Self =
        Self { handlers: false, timeouts: false, reads: false, releases: false, attach: &[] };
}

/// A state at rest, and the calls on one thread that build it.
#[derive(Clone, Debug)]
pub struct Start {
    pub setup: Vec<Op>,
    pub tree: Tree,
}

/// One job's part in the *kind* of a state. Two states are of one kind if their jobs agree in all
/// this; they may differ in which exceptions they hold, and in the order of their lists.
#[derive(PartialEq, Eq, Hash)]
struct Features {
    kind: Kind,
    parent: Option<JobId>,
    phase: Phase,
    ended: bool,
    failed: bool,
    completion_handler: bool,
    cancelling_handler: bool,
    waited_for: bool,
}

fn kind_of(tree: &Tree) -> Vec<Features> {
    let features = |(_, job): (_, &crate::job::Job)| {
        let has = |wanted| {
            job.nodes
                .iter()
                .any(|node| matches!(node, Node::Handler(_, trigger) if *trigger == wanted))
        };
        Features {
            kind: job.kind,
            parent: job.parent,
            phase: job.phase,
            ended: job.ended,
            failed: job.causes.iter().any(|cause| cause.is_failure()),
            completion_handler: has(Trigger::Completion),
            cancelling_handler: has(Trigger::Cancelling),
            waited_for: job.nodes.iter().any(|node| matches!(node, Node::Waiter(_))),
        }
    };
    tree.jobs().map(features).collect()
}

/// One state of each kind that calls on one thread can reach from `trees`, shortest set-up first.
///
/// A final job has left its tree, so only a lone job may be final.
pub fn starts(trees: &[Vec<Op>], handlers: bool) -> Vec<Start> {
    let (mut search, mut starts) = (Search::new(Order::BreadthFirst), Vec::new());
    for start in trees.iter().map(|setup| Start::new(setup)) {
        search.start(kind_of(&start.tree), [start]);
    }
    while let Some((from, start)) = search.next_move() {
        let jobs = || start.tree.jobs();
        if jobs().count() == 1 || jobs().all(|(_, job)| !job.phase.is_final()) {
            for ops in start.moves(Alphabet { handlers, ..Alphabet::BASIC }, 0) {
                let next = start.after(&ops);
                search.reach(from, (), kind_of(&next.tree), [next]);
            }
            starts.push(start);
        }
    }
    starts
}

impl Start {
    /// The state that calls on one thread build.
    pub fn new(setup: &[Op]) -> Start {
        Start { setup: Vec::new(), tree: Tree::new(Attach::Strict) }.after(setup)
    }

    /// The state after more calls on one thread.
    pub fn after(&self, ops: &[Op]) -> Start {
        let mut next = self.clone();
        for &op in ops {
            let mut call = Call::new(op);
            while next.tree.step(&mut call).is_some() {}
            next.setup.push(op);
        }
        next
    }

    /// What `thread` can do here. Each move is one operation, except that an attach then reads whether
    /// the child is active. The jobs, handlers and exceptions that a move makes are new.
    pub fn moves(&self, alphabet: Alphabet, thread: u32) -> Vec<Vec<Op>> {
        let fresh = if thread == 0 { self.setup.len() as u32 } else { 20 + thread };
        let newcomer = self.tree.jobs().count() as u32 + thread.saturating_sub(1);
        let mut moves = Vec::new();
        for (id @ JobId(n), job) in self.tree.jobs() {
            let mut single = vec![Op::Cancel(id, Exception::Cancellation(fresh))];
            single.extend(alphabet.timeouts.then_some(Op::Cancel(id, Exception::Timeout(fresh))));
            if job.phase == Phase::New {
                single.push(ops::start(n));
            } else if !(job.kind.is_coroutine() && job.ended) {
                single.extend([ops::end(n), Op::End(id, Some(Exception::failure(fresh)))]);
            }
            if alphabet.handlers {
                single.extend([ops::on_completion(n, fresh), ops::on_cancelling(n, fresh)]);
                single.extend(job.nodes.iter().filter_map(|node| match node {
                    Node::Handler(handler, _) => Some(Op::Dispose(id, *handler)),
                    _ => None,
                }));
            }
            single.extend(alphabet.releases.then_some(Op::Release(id)));
            if alphabet.reads {
                use Query::{Children, Exceptions, IsActive, IsCancelled, IsCompleted};
                single.extend(
                    [IsActive, IsCompleted, IsCancelled, Exceptions, Children]
                        .map(|query| ops::read(n, query)),
                );
            }
            moves.extend(single.into_iter().map(|op| vec![op]));
            let attach =
                |&kind| vec![ops::child(newcomer, kind, n), ops::read(newcomer, Query::IsActive)];
            moves.extend(alphabet.attach.iter().map(attach));
        }
        moves
    }

    /// Every way for `threads` threads to make one move each, up to the order of the threads. Left out
    /// are those that end one coroutine's body twice, or release one job twice, which no program can.
    pub fn races(&self, alphabet: Alphabet, threads: u32) -> Vec<Scenario> {
        let mut races: Vec<(usize, Vec<Vec<Op>>)> = vec![(0, Vec::new())];
        for thread in 1..=threads {
            let moves = self.moves(alphabet, thread);
            let extend = |(lowest, race): &(usize, Vec<Vec<Op>>)| {
                (*lowest..moves.len())
                    .map(|i| (i, [race, &moves[i..=i]].concat()))
                    .collect::<Vec<_>>()
            };
            races = races.iter().flat_map(extend).collect();
        }
        let possible = |race: &Vec<Vec<Op>>| {
            let calls = || race.iter().map(|ops| ops[0]);
            let ends =
                |job| calls().filter(|op| matches!(*op, Op::End(ended, _) if ended == job)).count();
            let releases = |job| calls().filter(|op| *op == Op::Release(job)).count();
            !self
                .tree
                .jobs()
                .any(|(id, job)| job.kind.is_coroutine() && ends(id) > 1 || releases(id) > 1)
        };
        let scenario =
            |threads| Scenario { setup: self.setup.clone(), threads, ..Scenario::default() };
        races.into_iter().map(|(_, race)| race).filter(possible).map(scenario).collect()
    }
}
