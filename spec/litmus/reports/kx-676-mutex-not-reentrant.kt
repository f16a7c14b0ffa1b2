// Situation of Kotlin/kotlinx.coroutines#676: a holder that asks for its own mutex again waits until the timeout.
package reports.kx_676_mutex_not_reentrant

import kotlinx.coroutines.*
import kotlinx.coroutines.sync.*

val ledger = Mutex()

suspend fun balance(): Int = ledger.withLock { 30 }

suspend fun withdraw(amount: Int) = ledger.withLock {
    println("withdrawing $amount")
    println("left ${balance() - amount}")
}

fun main() = runBlocking<Unit> {
    try {
        withTimeout(200) { withdraw(10) }
    } finally {
        println("locked=${ledger.isLocked}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "withdrawing 10"
// stdout: "locked=false"
// uncaught: "CancellationException"
// exit: 1
