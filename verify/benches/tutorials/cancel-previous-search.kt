import kotlinx.coroutines.*

fun main() = runBlocking {
    var searchJob: Job? = null
    val keystrokes = listOf("m" to 100L, "ma" to 120L, "map" to 500L, "mapl" to 80L, "maple" to 0L)
    for ((query, pause) in keystrokes) {
        searchJob?.cancel()
        searchJob = launch {
            delay(300)
            println("Searching for '$query'")
        }
        delay(pause)
    }
}
