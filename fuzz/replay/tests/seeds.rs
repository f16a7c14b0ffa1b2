//! Replays `seeds.txt`, with no fuzzer.

use base64::prelude::{BASE64_STANDARD, Engine};

use jobtree_fuzz::{Passed, Verdict, job, kotlin, misuse, queue, replay, reprint, scenario};

const TARGETS: [&str; 6] = ["job", "queue", "scenario", "misuse", "kotlin", "reprint"];

/// Each token, with its target and its bytes.
fn seeds() -> impl Iterator<Item = (&'static str, &'static str, Vec<u8>)> {
    let tokens = include_str!("../../seeds.txt").lines();
    tokens.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|token| {
        match token.split(':').collect::<Vec<_>>()[..] {
            ["v1", target, bytes] if TARGETS.contains(&target) => {
                (token, target, BASE64_STANDARD.decode(bytes).expect(token))
            }
            _ => panic!("a token reads v1:TARGET:BASE64, unlike {token}"),
        }
    })
}

fn replay_all(name: &str, check: impl Fn(&[u8]) -> Verdict) {
    let mut judged = 0;
    for (token, _, bytes) in seeds().filter(|(_, target, _)| *target == name) {
        let passed = check(&bytes).unwrap_or_else(|finding| panic!("{token}\n{finding}"));
        judged += usize::from(passed == Passed::Judged);
    }
    assert!(judged >= 10, "only {judged} seeds of {name} reach every oracle");
}

#[test]
fn job_histories_are_allowed() {
    replay_all("job", |bytes| replay(bytes, job::check));
}

#[test]
fn queues_reply_as_their_specs_do() {
    replay_all("queue", |bytes| replay(bytes, queue::check));
}

#[test]
fn scenarios_do_only_what_the_spec_allows() {
    replay_all("scenario", |bytes| replay(bytes, scenario::check));
}

#[test]
fn misuse_breaks_no_law() {
    replay_all("misuse", |bytes| replay(bytes, misuse::check));
}

#[test]
fn files_are_refused_at_a_place_or_run_as_the_spec_says() {
    replay_all("kotlin", |bytes| replay(bytes, kotlin::check));
}

#[test]
fn printed_scenarios_are_read_back() {
    replay_all("reprint", |bytes| replay(bytes, reprint::check));
}
