// JOB-9: a CompletableDeferred that still waits for a child loses its value to a cancel or to that child's failure.
package laws.job_complete_voided

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    val a = CompletableDeferred<Int>()
    Job(a)
    println("complete ${a.complete(1)}")
    a.cancel(CancellationException("too slow"))
    try {
        println(a.await())
    } catch (e: CancellationException) {
        println("await threw ${e.message}")
    }
    val b = CompletableDeferred<Int>()
    val child = Job(b)
    println("complete ${b.complete(2)}")
    child.completeExceptionally(IOException("child"))
    try {
        println(b.await())
    } catch (e: IOException) {
        println("await threw ${e.message}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "complete true"
// stdout: "await threw too slow"
// stdout: "complete true"
// stdout: "await threw child"
// exit: 0
