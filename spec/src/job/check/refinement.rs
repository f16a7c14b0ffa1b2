//! Checks that one way of attaching children can show every behaviour that another can.

use std::collections::BTreeSet;

use super::ops::{cancel, child, end, fail, read, root};
use super::world::{Todo, World};
use super::{Broken, Scenario};
use crate::Law;
use crate::job::{Attach, Event, JobId, Kind, Op, Query};
use crate::search::{Graph, Order, Search, StateId};

/// The recorded program `race-two-attachers`: the last child finishes while two more attach.
pub fn two_attachers() -> Scenario {
    let attach = |job| [child(job, Kind::Job, 0), read(job, Query::IsActive)];
    let setup = [root(0, Kind::Job), child(1, Kind::Job, 0), end(0)];
    let race = Scenario::new(&setup, &[&attach(2), &attach(3), &[end(1)]]);
    Scenario { finish: vec![read(0, Query::IsCompleted)], ..race }
}

/// Every race of an attach with `others` more operations, on a parent with no child or one.
pub fn refinement_scenarios(parents: &[Kind], others: usize) -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    for &parent in parents {
        let alone = vec![root(0, parent)];
        let active = vec![root(0, parent), child(1, Kind::Launch, 0)];
        let completing = [&active[..], &[end(0)]].concat();
        for (setup, rivals) in [
            (alone, vec![cancel(0), end(0), fail(0), child(3, Kind::Launch, 0)]),
            (active, vec![cancel(0), end(0), end(1), fail(1)]),
            (completing, vec![cancel(0), end(1), fail(1), child(3, Kind::Launch, 0)]),
        ] {
            for chosen in
                (0..1u32 << rivals.len()).filter(|set| set.count_ones() as usize == others)
            {
                let rivals = rivals.iter().enumerate().filter(|(i, _)| chosen >> i & 1 == 1);
                let racers = rivals.map(|(_, &op)| op).chain([child(2, Kind::Job, 0)]);
                let threads = racers.map(|op| vec![op]).collect();
                let mut scenario =
                    Scenario { setup: setup.clone(), threads, ..Scenario::default() }.finished();
                // Reads of the flags would add nothing, since each label has them all.
                use Query::{IsActive, IsCancelled, IsCompleted};
                scenario
                    .finish
                    .retain(|op| !matches!(op, Op::Read(_, IsActive | IsCancelled | IsCompleted)));
                scenarios.push(scenario);
            }
        }
    }
    scenarios
}

/// What an observer who reads every flag at every moment notices of one move.
#[derive(Clone, PartialEq)]
struct Label {
    event: Option<(usize, Event)>,
    flags: Vec<(JobId, [bool; 3])>,
}

/// The flags of each job whose builder has returned. Nobody holds the others yet.
fn flags(world: &World) -> Vec<(JobId, [bool; 3])> {
    let being_made = |job: JobId| {
        world
            .threads
            .iter()
            .flatten()
            .any(|todo| matches!(todo, Todo::Run(_, Op::Create(made, _)) if *made == job))
    };
    let held = world.tree.jobs().filter(|(id, _)| !being_made(*id));
    let shown = held.map(|(id, job)| (id, job.shown_phase()));
    shown.map(|(id, it)| (id, [it.is_active(), it.is_final(), it.is_cancelled()])).collect()
}

/// The state graph of a scenario, which starts in state 0. A move that nobody notices has no label.
fn graph_of(scenario: &Scenario, attach: Attach) -> Graph<Option<Label>> {
    let (mut search, start) = (Search::new(Order::DepthFirst), World::new(scenario, attach));
    search.start(start.clone(), start.ready());
    while let Some((from, thread)) = search.next_move() {
        let mut next = search[from].clone();
        let event = next.advance(scenario, thread).1.map(|event| (thread, event));
        let (label, ready) = (Label { event, flags: flags(&next) }, next.ready());
        let is_noticed = label.event.is_some() || label.flags != flags(&search[from]);
        search.reach(from, is_noticed.then_some(label), next, ready);
    }
    search.graph
}

/// The `open` states and all that moves with no label lead to, sorted.
fn closure(graph: &Graph<Option<Label>>, mut open: Vec<StateId>) -> Vec<StateId> {
    let mut states = BTreeSet::new();
    while let Some(state) = open.pop() {
        if states.insert(state) {
            open.extend(graph.edges[state].iter().filter(|it| it.label.is_none()).map(|it| it.to));
        }
    }
    states.into_iter().collect()
}

/// Checks that `wide` can show each sequence of events and flags that `narrow` can. Returns how many
/// states it compared.
pub fn refines(scenario: &Scenario, narrow: Attach, wide: Attach) -> Result<u64, Broken> {
    let (ours, theirs) = (graph_of(scenario, narrow), graph_of(scenario, wide));
    // A state is one of `narrow`, with all those in which `wide` can be after showing the same.
    let mut search = Search::new(Order::DepthFirst);
    search.start((0, closure(&theirs, vec![0])), ours.edges[0].iter().rev());
    while let Some((from, edge)) = search.next_move() {
        let mut matches = search[from].1.clone();
        if edge.label.is_some() {
            let edges = matches.iter().flat_map(|&state| &theirs.edges[state]);
            let alike = edges.filter(|it| it.label == edge.label).map(|it| it.to);
            matches = closure(&theirs, alike.collect());
        }
        let to =
            search.reach(from, &edge.label, (edge.to, matches), ours.edges[edge.to].iter().rev());
        if search[to].1.is_empty() {
            let message = format!("{narrow:?} attach shows this, and {wide:?} attach cannot");
            let events =
                search.graph.path_to(to).filter_map(|label| label.as_ref()?.event.as_ref());
            let trace = events.map(|(thread, event)| format!("thread {thread} {event}")).collect();
            return Err(Broken {
                trace,
                visited: to as u64 + 1,
                ..Broken::new(Law::Job4, message)
            });
        }
    }
    Ok(search.states().len() as u64)
}
