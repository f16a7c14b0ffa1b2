// What a job prints of its three flags, through an extension property.
import kotlinx.coroutines.*
import java.io.IOException

val Job.status: String
    get() = when {
        isActive -> "active"
        isCompleted && isCancelled -> "cancelled"
        isCancelled -> "cancelling"
        isCompleted -> "completed"
        else -> "new"
    }

fun main() = runBlocking {
    val seen = mutableListOf<String>()
    val job = launch(start = CoroutineStart.LAZY) {
        try { delay(1_000) } finally { withContext(NonCancellable) { delay(100) } }
    }
    seen += job.status
    job.start()
    yield()
    seen.add(job.status)
    job.cancel("user left", IOException("socket closed"))
    seen += job.status
    job.join()
    seen += job.apply { invokeOnCompletion { println("${it?.message}: ${it?.cause}") } }.status
    println(seen)
    println("$job".startsWith("LazyStandaloneCoroutine{Cancelled}"))
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "user left: java.io.IOException: socket closed"
// stdout: "[new, active, cancelling, cancelled]"
// stdout: "true"
// exit: 0
