// EXC-2, EXC-8: a failure can be two suppressed lists away from the one that is delivered.
package laws.exc_suppressed_two_deep

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    try {
        coroutineScope {
            launch {
                launch { try { awaitCancellation() } finally { error("second") } }
                launch { try { awaitCancellation() } finally { error("third") } }
            }
            delay(100)
            error("first")
        }
    } catch (e: IllegalStateException) {
        println("${e.message} suppresses ${e.suppressed.map { it.message }}")
        for (inner in e.suppressed) println("${inner.message} suppresses ${inner.suppressed.map { it.message }}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "first suppresses [second]"
// stdout: "second suppresses [third]"
// exit: 0
