import kotlinx.coroutines.*

fun main() = runBlocking {
    val handler = CoroutineExceptionHandler { _, e ->
        println("Main failure: ${e.message}")
        e.suppressed.forEach { println("  also: ${it.message}") }
    }
    CoroutineScope(handler).launch {
        launch {
            try {
                awaitCancellation()
            } finally {
                throw IllegalStateException("rollback failed")
            }
        }
        delay(200)
        throw IllegalArgumentException("duplicate key")
    }.join()
}
