// EXC-5: a supervisor ignores a failing direct child, which reports for itself, but the supervisor's own failure cancels its children.
package laws.exc_supervisor

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { _, e -> println("handler ${e.message}") }
    try {
        supervisorScope {
            val sibling = launch {
                try {
                    awaitCancellation()
                } finally {
                    println("sibling cancelled")
                }
            }
            launch(handler) {
                launch { error("grandchild") }
            }.join()
            println("sibling active ${sibling.isActive}")
            error("body")
        }
    } catch (e: IllegalStateException) {
        println("scope threw ${e.message}")
    }
    launch(SupervisorJob() + handler) {
        val unprotected = launch { awaitCancellation() }
        unprotected.invokeOnCompletion { println("not a direct child, so cancelled") }
        launch { error("nested") }
    }.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "handler grandchild"
// stdout: "sibling active true"
// stdout: "sibling cancelled"
// stdout: "scope threw body"
// stdout: "not a direct child, so cancelled"
// stdout: "handler nested"
// exit: 0
