// EXC-6: the reporting coroutine uses the handler in its own context, inherited or replaced, and never for a cancellation.
package laws.exc_handler_inherited

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val outer = CoroutineExceptionHandler { _, e -> println("outer ${e.message}") }
    val own = CoroutineExceptionHandler { _, e -> println("own ${e.message}") }
    withContext(outer) {
        supervisorScope {
            launch { error("inherited") }
            launch(own) { error("replaced") }
            launch { throw CancellationException("unreported") }
        }
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "outer inherited"
// stdout: "own replaced"
// exit: 0
