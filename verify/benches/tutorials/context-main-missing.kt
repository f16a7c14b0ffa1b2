import kotlinx.coroutines.*

fun main() = runBlocking {
    try {
        withContext(Dispatchers.Main) {
            println("Updating the label")
        }
    } catch (e: IllegalStateException) {
        println("A console app has no Main dispatcher")
    }
}
