// JOB-8: a throwing completion handler stops no other handler; a coroutine reports the wrapped error, a bare Job throws it at the caller.
package laws.job_handler_throws

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { _, e ->
        println("handler cause ${e.cause?.message}, suppressed ${e.suppressed.contentToString()}")
    }
    val a = launch(handler) { }
    a.invokeOnCompletion { error("one") }
    a.invokeOnCompletion { error("two") }
    a.invokeOnCompletion { println("third still runs") }
    a.join()
    println("a cancelled ${a.isCancelled}")
    val b = Job()
    b.invokeOnCompletion { error("bare") }
    try {
        b.complete()
    } catch (e: RuntimeException) {
        println("complete threw, cause ${e.cause?.message}, completed ${b.isCompleted}")
    }
    try {
        b.invokeOnCompletion { error("late") }
    } catch (e: IllegalStateException) {
        println("unwrapped ${e.message}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "third still runs"
// stdout: "handler cause one, suppressed [java.lang.IllegalStateException: two]"
// stdout: "a cancelled false"
// stdout: "complete threw, cause bare, completed true"
// stdout: "unwrapped late"
// exit: 0
