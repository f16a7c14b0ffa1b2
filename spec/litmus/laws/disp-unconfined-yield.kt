// DISP-5: yield on Unconfined gives way to other queued Unconfined work only, and does nothing when there is none.
package laws.disp_unconfined_yield

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    launch { println("event loop task") }
    launch(Dispatchers.Unconfined) {
        yield()
        println("lone yield returned")
        launch {
            println("inner 1")
            yield()
            println("inner 2")
        }
        yield()
        println("outer resumed")
    }
    println("launch returned")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "lone yield returned"
// stdout: "inner 1"
// stdout: "outer resumed"
// stdout: "inner 2"
// stdout: "launch returned"
// stdout: "event loop task"
// exit: 0
