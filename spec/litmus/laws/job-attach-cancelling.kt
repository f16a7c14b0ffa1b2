// JOB-4: a cancelled parent whose body still runs takes a new child, cancels it at once and waits for it.
package laws.job_attach_cancelling

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val parent = launch {
        cancel()
        val child = launch(start = CoroutineStart.ATOMIC) {
            withContext(NonCancellable) { delay(100) }
            println("child ends")
        }
        println("child cancelled ${child.isCancelled}, children ${coroutineContext.job.children.count()}")
    }
    parent.join()
    println("parent done")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "child cancelled true, children 1"
// stdout: "child ends"
// stdout: "parent done"
// exit: 0
