// LOCK-2: a waiter cancelled after it was granted the mutex, but before it ran, passes the mutex on when its turn comes.
package laws.lock_cancelled_after_grant

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

fun main() = runBlocking<Unit> {
    val key = Mutex(locked = true)
    val first = launch { try { key.lock(); println("first has it") } finally { println("first ends") } }
    launch { key.withLock { println("second has it") } }
    yield()
    key.unlock()
    first.cancel()
    println("after cancel locked=${key.isLocked}")
    yield()
    println("after one yield")
    yield()
    println("after two, locked=${key.isLocked}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "after cancel locked=true"
// stdout: "first ends"
// stdout: "after one yield"
// stdout: "second has it"
// stdout: "after two, locked=false"
// exit: 0
