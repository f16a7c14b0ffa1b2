// CAN-13: catching the CancellationException undoes nothing: later suspensions throw again and the returned value is dropped.
package laws.can_sticky

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val d = async {
        try {
            awaitCancellation()
        } catch (e: CancellationException) {
            println("caught once")
        }
        try {
            delay(1000)
        } catch (e: CancellationException) {
            println("caught again")
        }
        42
    }
    yield()
    d.cancel(CancellationException("stop"))
    try {
        println(d.await())
    } catch (e: CancellationException) {
        println("await threw ${e.message}, caller active $isActive")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "caught once"
// stdout: "caught again"
// stdout: "await threw stop, caller active true"
// exit: 0
