//! Under a supervisor each child fails on its own, and a handler hears of it.

use std::sync::mpsc;
use std::time::Duration;

use jobtree::{
    Exception, ExceptionHandler, Name, Result, delay, join_all, run_blocking, supervisor_scope,
};

async fn synchronise(account: &str) -> Result<()> {
    delay(Duration::from_millis(10)).await?;
    if account == "calendar" {
        return Err(Exception::msg("the password has expired"));
    }
    delay(Duration::from_millis(10)).await?;
    println!("{account} is up to date");
    Ok(())
}

fn main() -> Result<()> {
    let (report, reports) = mpsc::channel();
    let handler = ExceptionHandler::new(move |context, failure| {
        let account = context.get::<Name>().map_or("?", Name::as_str);
        report.send(format!("{account}: {failure}")).expect("main is listening");
    });

    let cancelled = run_blocking(async |_| {
        // With `coroutine_scope`, the failure would cancel the other two and be returned here.
        supervisor_scope(async |scope| {
            let jobs = ["mail", "calendar", "contacts"].map(|account| {
                let context = Name::new(account) + handler.clone();
                scope.with(context).launch(async move |_| synchronise(account).await)
            });
            join_all(&jobs).await?;
            Ok(jobs.map(|job| job.is_cancelled()))
        })
        .await
    })?;

    let reports: Vec<String> = reports.try_iter().collect();
    println!("failed: {reports:?}");
    assert_eq!(reports, ["calendar: the password has expired"]);
    assert_eq!(cancelled, [false, true, false]);
    Ok(())
}
