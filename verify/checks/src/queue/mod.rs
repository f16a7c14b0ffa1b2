//! The real queues against their specs, with segments and rings of two cells and indices of three bits.

#[expect(unsafe_code, reason = "the queues take raw items")]
mod harness;
mod scenarios;

use jobtree_engines::Search;
use jobtree_spec::Law::{self, Queue1, Queue2, Queue3, Queue4};

use self::scenarios::{LONGEST_STALL, Scenario, Shape, global, local, r8};
use super::searches::loom;
use jobtree_harness::{Check, Engine, Subject, Tier};

fn row(
    name: &str,
    laws: &[Law],
    about: &str,
    searches: &[Search],
    scenarios: fn(Tier) -> Vec<Scenario>,
) -> Check {
    let searches = searches.to_vec();
    Check::new(name, Subject::Queue, Engine::of(searches[0]), laws, about, move |tier| {
        let cases = |scenario: Scenario| {
            searches.iter().map(move |&search| harness::case(scenario.clone(), search))
        };
        scenarios(tier).into_iter().flat_map(cases).collect()
    })
}

/// From the fewest calls to the most.
const SHAPES: &[Shape] = &[&[1, 1], &[2, 1], &[1, 1, 1], &[2, 2], &[3, 1], &[2, 1, 1]];
/// A local queue has more shapes, since it matters which thread is its owner.
const OWNED_SHAPES: &[Shape] = &[
    &[1, 1],
    &[2, 1],
    &[1, 2],
    &[1, 1, 1],
    &[2, 2],
    &[3, 1],
    &[2, 1, 1],
    &[3, 2],
    &[1, 1, 1, 1],
    &[3, 1, 1],
];

pub(super) fn checks() -> Vec<Check> {
    let (exhaustive, weak) = ([Search::Exhaustive], loom(2, 2));
    let progress = [Search::Progress { preemptions: 1 }];
    vec![
        row(
            "queue-global",
            &[Queue1, Queue4],
            "pushes, pops and looks at the global queue, as it grows and frees segments",
            &exhaustive,
            |tier| global(&SHAPES[..tier.pick(2, 4, 6)], 3),
        ),
        row(
            "queue-global-weak",
            &[Queue1, Queue4],
            "the global queue under weak memory",
            &weak,
            |tier| global(&SHAPES[..tier.pick(1, 2, 4)], 3),
        ),
        row(
            "queue-global-progress",
            &[Queue1, Queue3],
            "a frozen producer or consumer stops no other call and hides no other item",
            &progress,
            |tier| global(&SHAPES[..tier.pick(1, 2, 4)], 3),
        ),
        row(
            "queue-local",
            &[Queue2, Queue4],
            "an owner and thieves on a local queue, through wrap-around, overflow and a change of owner",
            &exhaustive,
            |tier| local(&OWNED_SHAPES[..tier.pick(4, 7, 10)]),
        ),
        row(
            "queue-local-weak",
            &[Queue2, Queue4],
            "a local queue under weak memory",
            &weak,
            |tier| local(&OWNED_SHAPES[..tier.pick(1, 4, 7)]),
        ),
        row(
            "queue-local-progress",
            &[Queue2, Queue3],
            "a frozen owner or thief stops no other call and hides no other item",
            &progress,
            |tier| local(&OWNED_SHAPES[..tier.pick(2, 4, 7)]),
        ),
        row(
            "queue-r8",
            &[Queue2, Queue3],
            "R8: a thief stalls while the owner laps the ring and its indices wrap",
            &exhaustive,
            |tier| r8(tier.pick(3, LONGEST_STALL, LONGEST_STALL)),
        ),
    ]
}
