//! The runtime against what real Kotlin did.

use std::sync::Arc;

use jobtree_engines::{Coverage, Report, Violation};
use jobtree_spec::Litmus;

use jobtree_harness::{Case, Check, Engine, Subject, applied};
use jobtree_host as host;
use jobtree_kotlin as kotlin;

pub fn checks() -> Vec<Check> {
    let laws: Vec<_> = Litmus::all().iter().flat_map(|litmus| litmus.laws.clone()).collect();
    let about = "each litmus program, on the runtime in virtual time, does just what Kotlin did";
    let case = |litmus: &'static Litmus| {
        Case::custom(litmus.name, || {
            let coverage = Coverage::Sampled("one run each".to_owned());
            Report { executions: 1, result: compare(litmus).map(|()| coverage).map_err(Into::into) }
        })
    };
    let cases = move |_| Litmus::all().iter().map(case).collect();
    vec![Check::new("litmus", Subject::Coroutine, Engine::Proptest, &laws, about, cases)]
}

fn compare(litmus: &Litmus) -> Result<(), Violation> {
    let violation = |complaint: String| Violation {
        law: litmus.laws.first().map(|law| law.id()),
        message: format!("{complaint}\n\n{}", litmus.source.trim_end()),
    };
    let program = kotlin::read(litmus.source).map_err(|fault| violation(fault.message))?;
    let seen = host::simulate(&Arc::new(program), None);
    if let host::Ending::Fault(fault) = seen.ending {
        return Err(violation(fault.message));
    }
    litmus.laws.iter().copied().for_each(applied);
    let recorded = lines(&litmus.stdout, &litmus.uncaught, litmus.exit);
    let seen = lines(&seen.stdout, &seen.uncaught, seen.ending.status());
    // Only the last line of each is an exit, so results of different lengths differ in some pair.
    match recorded.iter().zip(&seen).enumerate().find(|(_, (recorded, seen))| recorded != seen) {
        Some((index, (recorded, seen))) => Err(violation(format!(
            "line {} of the result differs\n  Kotlin:  {recorded}\n  jobtree: {seen}",
            index + 1
        ))),
        None => Ok(()),
    }
}

fn lines(stdout: &[String], uncaught: &[String], exit: u8) -> Vec<String> {
    (stdout.iter().map(|line| format!("stdout: {line:?}")))
        .chain(uncaught.iter().map(|text| format!("uncaught: {text:?}")))
        .chain([format!("exit: {exit}")])
        .collect()
}
