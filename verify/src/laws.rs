//! `jobtree laws`.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::{Context, Result};
use jobtree_checks::evidence::{Evidence, Row};
use jobtree_spec::{Law, Litmus, Part, Theorem};
use serde_json::{Value, json};

/// The arguments of `jobtree laws`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Print only this law, such as JOB-3, with its theorems, checks, tests and litmus programs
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
        None => {
            format!("{}\n## What backs each law\n\n{}", Law::document(), table())
        }
    };
    jobtree_io::terminal::print((text, 0))
}

/// The ids of all the laws, as in `JOB-1 to JOB-10, CAN-1 to …`.
fn ranges() -> String {
    let groups = Law::ALL.chunk_by(|&a, &b| in_same_group(a, b));
    groups.map(|laws| range(laws[0], laws[laws.len() - 1])).collect::<Vec<_>>().join(", ")
}

fn range(first: Law, last: Law) -> String {
    if first == last { first.to_string() } else { format!("{first} to {last}") }
}

fn in_same_group(one: Law, other: Law) -> bool {
    one.id().split('-').next() == other.id().split('-').next()
}

/// What backs each law, in Markdown. Consecutive laws with the same cells share a row.
fn table() -> String {
    let laws: Vec<_> = Law::ALL.iter().map(|&law| (law, cells(&Evidence::of(law)))).collect();
    let row = |alike: &[(Law, [String; 4])]| {
        let ids = range(alike[0].0, alike[alike.len() - 1].0);
        format!("| {ids} | {} |\n", alike[0].1.join(" | "))
    };
    let rows = laws.chunk_by(|a, b| in_same_group(a.0, b.0) && a.1 == b.1).map(row);
    let head = "| Law | Proved of the spec | Spec searched | Runtime model-checked by | Tested by |\n\
                |---|---|---|---|---|\n";
    head.to_owned() + &rows.collect::<String>()
}

fn cells(
    Evidence { theorems, of_spec, of_runtime, samples, tests, litmus }: &Evidence,
) -> [String; 4] {
    let topic = |theorem: &Theorem| theorem.name.split('_').skip(2).collect::<Vec<_>>().join(" ");
    let engines: BTreeSet<_> = of_runtime.iter().map(|row| row.engine).collect();
    let kinds = [(samples.len(), "samples"), (tests.len(), "tests"), (litmus.len(), "litmus")];
    let kinds = kinds.into_iter().filter(|(count, _)| *count > 0).map(|(_, kind)| kind);
    [
        theorems.iter().map(topic).collect::<Vec<_>>().join("; "),
        String::from(if of_spec.is_empty() { "" } else { "yes" }),
        Vec::from_iter(engines).join(", "),
        kinds.collect::<Vec<_>>().join(", "),
    ]
}

fn section(title: &str, items: impl Iterator<Item = String>) -> String {
    let list: String = items.map(|item| format!("- {item}\n")).collect();
    format!("\n## {title}\n\n{}", if list.is_empty() { "No.\n" } else { &list })
}

fn as_markdown(law: Law) -> String {
    let Evidence { theorems, of_spec, of_runtime, samples, tests, litmus } = Evidence::of(law);
    let row = |row: &Row| format!("`jobtree verify {}`", row.name);
    let files = tests.into_iter().map(|file| format!("the tests in {file}"));
    let mut text = format!("# {law} {}\n\n{}\n", law.name(), law.text());
    text += &section(
        "Proved of the spec",
        theorems.iter().map(|it| format!("`{}`: {}", it.name, it.says)),
    );
    text += &section("Model-checked in the spec", of_spec.into_iter().map(row));
    text += &section("Model-checked in the runtime", of_runtime.into_iter().map(row));
    text += &section("Tested", samples.into_iter().map(row).chain(files));
    for litmus in litmus {
        text += &format!(
            "\n## Litmus program {}\n\n```kotlin\n{}\n```\n",
            litmus.name,
            litmus.source.trim_end()
        );
    }
    text
}

fn as_json(law: Law) -> Value {
    let Evidence { theorems, of_spec, of_runtime, samples, tests, litmus } = Evidence::of(law);
    let model_checks = [of_spec, of_runtime].concat();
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
        "theorems": Value::from_iter(theorems.iter().map(|it| json!({ "name": it.name, "says": it.says }))),
        "checks": Value::from_iter(model_checks.iter().chain(&samples).map(|row| row.name)),
        "model_checks": Value::from_iter(model_checks.iter().map(|row| row.name)),
        "tests": tests,
        "litmus": Value::from_iter(litmus.into_iter().map(program)),
    })
}
