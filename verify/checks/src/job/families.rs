//! The scenarios of each row and tier, generated from the spec's reachable states.

use std::collections::HashSet;

use jobtree_spec::job::Kind::{self, Async, Job, Launch, Scope, SupervisorJob};
use jobtree_spec::job::check::ops::{
    cancel, child, dispose, end, fail, on_cancelling, on_completion, read, release, root,
};
use jobtree_spec::job::check::{Alphabet, Scenario, starts, trees};
use jobtree_spec::job::{Op, Query, Semantics};

use jobtree_harness::Tier;

/// One kind of job without a body and one with. The other kinds differ only in where a result goes.
pub const CORE: &[Kind] = &[Job, Launch];
const ALL: &[Kind] = &Kind::ALL;

const BASIC: Alphabet = Alphabet::BASIC;
const READS: Alphabet = Alphabet { reads: true, ..BASIC };
const ATTACH: Alphabet = Alphabet { attach: CORE, ..BASIC };
const WRITES: Alphabet = Alphabet { handlers: true, ..ATTACH };
const FULL: Alphabet = Alphabet { timeouts: true, reads: true, ..WRITES };

/// Every race of moves from an alphabet, from every kind of state of every tree of a size.
#[derive(Clone, Copy)]
struct Family {
    jobs: u32,
    kinds: &'static [Kind],
    /// Whether the starting states also differ in which handlers they have.
    handlers: bool,
    alphabet: Alphabet,
}

const fn bare(jobs: u32, kinds: &'static [Kind], alphabet: Alphabet) -> Family {
    Family { jobs, kinds, handlers: false, alphabet }
}

const fn with_handlers(jobs: u32, kinds: &'static [Kind], alphabet: Alphabet) -> Family {
    Family { jobs, kinds, handlers: true, alphabet }
}

/// Families may overlap. Each scenario comes once, those with the shortest set-up first.
fn generate(families: Vec<Family>, threads: u32) -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    for Family { jobs, kinds, handlers, alphabet } in families {
        let starts = starts(&trees(jobs, kinds, kinds), handlers);
        scenarios.extend(starts.iter().flat_map(|start| start.races(alphabet, threads)));
    }
    let mut seen = HashSet::new();
    scenarios.retain(|scenario| seen.insert(scenario.clone()));
    scenarios.sort_by_key(|scenario| scenario.setup.len());
    scenarios
}

/// Leaves out the races of reads alone. While the handles are kept, reads cannot affect each other.
fn contested(families: Vec<Family>, threads: u32) -> Vec<Scenario> {
    let mut scenarios = generate(families, threads);
    scenarios.retain(|it| it.threads.iter().flatten().any(|op| !matches!(op, Op::Read(..))));
    scenarios
}

/// The deep tier has the default's scenarios, and spends its time on the longest of them.
pub fn pairs(tier: Tier) -> Vec<Scenario> {
    let families = match tier {
        Tier::Quick => vec![with_handlers(1, CORE, FULL), bare(2, CORE, ATTACH)],
        Tier::Default | Tier::Deep => vec![with_handlers(1, ALL, FULL), bare(2, CORE, FULL)],
    };
    contested(families, 2)
}

/// Pairs under Rust's semantics, where a thread may also drop the handle that a failure is owed to.
pub fn rust_pairs(tier: Tier) -> Vec<Scenario> {
    const RELEASES: Alphabet = Alphabet { releases: true, ..FULL };
    let families = match tier {
        Tier::Quick => vec![bare(1, &[Job, Async], RELEASES), bare(2, &[Job], WRITES)],
        Tier::Default => {
            vec![with_handlers(1, &[Job, Launch, Async, Scope], RELEASES), bare(2, CORE, RELEASES)]
        }
        Tier::Deep => vec![with_handlers(1, ALL, RELEASES), bare(2, ALL, RELEASES)],
    };
    under_rust(contested(families, 2))
}

/// Where Rust's semantics have steps of their own: a parent that waits for handlers, and a failure
/// that is owed. These are few enough for every engine.
pub fn safeguards() -> Vec<Scenario> {
    let family = [root(0, Scope), child(1, Launch, 0)];
    let with = |more: &[Op]| [&family[..], more].concat();
    let waiting_by_node = with(&[child(2, Job, 1), end(0)]);
    under_rust(vec![
        Scenario::new(&with(&[on_completion(1, 1)]), &[&[end(1)], &[end(0)]]),
        Scenario::new(&with(&[on_completion(1, 1)]), &[&[end(1)], &[end(0)]]).throwing(1),
        Scenario::new(&with(&[on_completion(1, 1)]), &[&[end(1)], &[read(0, Query::Children)]]),
        Scenario::new(&with(&[end(0)]), &[&[end(1)], &[on_completion(1, 1)]]),
        Scenario::new(&waiting_by_node, &[&[end(2), end(1)], &[on_completion(1, 1)]]),
        Scenario::new(&with(&[on_cancelling(1, 1), end(0)]), &[&[cancel(1)], &[end(1)]]),
        Scenario::new(&[root(0, Async)], &[&[fail(0)], &[release(0)]]),
        Scenario::new(&[root(0, Async), cancel(0)], &[&[fail(0)], &[release(0)]]),
        Scenario::new(&[root(0, Async), fail(0)], &[&[read(0, Query::Exceptions)], &[release(0)]]),
        Scenario::new(&[root(0, Job), release(0)], &[&[fail(0)], &[cancel(0)]]),
        Scenario::new(&[root(0, Job), child(1, Job, 0), release(0)], &[&[fail(0)], &[end(1)]]),
        Scenario::new(&[root(0, Launch)], &[&[end(0)], &[child(1, Job, 0)]]),
    ])
}

fn under_rust(scenarios: Vec<Scenario>) -> Vec<Scenario> {
    scenarios.into_iter().map(|it| Scenario { semantics: Semantics::Rust, ..it }).collect()
}

pub fn wide_pairs(tier: Tier) -> Vec<Scenario> {
    let families = tier.pick(
        vec![bare(2, &[SupervisorJob, Async, Scope], BASIC)],
        vec![bare(2, ALL, BASIC), bare(3, &[Job], BASIC)],
        vec![bare(2, ALL, FULL), with_handlers(2, CORE, WRITES), bare(3, CORE, WRITES)],
    );
    contested(families, 2)
}

pub fn weak_pairs(tier: Tier) -> Vec<Scenario> {
    let families = tier.pick(
        vec![bare(1, CORE, FULL)],
        vec![bare(1, CORE, FULL), bare(2, &[Job], FULL)],
        vec![with_handlers(1, ALL, FULL), bare(2, CORE, FULL)],
    );
    contested(families, 2)
}

pub fn triples(tier: Tier) -> Vec<Scenario> {
    let families = tier.pick(
        vec![bare(1, &[Job], ATTACH)],
        vec![bare(1, CORE, WRITES), bare(2, &[Job], ATTACH)],
        vec![with_handlers(1, CORE, WRITES), bare(2, CORE, BASIC), bare(2, &[Job], ATTACH)],
    );
    contested(families, 3)
}

pub fn progress(tier: Tier) -> Vec<Scenario> {
    let families = tier.pick(
        vec![with_handlers(1, &[Job], WRITES)],
        vec![with_handlers(1, CORE, FULL), bare(2, CORE, WRITES)],
        vec![with_handlers(1, ALL, FULL), bare(2, CORE, FULL), bare(3, CORE, ATTACH)],
    );
    contested(families, 2)
}

/// Races whose threads then drop their handles. A read of `isActive` stands for a thread that only
/// drops its handle.
pub fn drops(tier: Tier) -> Vec<Scenario> {
    let families = tier.pick(
        vec![bare(2, &[Job], READS)],
        vec![with_handlers(1, &[Job], FULL), bare(2, &[Job], FULL), bare(2, CORE, READS)],
        vec![with_handlers(1, CORE, FULL), bare(2, CORE, FULL), bare(3, CORE, READS)],
    );
    dropping(families)
}

pub fn weak_drops(tier: Tier) -> Vec<Scenario> {
    dropping(tier.pick(
        vec![bare(1, &[Job], READS)],
        vec![with_handlers(1, CORE, READS)],
        vec![with_handlers(1, CORE, FULL), bare(2, &[Job], READS)],
    ))
}

fn dropping(families: Vec<Family>) -> Vec<Scenario> {
    let mut scenarios = generate(families, 2);
    let repeats = |op| matches!(op, Op::Read(_, Query::IsCompleted | Query::IsCancelled));
    scenarios.retain(|scenario| !scenario.ops().any(repeats));
    scenarios
}

/// The bodies of a chain and of a fork end on different threads, while the top is joined.
pub fn joins() -> Vec<Scenario> {
    let mut scenarios = Vec::new();
    for parent in [0, 1] {
        let tree = [root(0, Scope), child(1, Launch, 0), child(2, Launch, parent)];
        for second in [end(2), fail(2)] {
            let waiting = [&tree[..], &[end(0)]].concat();
            scenarios.push(Scenario::new(&waiting, &[&[end(1)], &[second]]));
            scenarios.push(Scenario::new(&tree, &[&[end(0)], &[end(1)], &[second]]));
            for join in [on_completion(0, 0), read(0, Query::IsCompleted)] {
                scenarios.push(Scenario::new(&waiting, &[&[end(1)], &[second], &[join]]));
            }
        }
    }
    scenarios
}

/// Races in which a thread acts on a change to a list or a node, and not to a state word.
pub fn handovers() -> Vec<Scenario> {
    let (parent, only_child) = (root(0, Launch), child(1, Launch, 0));
    vec![
        // A parent fails to claim its list for tidying, and finds that its child has already left.
        Scenario::new(&[parent, only_child, on_completion(0, 0)], &[&[end(1)], &[end(0)]]),
        // A parent finds a new child in the list's index, before the state word shows that child.
        Scenario::new(&[parent, on_completion(0, 0)], &[&[only_child, dispose(0, 0)], &[end(0)]]),
        // A walk skips a child that has detached.
        Scenario::new(&[parent, only_child], &[&[end(1)], &[cancel(0), read(1, Query::IsActive)]]),
        // A `dispose` finds that the walk has taken its handler.
        Scenario::new(
            &[parent, on_cancelling(0, 0)],
            &[&[cancel(0)], &[dispose(0, 0), read(0, Query::IsCancelled)]],
        ),
    ]
}

/// One thread replaces the newest node of `j0`'s list by one of the same size, as another uses the list.
pub fn replacements() -> Vec<Scenario> {
    let children = (child(1, Launch, 0), [end(1), child(2, Launch, 0)]);
    let handlers = (on_cancelling(0, 1), [dispose(0, 1), on_cancelling(0, 2)]);
    let mut scenarios = Vec::new();
    for (first, replace) in [children, handlers] {
        for rival in [end(0), cancel(0), on_completion(0, 3), read(0, Query::Children)] {
            let scenario = Scenario::new(&[root(0, Launch), first], &[&replace, &[rival]]);
            let finish = [Query::IsCompleted, Query::Children].map(|it| read(0, it)).to_vec();
            scenarios.push(Scenario { finish, ..scenario });
        }
    }
    scenarios
}

/// Children end while a worker keeps other dead ones. In the checked build a batch has two.
pub fn batches() -> Vec<Scenario> {
    let siblings = [root(0, Launch), child(1, Launch, 0), child(2, Launch, 0)];
    let lineage = [root(0, Launch), child(1, Launch, 0), child(2, Launch, 1)];
    let rivals =
        [end(0), cancel(0), child(3, Launch, 0), on_completion(0, 0), read(0, Query::Children)];
    let against = |rival| Scenario::new(&siblings, &[&[end(1), end(2)], &[rival]]);
    let mut scenarios = Vec::from(rivals.map(against));
    scenarios.extend([
        Scenario::new(&[&siblings[..], &[end(0)]].concat(), &[&[end(1)], &[end(2)]]),
        Scenario::new(&siblings, &[&[end(1), end(0)], &[end(2)]]),
        // The middle job is freed while its list still holds a child that the other worker keeps.
        Scenario::new(&lineage, &[&[end(2)], &[end(1)]]),
        Scenario::new(&lineage, &[&[fail(2)], &[end(1)]]),
        Scenario::new(&lineage, &[&[end(2), end(1)], &[end(0)]]),
    ]);
    let finish = [Query::IsCompleted, Query::Children].map(|it| read(0, it));
    scenarios.into_iter().map(|it| Scenario { finish: finish.to_vec(), ..it }).collect()
}
