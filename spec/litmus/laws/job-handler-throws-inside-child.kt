// JOB-7, JOB-8: a bare parent that finishes inside its child's walk throws into that walk, which goes on and wraps it again.
package laws.job_handler_throws_inside_child

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val parent = Job()
    val child = Job(parent)
    parent.invokeOnCompletion { error("parent's handler") }
    parent.complete()
    child.invokeOnCompletion { println("child's later handler runs") }
    try {
        child.complete()
    } catch (e: RuntimeException) {
        println("complete threw, wrapped twice: ${e.cause?.cause?.message}")
    }
    println("completed ${parent.isCompleted} ${child.isCompleted}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "child's later handler runs"
// stdout: "complete threw, wrapped twice: parent's handler"
// stdout: "completed true true"
// exit: 0
