//! The rows of semaphores, channels and `select`. `docs/evidence/waiting-checks.md` gives their bounds.

mod bodies;
mod chosen;
#[expect(unsafe_code, reason = "elements are on the checked heap")]
mod execution;
mod menus;

use jobtree_engines::{Options, Search};
use jobtree_harness::{Case, Check, Engine, Memory, Subject, Tier};
use jobtree_spec::Law::{
    self, Can5, Chan1, Chan2, Chan3, Chan4, Chan5, Chan6, Lock1, Lock2, Lock4, Rust15, Sel1, Sel2,
    Sel3,
};
use jobtree_spec::search::Broken;
use jobtree_spec::waiting::check::{Menu, Scenario, model_check};

use self::chosen::Size;
use self::execution::case;
use crate::coroutine::rows::{Family, rows};
use crate::searches::{FREEZES, RC11, covered, loom, or_bounded, spec_case};

const LOCKS: &[Law] = &[Lock1, Lock2, Lock4, Can5];
const CHANNELS: &[Law] = &[Chan1, Chan2, Chan3, Chan4, Chan5, Chan6, Rust15, Can5];
const SELECTS: &[Law] = &[Sel1, Sel2, Sel3, Chan6, Rust15];

/// A chosen race with more is searched within a bound.
const MOST_STATES: u64 = 20_000_000;

/// Two selects that meet and take more steps have started again too often.
const MOST_STEPS_OF_SELECTS: u16 = 300;

pub(super) const BODIES: &[Family] = &[
    Family {
        name: "locks",
        about: "a mutex passes on its data, and its lock outlives a cancel or a timeout",
        laws: &[],
        scenarios: bodies::locks,
    },
    Family {
        name: "channels",
        about: "a timeout or a race loses no element, and a channel's failure is told once",
        laws: &[],
        scenarios: bodies::channels,
    },
];

pub fn checks() -> Vec<Check> {
    let all = &[LOCKS, CHANNELS, SELECTS].concat();
    let mut checks = vec![
        row(
            "spec",
            Engine::Spec,
            all,
            "the laws as invariants of the spec's own races",
            spec_cases,
        ),
        row(
            "semaphore-pairs",
            Engine::States,
            LOCKS,
            "every pair of operations on a semaphore",
            |tier| pairs(menus::semaphores(tier), FREEZES),
        ),
        row(
            "channel-pairs",
            Engine::States,
            CHANNELS,
            "every pair of operations on a channel",
            |tier| pairs(menus::channels(tier), FREEZES),
        ),
        row(
            "select-pairs",
            Engine::States,
            SELECTS,
            "pairs of operations on two channels",
            |tier| pairs(menus::selects(tier), FREEZES),
        ),
        row("pairs-rc11", Engine::States, all, "pairs of operations, with weak memory", |tier| {
            pairs(menus::under_weak_memory(tier), RC11)
        })
        .under(Memory::Rc11),
        row("races", Engine::States, all, "chosen triples, and threads of several calls", |tier| {
            let largest = tier.pick(Size::Small, Size::Large, Size::Huge);
            chosen(largest, &[or_bounded(FREEZES, (MOST_STATES, 2))])
        }),
        row("races-rc11", Engine::States, all, "those races, with weak memory", |tier| {
            chosen(tier.pick(Size::Small, Size::Medium, Size::Large), &[RC11.into()])
        })
        .under(Memory::Rc11),
        row("races-shuttle", Engine::Shuttle, all, "those races on shuttle", |tier| {
            chosen(Size::Huge, &[Search::Bounded { preemptions: tier.pick(1, 2, 3) }.into()])
        }),
        row("races-loom", Engine::Loom, all, "those races on loom", |tier| {
            let searches = loom(tier.pick(0, 1, 1), tier.pick(1, 1, 2)).map(Options::new);
            chosen(tier.pick(Size::Small, Size::Huge, Size::Huge), &searches)
        }),
        row(
            "select-restarts",
            Engine::Shuttle,
            &[Sel1],
            "two selects that meet do not start again for ever",
            restarts,
        ),
    ];
    checks.extend(rows("waiting-body", Subject::Waiting, BODIES));
    checks
}

fn row(
    name: &str,
    engine: Engine,
    laws: &[Law],
    about: &str,
    cases: fn(Tier) -> Vec<Case>,
) -> Check {
    Check::new(format!("waiting-{name}"), Subject::Waiting, engine, laws, about, cases)
}

fn pairs(menus: Vec<Menu>, search: Search) -> Vec<Case> {
    let scenarios = menus.iter().flat_map(|menu| menu.races(2));
    scenarios.map(|scenario| case("", scenario, &search.into())).collect()
}

/// Each chosen race up to a size, under each search.
fn chosen(largest: Size, searches: &[Options]) -> Vec<Case> {
    let cases = |race: chosen::Race| {
        searches.iter().map(move |search| case(race.title, race.scenario.clone(), search))
    };
    chosen::races().into_iter().filter(|race| race.size <= largest).flat_map(cases).collect()
}

/// Selects that keep making each other start again repeat no state, as each attempt allocates. A search of
/// states would only grow, and a few preemptions are not enough. Random schedules keep the two in step.
fn restarts(tier: Tier) -> Vec<Case> {
    let mut options =
        Options::new(Search::Random { executions: tier.pick(500, 2_000, 100_000), seed: 1 });
    options.max_steps = MOST_STEPS_OF_SELECTS;
    let races = chosen::meeting_selects().into_iter().flatten();
    races.map(|race| case(race.title, race.scenario, &options)).collect()
}

fn spec_cases(tier: Tier) -> Vec<Case> {
    fn check_all(scenarios: impl IntoIterator<Item = Scenario>) -> Result<u64, Broken> {
        let check = |scenario| {
            let locate =
                |it: Broken| Broken { message: format!("{}, in {scenario}", it.message), ..it };
            model_check(&scenario).map(covered).map_err(locate)
        };
        scenarios.into_iter().map(check).sum()
    }
    let menus = [menus::semaphores(tier), menus::channels(tier), menus::selects(tier)].concat();
    let of_menu = |menu: Menu| {
        spec_case(format!("pairs; {}; {:?} waiters", menu.objects, menu.waiters), move || {
            check_all(menu.races(2))
        })
    };
    let races = || check_all(chosen::races().into_iter().map(|race| race.scenario));
    [spec_case("the chosen races".into(), races)]
        .into_iter()
        .chain(menus.into_iter().map(of_menu))
        .collect()
}
