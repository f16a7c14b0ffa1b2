// JOB-8: a bare child's throwing handler unwinds the cancel of its bare parent, which then never finishes.
package laws.job_handler_strands_bare_parent

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val parent = Job()
    Job(parent).invokeOnCompletion { error("handler") }
    val sibling = Job(parent)
    try {
        parent.cancel()
    } catch (e: RuntimeException) {
        println("cancel threw, wrapped twice: ${e.cause?.cause?.message}")
    }
    println("sibling completed ${sibling.isCompleted}")
    parent.cancel()
    println("cancelled ${parent.isCancelled}, children ${parent.children.count()}, complete ${parent.complete()}")
    parent.join()
    println("unreachable")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "cancel threw, wrapped twice: handler"
// stdout: "sibling completed true"
// stdout: "cancelled true, children 0, complete false"
// exit: 3
