import kotlinx.coroutines.*

suspend fun loadWidget(name: String): String {
    delay(200)
    if (name == "stocks") throw RuntimeException("market closed")
    return "$name is ready"
}

fun main() = runBlocking {
    supervisorScope {
        val widgets = listOf("clock", "stocks", "calendar").associateWith { async { loadWidget(it) } }
        for ((name, widget) in widgets) {
            val text = try {
                widget.await()
            } catch (e: RuntimeException) {
                "$name unavailable (${e.message})"
            }
            println(text)
        }
    }
}
