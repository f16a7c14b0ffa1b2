//! `jobtree laws`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use jobtree_spec::{Law, Litmus, Part};
use serde_json::{Value, json};

/// Files of tests, from the project's root, for laws that a row or a program covers in part or not at
/// all. Each file cites its laws.
const TESTS: &[(&str, &[Law])] = &[
    ("src/scheduler/tests.rs", &[Law::Sched2, Law::Sched3, Law::Sched4, Law::Sched5]),
    ("verify/library/tests/api/depth.rs", &[Law::Rust7]),
    ("verify/library/tests/api/dispatchers.rs", &[Law::Disp6, Law::Disp7, Law::Disp8, Law::Rust6]),
    ("verify/library/tests/api/dropping.rs", &[Law::Rust2, Law::Rust3, Law::Rust4, Law::Rust7]),
    ("verify/library/tests/api/foreign.rs", &[Law::Rust5]),
    ("verify/library/tests/api/panics.rs", &[Law::Rust1]),
    ("verify/library/tests/main_loop.rs", &[Law::Disp6]),
    ("verify/tests/beliefs.rs", &[Law::Disp1]),
];

/// The arguments of `jobtree laws`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Print only this law, such as JOB-3, with its litmus programs and the checks that cover it
    id: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Prints all the laws, or one.
pub fn command(arguments: &Arguments) -> Result<ExitCode> {
    let find = |id| {
        Law::from_id(id)
            .with_context(|| format!("no law is called `{id}`; the laws are {}", ranges()))
    };
    let chosen = arguments.id.as_deref().map(find).transpose()?;
    let text = match chosen {
        _ if arguments.json => {
            let laws =
                Law::ALL.iter().copied().filter(|&law| chosen.is_none_or(|chosen| chosen == law));
            format!(
                "{:#}\n",
                json!({ "version": 1, "laws": laws.map(as_json).collect::<Vec<_>>() })
            )
        }
        Some(law) => as_markdown(law),
        None => Law::document().to_owned(),
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// `JOB-1 to JOB-10, CAN-1 to …`
fn ranges() -> String {
    let group = |law: &Law| law.id().split('-').next();
    let range = |laws: &[Law]| format!("{} to {}", laws[0], laws[laws.len() - 1]);
    Law::ALL.chunk_by(|a, b| group(a) == group(b)).map(range).collect::<Vec<_>>().join(", ")
}

/// The rows of `jobtree verify` that can find the law broken.
fn checks(law: Law) -> Vec<String> {
    let covering = crate::checks::all().into_iter().filter(|check| check.laws.contains(&law));
    covering.map(|check| check.name).collect()
}

fn tests(law: Law) -> Vec<&'static str> {
    TESTS.iter().filter(|(_, laws)| laws.contains(&law)).map(|(file, _)| *file).collect()
}

fn as_markdown(law: Law) -> String {
    let mut text = format!("# {law} {}\n\n{}\n", law.name(), law.text());
    let rows = checks(law).into_iter().map(|check| format!("`jobtree verify {check}`"));
    let lines = rows.chain(tests(law).into_iter().map(|file| format!("the tests in {file}")));
    let list: String = lines.map(|line| format!("- {line}\n")).collect();
    text += &format!("\n## Checked by\n\n{list}");
    for litmus in Litmus::showing(law) {
        text += &format!(
            "\n## Litmus program {}\n\n```kotlin\n{}\n```\n",
            litmus.name,
            litmus.source.trim_end()
        );
    }
    text
}

fn as_json(law: Law) -> Value {
    let program = |litmus: &Litmus| {
        let Litmus { name, source, stdout, uncaught, exit, .. } = litmus;
        json!({ "name": name, "source": source, "stdout": stdout, "uncaught": uncaught, "exit": exit })
    };
    json!({
        "id": law.id(),
        "name": law.name(),
        "portable": law.part(Part::Portable),
        "kotlin": law.part(Part::Kotlin),
        "rust": law.part(Part::Rust),
        "checks": checks(law),
        "tests": tests(law),
        "litmus": Litmus::showing(law).map(program).collect::<Vec<_>>(),
    })
}
