//! A crawler with a bound on its requests, timeouts, retries and supervision. Its `main` tests it in
//! virtual time, on a site that is made up. `server.rs` shows how to use real sockets.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use jobtree::{
    Dispatcher, Exception, ExceptionHandler, Name, Result, Scope, VirtualTime, cancellable, delay,
    supervisor_scope, with_timeout_or_none,
};
use tokio::sync::Semaphore;

const PATIENCE: Duration = Duration::from_secs(2);
const BACK_OFF: Duration = Duration::from_secs(1);
const ATTEMPTS: u32 = 3;

#[derive(Debug, thiserror::Error)]
enum FetchError {
    #[error("there is no such page")]
    Missing,
    #[error("no answer in {ATTEMPTS} attempts")]
    Silent,
    /// `?` finds a cancellation in here, so it still cancels.
    #[error(transparent)]
    Runtime(#[from] Exception),
}

trait Site: Send + Sync + 'static {
    /// A timeout drops this future. Await sockets inside `cancellable`, so that a cancel ends it too.
    fn links(&self, page: &str) -> impl Future<Output = Result<Vec<String>, FetchError>> + Send;
}

struct Crawler<S> {
    site: S,
    requests: Semaphore,
    found: Mutex<BTreeSet<String>>,
    on_failure: ExceptionHandler,
}

impl<S: Site> Crawler<S> {
    /// Not an `async fn`, since one that launches itself is not `Send`. Each page is a direct child
    /// of `pages`, a supervisor, and so fails on its own.
    fn visit(self: Arc<Self>, pages: Scope, page: String) {
        if !self.found.lock().unwrap().insert(page.clone()) {
            return;
        }
        let context = Dispatcher::default() + Name::new(&page) + self.on_failure.clone();
        pages.clone().with(context).launch(async move |_| {
            for link in self.fetch(&page).await? {
                self.clone().visit(pages.clone(), link);
            }
            Ok(())
        });
    }

    async fn fetch(&self, page: &str) -> Result<Vec<String>> {
        for attempt in 0..ATTEMPTS {
            delay(attempt * BACK_OFF).await?;
            let _permit = cancellable(self.requests.acquire()).await??;
            let request = async |_| Ok(self.site.links(page).await?);
            if let Some(links) = with_timeout_or_none(PATIENCE, request).await? {
                return Ok(links);
            }
        }
        Err(FetchError::Silent.into())
    }
}

/// The pages that were found, and those of them that failed. Cancel the caller to shut it down.
async fn crawl(site: impl Site) -> Result<(BTreeSet<String>, BTreeSet<String>)> {
    let (sender, failures) = mpsc::channel();
    let on_failure = ExceptionHandler::new(move |context, failure| {
        let page = context.get::<Name>().expect("each page has a name");
        sender.send(format!("{page}: {failure}")).expect("the crawl outlasts its pages");
    });
    let crawler = Arc::new(Crawler {
        site,
        requests: Semaphore::new(2),
        found: Mutex::default(),
        on_failure,
    });
    supervisor_scope(async |pages| {
        crawler.clone().visit(pages, "/".to_owned());
        Ok(())
    })
    .await?;
    Ok((crawler.found.lock().unwrap().clone(), failures.try_iter().collect()))
}

struct MadeUp;

impl Site for MadeUp {
    async fn links(&self, page: &str) -> Result<Vec<String>, FetchError> {
        delay(Duration::from_secs(if page == "/slow" { 60 } else { 1 })).await?;
        let links: &[&str] = match page {
            "/" => &["/slow", "/news"],
            "/news" => &["/", "/gone"],
            _ => return Err(FetchError::Missing),
        };
        Ok(links.iter().map(|&link| link.to_owned()).collect())
    }
}

fn main() -> Result<()> {
    for seed in 0..20 {
        let time = VirtualTime::shuffled(seed);
        let (found, failed) = time.run(async |_| crawl(MadeUp).await)?;
        assert_eq!(Vec::from_iter(found), ["/", "/gone", "/news", "/slow"]);
        assert_eq!(
            Vec::from_iter(failed),
            ["/gone: there is no such page", "/slow: no answer in 3 attempts"]
        );
        assert_eq!(time.elapsed(), Duration::from_secs(10));
    }
    println!("20 schedules found the same pages");
    Ok(())
}
