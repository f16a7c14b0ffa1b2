import kotlinx.coroutines.*

suspend fun main() = withContext(Dispatchers.Default) {
    repeat(4) { id ->
        launch {
            val before = Thread.currentThread()
            delay(100)
            val after = Thread.currentThread()
            println("#$id " + if (before === after) "stayed on ${after.name}" else "moved to ${after.name}")
        }
    }
}
