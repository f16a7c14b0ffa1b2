import kotlinx.coroutines.*
import java.io.IOException

suspend fun <T> withRetries(maxAttempts: Int = 5, action: suspend (Int) -> T): T {
    var wait = 100L
    for (attempt in 1 until maxAttempts) {
        try {
            return action(attempt)
        } catch (e: IOException) {
            println("Attempt $attempt: ${e.message}, waiting $wait ms")
            delay(wait)
            wait *= 2
        }
    }
    return action(maxAttempts)
}

fun main() = runBlocking {
    val status = withRetries { attempt ->
        if (attempt < 4) throw IOException("503") else "200 OK"
    }
    println(status)
}
