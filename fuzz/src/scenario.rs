//! Whole scenarios, which on the runtime may do only what the spec allows.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};
use jobtree_checks::programs::corpus::Generated;
use jobtree_checks::programs::runtime::{Schedules, test_generated};
use jobtree_harness::Tier;
use jobtree_spec::job::Semantics;
use jobtree_spec::scenario::{Profile, Scenario};

use crate::{Passed, Verdict};

/// A scenario and its schedules. It prints as a Kotlin file.
pub struct Input {
    schedules: Schedules,
    generated: Generated,
}

impl<'a> Arbitrary<'a> for Input {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let seed = u16::arbitrary(bytes)?.into();
        let virtual_time = Schedules::VirtualTime { seeds: 2, first_seed: seed };
        let real_scheduler = Schedules::RealScheduler { schedules: 4, seed };
        let mut profile = Profile::default();
        let schedules;
        // With threads, the spec can list the outcomes of small scenarios only.
        (schedules, profile.threads, profile.size) = *bytes.choose(&[
            (virtual_time, false, 40),
            (virtual_time, true, 14),
            (real_scheduler, true, 10),
        ])?;
        let on_default = bool::arbitrary(bytes)? && profile.threads;
        Ok(Self {
            schedules,
            generated: Generated::of(Scenario::generate(bytes, profile), on_default),
        })
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "// {:?}\n{}", self.schedules, self.generated.source().trim_end())
    }
}

/// Lists the outcomes that the spec allows, and runs the scenario, under each semantics.
pub fn check(Input { schedules, generated }: Input) -> Verdict {
    let mut passed = Passed::Judged;
    for semantics in [Semantics::Kotlin, Semantics::Rust] {
        let tally = test_generated(&generated, semantics, schedules, Tier::Quick)
            .map_err(|failure| format!("under {semantics:?}'s semantics, {}", failure.violation))?;
        if tally.passed_over > 0 {
            passed = Passed::InPart;
        }
    }
    Ok(passed)
}
