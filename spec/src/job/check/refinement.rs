//! Checks that whatever one way of attaching can show, the other can.

use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;

use super::ops::{cancel, child, end, fail, read, root};
use super::world::{Todo, World};
use super::{Broken, Scenario};
use crate::Law;
use crate::job::{Attach, Event, JobId, Kind, Op, Query};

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
                // The flags are watched at every step anyway.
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
    held.map(|(id, job)| {
        (id, [job.phase.is_active(), job.phase.is_final(), job.phase.is_cancelled()])
    })
    .collect()
}

/// The state graph of a scenario. Unnoticed moves have no label.
struct Graph<'a> {
    scenario: &'a Scenario,
    numbers: FxHashMap<World, usize>,
    moves: Vec<Vec<(Option<Label>, usize)>>,
}

impl<'a> Graph<'a> {
    /// The start is state 0.
    fn new(scenario: &'a Scenario, attach: Attach) -> Self {
        let mut graph = Self { scenario, numbers: FxHashMap::default(), moves: Vec::new() };
        graph.add(World::new(scenario, attach));
        graph
    }

    fn add(&mut self, world: World) -> usize {
        if let Some(&number) = self.numbers.get(&world) {
            return number;
        }
        let number = self.moves.len();
        self.moves.push(Vec::new());
        self.numbers.insert(world.clone(), number);
        let before = flags(&world);
        for thread in world.ready() {
            let mut next = world.clone();
            let event = next.advance(self.scenario, thread).1.map(|event| (thread, event));
            let label = Some(Label { event, flags: flags(&next) });
            let label = label.filter(|label| label.event.is_some() || label.flags != before);
            let target = self.add(next);
            self.moves[number].push((label, target));
        }
        number
    }

    /// `states` and all that unnoticed moves lead to, sorted.
    fn closure(&self, mut open: Vec<usize>) -> Vec<usize> {
        let mut states = std::collections::BTreeSet::new();
        while let Some(state) = open.pop() {
            if states.insert(state) {
                open.extend(
                    self.moves[state].iter().filter(|(label, _)| label.is_none()).map(|m| m.1),
                );
            }
        }
        states.into_iter().collect()
    }
}

/// Checks that `wide` can show each sequence of events and flags that `narrow` can. Returns how many
/// states it compared.
pub fn refines(scenario: &Scenario, narrow: Attach, wide: Attach) -> Result<u64, Broken> {
    let (ours, theirs) = (Graph::new(scenario, narrow), Graph::new(scenario, wide));
    let mut visited = FxHashSet::default();
    let mut open = vec![(0, theirs.closure(vec![0]), Vec::new())];
    while let Some((state, matches, shown)) = open.pop() {
        if matches.is_empty() {
            let message = format!("{narrow:?} attach shows this, and {wide:?} attach cannot");
            let events = shown.into_iter().flat_map(|label: &Label| &label.event);
            let trace = events.map(|(thread, event)| format!("thread {thread} {event}")).collect();
            let visited = visited.len() as u64 + 1;
            return Err(Broken { trace, visited, ..Broken::new(Law::Job4, message) });
        }
        if !visited.insert((state, matches.clone())) {
            continue;
        }
        for (label, next) in &ours.moves[state] {
            let Some(noticed) = label else {
                open.push((*next, matches.clone(), shown.clone()));
                continue;
            };
            let alike =
                matches.iter().flat_map(|&state| &theirs.moves[state]).filter(|m| m.0 == *label);
            let matches = theirs.closure(alike.map(|m| m.1).collect());
            open.push((*next, matches, [&shown[..], &[noticed]].concat()));
        }
    }
    Ok(visited.len() as u64)
}
