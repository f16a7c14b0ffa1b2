//! `RUST-10` under misuse: whatever a script does, no failure that reached the library is dropped.
//!
//! A probe tells. It stays for the life of the process, and keeps coroutines off their shortest
//! paths, so the fuzz target itself has none.

use std::cell::Cell;

use jobtree::{Event, Semantics, add_probe};
use jobtree_fuzz::{BOTH_SEMANTICS, Target};

thread_local! {
    /// How many failures were dropped under Kotlin's semantics, and under Rust's.
    static DROPPED: Cell<[u32; 2]> = const { Cell::new([0; 2]) };
}

#[test]
fn only_kotlins_semantics_drop_a_failure() {
    add_probe(|event| {
        if let Event::FailureDropped(_) = event {
            let mut counts = DROPPED.get();
            counts[usize::from(Semantics::current() == Semantics::Rust)] += 1;
            DROPPED.set(counts);
        }
    });
    let misuse = Target::named("misuse").unwrap();
    for seed in 0..10_000 {
        let mut bytes = [0; 256];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        assert_eq!((misuse.check)(&bytes, BOTH_SEMANTICS).err(), None, "seed {seed}");
        assert_eq!(DROPPED.get()[1], 0, "seed {seed}");
    }
    assert!(DROPPED.get()[0] > 100, "the scripts hardly try: {:?}", DROPPED.get());
}
