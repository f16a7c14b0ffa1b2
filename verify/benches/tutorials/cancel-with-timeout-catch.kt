import kotlinx.coroutines.*

fun main() = runBlocking {
    try {
        withTimeout(1000) {
            for (percent in 0..100 step 20) {
                println("Downloaded $percent%")
                delay(350)
            }
        }
    } catch (e: TimeoutCancellationException) {
        println("Gave up: ${e.message}")
    }
}
