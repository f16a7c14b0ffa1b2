// START-1: under a cancelled parent only ATOMIC and UNDISPATCHED run their body, and only LAZY and UNDISPATCHED can end inside the builder.
package laws.start_modes_cancelled

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val dead = Job()
    dead.cancel()
    val a = launch(dead) { println("unreachable") }
    val b = launch(dead, start = CoroutineStart.LAZY) { println("unreachable") }
    val c = launch(dead, start = CoroutineStart.ATOMIC) {
        println("atomic runs, active $isActive")
        yield()
        println("unreachable")
    }
    val d = launch(dead, start = CoroutineStart.UNDISPATCHED) {
        println("undispatched runs, active $isActive")
        yield()
        println("unreachable")
    }
    println("completed ${a.isCompleted} ${b.isCompleted} ${c.isCompleted} ${d.isCompleted}")
    joinAll(a, b, c, d)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "undispatched runs, active false"
// stdout: "completed false true false true"
// stdout: "atomic runs, active false"
// exit: 0
