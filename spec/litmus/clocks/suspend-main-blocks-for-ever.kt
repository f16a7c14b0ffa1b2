// The runBlocking of a suspending main waits for its children.
import kotlinx.coroutines.*

suspend fun main() = runBlocking {
    launch { awaitCancellation() }
    println("body ends")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "body ends"
// exit: 3
