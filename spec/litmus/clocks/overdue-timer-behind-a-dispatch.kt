// DISP-2, DISP-9: a dispatch moves an overdue timer to the queue, so it rings as the loop ends.
import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    launch(Job(), CoroutineStart.UNDISPATCHED) { delay(100); println("timer") }
    Thread.sleep(300)
    launch(Job()) { println("task") }
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "end"
// stdout: "timer"
// stdout: "task"
// exit: 0
