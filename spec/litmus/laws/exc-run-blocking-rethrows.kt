// EXC-4: runBlocking is a scope, so it throws a child's failure at its caller and calls no handler.
package laws.exc_run_blocking_rethrows

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit>(CoroutineExceptionHandler { _, _ -> println("unreachable") }) {
    launch { throw IOException("boom") }
    try {
        awaitCancellation()
    } catch (e: CancellationException) {
        println("body cancelled by ${e.cause}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "body cancelled by java.io.IOException: boom"
// uncaught: "java.io.IOException: boom"
// exit: 1
