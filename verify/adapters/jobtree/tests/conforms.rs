//! How a Rust runtime tests itself with the kit.

use jobtree_adapter::Jobtree;
use jobtree_verify::conform::{Kit, Verdict};

#[test]
fn jobtree_keeps_every_law_that_the_kit_can_show() {
    let report = Kit::new().programs(400).races(20).rounds(20).test(&mut Jobtree);
    assert!(report.passed, "{report}");
    assert_eq!((report.programs, report.races, report.undecided), (400, 20, 0));
    let not_shown = report.laws.iter().filter(|law| law.verdict != Verdict::Holds);
    assert_eq!(
        Vec::from_iter(not_shown.map(|law| law.id)),
        ["DISP-7", "LOCK-3", "CHAN-8", "CONT-1", "CONT-2", "CONT-3", "CONT-4", "CONT-5"]
    );
}

#[test]
fn jobtree_agrees_on_generated_programs_with_locks_and_channels() {
    let report = Kit::new().queues(true).programs(3_000).rounds(0).test(&mut Jobtree);
    assert!(report.passed, "{report}");
    assert_eq!((report.programs, report.undecided), (3_000, 0));
}
