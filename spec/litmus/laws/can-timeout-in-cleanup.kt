// EXC-1, CAN-10: a second timeout raised while a block unwinds from its own replaces the first, so withTimeoutOrNull throws.
package laws.can_timeout_in_cleanup

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    try {
        val r = withTimeoutOrNull(100) {
            try {
                awaitCancellation()
            } finally {
                withContext(NonCancellable) {
                    withTimeout(100) { awaitCancellation() }
                }
            }
        }
        println("unreachable $r")
    } catch (e: TimeoutCancellationException) {
        println("second timeout escapes, caller active $isActive")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "second timeout escapes, caller active true"
// exit: 0
