//! Which checks and tests are tried on a random mutant, and in what order.
//!
//! A run is the same with and without a mutant until it comes to that mutant's code. So one run of
//! each check and test, with no mutant on, shows which of them could catch which mutant.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::ProgressBar;
use jobtree_harness::Tier;

use crate::mutated_copy::Executable;
use crate::tester::Outcome;
use crate::trial::{Failure, NoVerdict, Runner, Verdict};

/// A trial is stopped once it has taken `SLOWDOWN` times as long as with no mutant, and `GRACE` more.
const SLOWDOWN: u32 = 5;
const GRACE: Duration = Duration::from_secs(5);

/// The tests turn a hang into a failed assertion after a minute or more, which must not count.
const LONGEST_TEST: Duration = Duration::from_secs(55);

/// A mutant that hangs this many checks is left to the tests, and one that hangs this many tests is
/// given up.
const MOST_HANGS: usize = 3;

/// A check or a test.
pub struct Judge<'a> {
    pub name: String,
    /// A test's binary, and its name there.
    test: Option<(&'a Path, String)>,
    /// How long it takes with no mutant on.
    cost: Duration,
    /// The mutants whose code it runs.
    reaches: BTreeSet<String>,
}

impl Judge<'_> {
    pub fn is_test(&self) -> bool {
        self.test.is_some()
    }

    fn run(&self, runner: Runner<'_>, mutant: Option<&str>) -> Result<Verdict> {
        match &self.test {
            Some((binary, test)) => runner.run_test(mutant, binary, test),
            None => runner.run(mutant, &self.name, Tier::Quick),
        }
    }

    fn try_on(&self, runner: Runner<'_>, mutant: &str) -> Result<Verdict> {
        let longest = if self.is_test() { LONGEST_TEST } else { Duration::MAX };
        let timeout = (self.cost * SLOWDOWN + GRACE).min(longest).min(runner.timeout);
        let run = || self.run(Runner { timeout, ..runner }, Some(mutant));
        match run()? {
            // A test on real threads can fail by chance, so it must fail twice.
            Verdict::Fails { .. } if self.is_test() => run(),
            verdict => Ok(verdict),
        }
    }
}

/// What became of a random mutant.
pub struct Finding<'a> {
    pub mutant: &'a str,
    pub catch: Option<(&'a Judge<'a>, Failure)>,
    /// How many checks and tests run its code.
    pub reached_by: usize,
    /// Those that gave no verdict on it. None of them counts as a catch.
    pub undecided: Vec<(&'a Judge<'a>, NoVerdict)>,
    pub elapsed: Duration,
}

impl Finding<'_> {
    pub fn outcome(&self) -> Outcome {
        match self.undecided.first() {
            _ if self.catch.is_some() => Outcome::Caught,
            Some((_, reason)) => reason.into(),
            None if self.reached_by > 0 => Outcome::Survived,
            None => Outcome::Unreached,
        }
    }
}

pub struct Judges<'a> {
    runner: Runner<'a>,
    /// The cheapest first.
    all: Vec<Judge<'a>>,
}

impl<'a> Judges<'a> {
    /// Runs each test, and the quick tier of each check, with no mutant on. All must hold.
    pub fn survey(runner: Runner<'a>, tests: &'a [Executable], bar: &ProgressBar) -> Result<Self> {
        let mut named = Vec::new();
        for Executable { name, path } in tests {
            let entry = |test| (format!("{name} {test}"), Some((&**path, test)));
            named.extend(runner.tests(path)?.into_iter().map(entry));
        }
        named.extend(runner.checks()?.into_iter().map(|check| (check, None)));

        let mut all = Vec::new();
        for (name, test) in named {
            bar.set_message(format!("no mutant: {name}"));
            let judge = Judge { name, test, cost: Duration::ZERO, reaches: BTreeSet::new() };
            runner.take_reached();
            let start = Instant::now();
            judge.run(runner, None)?.ensure_holds_unmutated(&format!("`{}`", judge.name))?;
            all.push(Judge { cost: start.elapsed(), reaches: runner.take_reached(), ..judge });
        }
        all.sort_by_key(|judge| judge.cost);
        Ok(Self { runner, all })
    }

    /// Tries the checks that reach `mutant`, and then the tests that do, until one catches it.
    pub fn judge<'s>(&'s self, mutant: &'s str, bar: &ProgressBar) -> Result<Finding<'s>> {
        let (tests, checks): (Vec<_>, Vec<_>) = (self.all.iter())
            .filter(|judge| judge.reaches.contains(mutant))
            .partition(|judge| judge.is_test());
        let (start, reached_by) = (Instant::now(), checks.len() + tests.len());
        let (mut catch, mut undecided) = (None, Vec::new());
        for judges in [checks, tests] {
            let mut hangs = 0;
            for judge in judges {
                if catch.is_some() || hangs == MOST_HANGS {
                    break;
                }
                bar.set_message(format!("{mutant}: {}", judge.name));
                match judge.try_on(self.runner, mutant)? {
                    Verdict::Holds => {}
                    Verdict::Fails { failure, .. } => catch = Some((judge, failure)),
                    Verdict::Undecided(reason) => {
                        hangs += usize::from(matches!(reason, NoVerdict::TimedOut(_)));
                        undecided.push((judge, reason));
                    }
                }
            }
        }
        // This only empties the log, which would grow with each trial.
        self.runner.take_reached();
        Ok(Finding { mutant, catch, reached_by, undecided, elapsed: start.elapsed() })
    }
}
