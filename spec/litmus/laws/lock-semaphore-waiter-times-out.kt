// LOCK-2: a waiter that times out takes no permit with it, and the one behind moves up.
package laws.lock_semaphore_waiter_times_out

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

fun main() = runBlocking<Unit> {
    val booth = Semaphore(1)
    launch { booth.withPermit { delay(250); println("holder leaves") } }
    launch { println("hasty: " + withTimeoutOrNull(100) { booth.withPermit { "called" } }) }
    launch { println("patient: " + withTimeoutOrNull(600) { booth.withPermit { "called" } }) }.join()
    println("free ${booth.availablePermits}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "hasty: null"
// stdout: "holder leaves"
// stdout: "patient: called"
// stdout: "free 1"
// exit: 0
