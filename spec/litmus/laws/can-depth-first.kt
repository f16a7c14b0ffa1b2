// CAN-1: cancel is pushed down the whole tree before it returns, depth first and oldest child first, without running any body.
package laws.can_depth_first

import kotlinx.coroutines.*

fun watch(name: String, parent: Job): Job {
    val job = Job(parent)
    job.invokeOnCompletion { println("$name ends") }
    return job
}

fun main() = runBlocking<Unit> {
    val root = Job()
    val a = watch("a", root)
    val b = watch("b", root)
    watch("b1", b)
    watch("a1", a)
    watch("a2", a)
    val leaf = launch(b) {
        try {
            awaitCancellation()
        } finally {
            println("leaf's body runs")
        }
    }
    yield()
    root.cancel()
    println("cancel returned, leaf cancelled ${leaf.isCancelled}")
    root.join()
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "a1 ends"
// stdout: "a2 ends"
// stdout: "a ends"
// stdout: "b1 ends"
// stdout: "cancel returned, leaf cancelled true"
// stdout: "leaf's body runs"
// stdout: "b ends"
// exit: 0
