// EXC-8e: a failure that completeExceptionally refuses is recorded nowhere, even if the job is not yet final.
package laws.exc_lost_complete_refused

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    val job = Job()
    launch(job) { }
    job.completeExceptionally(IOException("first"))
    println("accepted ${job.completeExceptionally(IOException("lost"))}, completed ${job.isCompleted}")
    job.invokeOnCompletion { e -> println("$e ${e!!.suppressed.contentToString()}") }
    job.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "accepted false, completed false"
// stdout: "java.io.IOException: first []"
// exit: 0
