import kotlinx.coroutines.*

fun main() = runBlocking {
    val job = launch(Dispatchers.Default) {
        var k = 0L
        var sum = 0.0
        while (isActive) {
            sum += (if (k % 2 == 0L) 1.0 else -1.0) / (2 * k + 1)
            k++
        }
        println("pi is about ${4 * sum} after $k terms")
    }
    delay(500)
    job.cancelAndJoin()
}
