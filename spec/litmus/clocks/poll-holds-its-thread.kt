// A loop that polls the clock holds up the delays of its own thread, unless it yields.
import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    for (yields in listOf(false, true)) {
        val timer = launch(start = CoroutineStart.UNDISPATCHED) { delay(10); println("timer") }
        val end = System.currentTimeMillis() + 150
        while (System.currentTimeMillis() < end) if (yields) yield()
        println("loop, yields $yields")
        timer.join()
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "loop, yields false"
// stdout: "timer"
// stdout: "timer"
// stdout: "loop, yields true"
// exit: 0
