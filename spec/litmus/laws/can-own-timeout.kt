// CAN-10: withTimeoutOrNull turns only its own timeout into null, and lets an inner or outer one pass.
package laws.can_own_timeout

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    try {
        val r = withTimeoutOrNull(1000) { withTimeout(100) { awaitCancellation() } }
        println("unreachable $r")
    } catch (e: TimeoutCancellationException) {
        println("inner passes: ${e.message}")
    }
    val outer = withTimeoutOrNull(100) {
        val inner = withTimeoutOrNull(1000) { awaitCancellation() }
        println("unreachable $inner")
    }
    println("own gives $outer")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "inner passes: Timed out waiting for 100 ms"
// stdout: "own gives null"
// exit: 0
