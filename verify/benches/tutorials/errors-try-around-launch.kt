import kotlinx.coroutines.*

// This crashes: the try block is long gone when the coroutine throws.
fun main() = runBlocking {
    try {
        launch {
            delay(100)
            throw IllegalStateException("Toner is empty")
        }
    } catch (e: Exception) {
        println("Caught ${e.message}")
    }
    delay(500)
    println("Finished")
}
