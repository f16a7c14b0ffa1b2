//! The page of `--html`, in a browser: `cargo test -p jobtree-verify --test explore -- --ignored`.

use std::process::Command;

use serde_json::{Value, json};

use super::{blocking, jobtree, scratch};

const HOSTILE: &str = "</script><img src=x onerror=document.title='hit'><!-- /*DATA*/ &amp;";

fn page(name: &str, program: &str, flags: &[&str]) -> String {
    let path = scratch(&format!("{name}.html"));
    jobtree(&[&["explore", "-", "--html", &path], flags].concat(), program);
    std::fs::read_to_string(path).unwrap()
}

fn hostile_program() -> String {
    blocking(&format!(
        r#"println("{HOSTILE}"); launch(CoroutineName("{HOSTILE}")) {{ error("{HOSTILE}") }}"#
    ))
}

/// Loads `page`, runs `script` in it, and gives what that returns. A script error fails the test.
fn in_browser(name: &str, page: &str, script: &str) -> Value {
    let watcher =
        "<script>var errors = []; onerror = (message) => errors.push(message)</script><title>";
    let driver = format!(
        "<script>const one = (query) => document.querySelector(query);
         const text = (query) => [...document.querySelectorAll(query)].map((found) => found.textContent);
         const json = JSON.stringify([(() => {{ {script} }})(), errors]);
         document.body.textContent = 'RESULT ' + new TextEncoder().encode(json).join(' ') + ' END'</script>"
    );
    let path = scratch(&format!("{name}-driven.html"));
    std::fs::write(&path, page.replacen("<title>", watcher, 1) + &driver).unwrap();

    let browser = std::env::var("CHROMIUM").unwrap_or_else(|_| "chromium".to_owned());
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let profile = scratch(&format!("{name}-profile"));
    let _ = std::fs::remove_dir_all(&profile);
    let output = Command::new(&browser)
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update", "--dump-dom"])
        // Chromium does not start as root with its sandbox on.
        .args(is_root.then_some("--no-sandbox"))
        .args([format!("--user-data-dir={profile}"), format!("file://{path}")])
        .output()
        .unwrap_or_else(|error| panic!("cannot start {browser}; set CHROMIUM: {error}"));
    let dom = String::from_utf8_lossy(&output.stdout);
    let result = dom.split_once("<body>RESULT ").and_then(|(_, rest)| rest.split_once(" END"));
    let (bytes, _) = result.unwrap_or_else(|| {
        panic!("the script failed: {}", String::from_utf8_lossy(&output.stderr))
    });
    let bytes: Vec<u8> = bytes.split(' ').map(|byte| byte.parse().unwrap()).collect();
    let (result, errors): (Value, Vec<String>) = serde_json::from_slice(&bytes).unwrap();
    assert_eq!(errors, [""; 0]);
    result
}

#[test]
fn the_page_holds_no_markup_of_the_programs_and_loads_nothing() {
    let page = page("plain", &hostile_program(), &[]);
    assert_eq!(page.matches("</script").count(), 2);
    assert!(
        ["<img", "<!--", "<link", "http:", "https:", "url("]
            .iter()
            .all(|sign| !page.contains(sign))
    );
}

#[test]
#[ignore = "needs Chromium"]
fn one_can_step_through_each_outcome() {
    let page = page("race", include_str!("../../../docs/examples/race/no-job.kt"), &[]);
    let script = "
        const look = () => ({ output: text('#output')[0], line: text('#source .now')[0]?.trim(), states: text('#tree .state') });
        const start = look();
        one('#outcomes button:nth-child(3)').click();
        while (text('#output')[0] === '') one('#next').click();
        const printed = look();
        document.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowLeft' }));
        const back = look().output;
        one('#last').click();
        return { start, printed, back, end: look(), why: text('#why h3'), stops: one('#next').disabled };";
    let seen = in_browser("race", &page, script);
    assert_eq!(
        seen["start"],
        json!({"output": "", "line": "fun main() = runBlocking {", "states": ["Active"]})
    );
    assert_eq!(seen["printed"]["output"], "second starts\n");
    assert_eq!(seen["printed"]["line"], r#"println("second starts")"#);
    assert_eq!((&seen["back"], &seen["stops"]), (&json!(""), &json!(true)));
    let output = "second starts\nfirst runs\nhandler got boom\nparent is done\n";
    let states = ["Completed", "Cancelled", "Cancelled", "Cancelled", "Cancelled"];
    assert_eq!(
        (&seen["end"]["output"], &seen["end"]["states"][0]),
        (&json!(output), &json!(states[0]))
    );
    assert_eq!(seen["end"]["states"].as_array().unwrap()[2..], states[2..]);
    assert_eq!(
        seen["why"],
        json!([r#"IllegalStateException("boom"): handled"#, "Who cancelled whom"])
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_programs_text_stays_text() {
    let script = "one('#last').click();
        return [document.images.length, document.title, ['#source', '#output', '#tree', '#timeline', '#why', '#summary'].map(text)];";
    let seen = in_browser("hostile", &page("hostile", &hostile_program(), &[]), script);
    assert_eq!((&seen[0], &seen[1]), (&json!(0), &json!("<stdin>: jobtree explore")));
    assert!(
        super::items(&seen[2]).all(|part| part[0].as_str().unwrap().contains(HOSTILE)),
        "{seen}"
    );
}

#[test]
#[ignore = "needs Chromium"]
fn a_page_with_no_outcome_says_why() {
    std::fs::write(scratch("page-output.txt"), "2\n").unwrap();
    let page = page("impossible", "println(1)", &["--output", &scratch("page-output.txt")]);
    let seen = in_browser(
        "impossible",
        &page,
        "return [text('#headline'), text('#summary dt, #summary dd')];",
    );
    assert_eq!(
        seen,
        json!([["This output is impossible."], ["Line 1 cannot be", "2", "It can be", "1"]])
    );
}
