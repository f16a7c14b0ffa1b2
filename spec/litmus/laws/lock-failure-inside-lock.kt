// LOCK-2: a failure inside withLock grants the mutex to a waiter, which the same failure cancels before it runs.
package laws.lock_failure_inside_lock

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

fun main() = runBlocking<Unit> {
    val account = Mutex()
    try {
        coroutineScope {
            launch { account.withLock { delay(50); error("overdrawn") } }
            launch {
                try { account.withLock { println("deposit") } } finally { println("depositor ends, locked=${account.isLocked}") }
            }
        }
    } catch (e: IllegalStateException) {
        println("caught ${e.message}, locked=${account.isLocked}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "depositor ends, locked=false"
// stdout: "caught overdrawn, locked=false"
// exit: 0
