// JOB-4, JOB-9: the two sequential orders of the attach/complete race. A threaded run must match one of them.
// Situation of Kotlin/kotlinx.coroutines#3893, written from scratch.
package kx3893

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    val order = CompletableDeferred<Int>()
    val gate = Job()
    launch(order) { gate.join() }
    order.complete(7)
    val inTime = launch(order) { throw IOException("in time") }
    gate.complete()
    try {
        println("order gave ${order.await()}")
    } catch (e: IOException) {
        println("order failed: ${e.message}")
    }
    println("in time: completed=${inTime.isCompleted}")

    val closed = CompletableDeferred<Int>()
    closed.complete(8)
    val tooLate = launch(closed) { println("late body ran") }
    println("too late: active=${tooLate.isActive} cancelled=${tooLate.isCancelled}")
    tooLate.join()
    println("closed gave ${closed.await()}, children=${closed.children.count()}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "order failed: in time"
// stdout: "in time: completed=true"
// stdout: "too late: active=false cancelled=true"
// stdout: "closed gave 8, children=0"
// exit: 0
