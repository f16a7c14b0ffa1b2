import kotlinx.coroutines.*

fun main() = runBlocking {
    val sync = launch {
        for (batch in 1..5) {
            try {
                delay(200)
                println("Batch $batch synced")
            } catch (e: Exception) { // also catches CancellationException!
                println("Batch $batch failed with ${e::class.simpleName}")
            }
        }
    }
    delay(500)
    sync.cancelAndJoin()
}
