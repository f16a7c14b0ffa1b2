//! How fast `jobtree explore` is, against its targets: `cargo bench -p jobtree-verify --bench explore`.
//!
//! Each time covers reading the program, the search, ten explanations and the JSON.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jobtree_checks::programs::corpus::{Generated, Race};
use jobtree_explain::report::Report;
use jobtree_host as host;
use jobtree_kotlin::Source;
use jobtree_spec::coroutine::Freedom;
use jobtree_spec::explore::{Expected, Explorer, Limits, Verdict};

const FOUR_BY_THREE: &str = r#"fun main() = runBlocking {
    repeat(4) { k -> launch(Dispatchers.Default) { repeat(3) { n -> println("$k.$n") } } }
}"#;

fn main() -> ExitCode {
    let mut times: Vec<_> = Race::all().iter().map(|race| explore(&race.source).0).collect();
    times.sort_unstable();
    let ((time, report), peak) = with_peak_memory(|| explore(FOUR_BY_THREE));
    assert_eq!(report.outcomes.len(), 369_600);
    let rows = [
        ("slowest race program, s", times[times.len() - 1].as_secs_f64(), 2.0),
        ("median race program, ms", times[times.len() / 2].as_secs_f64() * 1e3, 100.0),
        ("4 coroutines of 3 lines, s", time.as_secs_f64(), 20.0),
        ("4 coroutines of 3 lines, MB", peak as f64 / 1e6, 2_000.0),
    ];
    println!("{:<30}{:>10}{:>10}{:>8}", "", "measured", "target", "ratio");
    for (name, measured, target) in rows {
        println!("{name:<30}{measured:>10.2}{target:>10}{:>8.3}", measured / target);
    }
    compare_with_unreduced();
    judge_scenarios("on one thread", Generated::on_one_thread);
    judge_scenarios("with threads", |seed| Generated::new(seed, 14));
    u8::from(rows.iter().any(|(_, measured, target)| measured >= target)).into()
}

fn explore(text: &str) -> (Duration, Report) {
    let (started, source) = (Instant::now(), source(text));
    let program = source.read().expect("it is in the subset");
    let mut explorer = Explorer::new(&program, Freedom::default());
    let report = Report::of_all(&mut explorer, &source, 10).expect("it stays in the subset");
    std::hint::black_box(serde_json::to_vec(&report).expect("a report is plain data"));
    assert!(report.complete);
    (started.elapsed(), report)
}

fn source(text: &str) -> Source {
    Source::new("bench.kt".to_owned(), text.as_bytes())
}

/// The most resident bytes that were seen during `work`, which is sampled each millisecond.
fn with_peak_memory<T: Send>(work: impl FnOnce() -> T + Send) -> (T, usize) {
    std::thread::scope(|scope| {
        let (worker, mut peak) = (scope.spawn(work), 0);
        while !worker.is_finished() {
            peak = peak.max(memory_stats::memory_stats().expect("a known platform").physical_mem);
            std::thread::sleep(Duration::from_millis(1));
        }
        (worker.join().expect("it does not panic"), peak)
    })
}

fn compare_with_unreduced() {
    let limits = Limits { states: 100_000, ..Limits::default() };
    let (mut programs, mut reduced, mut unreduced) = (0, 0, 0);
    for race in Race::all() {
        let program = source(&race.source).read().expect("it is in the subset");
        let explorer = || Explorer::new(&program, Freedom::default()).within(limits);
        let all = explorer().unreduced().explore().expect("it stays in the subset");
        if all.cut.is_none() {
            programs += 1;
            unreduced += all.states;
            reduced += explorer().explore().expect("it stays in the subset").states;
        }
    }
    println!(
        "\nthe {programs} race programs with at most {} unreduced states have {:.0} times fewer when reduced",
        limits.states,
        unreduced as f64 / reduced as f64
    );
}

/// How many outcomes of the runtime the spec can judge in a second, reading each program too.
fn judge_scenarios(kind: &str, generate: fn(u64) -> Generated) {
    const COUNT: u64 = 1_000;
    let runs = (0..COUNT).map(|seed| {
        let source = source(&generate(seed).source());
        let program = Arc::new(source.read().expect("it is in the subset"));
        (source, host::simulate(&program, Some(seed)).seen().expect("it is not stopped"))
    });
    let (runs, started) = (Vec::from_iter(runs), Instant::now());
    for (source, outcome) in &runs {
        let program = source.read().expect("it is in the subset");
        let judgement =
            Explorer::new(&program, Freedom::default()).judge(&Expected::outcome(outcome));
        assert!(
            judgement.is_ok_and(|it| matches!(it.verdict, Verdict::Possible(_))),
            "{}",
            source.text
        );
    }
    println!(
        "scenarios {kind} judged per second: {:.0}",
        COUNT as f64 / started.elapsed().as_secs_f64()
    );
}
