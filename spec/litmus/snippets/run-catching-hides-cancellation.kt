// runCatching takes a cancellation for a failure, so the code after it runs.
import kotlinx.coroutines.*

suspend fun load(): String {
    delay(500)
    return "profile"
}

inline fun <T> Result<T>.rethrowCancellation(): Result<T> = onFailure { if (it is CancellationException) throw it }

fun main() = runBlocking {
    val careless = launch {
        val result = runCatching { load() }
        println("careless: failure=${result.isFailure} ${result.getOrDefault("guest")}")
    }
    val careful = launch {
        val name = runCatching { load() }.rethrowCancellation().getOrElse { "guest" }
        println("careful: $name")
    }
    delay(100)
    listOf(careless, careful).forEach { it.cancelAndJoin() }
    println(runCatching { load() })
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "careless: failure=true guest"
// stdout: "Success(profile)"
// exit: 0
