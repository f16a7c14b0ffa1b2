// JOB-6: completion handlers fire once, in registration order, only in a final state; a disposed one never, a late one immediately.
package laws.job_handlers_order

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val j = launch {
        try {
            awaitCancellation()
        } finally {
            println("cleanup")
        }
    }
    j.invokeOnCompletion { e -> println("first ${e?.message}, completed ${j.isCompleted}") }
    val second = j.invokeOnCompletion { println("unreachable") }
    j.invokeOnCompletion { e -> println("third ${e?.message}") }
    second.dispose()
    yield()
    j.cancel(CancellationException("one"))
    j.cancel(CancellationException("two"))
    println("cancel returned")
    j.join()
    j.invokeOnCompletion { e -> println("late ${e?.message}") }
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "cancel returned"
// stdout: "cleanup"
// stdout: "first one, completed true"
// stdout: "third one"
// stdout: "late one"
// stdout: "end"
// exit: 0
