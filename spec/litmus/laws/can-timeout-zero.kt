// CAN-9: a timeout of zero never runs its block, and catching a timeout inside the block does not rescue the result.
package laws.can_timeout_zero

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    try {
        withTimeout(0) { println("unreachable") }
    } catch (e: TimeoutCancellationException) {
        println("zero throws")
    }
    println(withTimeoutOrNull(0) { 1 })
    val r = withTimeoutOrNull(100) {
        try {
            awaitCancellation()
        } catch (e: TimeoutCancellationException) {
            println("caught inside")
        }
        "value"
    }
    println("result $r, caller active $isActive")
    try {
        withTimeoutOrNull(100) {
            try {
                awaitCancellation()
            } finally {
                error("cleanup")
            }
        }
    } catch (e: IllegalStateException) {
        println("failure beats timeout: ${e.message}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "zero throws"
// stdout: "null"
// stdout: "caught inside"
// stdout: "result null, caller active true"
// stdout: "failure beats timeout: cleanup"
// exit: 0
