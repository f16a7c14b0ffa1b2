//! Awaits a user's future, whose destructor may panic.

/// As `future.await`, except that the output is dropped, and not forgotten, if dropping the future
/// panics. An `async fn` would hold the future twice.
macro_rules! finish {
    ($future:expr) => {{
        let output;
        {
            let future = std::pin::pin!($future);
            output = future.await;
        }
        output
    }};
}

pub(super) use finish;
