//! Each JSON format still has every key of its stored example, with the same type.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{difference, printed, propose, stored};

const RACE: &str = "docs/examples/race/no-job.kt";
const HANGS: &str = "spec/litmus/laws/job-handler-strands-bare-parent.kt";

/// Answers that each program did nothing.
const IDLE_ADAPTER: &str = r#"echo '{"protocol":1,"runtime":"idle","level":"kotlin","features":[]}'
    while read -r line; do
        id=${line#*:}; echo "{\"id\":${id%%,*},\"run\":{\"events\":[],\"uncaught\":[],\"end\":\"returned\"}}"
    done"#;

const FORMATS: &[(&str, &[&str])] = &[
    ("run", &["run", "--json", "--explain", RACE]),
    ("run-hang", &["run", "--json", HANGS]),
    ("run-error", &["run", "--json", "LICENSE-MIT"]),
    ("explore", &["explore", "--json", RACE]),
    ("explore-output", &["explore", "--json", "--output", "LICENSE-MIT", RACE]),
    ("explore-error", &["explore", "--json", "LICENSE-MIT"]),
    ("explore-incomplete", &["explore", "--json", "--max-states", "10", RACE]),
    ("verify", &["verify", "--json", "--quick", "--each", "--shard", "1/1", "job-r6"]),
    ("verify-list", &["verify", "--json", "--list", "job-r6"]),
    ("mutate-list", &["mutate", "--json", "--list"]),
    ("laws", &["laws", "--json", "JOB-6"]),
    ("conform-export", &["conform", "--export"]),
    #[cfg(unix)]
    (
        "conform",
        &[
            "conform",
            "--json",
            "--programs",
            "0",
            "--races",
            "0",
            "--save",
            env!("CARGO_TARGET_TMPDIR"),
            "--",
            "sh",
            "-c",
            IDLE_ADAPTER,
        ],
    ),
];

/// How deep to look. Scenarios nest further, and their schema is that of the protocol.
const DEPTH: usize = 7;

/// Adds each path and its type. Drops each element of an array that adds nothing.
fn survey(value: &mut Value, path: &str, shape: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    shape.insert(format!("{path}: {kind}"));
    match value {
        _ if path.matches(['.', '[']).count() == DEPTH => {}
        Value::Object(object) => {
            object
                .iter_mut()
                .for_each(|(key, value)| survey(value, &format!("{path}.{key}"), shape));
        }
        Value::Array(elements) => elements.retain_mut(|element| {
            let before = shape.len();
            survey(element, &format!("{path}[]"), shape);
            shape.len() > before
        }),
        _ => {}
    }
}

#[test]
fn each_format_has_the_keys_and_types_of_its_stored_example() {
    let shape_of = |mut value| {
        let mut shape = BTreeSet::new();
        survey(&mut value, "", &mut shape);
        (value, shape)
    };
    let check = |&(name, arguments): &(&str, &[&str])| {
        let (example, now) = shape_of(serde_json::from_str(&printed(arguments)).expect(name));
        let name = format!("json/{name}.json");
        let text =
            format!("{example:#}\n").replace(env!("CARGO_TARGET_TMPDIR"), "jobtree-findings");
        let before = serde_json::from_str(&stored(&name)).map(shape_of).unwrap_or_default().1;
        let why = difference(&before, &now, &propose(&name, &text))?;
        Some(format!("{name}: {why}"))
    };
    let differences: String = FORMATS.iter().filter_map(check).collect();
    assert!(differences.is_empty(), "{differences}");
}
