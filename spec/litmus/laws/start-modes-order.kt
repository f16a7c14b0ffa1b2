// START-1: DEFAULT and ATOMIC queue the body, UNDISPATCHED runs it up to its first suspension, and LAZY waits for start.
package laws.start_modes_order

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val lazy = launch(start = CoroutineStart.LAZY) { println("lazy") }
    launch { println("default") }
    launch(start = CoroutineStart.ATOMIC) { println("atomic") }
    launch(start = CoroutineStart.UNDISPATCHED) {
        println("undispatched")
        yield()
        println("undispatched, now queued")
    }
    println("builders returned")
    lazy.start()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "undispatched"
// stdout: "builders returned"
// stdout: "default"
// stdout: "atomic"
// stdout: "undispatched, now queued"
// stdout: "lazy"
// exit: 0
