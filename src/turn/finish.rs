//! Rust forgets a result that is on its way out when a destructor panics. These drop a user's things first.

use crate::exception::{Exception, Result};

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

pub(crate) use finish;

/// Drops what `exception` takes the place of, and gives that.
#[cold]
pub(crate) fn instead_of<T>(unused: impl Sized, exception: Exception) -> Result<T> {
    drop(unused);
    Err(exception)
}
