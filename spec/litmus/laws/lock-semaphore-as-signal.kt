// LOCK-1: a semaphore that starts empty counts signals, and one given to a waiter never shows as available.
package laws.lock_semaphore_as_signal

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

fun main() = runBlocking<Unit> {
    val signals = Semaphore(permits = 3, acquiredPermits = 3)
    launch { repeat(3) { signals.acquire(); println("woken $it") } }
    yield()
    signals.release()
    println("available ${signals.availablePermits}, tryAcquire=${signals.tryAcquire()}")
    signals.release()
    println("available ${signals.availablePermits}")
    delay(30)
    println("last signal")
    signals.release()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "available 0, tryAcquire=false"
// stdout: "available 1"
// stdout: "woken 0"
// stdout: "woken 1"
// stdout: "last signal"
// stdout: "woken 2"
// exit: 0
