// A try around launch catches nothing, and the program crashes.
import kotlinx.coroutines.*

fun main() = runBlocking {
    try {
        launch {
            delay(100)
            throw IllegalArgumentException("bad id", NumberFormatException("x1"))
        }
    } catch (e: IllegalArgumentException) {
        println("caught")
    }
    try {
        delay(300)
    } catch (e: CancellationException) {
        println("${e.message} <- ${e.cause} <- ${e.cause?.cause}")
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "BlockingCoroutine is cancelling <- java.lang.IllegalArgumentException: bad id <- java.lang.NumberFormatException: x1"
// uncaught: "java.lang.IllegalArgumentException: bad id"
// exit: 1
