// A test ends when its own dispatcher is idle. It waits for no other, and its own never runs again.
import kotlinx.coroutines.*
import kotlinx.coroutines.test.*

fun main() {
    runTest {
        GlobalScope.launch { delay(200); println("real timer") }
        launch(Job()) { delay(9_000); println("virtual timer") }
        launch(Job()) {
            try {
                withContext(Dispatchers.IO) { delay(100) }
            } finally {
                println("never")
            }
        }
    }
    println("test ended")
    runBlocking { delay(500) }
    runTest { println("the next starts at $currentTime") }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "virtual timer"
// stdout: "test ended"
// stdout: "real timer"
// stdout: "the next starts at 0"
// exit: 0
