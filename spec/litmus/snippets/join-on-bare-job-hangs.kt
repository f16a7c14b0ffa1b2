// Joining a Job() that nobody completes.
import kotlinx.coroutines.*

fun main(): Unit = runBlocking {
    val group = Job()
    repeat(2) { launch(group) { delay(100L * (it + 1)); println("worker $it") } }
    group.join()
    println("unreachable")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "worker 0"
// stdout: "worker 1"
// exit: 3
