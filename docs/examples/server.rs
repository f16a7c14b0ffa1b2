//! A loopback server that shuts down gracefully: it stops accepting, gives the open connections a
//! while to finish, and then says goodbye to those that have not. Tokio provides the sockets.

use std::io::{BufRead, BufReader, Write};
use std::time::Duration;

use jobtree::{
    CompletableJob, Dispatcher, ExceptionHandler, Job, Result, Scope, cancellable, non_cancellable,
    run_blocking, supervisor_scope, with_timeout_or_none,
};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

const GRACE: Duration = Duration::from_millis(200);

/// Answers each line in capitals, until the client has no more.
async fn converse(socket: &mut TcpStream) -> Result<()> {
    let (reader, mut writer) = socket.split();
    let mut lines = tokio::io::BufReader::new(reader).lines();
    // Tokio's futures know nothing of jobs, so `cancellable` drops them on a cancel.
    while let Some(line) = cancellable(lines.next_line()).await?? {
        cancellable(writer.write_all(format!("{}\n", line.to_uppercase()).as_bytes())).await??;
    }
    Ok(())
}

async fn serve_one(mut socket: TcpStream) -> Result<()> {
    let result = converse(&mut socket).await;
    if result.as_ref().is_err_and(|thrown| thrown.is_cancellation()) {
        let goodbye = async |_| Ok(cancellable(socket.write_all(b"shutting down\n")).await??);
        non_cancellable(async |_| with_timeout_or_none(GRACE, goodbye).await).await?;
    }
    result
}

/// Returns once `stop` is final and every connection is closed.
async fn serve(listener: TcpListener, stop: Job) -> Result<()> {
    // One connection's failure must not close the others.
    supervisor_scope(async |connections: Scope| {
        let on_failure = ExceptionHandler::new(|_, failure| eprintln!("connection: {failure}"));
        loop {
            let (socket, _) = tokio::select! {
                stopped = stop.join() => break stopped?,
                accepted = listener.accept() => accepted?,
            };
            connections.with(on_failure.clone()).launch(async |_| serve_one(socket).await);
        }
        drop(listener);

        let all = connections.job().expect("a coroutine's scope has a job");
        with_timeout_or_none(GRACE, async |_| jobtree::join_all(all.children()).await).await?;
        all.cancel_children();
        Ok(())
    })
    .await
}

fn main() -> Result<()> {
    let tokio = tokio::runtime::Runtime::new()?;
    let listener = tokio.block_on(TcpListener::bind("127.0.0.1:0"))?;
    let address = listener.local_addr()?;

    // Making a socket needs Tokio's context, so the server runs on Tokio's threads.
    let handle = tokio.handle().clone();
    let on_tokio = Dispatcher::from_executor("tokio", move |task| {
        handle.spawn(async { task.run() });
        Ok(())
    });
    let stop = CompletableJob::new();
    let stopped = Job::clone(&stop);
    let server = Scope::new(on_tokio).spawn(async |_| serve(listener, stopped).await);

    let mut client = std::net::TcpStream::connect(address)?;
    let mut answers = BufReader::new(client.try_clone()?).lines();
    client.write_all(b"hello\n")?;
    assert_eq!(answers.next().transpose()?.as_deref(), Some("HELLO"));

    // The client stays connected, and so outlasts the grace period.
    stop.complete();
    run_blocking(async |_| server.await)?;
    assert_eq!(answers.collect::<Result<Vec<_>, _>>()?, ["shutting down"]);
    println!("the server has stopped, and its client was told");
    Ok(())
}
