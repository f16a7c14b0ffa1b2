//! Splits work across the cores. If one part fails, the others stop and the caller gets the failure.

use std::ops::Range;

use jobtree::{
    Dispatcher, Exception, Result, await_all, coroutine_scope, ensure_active, run_blocking,
};

fn count_primes(numbers: Range<u32>) -> Result<usize> {
    if numbers.is_empty() {
        return Err(Exception::msg(format!("the range {numbers:?} is empty")));
    }
    let mut count = 0;
    for number in numbers {
        // Code that never suspends sees a cancellation only where it asks.
        ensure_active()?;
        count += usize::from(number > 1 && (2..=number.isqrt()).all(|by| number % by != 0));
    }
    Ok(count)
}

/// When this returns, with a value or not, none of its coroutines is still running.
async fn count_in_parallel(parts: Vec<Range<u32>>) -> Result<usize> {
    coroutine_scope(async |scope| {
        let start = |part| scope.with(Dispatcher::default()).spawn(async |_| count_primes(part));
        let counts: Vec<usize> = await_all(parts.into_iter().map(start)).await?;
        Ok(counts.iter().sum())
    })
    .await
}

fn main() -> Result<()> {
    run_blocking(async |_| {
        let primes = count_in_parallel(vec![0..50_000, 50_000..80_000, 80_000..100_000]).await?;
        println!("there are {primes} primes below 100,000");
        assert_eq!(primes, 9_592);

        // The second part would take hours.
        let failure = count_in_parallel(vec![5..5, 0..u32::MAX]).await.unwrap_err();
        println!("failed: {failure}");
        assert_eq!(failure.to_string(), "the range 5..5 is empty");
        Ok(())
    })
}
