//! The real queues against their specs, with segments and rings of two cells and indices of three bits.

#[expect(unsafe_code, reason = "the queues take raw items")]
mod harness;
mod scenarios;

use jobtree_engines::{Options, Search};
use jobtree_spec::Law::{self, Queue1, Queue2, Queue3, Queue4};

use self::scenarios::{LONGEST_STALL, Scenario, Shape, global, local, r8, released_name};
use super::searches::{FREEZES, RC11, loom, postponing};
use jobtree_harness::{Check, Engine, Memory, Subject, Tier};

fn row(
    name: &str,
    laws: &[Law],
    about: &str,
    searches: &[Options],
    scenarios: fn(Tier) -> Vec<Scenario>,
) -> Check {
    let (search, searches) = (searches[0].search, searches.to_vec());
    let check = Check::new(name, Subject::Queue, Engine::of(search), laws, about, move |tier| {
        let cases = |scenario: Scenario| {
            searches.iter().map(move |search| harness::case(scenario.clone(), search.clone()))
        };
        scenarios(tier).into_iter().flat_map(cases).collect()
    });
    check.under(Memory::of(search)).once_named(released_name)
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

fn stalls(tier: Tier) -> Vec<Scenario> {
    r8(tier.pick(3, LONGEST_STALL, LONGEST_STALL))
}

pub(super) fn checks() -> Vec<Check> {
    let (states, on_loom) = ([FREEZES.into()], loom(2, 2).map(Options::new));
    let progress = [Search::Progress { preemptions: 1 }.into()];
    vec![
        row(
            "queue-global",
            &[Queue1, Queue3, Queue4],
            "pushes, pops and looks at the global queue, as it grows and frees segments",
            &states,
            |tier| global(&SHAPES[..tier.pick(2, 4, 6)], 3),
        ),
        row(
            "queue-global-rc11",
            &[Queue1, Queue4],
            "the global queue under weak memory",
            &[RC11.into(), postponing(RC11)],
            |tier| global(&SHAPES[..tier.pick(2, 4, 6)], 3),
        ),
        row("queue-global-weak", &[Queue1, Queue4], "the global queue on loom", &on_loom, |tier| {
            global(&SHAPES[..tier.pick(1, 2, 4)], 3)
        }),
        row(
            "queue-global-progress",
            &[Queue1, Queue3],
            "on shuttle, a frozen producer or consumer stops no other call and hides no other item",
            &progress,
            |tier| global(&SHAPES[..tier.pick(1, 2, 4)], 3),
        ),
        row(
            "queue-local",
            &[Queue2, Queue3, Queue4],
            "an owner and thieves on a local queue, through wrap-around, overflow and a change of owner",
            &states,
            |tier| local(&OWNED_SHAPES[..tier.pick(4, 7, 10)]),
        ),
        row(
            "queue-local-rc11",
            &[Queue2, Queue4],
            "a local queue under weak memory, with R8",
            &[RC11.into()],
            |tier| {
                let races = local(&OWNED_SHAPES[..tier.pick(2, 7, 10)]);
                let is_new = |stall: &Scenario| races.iter().all(|race| race != stall);
                let stalls = stalls(tier).into_iter().filter(is_new).collect();
                [races, stalls].concat()
            },
        ),
        row("queue-local-weak", &[Queue2, Queue4], "a local queue on loom", &on_loom, |tier| {
            local(&OWNED_SHAPES[..tier.pick(1, 4, 7)])
        }),
        row(
            "queue-local-progress",
            &[Queue2, Queue3],
            "on shuttle, a frozen owner or thief stops no other call and hides no other item",
            &progress,
            |tier| local(&OWNED_SHAPES[..tier.pick(2, 4, 7)]),
        ),
        row(
            "queue-r8",
            &[Queue2, Queue3],
            "R8: a thief stalls while the owner laps the ring or the stack, and its indices wrap",
            &states,
            stalls,
        ),
        Check::new(
            "queue-gone-rc11",
            Subject::Queue,
            Engine::of(RC11),
            &[Queue4],
            "a thread that finds an item gone sees all that its taker had seen",
            |_| harness::items_found_gone(&RC11.into()),
        )
        .under(Memory::Rc11)
        .once_named(released_name),
    ]
}
