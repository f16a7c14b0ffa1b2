// DISP-1: a resume, by a value or by cancel, goes to the back of the queue.
package laws.disp_resume_queues

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val gate = Job()
    launch {
        gate.join()
        println("resumed")
    }
    val sleeper = launch {
        try {
            awaitCancellation()
        } finally {
            println("cancelled")
        }
    }
    yield()
    launch { println("queued first") }
    sleeper.cancel()
    gate.complete()
    launch { println("queued last") }
    println("main")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "main"
// stdout: "queued first"
// stdout: "cancelled"
// stdout: "resumed"
// stdout: "queued last"
// exit: 0
