//! Shapes of bare jobs and handlers.

use std::sync::Arc;

use jobtree::{CompletableJob, Exception, Phase};

use crate::Shape;

/// What becomes of a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// At the root.
    Cancel,
    /// At the deepest leaf.
    Fail,
    /// From the root down, so that the last to end finishes all the others.
    Complete,
    Drop,
}

pub const FATES: [Fate; 4] = [Fate::Cancel, Fate::Fail, Fate::Complete, Fate::Drop];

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
    for (name, has_teeth) in [("chain of jobs", false), ("comb of jobs", true)] {
        shapes.extend(FATES.map(|fate| {
            Shape::new(format!("{name}: {fate:?}"), move |depth| end(spine(depth, has_teeth), fate))
        }));
    }
    for (name, run) in [("children end", children as fn(_, _)), ("handlers go", handlers)] {
        let shape = |order| Shape::new(format!("{name}: {order:?}"), move |size| run(size, order));
        shapes.extend([Order::Forward, Order::Reverse, Order::Random].map(shape));
    }
    shapes
}

/// From the root down. With teeth, each level also has a leaf.
fn spine(depth: usize, has_teeth: bool) -> Vec<CompletableJob> {
    let mut jobs = Vec::with_capacity(depth << u8::from(has_teeth));
    jobs.push(CompletableJob::new());
    for _ in 1..depth {
        let level = jobs[jobs.len() - 1].clone();
        jobs.extend(has_teeth.then(|| CompletableJob::child_of(&level)));
        jobs.push(CompletableJob::child_of(&level));
    }
    jobs
}

fn end(jobs: Vec<CompletableJob>, fate: Fate) {
    let (root, deepest, held) = (&jobs[0], &jobs[jobs.len() - 1], Arc::new(()));
    let share = held.clone();
    root.invoke_on_completion(move |_| drop(share));
    let phase = match fate {
        Fate::Cancel => {
            root.cancel();
            Phase::Cancelled
        }
        Fate::Fail => {
            assert!(deepest.complete_exceptionally(Exception::msg("planned")));
            Phase::Cancelled
        }
        Fate::Complete => {
            assert!(jobs.iter().all(CompletableJob::complete));
            Phase::Completed
        }
        Fate::Drop => Phase::Active,
    };
    assert!(jobs.iter().all(|job| job.phase() == phase));
    jobs.into_iter().rev().for_each(drop);
    assert_eq!(Arc::strong_count(&held), 1);
}

/// Their parent waits for them.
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
