//! `jobtree mutate` as a user runs it: the real defects without a build, and whole runs on a toy checkout.

#[cfg(unix)]
mod processes;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

fn mutate_in(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jobtree"));
    command.arg("mutate").args(arguments).current_dir(folder);
    command.env("CARGO_TARGET_DIR", folder.join("target"));
    command
}

fn report(output: &Output) -> Value {
    let stderr = String::from_utf8_lossy(&output.stderr);
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("no report: {stderr}"))
}

#[track_caller]
fn assert_unusable(command: &mut Command, complaints: &[&str]) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), &*output.stdout), (Some(2), &[][..]), "{stderr}");
    assert!(complaints.iter().all(|complaint| stderr.contains(complaint)), "{stderr}");
}

fn real_mutate(arguments: &[&str]) -> Output {
    mutate_in(env!("CARGO_MANIFEST_DIR").as_ref(), arguments).output().unwrap()
}

#[test]
fn every_mutant_applies_and_expects_checks_that_exist() {
    let checks: Vec<_> = jobtree_checks::all().into_iter().map(|it| it.name).collect();
    let listed = report(&real_mutate(&["--list", "--json"]));
    for mutant in listed["mutants"].as_array().unwrap() {
        for expected in mutant["expected"].as_array().unwrap() {
            assert!(checks.iter().any(|check| expected == check), "unknown check in {mutant:#}");
        }
    }
}

#[test]
fn the_manual_names_each_argued_mutant() {
    let listed = report(&real_mutate(&["--list", "--json"]));
    let argued =
        listed["mutants"].as_array().unwrap().iter().filter(|it| !it["argument"].is_null());
    let names: Vec<_> = argued.map(|it| it["name"].as_str().unwrap()).collect();
    let manual = include_str!("../../docs/evidence/mutants.md");
    let rows = manual.split("### Argued").nth(1).unwrap().split("\n#").next().unwrap().lines();
    let named: Vec<_> = rows.filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
    assert_eq!(named, names);
}

const ORDERINGS: &str = "verify/mutate/orderings.toml";
const DEFECTS: &str = "verify/mutate/defects/toy.toml";
const LIBRARY: &str = "src/lib.rs";

/// The toy's `jobtree`. Its checks double 2 and 3, and the default tier doubles 9 as well.
const VERIFIER: &str = r##"
fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if arguments[1] == "--list" {
        return println!(r#"{{"checks": [{{"name": "two"}}, {{"name": "three"}}]}}"#);
    }
    let small = if arguments[1] == "=two" { 2 } else { 3 };
    let inputs = if arguments.contains(&"--quick".into()) { vec![small] } else { vec![small, 9] };
    let wrong = inputs.iter().position(|&n| toy::double(n) != 2 * n);
    let failure = r#"{"law": null, "message": "not doubled", "scenario": "s", "token": "t"}"#;
    println!(
        r#"{{"checks": [{{"passed": {}, "executions": {}, "failure": {}}}]}}"#,
        wrong.is_none(),
        wrong.map_or(inputs.len(), |index| index + 1),
        wrong.map_or("null", |_| failure),
    );
    std::process::exit(wrong.is_some().into());
}
"##;

fn package(name: &str) -> String {
    format!("[package]\nname = '{name}'\nedition = '2024'\n")
}

/// A checkout with no dependencies, which builds in a moment.
struct Toy(TempDir);

impl Toy {
    /// Each defect is a name and its replacement for `$n + $_`. All expect the check `two`.
    fn new(defects: &[(&str, &str)]) -> Self {
        let toy = Self(TempDir::new().unwrap());
        toy.write("Cargo.toml", &(package("jobtree") + "[workspace]\nmembers = ['verify']"));
        let markers: String = defects.iter().map(|it| format!("// MUTANT: {}\n", it.0)).collect();
        toy.write(LIBRARY, &format!("pub fn double(n: u32) -> u32 {{\n{markers}n + n\n}}\n"));
        toy.write(ORDERINGS, "version = 2");
        let targets = "[[bin]]\nname = 'jobtree'\npath = 'main.rs'\n\
                       [dependencies]\ntoy = { package = 'jobtree', path = '..' }";
        toy.write("verify/Cargo.toml", &(package("jobtree-verify") + targets));
        toy.write("verify/main.rs", VERIFIER);
        let defect = |(name, replacement): &(&str, &str)| {
            format!(
                "[[defect]]\nname = '{name}'\nabout = 'wrong'\ncheck = 'two'\n[[defect.edit]]\n\
                 find = '$n + $_'\nreplace = '{replacement}'\n"
            )
        };
        let defects: String = defects.iter().map(defect).collect();
        toy.write(DEFECTS, &format!("version = 2\n{defects}"));
        toy.lock_dependencies();
        toy
    }

    fn lock_dependencies(&self) {
        let mut lock = Command::new(env!("CARGO"));
        lock.args(["generate-lockfile", "--offline", "--quiet"]).current_dir(self.0.path());
        assert!(lock.status().unwrap().success());
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    fn replace(&self, file: &str, from: &str, to: &str) {
        self.write(file, &self.read(file).replace(from, to));
    }

    fn mutate(&self, arguments: &[&str]) -> Command {
        mutate_in(self.0.path(), arguments)
    }

    /// The status, and these keys of each mutant.
    fn findings(&self, arguments: &[&str], keys: &[&str]) -> (Option<i32>, Value) {
        let output = self.mutate(arguments).arg("--json").output().unwrap();
        let values = |mutant: &Value| keys.iter().map(|key| mutant[key].clone()).collect::<Value>();
        let findings = report(&output)["mutants"].as_array().unwrap().iter().map(values).collect();
        (output.status.code(), findings)
    }
}

#[test]
fn the_expected_check_is_tried_in_both_tiers_and_then_the_others() {
    let toy = Toy::new(&[
        ("always", "$n"),
        ("large", "2 * $n.min(5)"),
        ("odd", "if $n == 3 { 0 } else { $it }"),
        ("harmless", "2 * $n"),
    ]);
    let library = toy.read(LIBRARY);
    let found = toy.findings(&[], &["name", "kind", "result", "caught_by", "tier", "executions"]);
    let expected = json!([
        ["always", "defect", "caught", "two", "quick", 1],
        ["large", "defect", "caught", "two", "default", 2],
        ["odd", "defect", "caught", "three", "quick", 1],
        ["harmless", "defect", "survived", null, null, null],
    ]);
    assert_eq!(found, (Some(1), expected));
    assert_eq!(
        toy.findings(&["odd", "--expected-only"], &["caught_by"]),
        (Some(1), json!([[null]]))
    );
    assert_eq!(toy.read(LIBRARY), library);

    let output = toy.mutate(&["alw", "odd"]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in
        ["always defect two quick 1 not doubled", "odd: wrong not caught by two defects: 2 of 2"]
    {
        assert!(words.contains(part), "{text}");
    }
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &[][..]));
}

/// Its checks need the first ordering, run the second, and never call `idle`, which has eight more.
fn toy_with_orderings() -> Toy {
    let toy = Toy::new(&[("one", "$n")]);
    let library = "use std::sync::atomic::{AtomicU32, Ordering::*};
        pub fn double(n: u32) -> u32 {
            // first
            let n = if Acquire == Relaxed { 0 } else { n };
            // second
            let n = AtomicU32::new(n).load(Acquire);
            // MUTANT: one
            n + n
        }
        pub fn idle(word: &AtomicU32) {
            // third
            ";
    toy.write(LIBRARY, &format!("{library}{}}}", "word.store(0, Release);".repeat(8)));
    toy
}

#[test]
fn an_ordering_is_caught_or_argued_or_fails_as_survived_or_unreached() {
    let toy = toy_with_orderings();
    let filters = ["double", "store-no-release-8"];
    let expected = json!([
        ["lib/double/ordering-no-acquire", "ordering", "caught", "two"],
        ["lib/double/load-no-acquire", "ordering", "survived", null],
        ["lib/idle/store-no-release-8", "ordering", "unreached", null],
    ]);
    assert_eq!(
        toy.findings(&filters, &["name", "kind", "result", "caught_by"]),
        (Some(1), expected)
    );
    assert_eq!(toy.findings(&filters[1..], &["result"]), (Some(1), json!([["unreached"]])));

    toy.replace(LIBRARY, "// first", "// MUTANT: first");
    toy.replace(LIBRARY, "// second", "// MUTANT: second");
    let settings = "version = 2\nexpected.lib = ['two']\nsite = [\
                    { marker = 'first', expected = ['three'] }, \
                    { marker = 'second', only = 'no-acquire', argued = 'trust me' }]";
    toy.write(ORDERINGS, settings);
    let expected = json!([["caught", "three", null], ["argued", null, "trust me"]]);
    assert_eq!(
        toy.findings(&["double"], &["result", "caught_by", "argument"]),
        (Some(0), expected)
    );
    let text = String::from_utf8(toy.mutate(&["double"]).output().unwrap().stdout).unwrap();
    for part in ["argued: trust me", "orderings: 1 of 2 caught and 1 argued"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn the_settings_of_orderings_may_not_be_stale_or_argue_more_than_a_tenth() {
    let toy = toy_with_orderings();
    toy.replace(LIBRARY, "// second", "// MUTANT: two");
    toy.replace(LIBRARY, "// third", "// MUTANT: two");
    let refuses = |settings: &str, complaints: &[&str]| {
        toy.write(ORDERINGS, &format!("version = 2\n{settings}"));
        assert_unusable(&mut toy.mutate(&["--list"]), &[&[ORDERINGS], complaints].concat());
    };
    refuses("site = [{ marker = 'two', argued = 'a' }]", &["argues 2 of 10"]);
    refuses("site = [{ marker = 'gone' }]", &["no line `// MUTANT: gone`"]);
    refuses(
        "site = [{ marker = 'two', only = 'no-acquire' }]",
        &["`two`", "lib.rs:12 has no such"],
    );
    refuses("expected.gone = []", &["`gone`"]);
    refuses("[expcted]", &["expcted"]);
    toy.replace(LIBRARY, "new(n)", "new(AtomicU32::new(n).load(Acquire))");
    refuses("site = [{ marker = 'two' }]", &["`two`", "lib.rs:6 has two mutants `no-acquire`"]);
}

#[test]
fn a_crash_or_a_time_out_is_no_catch() {
    let toy = Toy::new(&[
        ("exits", r#"eprintln!("farewell"); std::process::exit(1)"#),
        ("hangs", "loop { std::thread::park() }"),
    ]);
    let keys = ["result", "caught_by", "mishaps"];
    let (status, found) = toy.findings(&["exits"], &keys);
    assert_eq!((status, &found[0][0], &found[0][1]), (Some(1), &json!("crashed"), &Value::Null));
    assert!(found[0][2][0]["message"].as_str().unwrap().ends_with("farewell"), "{found}");
    let found = toy.findings(&["hangs", "--timeout", "1", "--expected-only"], &keys[..2]);
    assert_eq!(found, (Some(1), json!([["timed out", null]])));
}

#[cfg(unix)]
#[test]
fn no_signal_leaves_a_build_or_a_trial_alive() {
    use std::os::unix::fs::PermissionsExt;

    let hang = r#"std::fs::write("started", "").unwrap(); loop { std::thread::park() }"#;
    let toy = Toy::new(&[("hangs", hang)]);
    let [started, slow_cargo] = ["started", "cargo"].map(|name| toy.0.path().join(name));
    toy.write("cargo", "#!/bin/sh\nsleep 100 & : >started; wait\n");
    fs::set_permissions(&slow_cargo, fs::Permissions::from_mode(0o755)).unwrap();
    for signal in processes::terminating_signals() {
        for cargo in [&slow_cargo, Path::new(env!("CARGO"))] {
            let run = toy.mutate(&[]).env("CARGO", cargo).spawn().unwrap();
            processes::wait_until("it is busy", || fs::remove_file(&started).is_ok());
            processes::assert_nothing_outlives(run, signal);
        }
    }
}

#[test]
fn a_checkout_as_windows_saves_it_gives_the_same_result() {
    let toy = Toy::new(&[("one", "$n")]);
    for file in [ORDERINGS, DEFECTS, LIBRARY] {
        toy.write(file, &format!("\u{feff}{}", toy.read(file).replace('\n', "\r\n")));
    }
    assert_eq!(toy.findings(&[], &["name", "result"]), (Some(0), json!([["one", "caught"]])));
}

#[test]
fn a_file_of_the_checkout_past_the_limit_is_refused() {
    let toy = Toy::new(&[("one", "$n")]);
    toy.write(ORDERINGS, &"#".repeat((1 << 20) + 1));
    assert_unusable(&mut toy.mutate(&["--list"]), &[ORDERINGS, "the limit of 1,048,576 bytes"]);
}

#[test]
fn the_copy_is_rebuilt_only_when_the_checkout_changes() {
    let toy = Toy::new(&[("once", "$n"), ("thrice", "3 * $n")]);
    toy.write("src/old/unused.rs", "");
    let built_at = |filter| {
        let report = report(&toy.mutate(&[filter, "--json"]).output().unwrap());
        fs::metadata(report["binary"].as_str().unwrap()).unwrap().modified().unwrap()
    };
    let stale = toy.0.path().join("target/mutants/source/src/old");
    assert_eq!(built_at("once"), built_at("defect"));
    assert!(stale.exists());

    // A check that fails with no mutant on must not be taken to catch one.
    toy.replace(LIBRARY, "n + n", "n + 1");
    fs::remove_dir_all(toy.0.path().join("src/old")).unwrap();
    assert_unusable(&mut toy.mutate(&[]), &["with no mutant on", "`two` fails: not doubled"]);
    assert!(!stale.exists());
}

#[test]
fn a_defect_follows_its_code_through_a_rewrite() {
    let toy = Toy::new(&[("hidden", "let value = 0; $n + $n + value + 1")]);
    toy.write(LIBRARY, "mod moved;\npub use moved::double;");
    let moved = "pub fn double(value: u32) -> u32 {
        let same = value + 0;
        // MUTANT: hidden
        let sum = u32::from(
            value /* once */
                + same,
        );
        sum + 0
    }";
    toy.write("src/moved.rs", moved);
    assert_eq!(toy.findings(&[], &["result"]), (Some(0), json!([["caught"]])));

    // The replacement's own `value` does not hide the function's, so this one changes nothing.
    toy.replace(DEFECTS, " + 1", "");
    assert_eq!(toy.findings(&[], &["result"]), (Some(1), json!([["survived"]])));
}

#[test]
fn a_bad_defect_or_marker_is_named_with_its_cause() {
    let toy = Toy::new(&[("one", "$n"), ("other", "0")]);
    let whole_edit = "find = '$n + $_'\nreplace = '0'";
    let gone = "`one`: the code that is marked at src/lib.rs:4 does not have `$n + $_`";
    let other = "the mutant `other` does not compile\n`cargo build` failed";
    for (file, from, to, complaints) in [
        (LIBRARY, "n + n", "n - n", &[DEFECTS, gone, "`other`: the code"][..]),
        (LIBRARY, "n + n", "(n + 0)\n+ n", &["`one`", "2 times, and not 1: at src/lib.rs:4 and"]),
        (LIBRARY, "// MUTANT: one", "", &[DEFECTS, "`one`", "no line `// MUTANT: one`"]),
        (LIBRARY, "{", "{\n// MUTANT: one\nlet m = n;", &["`one`: no edit", "src/lib.rs:3"]),
        (LIBRARY, "{", "{\n// MUTANT: odd\nlet m = n;", &["src/lib.rs:3: no defect", "`odd`"]),
        (LIBRARY, "}", "// MUTANT: last\n}", &["src/lib.rs:5: the marker `last` is not above"]),
        (LIBRARY, "n + n", "n +", &["is not Rust", "src/lib.rs:5"]),
        (DEFECTS, whole_edit, "condition = 'true'", &["`other`", "does not have a condition"]),
        (DEFECTS, "replace = '0'", "condition = 'true'", &["`other`", "or only `condition`"]),
        (DEFECTS, "replace = '0'", "", &["`other`", "replaces nothing"]),
        (DEFECTS, "$_", "$n", &["`one`", "`$n` has two meanings"]),
        (DEFECTS, "'0'", "'$m'", &["`other`", "no `find` has `$m`"]),
        (DEFECTS, "'0'", "'(0'", &["`other`", "unclosed bracket"]),
        (DEFECTS, "version = 2", "", &[DEFECTS, "is version 1", "reads version 2"]),
        (DEFECTS, "about", "abuot", &[DEFECTS, "line 4", "abuot"]),
        (DEFECTS, "'other'", "'one'", &["two defects are named `one`"]),
        (DEFECTS, "'other'", "'An other'", &["`An other`", "lower-case"]),
        (DEFECTS, "'0'", "'n'", &[other, "cannot find value `n`"]),
        (DEFECTS, "'0'", "'true'", &[other, "bool"]),
        (DEFECTS, "'0'", "'0 +'", &[other, "expected expression"]),
        (DEFECTS, "'two'", "'tow'", &["`one` expects `tow`"]),
    ] {
        let good = toy.read(file);
        toy.replace(file, from, to);
        assert_unusable(&mut toy.mutate(&[]), complaints);
        toy.write(file, &good);
    }
}

#[test]
fn it_needs_a_checkout_cargo_and_a_filter_that_matches() {
    let (toy, empty) = (Toy::new(&[("one", "$n")]), TempDir::new().unwrap());
    assert_unusable(&mut mutate_in(empty.path(), &[]), &["inside a checkout"]);
    assert_unusable(toy.mutate(&[]).env("CARGO", empty.path().join("cargo")), &["needs cargo"]);
    assert_unusable(&mut toy.mutate(&["nothing"]), &["no mutant matches `nothing`"]);
}

/// A toy for `--sample`, whose cargo lists changes as cargo-mutants does.
#[cfg(unix)]
mod sample {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// The checks call `double`. The tests call all but `unused`.
    const SOURCE: &str = "pub fn double(n: u32) -> u32 { n + n }
        pub fn is_small(n: u32) -> bool { n < LIMIT }
        pub fn unused() -> bool { true }
        pub fn wait(until: u32) { while until == 0 { std::thread::park() } }
        pub fn check(n: u32) { if n != 1 { std::process::abort() } }
        const LIMIT: u32 = 5 * 2;";
    const TESTS: &str = "#[test] fn doubles() { assert_eq!(toy::double(3), 6) }
        #[test] fn compares() { assert!(toy::is_small(1), \"one is small\") }
        #[test] fn returns() { toy::wait(1); toy::check(1) }";

    /// Each change has a name, a genre, the text that it replaces, and the new text.
    const CHANGES: [[&str; 4]; 8] = [
        ["product", "BinaryOperator", "+", "*"],
        ["reversed", "BinaryOperator", "<", ">"],
        ["inclusive", "BinaryOperator", "<", "<="],
        ["idle", "FnValue", "true", "false"],
        ["hangs", "BinaryOperator", "==", "!="],
        ["aborts", "BinaryOperator", "!=", "=="],
        ["ill-typed", "FnValue", "n + n", "\"\""],
        ["constant", "BinaryOperator", "*", "+"],
    ];

    fn toy() -> Toy {
        let toy = Toy::new(&[]);
        toy.write(LIBRARY, SOURCE);
        toy.replace("Cargo.toml", "'verify'", "'verify', 'verify/checked', 'verify/tests'");
        toy.write("verify/checked/Cargo.toml", &package("jobtree-checked"));
        toy.write("verify/checked/src/lib.rs", "");
        let targets = "[[test]]\nname = 'api'\npath = 'api.rs'\n\
                       [dev-dependencies]\ntoy = { package = 'jobtree', path = '../..' }";
        toy.write("verify/tests/Cargo.toml", &(package("jobtree-runtime-tests") + targets));
        toy.write("verify/tests/api.rs", TESTS);
        toy.write(
            "Cargo.toml",
            &(toy.read("Cargo.toml") + "\n[[test]]\nname = 'plain'\npath = 'verify/plain.rs'"),
        );
        toy.write("verify/plain.rs", "");
        toy.lock_dependencies();

        let listed = |file, [name, genre, old, new]: [&str; 4]| {
            let mut lines = (1..).zip(SOURCE.lines());
            let (line, start) = lines.find_map(|(n, it)| Some((n, it.find(old)? + 1))).unwrap();
            let at = |column| json!({ "line": line, "column": column });
            let span = json!({ "start": at(start), "end": at(start + old.len()) });
            json!({ "name": name, "file": file, "genre": genre, "span": span, "replacement": new })
        };
        let mut list = CHANGES.map(|change| listed(LIBRARY, change)).to_vec();
        // Neither a repeated change nor one to a test is part of the population.
        list.extend([
            list[0].clone(),
            listed("src/tests.rs", ["test", "FnValue", "true", "false"]),
        ]);
        toy.write("list.json", &Value::from(list).to_string());
        let script =
            "#!/bin/sh\n[ $1 = mutants ] && exec cat list.json\nexec \"$REAL_CARGO\" \"$@\"\n";
        toy.write("cargo", script);
        fs::set_permissions(toy.0.path().join("cargo"), fs::Permissions::from_mode(0o755)).unwrap();
        toy
    }

    fn sample(toy: &Toy, arguments: &[&str]) -> Command {
        let mut command = toy.mutate(&[&["--timeout", "3", "--sample"], arguments].concat());
        command.env("CARGO", toy.0.path().join("cargo")).env("REAL_CARGO", env!("CARGO"));
        command
    }

    #[test]
    fn only_a_violation_or_a_failed_assertion_is_a_catch() {
        let toy = toy();
        // This seed puts both unfit changes before the last fit one.
        let output = sample(&toy, &["6", "--seed", "1", "--json"]).output().unwrap();
        let found = report(&output);
        let mut mutants = found["mutants"].as_array().unwrap().clone();
        mutants.sort_by_key(|it| it["name"].to_string());
        let summary =
            |it: &Value| json!([it["name"], it["result"], it["caught_by"], it["reached_by"]]);
        let expected = json!([
            ["aborts", "crashed", null, 1],
            ["hangs", "timed out", null, 1],
            ["idle", "unreached", null, 0],
            ["inclusive", "survived", null, 1],
            ["product", "caught by a check", "three", 3],
            ["reversed", "caught by a test", "api compares", 1],
        ]);
        assert_eq!(mutants.iter().map(summary).collect::<Value>(), expected);
        assert!(mutants[5]["failure"]["message"].as_str().unwrap().contains("one is small"));
        let counts =
            ["population", "did_not_compile", "could_not_be_switched"].map(|it| &found[it]);
        assert_eq!(json!(counts), json!([8, ["ill-typed"], ["constant"]]));
        assert_eq!(
            (output.status.code(), &found["totals"]["caught by a test"]),
            (Some(1), &json!(1))
        );
        assert_eq!(toy.read("target/mutants/sample.jsonl").lines().count(), 6);

        let built_at =
            || fs::metadata(found["binary"].as_str().unwrap()).unwrap().modified().unwrap();
        let before = built_at();
        let output = sample(&toy, &["6", "product", "reversed"]).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        let totals = "drew 8 of 8 changes, of which 1 did not compile and 1 could not be switched\n\
                      of 2 judged: 1 caught by a check, 1 caught by a test; in ";
        assert!(text.contains(totals), "{text}");
        assert_eq!((output.status.code(), built_at()), (Some(0), before));
    }

    #[test]
    fn it_needs_enough_changes_passing_tests_and_cargo_mutants() {
        let toy = toy();
        assert_unusable(&mut sample(&toy, &["7"]), &["at most 6 of the 8 changes"]);
        toy.replace("verify/tests/api.rs", "(3), 6", "(3), 7");
        assert_unusable(&mut sample(&toy, &["1"]), &["with no mutant on, `api doubles` fails"]);
        toy.replace("cargo", "exec cat list.json", "exit 101");
        assert_unusable(&mut sample(&toy, &["1"]), &["needs cargo-mutants"]);
    }
}
