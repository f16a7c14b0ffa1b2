// JOB-8: a throw that starts while a failure climbs also unwinds the job that failed, as no walk of that job encloses it.
package laws.job_handler_strands_failing_child

import kotlinx.coroutines.*
import java.io.IOException

fun main() = runBlocking<Unit> {
    val parent = Job()
    val failing = Job(parent)
    Job(parent).invokeOnCompletion { error("handler") }
    try {
        failing.completeExceptionally(IOException("boom"))
    } catch (e: RuntimeException) {
        println("threw, wrapped twice: ${e.cause?.cause?.message}")
    }
    println("failing: cancelled ${failing.isCancelled}, completed ${failing.isCompleted}")
    println("parent: cancelled ${parent.isCancelled}, completed ${parent.isCompleted}")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "threw, wrapped twice: handler"
// stdout: "failing: cancelled true, completed false"
// stdout: "parent: cancelled true, completed false"
// exit: 0
