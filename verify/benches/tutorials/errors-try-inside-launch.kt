import kotlinx.coroutines.*

fun main() = runBlocking {
    listOf("17", "seventeen", "230").forEach { input ->
        launch {
            try {
                delay(100)
                println("Doubled: ${input.toInt() * 2}")
            } catch (e: NumberFormatException) {
                println("Bad input: ${e.message}")
            }
        }
    }
}
