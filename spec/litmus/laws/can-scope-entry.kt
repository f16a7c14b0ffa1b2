// CAN-7: in a cancelled caller, withContext skips its block, while coroutineScope and withTimeout run theirs and then throw.
package laws.can_scope_entry

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    launch {
        cancel()
        try {
            withContext(CoroutineName("x")) { println("unreachable") }
        } catch (e: CancellationException) {
            println("withContext throws")
        }
        try {
            coroutineScope { println("coroutineScope block, active $isActive") }
        } catch (e: CancellationException) {
            println("coroutineScope throws")
        }
        try {
            withTimeout(1000) { println("withTimeout block, active $isActive") }
        } catch (e: CancellationException) {
            println("withTimeout throws")
        }
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "withContext throws"
// stdout: "coroutineScope block, active false"
// stdout: "coroutineScope throws"
// stdout: "withTimeout block, active false"
// stdout: "withTimeout throws"
// exit: 0
