// JOB-4: inside its own exception handler a job is sealed but not final, and refuses a new child.
package laws.job_attach_sealed

import kotlinx.coroutines.*

fun main() = runBlocking<Unit> {
    val handler = CoroutineExceptionHandler { context, _ ->
        val late = launch(context.job) { println("unreachable") }
        println("completed ${context.job.isCompleted}, children ${context.job.children.count()}, late cancelled ${late.isCancelled}")
    }
    launch(Job() + handler) { error("boom") }.join()
    println("joined")
}

// Result, format 1, of kotlinx.coroutines 1.11.0
// stdout: "completed false, children 0, late cancelled true"
// stdout: "joined"
// exit: 0
