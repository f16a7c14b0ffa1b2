// Each keystroke cancels the job in a nullable var.
import kotlinx.coroutines.*

fun main() = runBlocking {
    var pending: Job? = null
    fun typed(text: String) {
        pending?.cancel()
        pending = launch {
            delay(250)
            println("search $text")
        }
    }
    for ((text, pause) in listOf("k" to 100L, "ko" to 400L, "kot" to 100L, "kotl" to 0L)) {
        typed(text)
        delay(pause)
    }
    pending!!.join()
    println(pending?.isCompleted ?: "none")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "search ko"
// stdout: "search kotl"
// stdout: "true"
// exit: 0
