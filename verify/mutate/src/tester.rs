//! Which checks are tried on a mutant, in what order, and when a failure counts.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::mutant::Mutant;
use super::trial::{Failure, NoVerdict, Runner, Verdict};
use jobtree_harness::Tier;

const TIERS: [Tier; 2] = [Tier::Quick, Tier::Default];

/// What became of a mutant.
pub struct Finding<'a> {
    pub mutant: &'a Mutant,
    pub catch: Option<Catch>,
    /// Whether any check that was tried ran its code.
    reached: bool,
    /// The checks that gave no verdict on it. None of them counts as a catch.
    pub undecided: Vec<(String, Tier, NoVerdict)>,
}

/// A check that fails with a mutant and holds without it.
pub struct Catch {
    pub check: String,
    pub tier: Tier,
    pub failure: Failure,
    /// How many executions this check ran in this tier, up to the failure.
    pub executions: u64,
}

/// The result of a mutant, as the reports give it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Caught,
    /// No check can catch it, and the reason is on record.
    Argued,
    Survived,
    /// No check ran its code.
    Unreached,
    CutShort,
    TimedOut,
    Crashed,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Caught => "caught",
            Self::Argued => "argued",
            Self::Survived => "survived",
            Self::Unreached => "unreached",
            Self::CutShort => "cut short",
            Self::TimedOut => "timed out",
            Self::Crashed => "crashed",
        }
    }
}

impl From<&NoVerdict> for Outcome {
    fn from(reason: &NoVerdict) -> Self {
        match reason {
            NoVerdict::CutShort => Self::CutShort,
            NoVerdict::TimedOut(_) => Self::TimedOut,
            NoVerdict::Crashed { .. } => Self::Crashed,
        }
    }
}

impl Finding<'_> {
    pub fn outcome(&self) -> Outcome {
        match self.undecided.first() {
            _ if self.catch.is_some() => Outcome::Caught,
            Some((.., reason)) => reason.into(),
            None if self.mutant.argument.is_some() => Outcome::Argued,
            None if self.reached => Outcome::Survived,
            None => Outcome::Unreached,
        }
    }

    pub fn passes(&self) -> bool {
        matches!(self.outcome(), Outcome::Caught | Outcome::Argued)
    }
}

/// Tries checks on one mutant after another.
pub struct Tester<'a> {
    runner: Runner<'a>,
    /// The checks to try once the expected ones have missed.
    fallbacks: Vec<String>,
    /// The checks that have been run with no mutant on, and held.
    known_to_hold: BTreeSet<(String, Tier)>,
    bar: &'a ProgressBar,
}

impl<'a> Tester<'a> {
    pub fn new(
        runner: Runner<'a>,
        mutants: &[&Mutant],
        expected_only: bool,
        bar: &'a ProgressBar,
    ) -> Result<Self> {
        let checks = runner.checks()?;
        for Mutant { name, expected, .. } in mutants {
            if let Some(unknown) = expected.iter().find(|check| !checks.contains(check)) {
                bail!("`{name}` expects `{unknown}`, which `jobtree verify --list` does not show");
            }
        }
        let fallbacks = if expected_only { Vec::new() } else { checks };
        Ok(Self { runner, fallbacks, known_to_hold: BTreeSet::new(), bar })
    }

    /// Tries the expected checks in each tier, and then the others, until one catches `mutant`.
    /// An argued mutant gets only the expected checks.
    pub fn test<'m>(&mut self, mutant: &'m Mutant) -> Result<Finding<'m>> {
        let mut others = self.fallbacks.clone();
        others.retain(|check| mutant.argument.is_none() && !mutant.expected.contains(check));
        let trials = [&mutant.expected, &others].into_iter().flat_map(|checks| {
            TIERS.into_iter().flat_map(move |tier| checks.iter().map(move |check| (check, tier)))
        });

        let mut finding = Finding { mutant, catch: None, reached: false, undecided: Vec::new() };
        // An interrupted run may have left its log.
        self.runner.take_reached();
        for (check, tier) in trials {
            self.bar.set_message(format!("{}: {check}", mutant.name));
            match self.runner.run(Some(&mutant.name), check, tier)? {
                Verdict::Holds => {}
                Verdict::Undecided(reason) => finding.undecided.push((check.clone(), tier, reason)),
                Verdict::Fails { failure, executions } => {
                    self.ensure_holds_unmutated(check, tier)?;
                    finding.catch = Some(Catch { check: check.clone(), tier, failure, executions });
                    break;
                }
            }
        }
        finding.reached = self.runner.take_reached().contains(&mutant.name);
        self.bar.inc(1);
        Ok(finding)
    }

    /// Runs `check` with no mutant on, unless that has been done.
    fn ensure_holds_unmutated(&mut self, check: &str, tier: Tier) -> Result<()> {
        if !self.known_to_hold.insert((check.to_owned(), tier)) {
            return Ok(());
        }
        self.bar.set_message(format!("no mutant: {check}"));
        let trial = format!("the {} tier of `{check}`", tier.name());
        self.runner.run(None, check, tier)?.ensure_holds_unmutated(&trial)
    }
}
