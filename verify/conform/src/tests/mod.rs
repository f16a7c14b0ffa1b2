//! The kit against the jobtree runtime, as it is and with faults planted in its adapter.

use std::collections::BTreeSet;
use std::sync::Arc;

use jobtree_adapter::Jobtree;
use jobtree_spec::protocol::race::{Event, History, Race};
use jobtree_spec::protocol::{Hello, Level, Run, Task};
use jobtree_spec::scenario::{
    Action, Channel, Coroutine, Dispatcher, Feature, Scenario, ScopeKind, Start, Statement,
    Strictness,
};
use jobtree_spec::{Law, Part};
use serde_json::{Value, json};

use super::*;

mod lowering;

type Change<T> = fn(&mut T);

/// jobtree with another greeting, or with something changed on the way in or out.
#[derive(Clone)]
struct Altered {
    hello: Hello,
    statement: Change<Action>,
    history: Change<History>,
    programs: Vec<Scenario>,
}

impl Altered {
    fn new(level: Level) -> Altered {
        let hello = Hello::new("altered", level, Jobtree.hello().features);
        Altered { hello, statement: |_| (), history: |_| (), programs: Vec::new() }
    }

    fn with(statement: Change<Action>) -> Altered {
        Altered { statement, ..Altered::new(Level::Kotlin) }
    }
}

impl Runtime for Altered {
    fn hello(&self) -> Hello {
        self.hello.clone()
    }

    fn run(&mut self, program: &Scenario) -> Run {
        fn alter(block: &mut [Statement], change: Change<Action>) {
            for Statement { action, .. } in block {
                change(action);
                action.blocks_mut().into_iter().for_each(|inner| alter(inner, change));
            }
        }
        assert!(program.features().is_subset(&self.hello.features), "{}", program.to_kotlin());
        self.programs.push(program.clone());
        let mut body = program.body().to_vec();
        alter(&mut body, self.statement);
        Jobtree.run(&Scenario::new(body).unwrap())
    }

    fn race(&mut self, race: &Race) -> Vec<History> {
        let mut histories = Jobtree.race(race);
        histories.iter_mut().for_each(self.history);
        histories
    }
}

fn programs(count: u64) -> Kit {
    Kit::new().programs(count).rounds(0)
}

fn with_verdict(report: &Report, verdict: Verdict) -> Vec<&'static str> {
    report.laws.iter().filter(|law| law.verdict == verdict).map(|law| law.id).collect()
}

fn supervises_nothing(action: &mut Action) {
    if let Action::Scope { kind: kind @ ScopeKind::SupervisorScope, .. } = action {
        *kind = ScopeKind::CoroutineScope;
    }
}

fn starts_as(action: &mut Action, asked: Start, instead: Start) {
    if let Action::Launch(Coroutine { start, .. }) | Action::Async(Coroutine { start, .. }) = action
        && *start == asked
    {
        *start = instead;
    }
}

fn litmus_programs() -> impl Iterator<Item = (&'static suite::Litmus, &'static Scenario)> {
    suite::all().iter().filter_map(|litmus| match &litmus.task {
        Task::Program(scenario) => Some((litmus, scenario)),
        _ => None,
    })
}

#[test]
fn each_law_has_a_program_that_applies_it_and_one_for_its_portable_part() {
    let (mut applied, mut portable) = (BTreeSet::new(), BTreeSet::new());
    for (litmus, scenario) in litmus_programs() {
        applied.extend(program::laws(scenario).take(&litmus.law));
        portable.extend((litmus.level == Level::Portable).then_some(litmus.law));
    }
    let lacking = |part, shown: &BTreeSet<Law>| {
        let lacks = |law: &&Law| law.part(part).is_some() && !shown.contains(law);
        Vec::from_iter(Law::ALL.iter().filter(lacks).map(|law| law.id())).join(" ")
    };
    assert_eq!(lacking(Part::Kotlin, &applied), "DISP-7 CHAN-8 CONT-1 CONT-2 CONT-3 CONT-4 CONT-5");
    assert_eq!(lacking(Part::Portable, &applied), "DISP-7 CONT-1 CONT-2 MEM-1 MEM-2 MEM-3 MEM-4");
    assert_eq!(
        lacking(Part::Portable, &portable),
        "DISP-7 DISP-8 DISP-9 CONT-1 CONT-2 MEM-1 MEM-2 MEM-3"
    );
    assert!(portable.iter().all(|law| law.part(Part::Portable).is_some()));
}

#[test]
fn generated_programs_apply_each_law_often() {
    let [plain, queued] = [false, true].map(|it| programs(600).queues(it).test(&mut Jobtree));
    let is_rare = |law: &LawResult| law.verdict == Verdict::Holds && law.fired < 600 / 25;
    let rare = plain.laws.iter().zip(&queued.laws).filter(|(a, b)| is_rare(a) && is_rare(b));
    // No generated program uses Main, only about one in 30 cancels a lock's waiter,
    // and no step of the spec cites MEM-4.
    assert_eq!(
        Vec::from_iter(rare.map(|(law, _)| law.id)),
        ["DISP-6", "LOCK-2", "MEM-4"],
        "{plain}{queued}"
    );
}

#[test]
fn a_planted_fault_is_put_down_to_its_law_and_shrunk() {
    let no_shield = |action: &mut Action| {
        if let Action::Scope { kind: ScopeKind::WithContext(context), .. } = action {
            context.parent.take_if(|it| *it == jobtree_spec::scenario::Parent::NonCancellable);
        }
    };
    let faults: [(&str, Change<Action>); 4] = [
        ("EXC-5", supervises_nothing),
        ("CAN-8", no_shield),
        ("JOB-2", |action| starts_as(action, Start::Lazy, Start::Default)),
        ("START-1", |action| starts_as(action, Start::Undispatched, Start::Atomic)),
    ];
    for (law, fault) in faults {
        let report = programs(100).test(&mut Altered::with(fault));
        assert!(
            !report.passed && with_verdict(&report, Verdict::Differs).contains(&law),
            "{report}"
        );
        let is_generated = |it: &&Finding| it.law == Some(law) && it.name.starts_with("program ");
        let finding =
            report.findings.iter().find(is_generated).unwrap_or_else(|| panic!("{report}"));
        let Task::Program(shrunk) = &finding.scenario else { panic!("{finding}") };
        assert!(shrunk.statements().len() <= 6 && finding.expected != finding.seen, "{finding}");
    }
}

#[test]
fn a_planted_fault_fails_the_litmus_programs_of_its_law() {
    fn channel(action: &mut Action, change: fn(&mut Channel)) {
        if let Action::NewChannel(channel) = action {
            change(channel);
        }
    }
    let one_more_permit: Change<Action> = |action| {
        if let Action::NewSemaphore { permits } = action {
            *permits += 1;
        }
    };
    let only_closes: Change<Action> = |action| {
        if let Action::CancelChannel { channel } = *action {
            *action = Action::Close { channel, cause: None };
        }
    };
    let never_closes: Change<Action> = |action| {
        if let Action::Close { .. } = action {
            *action = Action::EnsureActive;
        }
    };
    let reversed: Change<Action> = |action| {
        if let Action::Select { clauses } = action {
            clauses.reverse();
        }
    };
    let resumes_in_place: Change<Action> = |action| {
        if let Some(context) = action.context_mut() {
            context.dispatcher = Some(Dispatcher::Unconfined);
        }
    };
    let faults: [(&str, Level, Change<Action>); 10] = [
        ("DISP-6 MEM-4", Level::Kotlin, resumes_in_place),
        ("MEM-4", Level::Portable, resumes_in_place),
        ("LOCK-1 LOCK-2", Level::Portable, one_more_permit),
        ("LOCK-4", Level::Kotlin, one_more_permit),
        ("CHAN-1 CHAN-2 CHAN-5", Level::Portable, |it| channel(it, |it| it.capacity = None)),
        ("CHAN-3", Level::Portable, never_closes),
        ("CHAN-4", Level::Portable, only_closes),
        ("CHAN-6 CHAN-7 SEL-2", Level::Kotlin, |it| channel(it, |it| it.hook = None)),
        ("SEL-1 SEL-2", Level::Portable, reversed),
        ("SEL-3", Level::Kotlin, reversed),
    ];
    for (laws, level, statement) in faults {
        let report = programs(0).test(&mut Altered { statement, ..Altered::new(level) });
        let differs = with_verdict(&report, Verdict::Differs);
        assert!(laws.split(' ').all(|law| differs.contains(&law)), "{laws}: {differs:?}");
    }
}

#[test]
fn the_portable_level_allows_what_only_the_kotlin_parts_forbid() {
    let others: [Change<Action>; 3] = [
        |_| (),
        |action| starts_as(action, Start::Default, Start::Atomic),
        |action| starts_as(action, Start::Default, Start::Undispatched),
    ];
    for (index, statement) in others.into_iter().enumerate() {
        let kit = programs(25).seed(index as u64);
        let report = kit.test(&mut Altered { statement, ..Altered::new(Level::Portable) });
        assert!(report.passed && report.undecided < 3, "{report}");
        assert_eq!(programs(0).test(&mut Altered::with(statement)).passed, index == 0);
    }
}

#[test]
fn the_portable_level_still_forbids_something() {
    let mut runtime = Altered { statement: supervises_nothing, ..Altered::new(Level::Portable) };
    assert!(with_verdict(&programs(0).test(&mut runtime), Verdict::Differs).contains(&"EXC-5"));
}

#[test]
fn a_runtime_is_sent_only_what_it_supports() {
    let mut runtime = Altered::with(supervises_nothing);
    runtime.hello.features = [Feature::Cancel, Feature::Timeouts, Feature::Global].into();
    let report = Kit::new().programs(100).test(&mut runtime);
    assert!(report.passed && report.races == 0, "{report}");
    let exc5 = report.laws.iter().find(|law| law.id == "EXC-5").unwrap();
    assert_eq!(
        (exc5.verdict, exc5.reason.as_deref()),
        (Verdict::Unsupported, Some("needs supervisor_scope"))
    );
}

#[test]
fn a_history_that_no_interleaving_gives_is_found_and_shrunk() {
    // Every racing `start` and `end` claims to be the one that counts.
    let history = |history: &mut History| {
        for event in history.threads.iter_mut().filter_map(|events| events.first_mut()) {
            if *event == Event::Returned(false) {
                *event = Event::Returned(true);
            }
        }
    };
    let kit = Kit::new().programs(0).races(30).rounds(2);
    let report = kit.test(&mut Altered { history, ..Altered::new(Level::Kotlin) });
    let differs = with_verdict(&report, Verdict::Differs);
    assert!(differs.contains(&"JOB-2") && differs.contains(&"JOB-9"), "{report}");
    let finding =
        report.findings.iter().find(|it| it.name.starts_with("race ")).expect("a generated one");
    let Task::Race(shrunk) = &finding.scenario else { panic!("{finding}") };
    assert!(shrunk.calls().count() <= 5, "{finding}");
}

#[test]
fn a_history_that_is_not_of_its_race_is_nonsense() {
    let cases: [(Change<History>, &str); 5] = [
        (|it| it.rounds += 1, "rounds, not 20"),
        (|it| drop(it.threads.pop()), "a history has 1 threads, and the race 2"),
        (|it| drop(it.finish.pop()), "stop before its last call"),
        (|it| it.setup.push(Event::Done), "events after its last call"),
        (|it| it.setup.insert(0, Event::Fired { handler: 99, exception: None }), "no handler 99"),
    ];
    for (history, reason) in cases {
        let mut runtime = Altered { history, ..Altered::new(Level::Kotlin) };
        runtime.hello.features = [Feature::Races, Feature::Job].into();
        let report = Kit::new().programs(0).races(0).rounds(1).test(&mut runtime);
        let finding = &report.findings[0];
        assert!(
            finding.problem == Problem::Nonsense && finding.message.contains(reason),
            "{finding}"
        );
    }
}

#[test]
fn only_strict_attach_forbids_refusing_a_child_while_waiting_for_another() {
    let litmus =
        suite::all().iter().find(|it| it.name.starts_with("a parent that refuses")).unwrap();
    let vectors = vectors::export();
    let vector = vectors["vectors"].as_array().unwrap().iter().find(|it| it["name"] == litmus.name);
    let histories = |attach: &str| vector.unwrap()["allowed"][attach].as_array().unwrap().clone();
    let (strict, Task::Race(race)) = (histories("strict"), &litmus.task) else { panic!() };
    let mut only_kotlin = 0;
    for mut history in histories("kotlin") {
        let is_strict = strict.contains(&history);
        history["rounds"] = json!(1);
        let recorded =
            race::Recorded::new(race, &serde_json::from_value(history).unwrap()).unwrap();
        let verdicts = [Attach::Kotlin, Attach::Strict].map(|it| recorded.judge(it).is_ok());
        assert_eq!(verdicts, [true, is_strict]);
        only_kotlin += usize::from(!is_strict);
    }
    assert_eq!((strict.len(), only_kotlin), (2, 1));
}

#[test]
fn what_the_runtime_does_is_among_each_vectors_outcomes() {
    let vectors = vectors::export();
    assert_eq!(vectors["vectors"].as_array().unwrap().len(), suite::all().len());
    for vector in vectors["vectors"].as_array().unwrap() {
        let allows = |key: &str, seen: Value| {
            let is_allowed = vector["allowed"][key].as_array().unwrap().contains(&seen);
            assert!(is_allowed, "{}: {seen}", vector["name"]);
        };
        match serde_json::from_value(vector["scenario"].clone()).unwrap() {
            Task::Program(it) if !it.features().is_subset(&Jobtree.hello().features) => {}
            Task::Program(scenario) => {
                let run = Jobtree.run(&scenario);
                allows("kotlin", json!(lines::outcome(&run, Strictness::WithoutMessages)));
                if vector["level"] == "portable" {
                    allows("portable", json!(lines::outcome(&run, Strictness::Portable)));
                }
            }
            Task::Race(mut race) => {
                race.rounds = 10;
                for History { setup, threads, finish, .. } in Jobtree.race(&race) {
                    let mut seen = json!({ "setup": setup, "threads": threads, "finish": finish });
                    forget_library_messages(&mut seen);
                    allows("strict", seen);
                }
            }
            _ => unreachable!(),
        }
    }
}

fn forget_library_messages(value: &mut Value) {
    match value {
        Value::String(text) if text.contains(' ') => *value = Value::Null,
        Value::Array(items) => items.iter_mut().for_each(forget_library_messages),
        Value::Object(fields) => fields.values_mut().for_each(forget_library_messages),
        _ => {}
    }
}

#[test]
fn a_race_prints_as_a_program_that_runs() {
    let mut hello = Jobtree.hello();
    hello.features.remove(&Feature::OnCancelling);
    for race in (0..40).map(|number| generate::race(&hello, 0, number).unwrap()) {
        let source = race_kotlin::print(&race);
        let program =
            jobtree_kotlin::read(&source).unwrap_or_else(|fault| panic!("{fault}\n{source}"));
        let outcome = jobtree_host::simulate(&Arc::new(program), None);
        let last = outcome.stdout.last().filter(|_| outcome.ending.status() == 0);
        assert!(last.is_some_and(|it| it.starts_with("setup [")), "{outcome:?}\n{source}");
    }
}

#[test]
fn declared_deviations_excuse_their_laws_and_no_others() {
    let declaring = |laws: &str, only: &str| {
        let text = format!(
            "version = 1\n[[deviation]]\nname = 'n'\nreason = 'r'\nlaws = [{laws}]\n{only}"
        );
        let kit = programs(30).deviations(Deviations::from_toml(&text).unwrap());
        kit.test(&mut Altered::with(|action| starts_as(action, Start::Undispatched, Start::Atomic)))
    };
    let report = declaring("'start-1', 'JOB-3'", "");
    assert!(report.passed && report.declared > 0, "{report}");
    assert_eq!(with_verdict(&report, Verdict::Differs), ["START-1"]);
    assert_eq!(report.unseen_deviations, ["JOB-3"]);
    assert!(!declaring("'JOB-3'", "").passed);
    assert!(!declaring("'START-1'", "only = 'races'").passed);
}

#[test]
fn a_panic_is_a_crash_that_no_deviation_excuses() {
    let panics = |action: &mut Action| assert!(*action != Action::PrintContext, "no fold");
    let deviations = Deviations::from_toml(
        "version = 1\n[[deviation]]\nname = 'n'\nreason = 'r'\nlaws = ['CTX-2']",
    );
    let report = programs(0).deviations(deviations.unwrap()).test(&mut Altered::with(panics));
    let [finding] = &report.findings[..] else { panic!("{report}") };
    assert_eq!(
        (report.passed, finding.problem, finding.law),
        (false, Problem::Crash, Some("CTX-2"))
    );
    assert_eq!(finding.message, "the runtime panicked: no fold");
}

#[test]
fn shards_share_out_the_programs_of_one_seed() {
    let generated = |seed, index, count| {
        let mut runtime = Altered::new(Level::Kotlin);
        let kit = programs(7).seed(seed).shard(index, count);
        let litmus = kit.test(&mut runtime).litmus;
        runtime.programs.split_off(litmus as usize)
    };
    let all = generated(1, 1, 1);
    assert_eq!(generated(1, 2, 3), [all[1].clone(), all[4].clone()]);
    assert!(all.len() == 7 && generated(2, 1, 1).iter().all(|it| !all.contains(it)));
}
