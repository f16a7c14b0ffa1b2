//! One run of the kit: the litmus scenarios, then generated ones, and the count of what they show.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use jobtree_spec::protocol::{Hello, Level, Task};
use jobtree_spec::scenario::Features;
use jobtree_spec::{Law, Part};

use super::blame::{self, Laws};
use super::deviations::Form;
use super::lines::plain;
use super::report::word;
use super::subject::Subject;
use super::suite::{self, Litmus};
use super::trial::{Difference, Trial, Tried};
use super::{Finding, Kit, LawResult, Problem, Report, Verdict, generate, race_kotlin};
use jobtree_io::terminal::progress_bar;

/// How many times as many rounds a litmus race gets.
pub const LITMUS_ROUNDS: u32 = 20;
/// How many generated disagreements of each form are shrunk and shown for one law.
const EXAMPLES: u64 = 2;
/// After so many disagreements, one that has a likely law is not shrunk in the hope of another.
const CURIOSITY: u64 = 40;
/// An adapter that fails so many scenarios in a row, or in all, is given up on.
const FAULTS_IN_A_ROW: u64 = 5;
const FAULTS: u64 = 100;
/// The most lines of an answer that are kept.
const LINES: usize = 200;

pub fn run(kit: &Kit, subject: &mut dyn Subject, interrupted: &AtomicBool) -> Report {
    let mut session = Session::new(kit, subject, interrupted);
    let hello = session.hello.clone();
    let (first, step) = kit.shard.map_or((0, 1), |it| (it.index as u64 - 1, it.count));
    let share = |count: u64| (first..count).step_by(step);
    // The portable reading takes far longer to search.
    let programs = kit.programs.unwrap_or(if hello.level == Level::Kotlin { 2_000 } else { 300 });
    let races = if kit.rounds > 0 { kit.races } else { 0 };
    let bar = progress_bar((programs.saturating_add(races) / step as u64) as usize);

    session.litmus(Form::Programs);
    let began = Instant::now();
    for number in bar.wrap_iter(share(programs)) {
        let task = Task::Program(generate::program(&hello, kit.seed, number));
        if !session.attempt(&task, None, format!("program {number}")) {
            break;
        }
        session.report.programs += 1;
    }
    session.report.program_seconds = began.elapsed().as_secs_f64();

    session.litmus(Form::Races);
    for number in share(races).inspect(|_| bar.inc(1)) {
        let Some(mut race) = generate::race(&hello, kit.seed, number) else { break };
        race.rounds = kit.rounds;
        if !session.attempt(&Task::Race(race), None, format!("race {number}")) {
            break;
        }
        session.report.races += 1;
    }
    session.finish()
}

/// Runs one saved scenario, which is then taken for a litmus scenario of its law.
pub fn replay(
    kit: &Kit,
    subject: &mut dyn Subject,
    interrupted: &AtomicBool,
    (task, law): (&Task, Option<Law>),
) -> Report {
    let mut session = Session::new(kit, subject, interrupted);
    let ran = u64::from(session.attempt(task, law, "the saved scenario".to_owned()));
    match form(task) {
        Form::Programs => session.report.programs = ran,
        Form::Races => session.report.races = ran,
    }
    let mut report = session.finish();
    report.laws.retain(|it| it.verdict != Verdict::Unsupported);
    report.unseen_deviations.clear();
    report
}

/// What a runtime lacks for a scenario.
pub fn missing(task: &Task, hello: &Hello) -> Features {
    let needed = match task {
        Task::Program(scenario) => scenario.features(),
        Task::Race(race) => race.features(),
        _ => unreachable!("there are two forms"),
    };
    &needed - &hello.features
}

pub fn kotlin(task: &Task) -> String {
    match task {
        Task::Program(scenario) => scenario.to_kotlin(),
        Task::Race(race) => race_kotlin::print(race),
        _ => unreachable!("there are two forms"),
    }
}

fn form(task: &Task) -> Form {
    if matches!(task, Task::Race(_)) { Form::Races } else { Form::Programs }
}

#[derive(Default)]
struct Count {
    litmus: u64,
    fired: u64,
    disagreements: u64,
    declared: u64,
    /// Generated findings that are shown, by form.
    examples: [u64; 2],
}

struct Session<'a> {
    kit: &'a Kit,
    hello: Hello,
    trial: Trial<'a>,
    interrupted: &'a AtomicBool,
    began: Instant,
    report: Report,
    counts: BTreeMap<Law, Count>,
    /// The laws whose litmus scenarios have failed.
    broken: Laws,
    faults: u64,
    faults_in_a_row: u64,
}

impl<'a> Session<'a> {
    fn new(kit: &'a Kit, subject: &'a mut dyn Subject, interrupted: &'a AtomicBool) -> Self {
        let hello = subject.hello().clone();
        let trial = Trial::new(subject, kit.attach);
        let report = Report {
            version: 1,
            runtime: plain(&hello.runtime),
            level: hello.level,
            attach: trial.attach,
            seed: kit.seed,
            shard: kit.shard.map(String::from),
            passed: false,
            cut_short: None,
            litmus: 0,
            programs: 0,
            races: 0,
            rounds: 0,
            contested: 0,
            undecided: 0,
            disagreements: 0,
            declared: 0,
            unseen_deviations: Vec::new(),
            program_seconds: 0.0,
            seconds: 0.0,
            laws: Vec::new(),
            findings: Vec::new(),
        };
        let (began, counts, broken) = (Instant::now(), BTreeMap::new(), Laws::new());
        Session {
            kit,
            hello,
            trial,
            interrupted,
            began,
            report,
            counts,
            broken,
            faults: 0,
            faults_in_a_row: 0,
        }
    }

    fn litmus(&mut self, wanted: Form) {
        for Litmus { law, level, name, task } in suite::all() {
            let mut task = task.clone();
            if let Task::Race(race) = &mut task {
                race.rounds = self.kit.rounds.saturating_mul(LITMUS_ROUNDS);
            }
            let is_off = wanted == Form::Races && self.kit.rounds == 0;
            let suits = *level <= self.hello.level && missing(&task, &self.hello).is_empty();
            if form(&task) == wanted && suits && !is_off {
                self.report.litmus += u64::from(self.attempt(&task, Some(*law), name.clone()));
            }
        }
    }

    /// Runs a scenario, which is generated unless it comes with its law. Returns whether it ran.
    fn attempt(&mut self, task: &Task, law: Option<Law>, name: String) -> bool {
        if self.faults_in_a_row >= FAULTS_IN_A_ROW || self.faults >= FAULTS {
            let (all, lately) = (self.faults, self.faults_in_a_row);
            let why = format!("{all} scenarios got no usable answer, the last {lately} in a row");
            self.report.cut_short.get_or_insert(why);
        }
        if self.report.cut_short.is_some() {
            return false;
        }
        let tried = self.trial.run(task);
        if self.interrupted.load(Relaxed) {
            self.report.cut_short = Some("it was interrupted".to_owned());
            return false;
        }
        let (rounds, ways) = std::mem::take(&mut self.trial.last_race);
        self.report.rounds += u64::from(rounds);
        self.report.contested += u64::from(ways > 1);
        self.faults_in_a_row =
            if matches!(tried, Tried::Failed(_)) { self.faults_in_a_row + 1 } else { 0 };
        if let (Some(law), false) = (law, matches!(tried, Tried::Undecided)) {
            self.count(law).litmus += 1;
        }
        match (tried, law) {
            (Tried::Agreed(laws), None) => {
                laws.into_iter().for_each(|law| self.count(law).fired += 1)
            }
            (Tried::Agreed(_), Some(_)) => {}
            (Tried::Undecided, _) => self.report.undecided += 1,
            (Tried::Differed(difference), Some(law)) => {
                self.broken.insert(law);
                self.disagree(&difference, law, Some(name));
            }
            (Tried::Differed(difference), None) => self.investigate(difference, name),
            (Tried::Failed(fault), _) => {
                self.faults += 1;
                self.report.disagreements += 1;
                law.into_iter().for_each(|law| self.count(law).disagreements += 1);
                let message: Vec<_> = fault.message.lines().map(plain).collect();
                self.report.findings.push(finding(
                    fault.problem,
                    law,
                    name,
                    task,
                    message.join("\n"),
                ));
            }
        }
        true
    }

    fn count(&mut self, law: Law) -> &mut Count {
        self.counts.entry(law).or_default()
    }

    /// Shrinks a generated disagreement to find its law, unless its likely law has examples enough.
    fn investigate(&mut self, difference: Box<Difference>, name: String) {
        let form = form(&difference.task) as usize;
        let is_known =
            |law: &Law| self.counts.get(law).is_some_and(|it| it.examples[form] >= EXAMPLES);
        let suspects =
            difference.laws.iter().copied().filter(|it| self.broken.contains(it) || is_known(it));
        let (known, open): (Vec<_>, Vec<_>) = suspects.partition(is_known);
        let is_worth_it =
            self.report.disagreements + self.report.declared < CURIOSITY && !open.is_empty();
        if let (Some(law), false) = (blame::rarest(known), is_worth_it) {
            return self.disagree(&difference, law, None);
        }
        let difference = self.trial.shrink(difference, &self.broken);
        self.trial.last_race = (0, 0);
        let law = self.blame(&difference);
        let examples = &mut self.count(law).examples[form];
        *examples += 1;
        let name = (*examples <= EXAMPLES).then_some(name);
        self.disagree(&difference, law, name);
    }

    fn blame(&self, difference: &Difference) -> Law {
        let binds =
            |law: &Law| self.hello.level == Level::Kotlin || law.part(Part::Portable).is_some();
        blame::rarest(difference.laws.intersection(&self.broken).copied())
            .or(difference.named_law())
            .or(blame::rarest(difference.laws.iter().copied().filter(binds)))
            .unwrap_or(Law::Job1)
    }

    /// Counts a disagreement, and shows it if it has a name.
    fn disagree(&mut self, difference: &Difference, law: Law, name: Option<String>) {
        let deviation = self.kit.deviations.covering(law, form(&difference.task));
        let (declared, undeclared) =
            (u64::from(deviation.is_some()), u64::from(deviation.is_none()));
        self.report.declared += declared;
        self.report.disagreements += undeclared;
        self.count(law).declared += declared;
        self.count(law).disagreements += undeclared;
        if let Some(name) = name {
            let (message, expected, mut seen) = self.trial.explain(difference);
            if seen.len() > LINES {
                let rest = seen.split_off(LINES).len();
                seen.push(format!("and {rest} more lines"));
            }
            let finding =
                finding(Problem::Disagreement, Some(law), name, &difference.task, message);
            self.report.findings.push(Finding {
                deviation: deviation.map(plain),
                expected,
                seen,
                ..finding
            });
        }
    }

    fn finish(mut self) -> Report {
        let binds_others =
            |law: &&Law| law.part(Part::Portable).or(law.part(Part::Kotlin)).is_some();
        self.report.laws =
            Law::ALL.iter().filter(binds_others).map(|&law| self.result(law)).collect();
        let is_unseen = |law: &Law| self.counts.get(law).is_none_or(|it| it.declared == 0);
        let unseen: Laws = self.kit.deviations.laws().filter(is_unseen).collect();
        self.report.unseen_deviations = unseen.into_iter().map(Law::id).collect();
        self.report.seconds = self.began.elapsed().as_secs_f64();
        Report { passed: self.report.status() == 0, ..self.report }
    }

    fn result(&self, law: Law) -> LawResult {
        let none = Count::default();
        let &Count { litmus, fired, disagreements, declared, .. } =
            self.counts.get(&law).unwrap_or(&none);
        let verdict = match (disagreements + declared, litmus) {
            (1.., _) => Verdict::Differs,
            (_, 1..) => Verdict::Holds,
            _ => Verdict::Unsupported,
        };
        let reason = (verdict == Verdict::Unsupported).then(|| self.why_unsupported(law));
        // A law that only Kotlin has says nothing of a portable runtime, however often it applies.
        let fired = if verdict == Verdict::Unsupported { 0 } else { fired };
        LawResult {
            id: law.id(),
            name: law.name(),
            verdict,
            reason,
            litmus,
            fired,
            disagreements,
            declared,
        }
    }

    fn why_unsupported(&self, law: Law) -> String {
        let own = || suite::all().iter().filter(move |it| it.law == law);
        let binding = own().filter(|it| it.level <= self.hello.level);
        match binding.map(|it| missing(&it.task, &self.hello)).min_by_key(Features::len) {
            None if own().next().is_none() => "the kit has no scenario for it".to_owned(),
            None => "needs the level kotlin".to_owned(),
            Some(features) if features.is_empty() => "not run".to_owned(),
            Some(features) => {
                format!("needs {}", Vec::from_iter(features.iter().map(word)).join(", "))
            }
        }
    }
}

fn finding(
    problem: Problem,
    law: Option<Law>,
    name: String,
    task: &Task,
    message: String,
) -> Finding {
    Finding {
        problem,
        law: law.map(Law::id),
        name,
        deviation: None,
        message,
        scenario: task.clone(),
        kotlin: kotlin(task),
        expected: Vec::new(),
        seen: Vec::new(),
        saved: None,
    }
}
