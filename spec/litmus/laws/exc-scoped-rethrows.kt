// EXC-4: a scoped coroutine rethrows to its caller; it cancels no parent and calls no handler.
package laws.exc_scoped_rethrows

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { _, _ -> println("unreachable") }
    try {
        withContext(handler) {
            launch(handler) { error("boom") }
        }
    } catch (e: IllegalStateException) {
        println("caught ${e.message}, caller active $isActive")
    }
    val parent = Job()
    try {
        withContext(parent) { error("again") }
    } catch (e: IllegalStateException) {
        println("caught ${e.message}, given job active ${parent.isActive}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "caught boom, caller active true"
// stdout: "caught again, given job active true"
// exit: 0
