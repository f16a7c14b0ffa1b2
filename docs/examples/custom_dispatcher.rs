//! A dispatcher for a game loop: each frame runs the tasks that were queued when it began.

use std::sync::mpsc::{self, Receiver, Sender};

use jobtree::{CompletableJob, Dispatch, Dispatcher, Runnable, Scope, yield_now};

struct NextFrame(Sender<Runnable>);

impl Dispatch for NextFrame {
    fn dispatch(&self, task: Runnable) -> Result<(), Runnable> {
        // Once the game has ended, the task is rejected: its coroutine is cancelled, and cleans up on IO.
        self.0.send(task).map_err(|closed| closed.0)
    }
}

fn run_frame(tasks: &Receiver<Runnable>) {
    let due: Vec<Runnable> = tasks.try_iter().collect();
    due.into_iter().for_each(Runnable::run);
}

fn main() {
    let (queue, tasks) = mpsc::channel();
    let level = CompletableJob::new();
    let scope = Scope::new(Dispatcher::new("NextFrame", NextFrame(queue)) + &level);

    for (actor, steps) in [("knight", 2), ("archer", 4)] {
        scope.launch(async move |_| {
            for step in 1..=steps {
                println!("  the {actor} takes step {step}");
                yield_now().await?;
            }
            Ok(())
        });
    }
    level.complete();

    let mut frames = 0;
    while !level.is_completed() {
        frames += 1;
        println!("frame {frames}");
        run_frame(&tasks);
    }
    assert_eq!(frames, 5);
}
