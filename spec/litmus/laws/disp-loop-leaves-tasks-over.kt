// DISP-9: what is sent to a runBlocking that has ended still runs, and so do its timers.
package laws.disp_loop_leaves_tasks_over

import kotlinx.coroutines.*

fun main() {
    val gate = Job()
    runBlocking {
        launch(Job()) { delay(400); println("timer") }
        launch(Job()) { gate.join(); println("resumed") }
        yield()
        launch(Job()) { println("queued"); yield(); println("queued again") }
    }
    Thread.sleep(200)
    println("returned")
    Thread.sleep(400)
    println("slept")
    gate.complete()
    runBlocking { delay(200) }
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "queued"
// stdout: "queued again"
// stdout: "returned"
// stdout: "timer"
// stdout: "slept"
// stdout: "resumed"
// stdout: "end"
// exit: 0
