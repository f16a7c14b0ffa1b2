// CAN-2: children get the parent's own CancellationException, or a fresh one whose cause is the parent's failure.
package laws.can_child_cause

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val stop = CancellationException("stop")
    val a = Job()
    Job(Job(a)).invokeOnCompletion { e -> println("same object ${e == stop}") }
    a.cancel(stop)
    val boom = IllegalStateException("boom")
    val b = Job()
    Job(Job(b)).invokeOnCompletion { e -> println("cancellation ${e is CancellationException}, cause is the failure ${e?.cause == boom}") }
    b.completeExceptionally(boom)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "same object true"
// stdout: "cancellation true, cause is the failure true"
// exit: 0
