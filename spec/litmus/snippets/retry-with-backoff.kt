// A retry helper with default arguments and a generic suspending lambda.
import kotlinx.coroutines.*
import java.io.IOException

suspend fun <T> retry(times: Int = 3, first: Long = 50, factor: Int = 2, block: suspend (attempt: Int) -> T): T {
    var pause = first
    repeat(times - 1) { attempt ->
        try {
            return block(attempt)
        } catch (e: IOException) {
            println("attempt $attempt failed with ${e.message}, pausing $pause")
        }
        delay(pause)
        pause = (pause * factor).coerceAtMost(150)
    }
    return block(times - 1)
}

fun main() = runBlocking {
    val body = retry(times = 4) { if (it < 3) throw IOException("reset $it") else "page" }
    println(body.length)
    retry<Unit>(factor = 3, times = 2) { throw IOException("down") }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "attempt 0 failed with reset 0, pausing 50"
// stdout: "attempt 1 failed with reset 1, pausing 100"
// stdout: "attempt 2 failed with reset 2, pausing 150"
// stdout: "4"
// stdout: "attempt 0 failed with down, pausing 50"
// uncaught: "java.io.IOException: down"
// exit: 1
