// DISP-4: an Unconfined waiter runs inside complete or cancel, so it can see a sibling that the cancel has not reached yet.
package laws.disp_unconfined_resume

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val gate = Job()
    launch(Dispatchers.Unconfined) {
        gate.join()
        println("resumed inside complete")
    }
    gate.complete()
    println("complete returned")
    val parent = Job()
    val before = Job(parent)
    val probe = CompletableDeferred<Job>()
    launch(parent + Dispatchers.Unconfined) {
        try {
            awaitCancellation()
        } finally {
            println("earlier sibling cancelled ${before.isCancelled}, later sibling cancelled ${probe.await().isCancelled}")
        }
    }
    probe.complete(Job(parent))
    parent.cancel()
    println("cancel returned")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "resumed inside complete"
// stdout: "complete returned"
// stdout: "earlier sibling cancelled true, later sibling cancelled false"
// stdout: "cancel returned"
// exit: 0
