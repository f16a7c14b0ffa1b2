// Main sleeps to keep the process alive, and what is not done by then is lost.
import kotlinx.coroutines.*

@OptIn(DelicateCoroutinesApi::class)
fun main() {
    GlobalScope.launch {
        for (tick in 1..10) {
            println("tick $tick")
            delay(400)
        }
    }
    Thread.sleep(1_000)
    println("main leaves")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "tick 1"
// stdout: "tick 2"
// stdout: "tick 3"
// stdout: "main leaves"
// exit: 0
