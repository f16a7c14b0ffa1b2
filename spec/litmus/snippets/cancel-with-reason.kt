// A subclass of CancellationException carries a reason to the cancelled code.
import kotlinx.coroutines.*

class Superseded(val by: Int) : CancellationException("superseded")

fun main() = runBlocking {
    val job = async {
        try {
            delay(1_000)
        } catch (e: Superseded) {
            println("replaced by ${e.by}")
            throw e
        } catch (e: CancellationException) {
            println("plain")
        }
    }
    yield()
    job.cancel(Superseded(by = 2))
    job.join()
    val cause = job.getCompletionExceptionOrNull()
    if (cause !is Superseded) return@runBlocking
    println("${cause.by} ${cause is IllegalStateException}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "replaced by 2"
// stdout: "2 true"
// exit: 0
