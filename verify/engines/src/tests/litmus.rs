//! Litmus tests: straight-line programs over a few atomics, which start at 0.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use fastrand::Rng;
use serde::{Deserialize, Deserializer};

use crate::sys::{AtomicUsize, fence};
use crate::{Search, explore, race};

/// What each read returned, thread by thread, and then the final value of each atomic.
pub type Outcomes = BTreeSet<Vec<usize>>;

#[derive(Debug, Deserialize)]
pub struct Litmus {
    /// How many atomics there are.
    pub places: usize,
    pub threads: Vec<Vec<Instruction>>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Instruction {
    #[serde(flatten)]
    pub op: Op,
    #[serde(deserialize_with = "ordering")]
    pub order: Ordering,
    #[serde(default)]
    pub at: usize,
    #[serde(default)]
    pub value: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Op {
    Load,
    Store,
    Swap,
    Add,
    Cas {
        expect: usize,
        #[serde(deserialize_with = "ordering")]
        failure: Ordering,
    },
    Fence,
}

fn ordering<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Ordering, D::Error> {
    Ok(match &*String::deserialize(deserializer)? {
        "relaxed" => Relaxed,
        "acquire" => Acquire,
        "release" => Release,
        "acq_rel" => AcqRel,
        "seq_cst" => SeqCst,
        other => return Err(serde::de::Error::custom(format!("`{other}` is no ordering"))),
    })
}

impl Litmus {
    /// Threads of two or three accesses, most of them `SeqCst` or beside a `SeqCst` fence. Each
    /// thread tends to start at the atomic where the one before ended, so that they form a cycle.
    pub fn random(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (count, mut at, mut value) = (rng.usize(2..=3), 0, 0);
        let places = rng.usize(2..=count);
        let thread = |_| {
            let mut thread = Vec::new();
            for index in 0..2 + usize::from(rng.u8(..count as u8 * 2) == 0) {
                if index > 0 && rng.u8(..3) == 0 {
                    let order = [SeqCst, SeqCst, SeqCst, AcqRel, Acquire, Release][rng.usize(..6)];
                    thread.push(Instruction { op: Op::Fence, order, at: 0, value: 0 });
                }
                at = (at + usize::from(index > 0 && rng.u8(..6) > 0)) % places;
                value += 1;
                let failure = [Relaxed, Acquire, SeqCst][rng.usize(..3)];
                let (op, weaker) = match rng.u8(..12) {
                    0..=4 => (Op::Load, Acquire),
                    5..=9 => (Op::Store, Release),
                    10 => (Op::Add, AcqRel),
                    _ => (Op::Cas { expect: rng.usize(..3), failure }, Release),
                };
                let order = [SeqCst, SeqCst, weaker, Relaxed][rng.usize(..4)];
                thread.push(Instruction { op, order, at, value });
            }
            thread
        };
        Self { places, threads: (0..count).map(thread).collect() }
    }

    pub fn run(&self) -> Vec<usize> {
        let atomics: Vec<_> = (0..self.places).map(|_| AtomicUsize::new(0)).collect();
        let reads = race(self.threads.len(), |thread| {
            Vec::from_iter(self.threads[thread].iter().filter_map(|it| it.run(&atomics)))
        });
        reads.into_iter().flatten().chain(atomics.iter().map(|it| it.load(Relaxed))).collect()
    }

    pub fn outcomes(&self, search: Search) -> Outcomes {
        let mut outcomes = Outcomes::new();
        let report = explore(&search.into(), || Ok(_ = outcomes.insert(self.run())));
        assert_eq!(report.result, Ok(search.coverage()), "{self:?}");
        outcomes
    }
}

impl Instruction {
    pub fn run(self, atomics: &[AtomicUsize]) -> Option<usize> {
        let (Self { op, order, value, .. }, atomic) = (self, &atomics[self.at]);
        match op {
            Op::Load => return Some(atomic.load(order)),
            Op::Swap => return Some(atomic.swap(value, order)),
            Op::Add => return Some(atomic.fetch_add(value, order)),
            Op::Cas { expect, failure } => {
                let (Ok(old) | Err(old)) = atomic.compare_exchange(expect, value, order, failure);
                return Some(old);
            }
            Op::Store => atomic.store(value, order),
            Op::Fence => fence(order),
        }
        None
    }
}
