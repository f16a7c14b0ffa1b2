// CONT-4: startCoroutine gives a failure to the completion instead of the caller, and has no Job.
import kotlinx.coroutines.*
import kotlin.coroutines.*

class Report<T>(private val label: String) : Continuation<T> {
    override val context: CoroutineContext = CoroutineName(label)
    override fun resumeWith(result: Result<T>) {
        result.fold({ println("$label gave $it") }, { println("$label failed with ${it.message}") })
    }
}

fun main() {
    val gate = CompletableDeferred<Int>()
    suspend { "${coroutineContext[CoroutineName]?.name} with job ${coroutineContext[Job]}" }.startCoroutine(Report("quick"))
    suspend { 10 / gate.await() }.startCoroutine(Report("gated"))
    println("opening the gate")
    gate.complete(0)
    println("main goes on")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "quick gave quick with job null"
// stdout: "opening the gate"
// stdout: "gated failed with / by zero"
// stdout: "main goes on"
// exit: 0
