// DISP-2: timers fire in the order of their deadlines, on any dispatcher, and a cancelled one holds nobody up.
package laws.disp_timers

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    launch {
        delay(500)
        println("500")
    }
    launch(Dispatchers.Unconfined) {
        delay(300)
        launch { println("300, queued in the timer's Unconfined loop") }
        println("300")
    }
    val abandoned = launch { delay(1_000_000) }
    launch {
        delay(100)
        println("100")
        abandoned.cancel()
    }
    launch { println("ready") }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "ready"
// stdout: "100"
// stdout: "300"
// stdout: "300, queued in the timer's Unconfined loop"
// stdout: "500"
// exit: 0
