// DISP-4: the outermost Unconfined coroutine runs in place; nested ones queue until it ends or suspends, unless UNDISPATCHED.
package laws.disp_unconfined_nesting

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    launch(Dispatchers.Unconfined) {
        println("outer starts")
        launch { println("nested 1") }
        launch { println("nested 2") }
        launch(start = CoroutineStart.UNDISPATCHED) { println("nested undispatched") }
        println("outer ends")
    }
    println("launch returned")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "outer starts"
// stdout: "nested undispatched"
// stdout: "outer ends"
// stdout: "nested 1"
// stdout: "nested 2"
// stdout: "launch returned"
// exit: 0
