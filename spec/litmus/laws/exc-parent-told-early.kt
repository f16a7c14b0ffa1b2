// EXC-3: a first failure cancels the failing job's children, then its parent and siblings, before that job has finished.
package laws.exc_parent_told_early

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    try {
        coroutineScope {
            launch {
                try {
                    awaitCancellation()
                } finally {
                    println("sibling cancelled")
                }
            }
            launch {
                launch(start = CoroutineStart.UNDISPATCHED) {
                    try {
                        awaitCancellation()
                    } finally {
                        println("own child cancelled")
                        withContext(NonCancellable) { delay(100) }
                        println("own child ends")
                    }
                }
                error("boom")
            }
        }
    } catch (e: IllegalStateException) {
        println("scope threw ${e.message}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "own child cancelled"
// stdout: "sibling cancelled"
// stdout: "own child ends"
// stdout: "scope threw boom"
// exit: 0
