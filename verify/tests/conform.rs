//! `jobtree conform` with adapters that misbehave, each a line of shell.

#![cfg(unix)]

mod processes;

use std::fs;
use std::process::{Command, Output, Stdio};

use processes::{assert_nothing_outlives, send, terminating_signals, wait_until};
use serde_json::Value;
use tempfile::TempDir;

const HELLO: &str =
    r#"echo '{"protocol":1,"runtime":"<a&b>\u001b","level":"kotlin","features":[]}'"#;

/// Answers that the program did nothing.
const IDLE: &str = r#"id=${line#*:}; echo "{\"id\":${id%%,*},\"run\":{\"events\":[],\"uncaught\":[],\"end\":\"returned\"}}""#;

const EMPTY_PROGRAM: &str =
    r#"{"version":1,"law":"JOB-1","scenario":{"program":{"version":1,"body":[]}}}"#;

fn answering(each: &str) -> String {
    format!("{HELLO}; while read -r line; do {each}; done")
}

/// Does this for its first request ever, and is idle after that.
fn once(misdeed: &str) -> String {
    answering(&format!("if mkdir done 2>/dev/null; then {misdeed}; else {IDLE}; fi"))
}

fn command(folder: &TempDir, arguments: &str, script: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_jobtree"));
    command.arg("conform").args(arguments.split_whitespace()).args(["--", "sh", "-c", script]);
    command.current_dir(folder);
    command
}

fn conform(folder: &TempDir, arguments: &str, script: &str) -> Output {
    command(folder, arguments, script).output().unwrap()
}

fn json(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn refusal(output: Output) -> String {
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &b""[..]), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

/// Whether the process whose number is in this file has ended.
fn has_ended(folder: &TempDir, file: &str) -> bool {
    processes::has_ended(&fs::read_to_string(folder.path().join(file)).unwrap())
}

#[test]
fn each_fault_gets_its_verdict_and_is_saved_and_the_run_goes_on() {
    for (misdeed, problem, message) in [
        (
            "echo last words >&2; exit 7",
            "crash",
            "(exit status: 7) before its answer\nIts standard error ends:\nlast words",
        ),
        ("sleep 100 & kill -9 $$", "crash", "SIGKILL"),
        ("exec >&-; sleep 100", "crash", "it closed its output"),
        ("sleep 100", "hang", "it gave no answer in"),
        ("yes >&2", "hang", "y\ny\ny"),
        ("cat /dev/zero", "flood", "more than 4194304 bytes"),
        (r#"yes '{"id":0}'"#, "flood", "it answered request 0 when asked request 1"),
        ("printf 'hello\\377\\033\\n'", "nonsense", "The line begins: hello\u{fffd}\\u{1b}"),
        (r#"echo '{"id":1}'"#, "nonsense", "its answer has no `run`"),
        (
            r#"echo '{"id":1,"run":{"events":[{"at":1,"saw":2}]}}'"#,
            "nonsense",
            "unknown variant `saw`",
        ),
    ] {
        let folder = TempDir::new().unwrap();
        let script = once(&format!("sleep 100 >/dev/null 2>&1 & echo $! >child; {misdeed}"));
        let output = conform(&folder, "--json --programs 2 --timeout 2", &script);
        let report = json(&output);
        let finding = &report["findings"][0];
        assert_eq!(
            (output.status.code(), &finding["problem"]),
            (Some(1), &problem.into()),
            "{misdeed}"
        );
        assert!(finding["message"].as_str().unwrap().contains(message), "{finding:#}");
        assert_eq!(
            (&report["programs"], &report["cut_short"]),
            (&2.into(), &Value::Null),
            "{misdeed}"
        );
        let saved = fs::read(folder.path().join(finding["saved"].as_str().unwrap())).unwrap();
        assert_eq!(
            serde_json::from_slice::<Value>(&saved).unwrap()["scenario"],
            finding["scenario"]
        );
        wait_until("the adapter's child is ended", || has_ended(&folder, "child"));
    }
}

#[test]
fn an_adapter_that_always_fails_is_given_up_on() {
    let output = conform(&TempDir::new().unwrap(), "--json", HELLO);
    let report = json(&output);
    assert_eq!((output.status.code(), &report["disagreements"]), (Some(1), &5.into()));
    assert_eq!(report["cut_short"], "5 scenarios got no usable answer, the last 5 in a row");
}

#[test]
fn an_adapter_with_no_proper_greeting_is_unusable() {
    for (script, reason) in [
        (
            "echo no java >&2; exit 2",
            "no java\nerror: `sh` is no usable adapter: it ended (exit status: 2)",
        ),
        ("yes", "its greeting is not of the protocol"),
        ("sleep 100", "it gave no greeting in"),
        (r#"echo '{"protocol":2,"new":1}'"#, "it speaks version 2 of the protocol, not 1"),
        (&HELLO.replace("[]", r#"["fork"]"#), "unknown variant `fork`"),
    ] {
        let message = refusal(conform(&TempDir::new().unwrap(), "--timeout 1", script));
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn a_disagreement_is_shown_in_every_form_and_can_be_replayed() {
    let (folder, script) = (TempDir::new().unwrap(), answering(IDLE));
    let output = conform(&folder, "--programs 0 --junit junit.xml --save found", &script);
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    for part in [
        "== JOB-3 differs: a scope waits for a grandchild",
        "fun main() = runBlocking<Unit> {\n    val v10 = coroutineScope {",
        "Expected:\n  > 14 active true\n    10 returned 10\n    15 active true\n    main returns\nSeen:\n  > main returns\n",
        "<a&b>\\u{1b}, held to the kotlin laws",
    ] {
        assert!(text.contains(part), "{part}\n{text}");
    }
    let junit = fs::read_to_string(folder.path().join("junit.xml")).unwrap();
    for part in [
        r#"<testsuite name="&lt;a&amp;b&gt;\u{1b}" tests="71" failures="#,
        "name=\"JOB-3 A parent waits\">\n      <failure message=\"scenarios that failed: 1\">== JOB-3",
        "runBlocking&lt;Unit&gt;",
        r#"<skipped message="needs supervisor_scope">"#,
    ] {
        assert!(junit.contains(part), "{part}\n{junit}");
    }
    let saved = text.lines().find_map(|it| it.strip_prefix("Saved as ")).unwrap();
    assert!(folder.path().join(saved).with_extension("kt").exists());
    let replayed = json(&conform(&folder, &format!("--json --replay {saved}"), &script));
    assert_eq!(
        (&replayed["disagreements"], &replayed["laws"][0]["id"]),
        (&1.into(), &"JOB-3".into())
    );
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let folder = TempDir::new().unwrap();
    let printing = EMPTY_PROGRAM.replace("[]", r#"[{"id":1,"do":"print"}]"#);
    let deviations =
        "version = 1\n\n[[deviation]]\nname = \"quiet\"\nlaws = [\"JOB-1\"]\nreason = \"Ёж\"";
    for save in
        [|it: &str| it.to_owned(), |it: &str| format!("\u{feff}{it}\n").replace('\n', "\r\n")]
    {
        fs::write(folder.path().join("s.json"), save(&printing)).unwrap();
        fs::write(folder.path().join("d.toml"), save(deviations)).unwrap();
        let output =
            conform(&folder, "--json --replay s.json --deviations d.toml", &answering(IDLE));
        assert_eq!((output.status.code(), &json(&output)["declared"]), (Some(0), &1.into()));
    }
}

#[test]
fn a_bad_file_is_refused_with_its_name_and_the_reason() {
    let race = |call: &str| {
        format!(
            r#"{{"version":1,"scenario":{{"race":{{"version":1,"rounds":1,"setup":[{call}],"threads":[],"finish":[]}}}}}}"#
        )
    };
    let deviation = |rest: &str| format!("version = 1\n[[deviation]]\nname = 'n'\n{rest}");
    for (flag, text, reason) in [
        ("deviations", deviation("reason = 'r'\nlaws = ['JOB-X']"), "line 5"),
        ("deviations", deviation("reason = 'r'\nlaw = 'JOB-1'"), "unknown field `law`"),
        ("deviations", deviation("reason = ''\nlaws = ['JOB-1']"), "`n` needs a law and a reason"),
        ("deviations", "version = 2\nnew = 1".to_owned(), "version 1, not 2"),
        ("deviations", "#".repeat(1 << 20), "larger than the limit"),
        ("replay", EMPTY_PROGRAM.replacen('1', "2", 1), "version 1, not 2"),
        ("replay", race(r#"{"do":"start","job":3}"#), "no such job is in sight"),
    ] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("file"), text).unwrap();
        let message = refusal(conform(&folder, &format!("--{flag} file"), &answering(IDLE)));
        assert!(message.contains("cannot read file") && message.contains(reason), "{message}");
    }
}

#[test]
fn an_interrupt_ends_the_adapter_and_keeps_the_results_so_far() {
    let folder = TempDir::new().unwrap();
    let script = answering("echo $$ >pid.new; mv pid.new pid; sleep 100");
    let child =
        command(&folder, "--json --timeout 100", &script).stdout(Stdio::piped()).spawn().unwrap();
    wait_until("the adapter is asked", || folder.path().join("pid").exists());
    send("INT", &child.id().to_string());
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &json(&output)["cut_short"]),
        (Some(4), &"it was interrupted".into())
    );
    assert!(has_ended(&folder, "pid"));
}

#[test]
fn no_signal_leaves_the_adapter_or_its_children_alive() {
    let stubborn = "trap '' HUP INT TERM; sleep 100 & : >started; wait";
    for signal in terminating_signals() {
        for script in [stubborn.to_owned(), answering(stubborn)] {
            let folder = TempDir::new().unwrap();
            let mut command = command(&folder, "--timeout 100", &script);
            let run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            wait_until("the adapter is busy", || folder.path().join("started").exists());
            assert_nothing_outlives(run, signal);
        }
    }
}

#[test]
fn a_file_that_cannot_be_written_fails_the_run_and_costs_no_other_output() {
    let (folder, script) = (TempDir::new().unwrap(), answering(IDLE));
    fs::write(folder.path().join("file"), "version = 1").unwrap();
    let fails = |arguments: &str, why: &str| {
        let output = conform(&folder, &format!("--json --programs 0 {arguments}"), &script);
        assert!(String::from_utf8_lossy(&output.stderr).contains(why), "{output:?}");
        assert_eq!((output.status.code(), &json(&output)["passed"]), (Some(2), &false.into()));
    };
    fails("--save file/found --junit junit.xml", "error: cannot write file/found");
    assert!(fs::read_to_string(folder.path().join("junit.xml")).unwrap().contains("<failure"));
    #[cfg(target_os = "linux")]
    fails("--junit /dev/full", "error: cannot write /dev/full");

    assert!(refusal(conform(&folder, "--junit file/x", &script)).contains("cannot write file/x"));
    let clash = refusal(conform(&folder, "--junit file --deviations ./file", &script));
    assert!(clash.contains("would overwrite the input"), "{clash}");
    assert_eq!(fs::read_to_string(folder.path().join("file")).unwrap(), "version = 1");
}
