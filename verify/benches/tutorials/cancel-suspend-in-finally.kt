import kotlinx.coroutines.*

fun main() = runBlocking {
    val session = launch {
        try {
            delay(Long.MAX_VALUE)
        } finally {
            println("Saying goodbye to the server")
            delay(100)
            println("Why is this line never printed?")
        }
    }
    yield()
    session.cancelAndJoin()
    println("isCancelled = ${session.isCancelled}")
}
