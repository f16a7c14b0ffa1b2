//! Which checks are tried on a mutant, in what order, and when a failure counts.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::mutant::Mutant;
use super::trial::{Failure, Mishap, Runner, Verdict};
use jobtree_harness::Tier;

const TIERS: [Tier; 2] = [Tier::Quick, Tier::Default];

/// What became of a mutant.
pub struct Finding<'a> {
    pub mutant: &'a Mutant,
    pub catch: Option<Catch>,
    /// Whether any check that was tried ran its code.
    reached: bool,
    /// The checks that gave no verdict on it. None of them counts as a catch.
    pub mishaps: Vec<(String, Tier, Mishap)>,
}

/// A check that fails with a mutant and holds without it.
pub struct Catch {
    pub check: String,
    pub tier: Tier,
    pub failure: Failure,
    /// Those of this check in this tier, up to the failure.
    pub executions: u64,
}

/// A finding in a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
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

impl Fate {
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

impl Finding<'_> {
    pub fn fate(&self) -> Fate {
        match self.mishaps.first() {
            _ if self.catch.is_some() => Fate::Caught,
            Some((.., Mishap::CutShort)) => Fate::CutShort,
            Some((.., Mishap::TimedOut(_))) => Fate::TimedOut,
            Some((.., Mishap::Crashed { .. })) => Fate::Crashed,
            None if self.mutant.argument.is_some() => Fate::Argued,
            None if self.reached => Fate::Survived,
            None => Fate::Unreached,
        }
    }

    pub fn passes(&self) -> bool {
        matches!(self.fate(), Fate::Caught | Fate::Argued)
    }
}

pub struct Hunt<'a> {
    runner: Runner<'a>,
    /// The checks to try once the expected ones have missed.
    fallbacks: Vec<String>,
    /// What is known to hold with no mutant on.
    controlled: BTreeSet<(String, Tier)>,
    bar: &'a ProgressBar,
}

impl<'a> Hunt<'a> {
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
        Ok(Self { runner, fallbacks, controlled: BTreeSet::new(), bar })
    }

    /// Tries the expected checks in each tier, and then the others, until one catches `mutant`.
    /// One that is argued gets only the expected ones.
    pub fn after<'m>(&mut self, mutant: &'m Mutant) -> Result<Finding<'m>> {
        let mut others = self.fallbacks.clone();
        others.retain(|check| mutant.argument.is_none() && !mutant.expected.contains(check));
        let trials = [&mutant.expected, &others].into_iter().flat_map(|checks| {
            TIERS.into_iter().flat_map(move |tier| checks.iter().map(move |check| (check, tier)))
        });

        let mut finding = Finding { mutant, catch: None, reached: false, mishaps: Vec::new() };
        // An interrupted run may have left one.
        self.runner.take_footprint();
        for (check, tier) in trials {
            self.bar.set_message(format!("{}: {check}", mutant.name));
            match self.runner.run(Some(&mutant.name), check, tier)? {
                Verdict::Holds => {}
                Verdict::Unknown(mishap) => finding.mishaps.push((check.clone(), tier, mishap)),
                Verdict::Fails { failure, executions } => {
                    self.control(check, tier)?;
                    finding.catch = Some(Catch { check: check.clone(), tier, failure, executions });
                    break;
                }
            }
        }
        finding.reached = self.runner.take_footprint();
        self.bar.inc(1);
        Ok(finding)
    }

    /// A check that fails anyway would seem to catch everything.
    fn control(&mut self, check: &str, tier: Tier) -> Result<()> {
        if !self.controlled.insert((check.to_owned(), tier)) {
            return Ok(());
        }
        self.bar.set_message(format!("no mutant: {check}"));
        let fault = match self.runner.run(None, check, tier)? {
            Verdict::Holds => return Ok(()),
            Verdict::Fails { failure, .. } => format!("fails: {}", failure.message),
            Verdict::Unknown(mishap) => mishap.to_string(),
        };
        bail!("with no mutant on, the {} tier of `{check}` {fault}", tier.name())
    }
}
