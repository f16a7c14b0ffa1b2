//! Hooks Main into a loop that the application already has, as a GUI toolkit would provide.

use std::cell::RefCell;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use jobtree::{CompletableJob, Dispatcher, MainLoop, Result, Scope, delay, with_context};

enum UiEvent {
    Click,
    RunCoroutines,
    Close,
}

thread_local! {
    /// Like a widget, this exists only on the main thread.
    static SCREEN: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

fn show(text: String) {
    println!("{text}");
    SCREEN.with_borrow_mut(|screen| screen.push(text));
}

async fn load_inbox() -> Result<usize> {
    with_context(Dispatcher::io(), async |_| {
        std::thread::sleep(Duration::from_millis(20));
        Ok(3)
    })
    .await
}

fn main() -> Result<()> {
    let (post, events) = mpsc::channel();
    let wake = post.clone();
    let main = MainLoop::install_with_hook(move || drop(wake.send(UiEvent::RunCoroutines)))?;

    // The window's coroutines end with the window, and the failure of one spares the rest.
    let window = CompletableJob::supervisor();
    let scope = Scope::new(Dispatcher::main_immediate() + &window);
    let blinking_cursor = scope.launch(async |_| {
        loop {
            delay(Duration::from_millis(5)).await?;
        }
    });

    post.send(UiEvent::Click)?;
    while !window.is_completed() {
        let timeout = main.run_pending().unwrap_or(Duration::MAX);
        match events.recv_timeout(if window.is_completed() { Duration::ZERO } else { timeout }) {
            Ok(UiEvent::Click) => {
                let post = post.clone();
                scope.launch(async move |_| {
                    show("loading".to_owned());
                    let unread = load_inbox().await?;
                    show(format!("{unread} unread"));
                    Ok(post.send(UiEvent::Close)?)
                });
                // Main.immediate has begun the body inside `launch`.
                assert_eq!(SCREEN.with_borrow(Vec::len), 1);
            }
            Ok(UiEvent::Close) => window.cancel(),
            Ok(UiEvent::RunCoroutines) | Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => unreachable!("we hold a sender"),
        }
    }

    assert_eq!(SCREEN.take(), ["loading", "3 unread"]);
    assert!(blinking_cursor.is_cancelled());
    Ok(())
}
