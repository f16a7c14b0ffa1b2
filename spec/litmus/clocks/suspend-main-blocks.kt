// A suspending main may call runBlocking, whose children then run on its event loop.
import kotlinx.coroutines.*

suspend fun main() {
    runBlocking {
        launch { println("child") }
        println("parent has a job: ${coroutineContext[Job] != null}")
        delay(50)
    }
    try {
        runBlocking { launch { error("boom") } }
    } catch (e: IllegalStateException) {
        println("caught ${e.message}")
    }
    println("main has a job: ${currentCoroutineContext()[Job] != null}")
    delay(10)
    println("end")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "parent has a job: true"
// stdout: "child"
// stdout: "caught boom"
// stdout: "main has a job: false"
// stdout: "end"
// exit: 0
