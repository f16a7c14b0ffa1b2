// CAN-6, EXC-3: joining a child that failed must throw, whether or not join has to suspend.
// Situation of Kotlin/kotlinx.coroutines#1123, written from scratch.
package kx1123

import kotlinx.coroutines.*

suspend fun attempt(label: String, start: CoroutineStart) {
    try {
        coroutineScope {
            val worker = launch(start = start) { throw IllegalStateException("$label broke") }
            println("$label: worker done before join=${worker.isCompleted}")
            try {
                worker.join()
                println("$label: join returned")
            } catch (e: Throwable) {
                println("$label: join threw, cancellation=${e is CancellationException}")
            }
        }
    } catch (e: IllegalStateException) {
        println("scope threw: ${e.message}")
    }
}

fun main() = runBlocking<Unit> {
    attempt("slow path", CoroutineStart.DEFAULT)
    attempt("fast path", CoroutineStart.UNDISPATCHED)
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "slow path: worker done before join=false"
// stdout: "slow path: join threw, cancellation=true"
// stdout: "scope threw: slow path broke"
// stdout: "fast path: worker done before join=true"
// stdout: "fast path: join threw, cancellation=true"
// stdout: "scope threw: fast path broke"
// exit: 0
