// CONT-3: a job in suspendCoroutine that nobody resumes cannot be cancelled away, so joining it hangs.
import kotlinx.coroutines.*
import kotlin.coroutines.*

fun main() = runBlocking<Unit> {
    val stuck = launch {
        try { suspendCoroutine<Unit> { println("callback forgotten") } } finally { println("unreachable") }
    }
    yield()
    stuck.cancel()
    delay(30)
    println("cancelled=${stuck.isCancelled} completed=${stuck.isCompleted}")
    stuck.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "callback forgotten"
// stdout: "cancelled=true completed=false"
// exit: 3
