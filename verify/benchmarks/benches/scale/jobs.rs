//! Shapes of bare jobs and handlers.

use std::sync::Arc;

use jobtree::{CompletableJob, Exception, Phase};

use crate::Shape;

/// How a tree ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its root is cancelled.
    Cancel,
    /// Its deepest leaf fails.
    Fail,
    /// Its jobs are completed from the root down, so that the last to end finishes all the others.
    Complete,
    Drop,
}

pub const ENDINGS: [Ending; 4] = [Ending::Cancel, Ending::Fail, Ending::Complete, Ending::Drop];

#[derive(Clone, Copy, Debug)]
enum Order {
    Forward,
    Reverse,
    Random,
}

impl Order {
    fn arrange<T>(self, mut items: Vec<T>) -> Vec<T> {
        match self {
            Self::Forward => {}
            Self::Reverse => items.reverse(),
            Self::Random => fastrand::Rng::with_seed(1).shuffle(&mut items),
        }
        items
    }
}

pub fn shapes() -> Vec<Shape> {
    let mut shapes = Vec::new();
    for (name, is_comb) in [("chain of jobs", false), ("comb of jobs", true)] {
        shapes.extend(ENDINGS.map(|ending| {
            Shape::new(format!("{name}: {ending:?}"), move |depth| {
                end(chain(depth, is_comb), ending)
            })
        }));
    }
    for (name, run) in [("children end", children as fn(_, _)), ("handlers go", handlers)] {
        let shape = |order| Shape::new(format!("{name}: {order:?}"), move |size| run(size, order));
        shapes.extend([Order::Forward, Order::Reverse, Order::Random].map(shape));
    }
    shapes
}

/// A chain of jobs, from the root down. In a comb, each level also has a leaf.
fn chain(depth: usize, is_comb: bool) -> Vec<CompletableJob> {
    let mut jobs = Vec::with_capacity(depth << u8::from(is_comb));
    jobs.push(CompletableJob::new());
    for _ in 1..depth {
        let level = jobs[jobs.len() - 1].clone();
        jobs.extend(is_comb.then(|| CompletableJob::child_of(&level)));
        jobs.push(CompletableJob::child_of(&level));
    }
    jobs
}

fn end(jobs: Vec<CompletableJob>, ending: Ending) {
    let (root, deepest, held) = (&jobs[0], &jobs[jobs.len() - 1], Arc::new(()));
    let share = held.clone();
    root.invoke_on_completion(move |_| drop(share));
    let phase = match ending {
        Ending::Cancel => {
            root.cancel();
            Phase::Cancelled
        }
        Ending::Fail => {
            assert!(deepest.complete_exceptionally(Exception::msg("planned")));
            Phase::Cancelled
        }
        Ending::Complete => {
            assert!(jobs.iter().all(CompletableJob::complete));
            Phase::Completed
        }
        Ending::Drop => Phase::Active,
    };
    assert!(jobs.iter().all(|job| job.phase() == phase));
    jobs.into_iter().rev().for_each(drop);
    assert_eq!(Arc::strong_count(&held), 1);
}

/// Completes the children of a parent that is waiting for them.
fn children(size: usize, order: Order) {
    let parent = CompletableJob::new();
    let children = order.arrange((0..size).map(|_| CompletableJob::child_of(&parent)).collect());
    parent.complete();
    assert!(children.into_iter().all(|child| !parent.is_completed() && child.complete()));
    assert!(parent.is_completed());
}

fn handlers(size: usize, order: Order) {
    let job = CompletableJob::new();
    let add = |_| job.invoke_on_completion(|_| unreachable!("it was disposed of"));
    order.arrange((0..size).map(add).collect()).into_iter().for_each(|it| it.dispose());
    assert!(job.complete());
}
