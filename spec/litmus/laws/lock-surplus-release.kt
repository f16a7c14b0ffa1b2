// LOCK-4: a release past the limit throws, and changes nothing.
package laws.lock_surplus_release

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

suspend fun attempt(call: suspend () -> Any?) =
    println(runCatching { call() }.fold({ "gives $it" }, { "throws ${it::class.simpleName}: ${it.message}" }))

fun main() = runBlocking<Unit> {
    val permits = Semaphore(2, acquiredPermits = 1)
    attempt { permits.release() }
    attempt { permits.release() }
    println(permits.availablePermits)
    attempt { Semaphore(0) }
    attempt { Semaphore(1, 2) }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "gives kotlin.Unit"
// stdout: "throws IllegalStateException: The number of released permits cannot be greater than 2"
// stdout: "2"
// stdout: "throws IllegalArgumentException: Semaphore should have at least 1 permit, but had 0"
// stdout: "throws IllegalArgumentException: The number of acquired permits should be in 0..1"
// exit: 0
