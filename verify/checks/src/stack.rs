//! The growing stack under weak memory. As a once-cell it holds the shipped epoch collector.

use jobtree_checked::scheduling::GrowingStack;
use jobtree_checked::sys::UnsafeCell;
use jobtree_engines::{Violation, race};
use jobtree_harness::{Case, Check, Engine, Memory, Subject};

use crate::searches::RC11;

/// The number of the thread that made it. Reading one that was not published is a data race.
struct Value(UnsafeCell<usize>);

impl Value {
    fn new(thread: usize) -> Self {
        let cell = UnsafeCell::new(0);
        // SAFETY: no other thread has the cell yet.
        cell.with_mut(|maker| unsafe { *maker = thread });
        Self(cell)
    }

    fn maker(&self) -> usize {
        // SAFETY: nothing writes the cell after `new`.
        self.0.with(|maker| unsafe { *maker })
    }
}

fn makers(stack: &GrowingStack<Value>) -> Vec<usize> {
    stack.newest_first().map(Value::maker).collect()
}

/// All threads get the same value, and the stack keeps no other.
fn first_use(threads: usize) -> Result<(), Violation> {
    let stack = GrowingStack::new();
    let got = race(threads, |thread| stack.newest_or_push(|| Value::new(thread)).maker());
    let kept = makers(&stack);
    let wrong = || format!("the threads got the values {got:?}, and the stack keeps {kept:?}");
    got.iter().all(|&it| kept == [it]).then_some(()).ok_or_else(|| Violation::unlabelled(wrong()))
}

/// No push is lost. Each thread sees its own value, and under it all that were pushed earlier.
fn pushes(threads: usize) -> Result<(), Violation> {
    let stack = GrowingStack::new();
    let seen = race(threads, |thread| {
        stack.push(Value::new(thread));
        makers(&stack)
    });
    let kept = makers(&stack);
    let is_right =
        |(thread, seen): (usize, &Vec<usize>)| seen.contains(&thread) && kept.ends_with(seen);
    let holds = kept.len() == threads && seen.iter().enumerate().all(is_right);
    let wrong = || format!("the threads saw {seen:?}, and the stack keeps {kept:?}");
    holds.then_some(()).ok_or_else(|| Violation::unlabelled(wrong()))
}

pub(super) fn checks() -> Vec<Check> {
    let about = "the growing stack under weak memory: racing pushes, and the race to make the \
                 epoch collector";
    let cases = |threads| {
        [
            Case::threads(format!("{threads} first uses"), RC11, move || first_use(threads)),
            Case::threads(format!("{threads} pushes"), RC11, move || pushes(threads)),
        ]
    };
    let check = Check::new("stack-rc11", Subject::Queue, Engine::States, &[], about, move |_| {
        (2..=3).flat_map(cases).collect()
    });
    vec![check.under(Memory::Rc11)]
}
