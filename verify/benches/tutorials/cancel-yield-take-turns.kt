import kotlinx.coroutines.*

fun main() = runBlocking {
    val chatterbox = launch {
        while (true) {
            println("  blah")
            yield()
        }
    }
    repeat(3) {
        println("Point ${it + 1}")
        yield()
    }
    chatterbox.cancel()
    println("Meeting over")
}
