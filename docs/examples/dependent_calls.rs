//! A chain of calls, each of which needs the one before, and each on the dispatcher that suits it.

use std::time::Duration;

use jobtree::{Dispatcher, Result, run_blocking, with_context, with_timeout};

/// Stands for a driver that blocks its thread.
fn query(table: &str, key: &str) -> std::io::Result<String> {
    std::thread::sleep(Duration::from_millis(10));
    match (table, key) {
        ("users", "ann") => Ok("7".to_owned()),
        ("orders", "7") => Ok("120,80,55".to_owned()),
        _ => Err(std::io::ErrorKind::NotFound.into()),
    }
}

/// Each function picks its own dispatcher, so callers need not know that it blocks.
async fn user_id(name: &str) -> Result<u32> {
    let name = name.to_owned();
    with_context(Dispatcher::io(), async move |_| Ok(query("users", &name)?.parse()?)).await
}

async fn orders(user: u32) -> Result<String> {
    with_context(Dispatcher::io(), async move |_| Ok(query("orders", &user.to_string())?)).await
}

async fn total(orders: String) -> Result<u32> {
    let add_up =
        async move |_| Ok(orders.split(',').map(str::parse::<u32>).sum::<Result<_, _>>()?);
    with_context(Dispatcher::default(), add_up).await
}

fn main() -> Result<()> {
    let spent = run_blocking(async |_| {
        // One limit covers the chain. Once it passes, no further step begins.
        with_timeout(Duration::from_secs(60), async |_| {
            let user = user_id("ann").await?;
            total(orders(user).await?).await
        })
        .await
    })?;
    println!("ann has spent {spent}");
    assert_eq!(spent, 255);
    Ok(())
}
