// JOB-8: the same throw under a coroutine is caught by that coroutine's walk and reported, and the coroutine finishes.
package laws.job_handler_stops_at_coroutine

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { _, e -> println("reported, wrapped twice: ${e.cause?.cause?.message}") }
    val parent = launch(handler) { awaitCancellation() }
    Job(parent).invokeOnCompletion { error("handler") }
    Job(parent).invokeOnCompletion { println("sibling cancelled") }
    parent.cancel()
    println("cancel returned")
    parent.join()
    println("parent completed ${parent.isCompleted}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "sibling cancelled"
// stdout: "reported, wrapped twice: handler"
// stdout: "cancel returned"
// stdout: "parent completed true"
// exit: 0
