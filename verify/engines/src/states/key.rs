//! The model's part of the key of a state.

use crate::clock::{Clock, MAX_THREADS};
use crate::execution::Execution;
use crate::fingerprint::Fingerprint;
use crate::model::record::{Kind, Record};
use crate::step::{Dependence, Rule};

/// Starts a fingerprint with all in the model that a later step could depend on. The records before
/// `first_record` are left out, as they are the same in every state.
pub fn describe(
    execution: &Execution,
    first_record: usize,
    rules: &Dependence,
    print: &mut Fingerprint,
) {
    let Execution { threads, memory, heap, epoch, globals, now, refusals, records, .. } = execution;
    let is_weak = memory.is_rc11();
    print.start(memory.floor(threads.acting()));
    memory.describe(threads.unfinished(), rules, print);
    heap.describe(print);
    if rules.heeds(Rule::KeyThreads) {
        threads.describe(is_weak, print);
    }
    if rules.heeds(Rule::KeyEpoch) {
        epoch.describe(is_weak, print);
    }
    print.add((now, refusals, globals.len()));
    globals.iter().for_each(|global| global.describe(is_weak, print));
    if rules.heeds(Rule::KeyHistory) {
        describe_history(&records[first_record..], is_weak, print);
    }
}

/// Each thread's records, with how many of each other thread are bound to come before. So the order
/// of two calls, or of two returns, is left out, and under weak memory all but happens-before.
fn describe_history(records: &[Record], is_weak: bool, print: &mut Fingerprint) {
    print.add(records.len());
    for thread in 0..MAX_THREADS {
        for (index, record) in records.iter().enumerate().filter(|(_, it)| it.thread == thread) {
            let precedes = |earlier: &&Record| match is_weak {
                true => earlier.happened[earlier.thread] <= record.happened[earlier.thread],
                false => earlier.kind != Kind::Call && record.kind != Kind::Return,
            };
            let mut counts = Clock::default();
            records[..index].iter().filter(precedes).for_each(|it| counts[it.thread] += 1);
            print.add((thread as u8, record.kind, counts.to_bytes()));
            (*record.value).describe(print);
            if is_weak {
                print.add_mark(thread, record.happened[thread]);
            }
        }
    }
}
