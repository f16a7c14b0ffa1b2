// Thread.sleep on runBlocking's thread holds up its coroutines, but not those on Default.
import kotlinx.coroutines.*

fun main() = runBlocking {
    launch { println("same thread") }
    launch(Dispatchers.Default) {
        delay(100)
        println("other thread")
    }
    Thread.sleep(400)
    println("awake")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "other thread"
// stdout: "awake"
// stdout: "same thread"
// exit: 0
