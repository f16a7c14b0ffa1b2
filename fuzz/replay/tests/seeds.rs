//! Replays `seeds.txt`, with no fuzzer.

use base64::prelude::{BASE64_STANDARD, Engine};

use jobtree_fuzz::{BOTH_SEMANTICS, TARGETS, Target};

/// Each token, with its target and its bytes.
fn seeds() -> impl Iterator<Item = (&'static str, &'static str, Vec<u8>)> {
    let tokens = include_str!("../../seeds.txt").lines();
    tokens.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|token| {
        match token.split(':').collect::<Vec<_>>()[..] {
            ["v1", target, bytes] if Target::named(target).is_some() => {
                (token, target, BASE64_STANDARD.decode(bytes).expect(token))
            }
            _ => panic!("a token reads v1:TARGET:BASE64, unlike {token}"),
        }
    })
}

fn replay_all(name: &str) {
    let (check, mut judged) = (Target::named(name).unwrap().check, 0);
    for (token, _, bytes) in seeds().filter(|(_, target, _)| *target == name) {
        let passed =
            check(&bytes, BOTH_SEMANTICS).unwrap_or_else(|finding| panic!("{token}\n{finding}"));
        judged += usize::from(passed.is_judged);
    }
    assert!(judged >= 10, "only {judged} seeds of {name} reach every oracle");
}

#[test]
fn job_histories_are_allowed() {
    replay_all("job");
}

#[test]
fn queues_reply_as_their_specs_do() {
    replay_all("queue");
}

#[test]
fn scenarios_do_only_what_the_spec_allows() {
    replay_all("scenario");
}

#[test]
fn misuse_breaks_no_law() {
    replay_all("misuse");
}

#[test]
fn files_are_refused_at_a_place_or_run_as_the_spec_says() {
    replay_all("kotlin");
}

#[test]
fn printed_scenarios_are_read_back() {
    replay_all("reprint");
}

#[test]
fn waiters_are_served_as_their_machine_says() {
    replay_all("waiting");
}

/// Users keep tokens, so decoding bytes in another way needs a new version of them. If only the
/// printing of an input has changed, store the new digests.
#[test]
fn version_1_tokens_stand_for_the_same_inputs() {
    let digest = |target: &Target| {
        let seeds = seeds().filter(|(_, name, _)| *name == target.name).take(12);
        // Repeated, a seed is long enough to reach the decoder's limits.
        let text =
            String::from_iter(seeds.map(|(.., bytes)| (target.describe)(&bytes.repeat(8)) + "\n"));
        text.bytes().fold(0_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
    };
    let stored =
        [703936861, 2535062201, 1803413544, 2875756669, 2434558496, 2266373697, 1472224834];
    assert_eq!(TARGETS.each_ref().map(digest), stored);
}
