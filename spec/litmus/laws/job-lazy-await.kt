// JOB-2: await starts a New coroutine, and so does a join whose cancelled caller then throws.
package laws.job_lazy_await

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val a = async(start = CoroutineStart.LAZY) { 1 }
    yield()
    println("active ${a.isActive}, await ${a.await()}")
    val b = launch(start = CoroutineStart.LAZY) { println("b runs") }
    launch {
        cancel()
        try {
            b.join()
        } catch (e: CancellationException) {
            println("join threw, b active ${b.isActive}")
        }
    }
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "active false, await 1"
// stdout: "join threw, b active true"
// stdout: "b runs"
// exit: 0
