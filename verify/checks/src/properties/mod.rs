//! The laws as properties of random inputs, on the library as it is shipped, under Kotlin's semantics.
//!
//! Nothing here predicts a run. The conformance adapter interprets a scenario, `record` keeps a
//! [`Trace`] of that, and each [`Property`] finds its premise there and demands its conclusion.

mod cancellation;
mod context;
mod exceptions;
mod inputs;
mod jobs;
mod record;
mod trace;
mod waiting;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jobtree::Semantics;
use jobtree_engines::{Coverage, Report, Violation};
use jobtree_spec::Law;
use jobtree_spec::scenario::Id;
use proptest::strategy::Strategy;

use inputs::{Program, Programs};
use jobtree_harness::{Case, Check, Engine, Subject, Tier, applied};
use trace::Trace;

/// Whenever `premise` is found in what was observed, `conclusion` holds there.
struct Property<Observed> {
    law: Law,
    premise: &'static str,
    conclusion: &'static str,
    /// Gives an [`Instance`] for each place where the premise is found.
    instances: fn(&Observed) -> Vec<Instance>,
}

/// One place where a premise is met: its statement or job, if any, and whether the conclusion holds.
type Instance = (Option<Id>, bool);

pub fn checks() -> Vec<Check> {
    let on_scenarios = |name, about, properties: &'static [&[Property<Trace>]]| {
        let properties: Vec<_> = properties.iter().copied().flatten().collect();
        let count = |tier: Tier| tier.pick(4_000, 15_000, 500_000);
        let observe =
            |Program(scenario): &Program| Semantics::Kotlin.apply(|| record::trace_of(scenario));
        row((name, Subject::Coroutine, about), properties, count, || Programs, observe)
    };
    vec![
        row(
            ("laws-context", Subject::Context, "random sums and removals against a plain list"),
            context::PROPERTIES.iter().collect(),
            |tier| tier.pick(1_000, 10_000, 300_000),
            context::inputs,
            |input| Some(context::observe(input)),
        ),
        on_scenarios(
            "laws-cancellation",
            "the laws of cancelling and waiting, on random scenarios in virtual time",
            &[cancellation::PROPERTIES, waiting::PROPERTIES],
        ),
        on_scenarios(
            "laws-exceptions",
            "the laws of jobs and their failures, on random scenarios in virtual time",
            &[jobs::PROPERTIES, exceptions::PROPERTIES],
        ),
    ]
}

/// A row that tests `count` inputs for each of two seeds. `observe` may set an input aside.
fn row<S: Strategy + 'static, Observed: 'static>(
    (name, subject, about): (&str, Subject, &str),
    properties: Vec<&'static Property<Observed>>,
    count: fn(Tier) -> u32,
    strategy: fn() -> S,
    observe: fn(&S::Value) -> Option<Observed>,
) -> Check {
    let laws: Vec<_> = properties.iter().map(|property| property.law).collect();
    // Rows that share a strategy should not share their inputs.
    let first_seed = name.bytes().map(u64::from).sum::<u64>();
    Check::new(name, subject, Engine::Proptest, &laws, about, move |tier| {
        let case = |seed| {
            let properties = properties.clone();
            Case::custom(format!("seed {seed}"), move || {
                let tally = Arc::new(Tally::new(properties.clone()));
                let shared = tally.clone();
                let test = move |input: &S::Value| shared.test(observe(input));
                tally.conclude(Case::property("", count(tier), seed, strategy, test).run())
            })
        };
        vec![case(first_seed), case(first_seed + 1)]
    })
}

/// Counts how often each premise was met. A row fails if one never was, as that property tested nothing.
struct Tally<Observed: 'static> {
    found: Vec<(&'static Property<Observed>, AtomicU64)>,
    set_aside: AtomicU64,
}

impl<Observed> Tally<Observed> {
    fn new(properties: Vec<&'static Property<Observed>>) -> Self {
        let found = properties.into_iter().map(|property| (property, AtomicU64::new(0)));
        Self { found: found.collect(), set_aside: AtomicU64::new(0) }
    }

    fn test(&self, observed: Option<Observed>) -> Result<(), Violation> {
        let Some(observed) = observed else {
            self.set_aside.fetch_add(1, Relaxed);
            return Ok(());
        };
        for (Property { law, premise, conclusion, instances }, found) in &self.found {
            let instances = instances(&observed);
            found.fetch_add(instances.len() as u64, Relaxed);
            if !instances.is_empty() {
                applied(*law);
            }
            if let Some((subject, _)) = instances.iter().find(|(_, holds)| !holds) {
                let place = subject.map_or(String::new(), |id| format!(" at statement {id}"));
                let message = format!("when {premise}, {conclusion}; this fails{place}");
                return Err(Violation::new(law.id(), message));
            }
        }
        Ok(())
    }

    fn conclude(&self, Report { executions, result }: Report) -> Report {
        let counts = self.found.iter().map(|(property, found)| (found.load(Relaxed), property));
        let (fewest, rarest) =
            counts.min_by_key(|(found, _)| *found).expect("a row has properties");
        let result = match result {
            Ok(Coverage::Sampled(_)) if fewest == 0 => {
                let message = format!("in no input was it so that {}", rarest.premise);
                Err(Violation::new(rarest.law.id(), message).into())
            }
            Ok(Coverage::Sampled(sample)) => {
                let set_aside = match self.set_aside.load(Relaxed) {
                    0 => String::new(),
                    count => format!(", {count} set aside"),
                };
                let premises = self.found.len();
                Ok(Coverage::Sampled(format!(
                    "{sample}{set_aside}; {premises} premises, each met {fewest}+ times"
                )))
            }
            other => other,
        };
        Report { executions, result }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static NINES_ARE_EVEN: Property<u8> = Property {
        law: Law::Job1,
        premise: "a number is 9",
        conclusion: "it is even",
        instances: |number| (*number == 9).then_some((None, false)).into_iter().collect(),
    };

    fn complaint(inputs: std::ops::Range<u8>) -> String {
        let tally = Arc::new(Tally::new(vec![&NINES_ARE_EVEN]));
        let shared = tally.clone();
        let test = move |number: &u8| shared.test(Some(*number));
        let report = Case::property("", 200, 1, move || inputs.clone(), test).run();
        tally.conclude(report).result.unwrap_err().violation.to_string()
    }

    #[test]
    fn a_false_conclusion_fails_and_so_does_a_premise_that_is_never_met() {
        let broken = "JOB-1: when a number is 9, it is even; this fails\nsmallest input: 9";
        assert_eq!(complaint(0..10), broken);
        assert_eq!(complaint(0..9), "JOB-1: in no input was it so that a number is 9");
    }
}
