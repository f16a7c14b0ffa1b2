// Timers go off while threads wait in busy loops.
import kotlinx.coroutines.*
import java.util.concurrent.atomic.*

fun main() = runBlocking<Unit> {
    val spinners = List(2) { launch(Dispatchers.Default, CoroutineStart.ATOMIC) { while (isActive) { } } }
    delay(20)
    spinners.forEach { it.cancelAndJoin() }
    println("cancelled")

    println(withTimeoutOrNull(20) { while (true) yield() })
    println(withTimeoutOrNull(20) { while (true) ensureActive() })

    val open = AtomicBoolean()
    launch(Dispatchers.IO) { Thread.sleep(20); open.set(true) }
    while (!open.compareAndSet(true, false)) { }
    println("opened")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "cancelled"
// stdout: "null"
// stdout: "null"
// stdout: "opened"
// exit: 0
