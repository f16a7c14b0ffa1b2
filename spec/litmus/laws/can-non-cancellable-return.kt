// CAN-8: withContext(NonCancellable) hands its value to a cancelled caller only if no dispatch is involved in coming back.
package laws.can_non_cancellable_return

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val gate = Job()
    launch {
        cancel()
        val plain = withContext(NonCancellable) {
            delay(100)
            1
        }
        println("same dispatcher returns $plain")
        try {
            withContext(NonCancellable) {
                launch { println("child ends last") }
                2
            }
            println("unreachable")
        } catch (e: CancellationException) {
            println("waiting for a child throws")
        }
        val inPlace = withContext(NonCancellable + Dispatchers.Unconfined) { 3 }
        println("other dispatcher without suspending returns $inPlace")
        try {
            withContext(NonCancellable + Dispatchers.Unconfined) {
                gate.join()
                println("block ends")
            }
            println("unreachable")
        } catch (e: CancellationException) {
            println("other dispatcher after suspending throws")
        }
    }
    delay(400)
    gate.complete()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "same dispatcher returns 1"
// stdout: "child ends last"
// stdout: "waiting for a child throws"
// stdout: "other dispatcher without suspending returns 3"
// stdout: "block ends"
// stdout: "other dispatcher after suspending throws"
// exit: 0
