// CONT-2: when a resume on another thread races a cancel, the value is either received or released, and never both.
import kotlinx.coroutines.*
import java.util.concurrent.atomic.AtomicInteger

fun main() = runBlocking<Unit> {
    val uses = AtomicInteger()
    lateinit var saved: CancellableContinuation<Int>
    val waiter = launch(start = CoroutineStart.UNDISPATCHED) { uses.addAndGet(suspendCancellableCoroutine<Int> { saved = it }) }
    val resumer = launch(Dispatchers.Default) { saved.resume(1) { _, value, _ -> uses.addAndGet(value) } }
    waiter.cancel()
    joinAll(waiter, resumer)
    println("used ${uses.get()} time")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "used 1 time"
// exit: 0
