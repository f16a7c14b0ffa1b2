// JOB-5: a cancelled parent that only waits for children adopts a new one and waits for it too. Before 1.9 it refused.
package laws.job_attach_draining

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val parent = Job()
    launch(parent, start = CoroutineStart.ATOMIC) {
        withContext(NonCancellable) { delay(100) }
        println("old child ends")
    }
    parent.cancel()
    val late = launch(parent, start = CoroutineStart.ATOMIC) {
        withContext(NonCancellable) { delay(300) }
        println("late child ends")
    }
    println("late cancelled ${late.isCancelled}, children ${parent.children.count()}")
    parent.join()
    println("parent done")
    late.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "late cancelled true, children 2"
// stdout: "old child ends"
// stdout: "late child ends"
// stdout: "parent done"
// exit: 0
