// A loop on Default polls the clock and its own job, while a delay on main runs out.
import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val job = launch(Dispatchers.Default) {
        var next = System.currentTimeMillis()
        var beats = 0
        while (isActive) {
            val now = System.currentTimeMillis()
            if (now >= next) {
                println("beat ${beats++}")
                next += 300
            }
        }
        println("stopped")
    }
    delay(450)
    job.cancelAndJoin()
    println("joined")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "beat 0"
// stdout: "beat 1"
// stdout: "stopped"
// stdout: "joined"
// exit: 0
