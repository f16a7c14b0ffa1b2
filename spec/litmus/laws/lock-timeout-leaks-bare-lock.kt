// LOCK-1: a timeout between a bare lock and its unlock leaves the mutex locked, and the next user hangs.
package laws.lock_timeout_leaks_bare_lock

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

fun main() = runBlocking<Unit> {
    val file = Mutex()
    println(withTimeoutOrNull(60) { file.withLock { delay(300); "careful" } })
    println("locked=${file.isLocked}")
    println(withTimeoutOrNull(60) { file.lock(); delay(300); file.unlock(); "careless" })
    println("locked=${file.isLocked}")
    file.withLock { println("unreachable") }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "null"
// stdout: "locked=false"
// stdout: "null"
// stdout: "locked=true"
// exit: 3
