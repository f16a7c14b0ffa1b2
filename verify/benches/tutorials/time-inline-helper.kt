import kotlinx.coroutines.*

inline fun <T> timed(label: String, block: () -> T): T {
    val start = System.nanoTime()
    try {
        return block()
    } finally {
        println("$label: ${"%.1f".format((System.nanoTime() - start) / 1e9)} s")
    }
}

fun main() = runBlocking {
    val token = timed("login") { delay(500); "abc" }
    val messages = timed("inbox") { delay(1200); token.length }
    println("$messages unread")
}
