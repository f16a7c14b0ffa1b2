// EXC-1, EXC-2: the first real failure wins; later ones are suppressed in arrival order, each object once, cancellations left out.
package laws.exc_first_wins

import kotlinx.coroutines.*

suspend fun failOnCancel(e: Exception) {
    try {
        awaitCancellation()
    } finally {
        throw e
    }
}

fun main() = runBlocking<Unit> {
    val shared = ArithmeticException("shared")
    try {
        coroutineScope {
            launch { failOnCancel(shared) }
            launch { failOnCancel(CancellationException("quiet")) }
            launch { failOnCancel(IllegalArgumentException("other")) }
            launch { failOnCancel(shared) }
            launch { error("first") }
        }
    } catch (e: IllegalStateException) {
        println("${e.message} ${e.suppressed.contentToString()}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "first [java.lang.ArithmeticException: shared, java.lang.IllegalArgumentException: other]"
// exit: 0
