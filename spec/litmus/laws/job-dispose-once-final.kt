// JOB-6: dispose works until the job is final and does nothing afterwards, so one handler cannot stop the next.
package laws.job_dispose_once_final

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val job = Job()
    val child = Job(job)
    val second = CompletableDeferred<DisposableHandle>()
    job.invokeOnCompletion {
        launch(start = CoroutineStart.UNDISPATCHED) { second.await().dispose() }
        println("first handler disposed of the second")
    }
    second.complete(job.invokeOnCompletion { println("second handler runs anyway") })
    val third = job.invokeOnCompletion { println("unreachable") }
    child.invokeOnCompletion {
        third.dispose()
        println("third disposed of, cancelled ${job.isCancelled}, completed ${job.isCompleted}")
    }
    job.cancel()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "third disposed of, cancelled true, completed false"
// stdout: "first handler disposed of the second"
// stdout: "second handler runs anyway"
// exit: 0
