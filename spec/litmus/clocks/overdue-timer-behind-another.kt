// DISP-2, DISP-9: taking one overdue timer moves the next to the queue, so it rings as the loop ends.
import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    launch(Job(), CoroutineStart.UNDISPATCHED) { delay(200); println("timer") }
    launch(Job()) { Thread.sleep(400) }
    delay(100)
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "end"
// stdout: "timer"
// exit: 0
