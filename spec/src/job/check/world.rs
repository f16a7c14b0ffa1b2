//! Runs a scenario on the spec.

use std::collections::BTreeSet;

use super::Scenario;
use crate::job::{Attach, Call, Callback, Event, Op, Step, Tree};
use crate::search::{Order, Search};

/// What each thread saw, with no order between threads.
pub type Outcome = Vec<Vec<Event>>;

/// A scenario part of the way through.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct World {
    pub tree: Tree,
    /// What each thread has yet to do, the next thing last.
    pub threads: Vec<Vec<Todo>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Todo {
    Begin(Op),
    Run(Call, Op),
    Throw(crate::job::Exception),
    /// Thread 0 lets the others run to their ends.
    Race,
}

impl World {
    pub fn new(scenario: &Scenario, attach: Attach) -> Self {
        let todo = |ops: &[Op]| ops.iter().rev().map(|&op| Todo::Begin(op)).collect::<Vec<_>>();
        let main = [todo(&scenario.finish), vec![Todo::Race], todo(&scenario.setup)].concat();
        let racers = scenario.threads.iter().map(|ops| todo(ops));
        Self {
            tree: Tree::under(scenario.semantics, attach),
            threads: [main].into_iter().chain(racers).collect(),
        }
    }

    /// The threads that can move.
    pub fn ready(&self) -> Vec<usize> {
        let busy = |thread: &usize| !self.threads[*thread].is_empty();
        let racers: Vec<_> = (1..self.threads.len()).filter(busy).collect();
        match self.threads[0].last() {
            None => Vec::new(),
            Some(Todo::Race) if !racers.is_empty() => racers,
            Some(_) => vec![0],
        }
    }

    /// Moves a ready thread on by one step or event.
    pub fn advance(&mut self, scenario: &Scenario, thread: usize) -> (Option<Step>, Option<Event>) {
        let todo = &mut self.threads[thread];
        match todo.pop().expect("the thread is ready") {
            Todo::Race => (None, None),
            Todo::Begin(op) => {
                todo.push(Todo::Run(Call::new(op), op));
                (None, Some(Event::Call(op)))
            }
            Todo::Throw(exception) => {
                let Some(Todo::Run(call, _)) = todo.last_mut() else {
                    unreachable!("a call fired it")
                };
                call.throw(exception);
                (None, Some(Event::Throw(exception)))
            }
            Todo::Run(mut call, op) => {
                let Some(step) = self.tree.step(&mut call) else {
                    let reply = call.reply().map(|reply| self.tree.observe_reply(reply));
                    return (None, reply.map(Event::Return));
                };
                while self.tree.is_amid_step(&call) {
                    self.tree.step(&mut call);
                }
                todo.push(Todo::Run(call, op));
                let event = self.tree.observe(step).map(Event::Callback);
                if let Some(Event::Callback(Callback::Fire(_, handler, _))) = event
                    && let Some(reaction) = scenario.reaction(handler)
                {
                    todo.extend(reaction.throws.map(Todo::Throw));
                    todo.extend(reaction.calls.iter().rev().map(|&op| Todo::Begin(op)));
                }
                (Some(step), event)
            }
        }
    }
}

/// Every outcome that the spec allows a runtime. Strict attach takes `children` as atomic.
pub fn outcomes(scenario: &Scenario, attach: Attach) -> BTreeSet<Outcome> {
    outcomes_from(World::new(scenario, attach), scenario)
}

/// Every outcome that the spec says kotlinx.coroutines itself can give.
pub fn kotlin_outcomes(scenario: &Scenario) -> BTreeSet<Outcome> {
    let World { tree, threads } = World::new(scenario, Attach::Kotlin);
    outcomes_from(World { tree: tree.with_one_step_completion(), threads }, scenario)
}

fn outcomes_from(world: World, scenario: &Scenario) -> BTreeSet<Outcome> {
    let (mut search, mut outcomes) = (Search::new(Order::DepthFirst), BTreeSet::new());
    let ready = world.ready();
    search.start((vec![Vec::new(); world.threads.len()], world), ready);
    while let Some((from, thread)) = search.next_move() {
        let ((mut seen, mut world), mut ready) = (search[from].clone(), vec![thread]);
        while let [only] = ready[..] {
            seen[only].extend(world.advance(scenario, only).1);
            ready = world.ready();
        }
        if ready.is_empty() {
            outcomes.insert(seen);
        } else {
            search.reach(from, (), (seen, world), ready);
        }
    }
    outcomes
}
