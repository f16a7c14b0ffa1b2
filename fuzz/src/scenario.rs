//! Whole scenarios, which on the runtime may do only what the spec allows.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};
use jobtree_checks::programs::corpus::Generated;
use jobtree_checks::programs::observed;
use jobtree_checks::programs::schedules::Schedules;
use jobtree_spec::job::Semantics;
use jobtree_spec::scenario::{Profile, Scenario};

use crate::{Passed, Verdict};

/// A scenario and its schedules. It prints as a Kotlin file.
pub struct Input {
    schedules: Schedules,
    generated: Generated,
    has_threads: bool,
}

impl<'a> Arbitrary<'a> for Input {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let seed = u16::arbitrary(bytes)?.into();
        let virtual_time = Schedules::VirtualTime { seeds: 2, first_seed: seed };
        let real_scheduler = Schedules::RealScheduler { schedules: 4, seed };
        let mut profile = Profile::default();
        let schedules;
        // With threads, the spec can search small scenarios only.
        (schedules, profile.threads, profile.size) = *bytes.choose(&[
            (virtual_time, false, 40),
            (virtual_time, true, 14),
            (real_scheduler, true, 10),
        ])?;
        let on_default = bool::arbitrary(bytes)? && profile.threads;
        Ok(Self {
            schedules,
            generated: Generated::of(Scenario::generate(bytes, profile), on_default),
            has_threads: profile.threads,
        })
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "// {:?}\n{}", self.schedules, self.generated.source().trim_end())
    }
}

/// Runs the scenario under each of `semantics`, and has the spec judge each outcome.
pub fn check(
    Input { schedules, generated, has_threads }: Input,
    semantics: &[Semantics],
) -> Verdict {
    let runs =
        observed::test(&generated, semantics, schedules).map_err(|it| it.violation.to_string())?;
    let operations = generated.statements();
    Ok(Passed { operations, runs: runs.count, has_threads, is_judged: runs.are_judged })
}
