// CAN-2: a child's cause comes from the parent's first cause until the parent is final, and from its final exception afterwards.
package laws.can_cause_once_final

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    val parent = async(Job(), start = CoroutineStart.ATOMIC) { throw IOException("boom") }
    parent.cancel(CancellationException("stop"))
    Job(parent).invokeOnCompletion { e -> println("before: ${e?.message}") }
    parent.join()
    Job(parent).invokeOnCompletion { e -> println("after: cancellation ${e is CancellationException}, cause ${e?.cause}") }
    val done = Job()
    done.complete()
    Job(done).invokeOnCompletion { e -> println("after success: cancellation ${e is CancellationException}, cause ${e?.cause}") }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "before: stop"
// stdout: "after: cancellation true, cause java.io.IOException: boom"
// stdout: "after success: cancellation true, cause null"
// exit: 0
