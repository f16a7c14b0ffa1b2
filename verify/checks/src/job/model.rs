//! The rows that check the spec's Job machine itself.

use jobtree_spec::Law;
use jobtree_spec::job::check::{
    Bounds, CASES, LAWS, RUST_CASES, RUST_LAWS, Scenario, model_check, races, refinement_scenarios,
    refines, trees, two_attachers,
};
use jobtree_spec::job::{Attach, Kind, Semantics};
use jobtree_spec::search::Broken;

use super::families::CORE;
use crate::searches::{covered, spec_case};
use jobtree_harness::{Case, Check, Engine, Subject, Tier, applied};

const BOTH: [Attach; 2] = [Attach::Strict, Attach::Kotlin];
const ALL: &[Kind] = &Kind::ALL;

/// The attach, the kinds, the jobs at the start, the most jobs, and whether the alphabet is rich.
type Searches = (Attach, &'static [Kind], u32, usize, bool);

pub fn checks() -> Vec<Check> {
    let row = |name, laws, about, cases: fn(Tier) -> Vec<Case>| {
        Check::new(name, Subject::Job, Engine::Spec, laws, about, cases)
    };
    vec![
        row(
            "job-spec-invariants",
            LAWS,
            "the spec's invariants and termination, for any 3 concurrent operations on a small tree",
            invariants,
        ),
        row(
            "job-spec-safeguards",
            RUST_LAWS,
            "the same under Rust's semantics, where every failure is reported and no handler is outrun",
            safeguards,
        ),
        row(
            "job-spec-cases",
            LAWS,
            "each law fires in a case of its own, and the named races come out as they must",
            |_| cases(),
        ),
        row(
            "job-spec-refinement",
            &[Law::Job4, Law::Job5],
            "whatever strict attach can show, Kotlin's attach can too",
            refinement,
        ),
    ]
}

/// A case fails unless one of its steps applies its law.
fn run_case(case: &jobtree_spec::job::check::Case, attach: Attach) -> Result<u64, Broken> {
    case.check(attach)?;
    applied(case.law);
    Ok(1)
}

fn invariants(tier: Tier) -> Vec<Case> {
    use Attach::{Kotlin, Strict};
    let searches: &[Searches] = tier.pick(
        &[(Strict, ALL, 1, 2, true), (Kotlin, CORE, 2, 3, false), (Strict, CORE, 3, 3, false)],
        &[
            (Strict, CORE, 1, 3, true),
            (Strict, ALL, 1, 3, false),
            (Strict, ALL, 2, 3, false),
            (Kotlin, CORE, 2, 3, false),
            (Strict, ALL, 3, 3, false),
        ],
        &[
            (Strict, ALL, 1, 4, true),
            (Kotlin, ALL, 1, 4, true),
            (Strict, ALL, 2, 4, true),
            (Kotlin, ALL, 2, 3, true),
            (Strict, ALL, 3, 3, true),
            (Kotlin, ALL, 3, 3, false),
            (Strict, CORE, 3, 4, false),
            (Strict, ALL, 4, 4, false),
        ],
    );
    search_all(Semantics::Kotlin, searches)
}

fn safeguards(tier: Tier) -> Vec<Case> {
    use Attach::Strict;
    let searches: &[Searches] = tier.pick(
        &[(Strict, ALL, 1, 2, false), (Strict, CORE, 2, 2, true)],
        &[(Strict, ALL, 1, 2, true), (Strict, ALL, 2, 2, true), (Strict, CORE, 3, 3, false)],
        &[(Strict, ALL, 1, 3, true), (Strict, ALL, 2, 3, true), (Strict, ALL, 3, 3, true)],
    );
    let named = RUST_CASES.iter().map(|it| {
        spec_case(format!("{}: {}", it.law, it.scenario()), move || run_case(it, Strict))
    });
    named.chain(search_all(Semantics::Rust, searches)).collect()
}

fn search_all(semantics: Semantics, searches: &[Searches]) -> Vec<Case> {
    let mut cases = Vec::new();
    for &(attach, kinds, first_jobs, jobs, rich) in searches {
        let bounds = Bounds { attach, semantics, jobs, operations: 3, rich, fuse: true };
        let alphabet = if rich { "rich" } else { "plain" };
        for setup in trees(first_jobs, kinds, kinds) {
            let tree = Scenario::new(&setup, &[]);
            let name =
                format!("{tree}; then any 3 {alphabet} operations, up to {jobs} jobs; {attach:?}");
            cases.push(spec_case(name, move || model_check(&setup, bounds).map(covered)));
        }
    }
    cases
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for attach in BOTH {
        cases.extend(CASES.iter().map(|it| {
            let name = format!("{}: {}; {attach:?}", it.law, it.scenario());
            spec_case(name, move || run_case(it, attach))
        }));
        cases.extend(races().into_iter().map(|it| {
            spec_case(format!("{}: {}; {attach:?}", it.name, it.scenario), move || it.check(attach))
        }));
    }
    cases
}

fn refinement(tier: Tier) -> Vec<Case> {
    let pairs = refinement_scenarios(tier.pick(CORE, &Kind::ALL, &Kind::ALL), 1);
    let triples = refinement_scenarios(tier.pick(&[][..], &[], CORE), 2);
    let scenarios = pairs.into_iter().chain(triples);
    let refined = |scenario: Scenario| {
        spec_case(scenario.to_string(), move || refines(&scenario, Attach::Strict, Attach::Kotlin))
    };
    scenarios.chain([two_attachers()]).map(refined).collect()
}
