// A CompletableDeferred bridges a callback, and only its first completion counts.
import kotlinx.coroutines.*
import java.io.IOException

var listener: ((String?, Throwable?) -> Unit)? = null

suspend fun nextEvent(): String {
    val event = CompletableDeferred<String>()
    listener = { value, error ->
        val accepted = if (error != null) event.completeExceptionally(error) else event.complete(value ?: "empty")
        println("accepted=$accepted")
    }
    try { return event.await() } finally { listener = null }
}

fun main() = runBlocking {
    launch { println(nextEvent()) }
    yield()
    listener?.invoke(null, null)
    listener!!("second", IOException("late"))
    yield()
    println(listener?.invoke("third", null))
    println(CompletableDeferred(5).await() + 1)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "accepted=true"
// stdout: "accepted=false"
// stdout: "empty"
// stdout: "null"
// stdout: "6"
// exit: 0
