// LOCK-1: an unconfined waiter runs inside unlock, and the waiter that it wakes in turn runs after it.
package laws.lock_unconfined_waiter_runs_in_unlock

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

fun main() = runBlocking<Unit> {
    val baton = Mutex(locked = true)
    repeat(2) { runner ->
        launch(Dispatchers.Unconfined) {
            baton.withLock { println("runner $runner holds") }
            println("runner $runner has passed it")
        }
    }
    println("before unlock")
    baton.unlock()
    println("after unlock, locked=${baton.isLocked}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "before unlock"
// stdout: "runner 0 holds"
// stdout: "runner 0 has passed it"
// stdout: "runner 1 holds"
// stdout: "runner 1 has passed it"
// stdout: "after unlock, locked=false"
// exit: 0
