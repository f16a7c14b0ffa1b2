// LOCK-2: a cancelled coroutine still takes a free mutex or permit, and fails only where it would wait.
package laws.lock_free_lock_ignores_cancel

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

fun main() = runBlocking<Unit> {
    val free = Mutex()
    val permits = Semaphore(1)
    launch {
        cancel()
        free.withLock { println("took the free mutex") }
        permits.acquire()
        println("took the free permit")
        try { permits.acquire() } catch (e: CancellationException) { println("could not wait for another") }
    }.join()
    println("locked=${free.isLocked} permits=${permits.availablePermits}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "took the free mutex"
// stdout: "took the free permit"
// stdout: "could not wait for another"
// stdout: "locked=false permits=0"
// exit: 0
