//! The model's part of the key of a state.

use crate::clock::Clock;
use crate::execution::Execution;
use crate::fingerprint::Fingerprint;
use crate::model::memory::key;
use crate::model::record::{Kind, Record};
use crate::rewind;
use crate::step::{Dependence, Features, Rule};

/// Starts a fingerprint with all in the model that a later step could depend on, if it uses only
/// these features.
pub fn describe(
    execution: &mut Execution,
    features: Features,
    rules: &Dependence,
    print: &mut Fingerprint,
) {
    let least = key::least_views(&execution.memory, execution.threads.acting());
    key::forget_unreadable(&mut execution.memory, &least);
    rewind::outside_sandbox(|| {
        print.start(least.floor(), least.by_thread());
        if rules.heeds(Rule::KeyHistory) {
            describe_history(execution, print);
        }
        let Execution { threads, memory, heap, epoch, globals, now, refusals, .. } = &*execution;
        key::describe(memory, threads.unfinished(), features, rules, print);
        heap.describe(print);
        if rules.heeds(Rule::KeyThreads) {
            threads.describe(print);
        }
        if rules.heeds(Rule::KeyEpoch) {
            epoch.describe(print);
        }
        print.add((now, refusals, globals.len()));
        globals.iter().for_each(|global| global.describe(print));
        key::describe_old_writes(memory, &least, features, rules, print);
    });
}

/// Each thread's records, with how many of each other thread are bound to come before. So the order
/// of two calls, or of two returns, is left out, and under weak memory all but happens-before.
fn describe_history(execution: &mut Execution, print: &mut Fingerprint) {
    let Execution { records, hashed_records: (count, sum), memory, threads, .. } = execution;
    let is_weak = memory.is_rc11();
    for (index, record) in records.iter().enumerate().skip(*count) {
        let precedes = |earlier: &&Record| match is_weak {
            _ if earlier.thread == record.thread => true,
            true => earlier.happened[earlier.thread] <= record.happened[earlier.thread],
            false => earlier.kind != Kind::Call && record.kind != Kind::Return,
        };
        let mut counts = Clock::default();
        records[..index].iter().filter(precedes).for_each(|it| counts[it.thread] += 1);
        *sum = sum.wrapping_add(print.hash_of(|print| {
            print.add((record.thread as u8, record.kind, counts.to_bytes()));
            (*record.value).describe(print);
        }));
    }
    *count = records.len();
    print.add(*sum);
    for thread in (0..threads.count()).filter(|_| is_weak) {
        let own = records.iter().filter(|record| record.thread == thread);
        own.for_each(|record| print.add_mark(thread, record.happened[thread]));
    }
}
